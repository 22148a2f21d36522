// Functions that give the same bits in every browser, and in Rust. `Math`'s own `sqrt`, `abs`, `floor`, `ceil`,
// `round`, `trunc`, `sign`, `min` and `max` do so already.

import type { Quat, Vec3 } from "./browser.ts";
import * as engine from "./engine.ts";

export const sin: (radians: number) => number = engine.math_sin;
export const cos: (radians: number) => number = engine.math_cos;
export const tan: (radians: number) => number = engine.math_tan;
export const asin: (x: number) => number = engine.math_asin;
export const acos: (x: number) => number = engine.math_acos;
export const atan: (x: number) => number = engine.math_atan;
export const atan2: (y: number, x: number) => number = engine.math_atan2;
export const tanh: (x: number) => number = engine.math_tanh;
export const exp: (x: number) => number = engine.math_exp;
export const log: (x: number) => number = engine.math_log;
export const log2: (x: number) => number = engine.math_log2;
export const pow: (base: number, exponent: number) => number = engine.math_pow;
export const cbrt: (x: number) => number = engine.math_cbrt;
export const hypot: (x: number, y: number) => number = engine.math_hypot;

/** A turn about `axis`, by the right-hand rule. A zero axis gives no turn. */
export function axisAngle([x, y, z]: Vec3, radians: number): Quat {
  const length = Math.sqrt(x * x + y * y + z * z);
  if (length === 0) return [0, 0, 0, 1];
  const sine = sin(radians / 2);
  return [(x / length) * sine, (y / length) * sine, (z / length) * sine, cos(radians / 2)];
}

/** Turns a vector by a rotation. */
export function rotate([x, y, z, w]: Quat, [vx, vy, vz]: Vec3): Vec3 {
  const [tx, ty, tz] = [2 * (y * vz - z * vy), 2 * (z * vx - x * vz), 2 * (x * vy - y * vx)];
  return [vx + tx * w + (y * tz - z * ty), vy + ty * w + (z * tx - x * tz), vz + tz * w + (x * ty - y * tx)];
}
