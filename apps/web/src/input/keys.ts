import { Vector2 } from "three";

/** Directions on the screen, with y down. Keys go by their place, so WASD works on any layout. */
const DIRECTIONS: Record<string, [number, number]> = {
  ArrowLeft: [-1, 0],
  KeyA: [-1, 0],
  ArrowRight: [1, 0],
  KeyD: [1, 0],
  ArrowUp: [0, -1],
  KeyW: [0, -1],
  ArrowDown: [0, 1],
  KeyS: [0, 1],
};

export interface KeyHooks {
  /** The sum of the arrows and WASD that are down. */
  push(sum: Vector2): void;
  /** Other keys, by their codes. Each is told when it goes down, and when it comes up. */
  buttons: Record<string, (isDown: boolean) => void>;
}

/** Follows the keys that are not meant for one of the page's controls. */
export function mountKeys(canvas: HTMLElement, { push, buttons }: KeyHooks, signal: AbortSignal): void {
  const held = new Set<string>();
  const tell = (code: string): void => {
    if (code in buttons) return buttons[code]?.(held.has(code));
    push([...held].reduce((sum, key) => sum.add(new Vector2(...(DIRECTIONS[key] ?? []))), new Vector2()));
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    // Space and Enter press what the keyboard has reached, and the arrows move a slider.
    const controls = ["Space", "Enter"].includes(event.code) ? "dialog, a, button, input" : "dialog, input:focus-visible";
    const isForControl = event.target instanceof Element && event.target.closest(controls);
    if (isForControl || event.ctrlKey || event.metaKey || !(event.code in DIRECTIONS || event.code in buttons)) return;
    event.preventDefault();
    if (event.repeat) return;
    held.add(event.code);
    tell(event.code);
  };
  const release = (code: string): void => {
    if (held.delete(code)) tell(code);
  };

  addEventListener("keydown", onKeyDown, { signal });
  addEventListener("keyup", ({ code }) => release(code), { signal });
  // Or, once the mouse had moved a slider, the arrow keys would go on moving it.
  const refocus = ({ detail, target }: MouseEvent): void => {
    const isForChat = target instanceof Element && target.closest("#chat, #show-chat[aria-expanded='true']");
    if (detail > 0 && !isForChat) canvas.focus({ preventScroll: true });
  };
  addEventListener("click", refocus, { signal });
  // The key's release would go to another window.
  addEventListener("blur", () => held.forEach(release), { signal });
  // The game may go on behind a replay, with the key still down.
  signal.addEventListener("abort", () => held.forEach(release));
}
