// The words beside the world. They may quote a stranger's replay, so they are only ever set as text.

/** @import { Batch, Frame, Summary } from "./game.js" */

/** @template {HTMLElement} T @param {string} id @param {new () => T} type @returns {T} */
export function byId(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`The page has no ${id}.`);
  return found;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Partial<HTMLElementTagNameMap[Tag]>} properties @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** @param {unknown} cause @returns {void} */
export function showAlert(cause) {
  Object.assign(byId("alert", HTMLElement), { textContent: cause instanceof Error ? cause.message : String(cause), hidden: false });
}

/** @param {Summary} summary @returns {void} */
export function showSummary({ game, sides, parting }) {
  document.title = `${sides.map(({ name }) => name).join(" and ")} · Lockstep`;
  byId("title", HTMLElement).textContent = game;
  const items = sides.map(({ name, verdict, failedStep, unlistedFrom }, side) => {
    const unlisted = unlistedFrom === null ? "" : `; events from step ${unlistedFrom} on are too many to list`;
    return element("li", { className: classOf(side) }, name, element("small", { className: failedStep === null ? "" : "bad" }, verdict + unlisted));
  });
  byId("sides", HTMLElement).replaceChildren(...items);
  byId("parting", HTMLElement).hidden = sides.length < 2;
  Object.assign(byId("jump", HTMLButtonElement), { textContent: parting ? `Jump to where they part, at step ${parting.step}` : "They never part", disabled: !parting });
  byId("parting-text", HTMLElement).textContent = parting?.text ?? "";
}

/** @param {Frame} frame @param {Summary} summary @returns {void} */
export function showFrame({ sides, body }, summary) {
  const labels = [...new Set(sides.flatMap((side) => side.body?.rows.map(([label]) => label) ?? []))];
  const fields = labels.flatMap((label) => rows(label, sides.map((side) => [side.body?.rows.find(([each]) => each === label)?.[1] ?? "none"])));
  byId("body", HTMLElement).replaceChildren(...(body === null || fields.length > 0 ? fields : rows("", [["There is no such body at this step."]])));

  const lanes = summary.sides[0]?.lanes ?? [];
  const happenings = lanes.flatMap(({ name }, lane) => rows(name, sides.map((side) => side.lanes[lane]?.lines ?? [])));
  const leftOut = rows("not drawn", sides.map((side) => (side.leftOut > 0 ? [`${side.leftOut} of the bodies, which have too many lines`] : [])));
  byId("happenings", HTMLElement).replaceChildren(...leftOut, ...happenings);

  const states = [...new Set(sides.map(({ state }) => state))];
  byId("states", HTMLElement).replaceChildren(...states.map((state, side) => element("pre", { className: classOf(side) }, state)));
}

/** A label, the first side's lines, and the second's if those are others. @param {string} label @param {string[][]} sides @returns {HTMLElement[]} */
function rows(label, sides) {
  const shown = sides.filter((lines, side) => side === 0 || lines.join("\n") !== sides[0]?.join("\n"));
  const values = shown.flatMap((lines, side) => lines.map((line) => element("dd", { className: classOf(side) }, line)));
  return values.length === 0 ? [] : [element("dt", {}, label), ...values];
}

/** @param {number} side @returns {string} */
function classOf(side) {
  return side === 0 ? "" : "other";
}

/** The legend, which has a switch for each kind of line that has been seen. */
export class Kinds {
  /** @type {Map<string, HTMLInputElement>} */
  #switches = new Map();

  /** @param {Batch[]} batches @returns {Batch[]} Those that are switched on. */
  filter(batches) {
    for (const { kind, color } of batches) {
      if (kind === "selected" || this.#switches.has(kind)) continue;
      const box = element("input", { type: "checkbox", checked: true, name: kind });
      const label = element("label", {}, box, kind);
      label.style.color = `rgb(${color.join(" ")})`;
      byId("kinds", HTMLElement).append(label);
      this.#switches.set(kind, box);
    }
    return batches.filter(({ kind }) => this.#switches.get(kind)?.checked ?? true);
  }
}
