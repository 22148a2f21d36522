import { Vector2 } from "three";

import { element } from "../dom.ts";

/** Directions on the screen, with y down. Keys go by their place, so WASD works on any layout. */
const KEYS: Record<string, [number, number]> = {
  ArrowLeft: [-1, 0],
  KeyA: [-1, 0],
  ArrowRight: [1, 0],
  KeyD: [1, 0],
  ArrowUp: [0, -1],
  KeyW: [0, -1],
  ArrowDown: [0, 1],
  KeyS: [0, 1],
};
const FULL_PUSH_PIXELS = 40;
const DEAD_PIXELS = 8;
/** A thumb is never still. In so few directions it seldom sends an input, and so seldom causes a rollback. */
const DIRECTIONS = 16;

export interface StickHooks {
  /** The push on the screen, of length 0 or 1. */
  steer(push: Vector2): void;
  jump(): void;
}

/** A stick made of the keyboard, and of a drag that starts anywhere on the canvas. */
export function mountStick(canvas: HTMLElement, overlay: HTMLElement, hooks: StickHooks, signal: AbortSignal): void {
  const held = new Set<string>();
  const ring = element("div", { className: "stick", hidden: true });
  let thumb: { id: number; from: Vector2 } | undefined;
  overlay.append(ring);

  const steerByKeys = (): void => {
    hooks.steer([...held].reduce((sum, key) => sum.add(new Vector2(...(KEYS[key] ?? []))), new Vector2()).normalize());
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    // Space presses a button that the keyboard has reached, and the arrows move a slider.
    const controls = event.code === "Space" ? "dialog, button, input" : "dialog, input:focus-visible";
    const isForControl = event.target instanceof Element && event.target.closest(controls);
    if (isForControl || event.ctrlKey || event.metaKey || !(event.code in KEYS || event.code === "Space")) return;
    event.preventDefault();
    if (event.repeat) return;
    if (event.code === "Space") return hooks.jump();
    held.add(event.code);
    steerByKeys();
  };
  const letGo = (): void => {
    held.clear();
    thumb = undefined;
    ring.hidden = true;
    steerByKeys();
  };
  const onMove = ({ pointerId, clientX, clientY }: PointerEvent): void => {
    if (pointerId !== thumb?.id) return;
    const push = new Vector2(clientX, clientY).sub(thumb.from).clampLength(0, FULL_PUSH_PIXELS);
    ring.style.setProperty("--push", `${push.x}px ${push.y}px`);
    const angle = (Math.round((push.angle() / (2 * Math.PI)) * DIRECTIONS) / DIRECTIONS) * 2 * Math.PI;
    hooks.steer(push.length() < DEAD_PIXELS ? new Vector2() : new Vector2(Math.cos(angle), Math.sin(angle)));
  };
  const onDown = (event: PointerEvent): void => {
    if (thumb) return hooks.jump();
    thumb = { id: event.pointerId, from: new Vector2(event.clientX, event.clientY) };
    canvas.setPointerCapture(event.pointerId);
    Object.assign(ring.style, { left: `${event.clientX}px`, top: `${event.clientY}px` });
    ring.hidden = false;
    onMove(event);
  };

  addEventListener("keydown", onKeyDown, { signal });
  addEventListener("keyup", ({ code }) => held.delete(code) && steerByKeys(), { signal });
  // Or, once the mouse had moved a slider, the arrow keys would go on moving it.
  addEventListener("click", ({ detail }) => detail > 0 && canvas.focus({ preventScroll: true }), { signal });
  // The key's release would go to another window.
  addEventListener("blur", letGo, { signal });
  // The game may go on behind a replay, with the stick still pushed.
  signal.addEventListener("abort", letGo);
  canvas.addEventListener("pointerdown", onDown, { signal });
  canvas.addEventListener("pointermove", onMove, { signal });
  canvas.addEventListener("lostpointercapture", ({ pointerId }) => pointerId === thumb?.id && letGo(), { signal });
}
