// Functions that give the same bits in every browser, and in Rust. `Math`'s own `sqrt`, `abs`, `floor`, `ceil`,
// `round`, `trunc`, `sign`, `min` and `max` do so already.

import type { Quat, Vec3 } from "./browser.ts";
import { math_cos, math_sin } from "./engine.ts";

export {
  math_acos as acos,
  math_asin as asin,
  math_atan as atan,
  math_atan2 as atan2,
  math_cbrt as cbrt,
  math_cos as cos,
  math_exp as exp,
  math_hypot as hypot,
  math_log as log,
  math_log2 as log2,
  math_pow as pow,
  math_sin as sin,
  math_tan as tan,
  math_tanh as tanh,
} from "./engine.ts";

/** A turn about `axis`, by the right-hand rule. A zero axis gives no turn. */
export function axisAngle([x, y, z]: Vec3, radians: number): Quat {
  const length = Math.sqrt(x * x + y * y + z * z);
  if (length === 0) return [0, 0, 0, 1];
  const sine = math_sin(radians / 2);
  return [(x / length) * sine, (y / length) * sine, (z / length) * sine, math_cos(radians / 2)];
}

/** Turns a vector by a rotation. */
export function rotate([x, y, z, w]: Quat, [vx, vy, vz]: Vec3): Vec3 {
  const [tx, ty, tz] = [2 * (y * vz - z * vy), 2 * (z * vx - x * vz), 2 * (x * vy - y * vx)];
  return [vx + tx * w + (y * tz - z * ty), vy + ty * w + (z * tx - x * tz), vz + tz * w + (x * ty - y * tx)];
}
