import { Vector2 } from "three";

import { element } from "../dom.ts";

const FULL_PUSH_PIXELS = 40;

export interface ThumbHooks {
  /** The push on the screen, with y down and a length of at most 1. Nothing once the thumb has lifted. */
  push(push: Vector2 | undefined): void;
  secondFinger(isDown: boolean): void;
}

/** A stick made of a drag that starts anywhere on the canvas. */
export function mountThumb(canvas: HTMLElement, overlay: HTMLElement, hooks: ThumbHooks, signal: AbortSignal): void {
  const ring = element("div", { className: "stick", hidden: true });
  let thumb: { id: number; from: Vector2 } | undefined;
  overlay.append(ring);

  const letGo = (): void => {
    thumb = undefined;
    ring.hidden = true;
    hooks.push(undefined);
  };
  const onMove = ({ pointerId, clientX, clientY }: PointerEvent): void => {
    if (pointerId !== thumb?.id) return;
    const push = new Vector2(clientX, clientY).sub(thumb.from).clampLength(0, FULL_PUSH_PIXELS);
    ring.style.setProperty("--push", `${push.x}px ${push.y}px`);
    hooks.push(push.divideScalar(FULL_PUSH_PIXELS));
  };
  const onDown = (event: PointerEvent): void => {
    canvas.setPointerCapture(event.pointerId);
    if (thumb) return hooks.secondFinger(true);
    thumb = { id: event.pointerId, from: new Vector2(event.clientX, event.clientY) };
    Object.assign(ring.style, { left: `${event.clientX}px`, top: `${event.clientY}px` });
    ring.hidden = false;
    onMove(event);
  };
  const onUp = ({ pointerId }: PointerEvent): void => (pointerId === thumb?.id ? letGo() : hooks.secondFinger(false));

  canvas.addEventListener("pointerdown", onDown, { signal });
  canvas.addEventListener("pointermove", onMove, { signal });
  canvas.addEventListener("lostpointercapture", onUp, { signal });
  addEventListener("blur", letGo, { signal });
  signal.addEventListener("abort", letGo);
}
