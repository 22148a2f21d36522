import { MathUtils, type Vector2 } from "three";

import type { rally } from "../../pkg/games.js";
import { mountKeys } from "../input/keys.ts";
import { mountThumb } from "../input/thumb.ts";

const FULL = 127;
/** A stick is never still. With this many notches each way, a steady hand sends nothing. */
const NOTCHES = 32;
const DEAD_ZONE = 0.12;
/** In the standard mapping. */
const PAD = { south: 0, north: 3, leftTrigger: 6, rightTrigger: 7, start: 9 };

/** What one device holds. Its axes go from -1 to 1. */
interface Held {
  steering: number;
  throttle: number;
  handbrake: boolean;
}

export interface ControlHooks {
  drive(controls: rally.Controls): void;
  ready(): void;
  recover(): void;
}

/** Drives by the keyboard, a drag and any gamepad together. A gamepad has no events, so call the result often. */
export function mountControls(canvas: HTMLElement, overlay: HTMLElement, hooks: ControlHooks, signal: AbortSignal): () => void {
  const [keys, thumb, pad] = [idle(), idle(), idle()];
  const hold = (device: Held, change: Partial<Held>): void => {
    Object.assign(device, change);
    hooks.drive({
      steering: notch(keys.steering + thumb.steering + pad.steering),
      throttle: notch(keys.throttle + thumb.throttle + pad.throttle),
      handbrake: keys.handbrake || thumb.handbrake || pad.handbrake,
    });
  };
  const buttons = { Space: (handbrake: boolean) => hold(keys, { handbrake }), Enter: onPress(hooks.ready), KeyR: onPress(hooks.recover) };
  mountKeys(canvas, { push: ({ x, y }) => hold(keys, { steering: x, throttle: -y }), buttons }, signal);

  // One thumb is enough: a touch is full throttle, and pulling back brakes.
  const push = (by?: Vector2): void => hold(thumb, by ? { steering: curve(by.x), throttle: by.y > 0.6 ? -1 : 1 } : idle());
  mountThumb(canvas, overlay, { push, secondFinger: (handbrake) => hold(thumb, { handbrake }) }, signal);

  const [onStart, onNorth] = [onPress(hooks.ready), onPress(hooks.recover)];
  const follow = (gamepads: Gamepad[]): void => {
    const pressure = (index: number): number => Math.max(0, ...gamepads.map((each) => each.buttons[index]?.value ?? 0));
    const steering = gamepads.reduce((sum, { axes }) => sum + curve(axes[0] ?? 0), 0);
    hold(pad, { steering, throttle: pressure(PAD.rightTrigger) - pressure(PAD.leftTrigger), handbrake: pressure(PAD.south) > 0 });
    onStart(pressure(PAD.start) > 0);
    onNorth(pressure(PAD.north) > 0);
  };
  signal.addEventListener("abort", () => follow([]));
  // Firefox has no gamepads on a page that is not secure. Another kind's axes may rest anywhere.
  return () => follow((navigator.getGamepads?.() ?? []).filter((each): each is Gamepad => each?.mapping === "standard"));
}

function idle(): Held {
  return { steering: 0, throttle: 0, handbrake: false };
}

/** Nothing near the middle, and gentle beyond it. */
function curve(axis: number): number {
  return Math.sign(axis) * (Math.max(Math.abs(axis) - DEAD_ZONE, 0) / (1 - DEAD_ZONE)) ** 1.5;
}

function notch(axis: number): number {
  return Math.round((Math.round(MathUtils.clamp(axis, -1, 1) * NOTCHES) * FULL) / NOTCHES);
}

/** Follows a button, and acts as it goes down. */
function onPress(act: () => void): (isDown: boolean) => void {
  let wasDown = false;
  return (isDown) => {
    if (isDown && !wasDown) act();
    wasDown = isDown;
  };
}
