import { Vector2 } from "three";

import { mountKeys } from "../input/keys.ts";
import { mountThumb } from "../input/thumb.ts";

const DEAD_ZONE = 0.2;
/** A thumb is never still. In so few directions it seldom sends an input, and so seldom causes a rollback. */
const DIRECTIONS = 16;

export interface StickHooks {
  /** The push on the screen, of length 0 or 1. */
  steer(push: Vector2): void;
  jump(): void;
}

/** A stick made of the keyboard, and of a drag. */
export function mountStick(canvas: HTMLElement, overlay: HTMLElement, hooks: StickHooks, signal: AbortSignal): void {
  const jump = (isDown: boolean): void => {
    if (isDown) hooks.jump();
  };
  const steerByThumb = (push = new Vector2()): void => {
    const angle = (Math.round((push.angle() / (2 * Math.PI)) * DIRECTIONS) / DIRECTIONS) * 2 * Math.PI;
    hooks.steer(push.length() < DEAD_ZONE ? new Vector2() : new Vector2(Math.cos(angle), Math.sin(angle)));
  };
  mountKeys(canvas, { push: (sum) => hooks.steer(sum.normalize()), buttons: { Space: jump } }, signal);
  mountThumb(canvas, overlay, { push: steerByThumb, secondFinger: jump }, signal);
}
