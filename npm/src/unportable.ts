// What rules must not use. The lint and the guard both read this, and it needs no wasm.

/** The functions of `Math` whose last bits a browser may choose, and which `math` has. */
const REPLACED = ["acos", "asin", "atan", "atan2", "cbrt", "cos", "exp", "hypot", "log", "log2", "pow", "sin", "tan", "tanh"];
const OTHERS = ["acosh", "asinh", "atanh", "cosh", "expm1", "log10", "log1p", "sinh"];

export const CLOCK_ADVICE = "peers reach a step at different times; count steps, with cx.step and cx.rate";
export const RANDOM_ADVICE = "it differs from peer to peer; use cx.random";

/** For each function of `Math` that peers do not agree on, why, and what to do. */
export const MATH_ADVICE: ReadonlyMap<string, string> = new Map([
  ...REPLACED.map((name) => [name, `it differs between browsers; use math.${name} from lockstep3d`] as const),
  ...OTHERS.map((name) => [name, "it differs between browsers; work it out with math from lockstep3d"] as const),
  ["random", RANDOM_ADVICE],
]);
