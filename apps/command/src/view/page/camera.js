/** @import { Triple } from "./game.js" */

/** The tangent of half the field of view, from top to bottom. */
const HALF_VIEW = 0.4;
const RADIANS_PER_PIXEL = 0.006;
/** A pointer that moves less than this many pixels has clicked. */
const CLICK_SLACK = 4;

/** @param {...[Triple, number]} terms @returns {Triple} */
function weightedSum(...terms) {
  /** @param {0 | 1 | 2} axis @returns {number} */
  const part = (axis) => terms.reduce((sum, [vector, weight]) => sum + vector[axis] * weight, 0);
  return [part(0), part(1), part(2)];
}

/** Circles a target. */
export class Camera {
  /** @type {Triple} */
  target = [0, 0, 0];
  distance = 10;
  #yaw = 0.6;
  #pitch = 0.45;
  #canvas;

  /** @param {HTMLCanvasElement} canvas @param {{ moved(): void, clicked(ray: [Triple, Triple]): void }} hooks */
  constructor(canvas, hooks) {
    this.#canvas = canvas;
    let dragged = 0;
    canvas.addEventListener("pointerdown", (event) => {
      dragged = 0;
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (!canvas.hasPointerCapture(event.pointerId)) return;
      dragged += Math.hypot(event.movementX, event.movementY);
      if (event.shiftKey || event.buttons > 1) this.#pan(event);
      else this.#turn(event);
      hooks.moved();
    });
    canvas.addEventListener("click", (event) => dragged < CLICK_SLACK && hooks.clicked(this.#rayThrough(event)));
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.distance *= Math.exp(event.deltaY / 600);
      hooks.moved();
    });
  }

  /** Where it is, its own axes, and how far the view reaches across and up at a distance of 1. */
  get pose() {
    const [sinYaw, cosYaw, sinPitch, cosPitch] = [Math.sin(this.#yaw), Math.cos(this.#yaw), Math.sin(this.#pitch), Math.cos(this.#pitch)];
    /** @type {[Triple, Triple, Triple]} */
    const [right, up, back] = [
      [cosYaw, 0, -sinYaw],
      [-sinYaw * sinPitch, cosPitch, -cosYaw * sinPitch],
      [sinYaw * cosPitch, sinPitch, cosYaw * cosPitch],
    ];
    const across = (HALF_VIEW * this.#canvas.clientWidth) / Math.max(this.#canvas.clientHeight, 1);
    return { eye: weightedSum([this.target, 1], [back, this.distance]), right, up, back, across, upward: HALF_VIEW };
  }

  /** Shows all of these points. @param {Float32Array[]} batches @returns {void} */
  fit(batches) {
    const [least, most] = [[Infinity, Infinity, Infinity], [-Infinity, -Infinity, -Infinity]];
    for (const positions of batches) {
      positions.forEach((number, index) => {
        least[index % 3] = Math.min(least[index % 3] ?? 0, number);
        most[index % 3] = Math.max(most[index % 3] ?? 0, number);
      });
    }
    const radius = Math.hypot(...most.map((number, axis) => number - (least[axis] ?? 0))) / 2;
    if (!Number.isFinite(radius) || radius === 0) return;
    this.target = weightedSum([/** @type {Triple} */ (least), 0.5], [/** @type {Triple} */ (most), 0.5]);
    this.distance = (1.2 * radius) / Math.min(this.pose.across, HALF_VIEW);
  }

  /** @param {PointerEvent} event @returns {void} */
  #turn({ movementX, movementY }) {
    this.#yaw -= movementX * RADIANS_PER_PIXEL;
    this.#pitch = Math.max(-Math.PI / 2, Math.min(this.#pitch + movementY * RADIANS_PER_PIXEL, Math.PI / 2));
  }

  /** @param {PointerEvent} event @returns {void} */
  #pan({ movementX, movementY }) {
    const perPixel = (2 * HALF_VIEW * this.distance) / this.#canvas.clientHeight;
    this.target = weightedSum([this.target, 1], [this.pose.right, -movementX * perPixel], [this.pose.up, movementY * perPixel]);
  }

  /** @param {MouseEvent} event @returns {[Triple, Triple]} */
  #rayThrough({ offsetX, offsetY }) {
    const { eye, right, up, back, across, upward } = this.pose;
    const [x, y] = [(2 * offsetX) / this.#canvas.clientWidth - 1, 1 - (2 * offsetY) / this.#canvas.clientHeight];
    return [eye, weightedSum([right, x * across], [up, y * upward], [back, -1])];
  }
}
