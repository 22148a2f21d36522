/** The page's element with this id, which must be of this class. */
export function byId<E extends HTMLElement>(id: string, kind: new () => E): E {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`the page has no ${kind.name} #${id}`);
  return found;
}

/** A new element. Strings among its children stay text, whoever wrote them. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function button(id: string, label: string, onClick: () => void, className = ""): HTMLButtonElement {
  const made = element("button", { id, className }, label);
  made.addEventListener("click", onClick);
  return made;
}

export function slider(id: string, min: number, max: number, value: number): HTMLInputElement {
  return element("input", { id, type: "range", min: `${min}`, max: `${max}`, value: `${value}` });
}

/** Wraps `show` so that it runs only when its value has changed. Most frames change nothing in the page. */
export function onChange<Value>(show: (value: Value) => void): (value: Value) => void {
  let shown: string | undefined;
  return (value) => {
    const json = JSON.stringify(value);
    if (json !== shown) show(value);
    shown = json;
  };
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}
