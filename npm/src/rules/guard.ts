import { Mistake } from "../plain.ts";
import { CLOCK_ADVICE, MATH_ADVICE } from "../unportable.ts";

/** Whether `Math.sin`, `Date.now` and their kin throw while rules run. Development and the sync test set it. */
export const guard = { isOn: false };

function forbid(name: string, advice: string): () => never {
  return () => {
    throw new Mistake(`the rules must not call ${name}: ${advice}`);
  };
}

const forbiddenMath = Array.from(MATH_ADVICE, ([name, advice]) => [name, { value: forbid(`Math.${name}`, advice) }]);
const STAND_INS = {
  Math: Object.create(Math, Object.fromEntries(forbiddenMath)),
  Date: new Proxy(Date, {
    apply: forbid("Date", CLOCK_ADVICE),
    construct: forbid("new Date", CLOCK_ADVICE),
    get: (real, key) => (key === "now" ? forbid("Date.now", CLOCK_ADVICE) : Reflect.get(real, key)),
  }),
  performance: Object.create(performance, { now: { value: forbid("performance.now", CLOCK_ADVICE) } }),
};

/** The real objects are never changed, so a test runner's console, which has kept them, still works in a rule. */
export function guarded<Result>(rule: () => Result): Result {
  if (!guard.isOn) return rule();
  const real = { Math, Date, performance };
  Object.assign(globalThis, STAND_INS);
  try {
    return rule();
  } finally {
    Object.assign(globalThis, real);
  }
}
