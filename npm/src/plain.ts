/** Well within what a replay may hold. It also ends the walk of a value that holds itself. */
const MAX_DEPTH = 32;

/** A mistake in a game's code, where a refusal is none. Its message is the same on every peer. */
export class Mistake extends Error {}

interface Problem {
  /** From the innermost outward. */
  keys: (string | number)[];
  what: string;
}

/** Throws, with the path, unless JSON gives `value` back as it is. A property that is `undefined` counts as absent. */
export function requirePlain(value: unknown, name: string): void {
  const problem = findProblem(value, MAX_DEPTH);
  if (!problem) return;
  const path = name + problem.keys.toReversed().map(pathPart).join("");
  throw new Mistake(`${path} cannot be stored, as it is ${problem.what}; use only objects, arrays, strings, finite numbers, booleans and null`);
}

export function toJson(value: unknown, name: string): string {
  requirePlain(value, name);
  return JSON.stringify(value);
}

function findProblem(value: unknown, depthLeft: number): Problem | undefined {
  switch (typeof value) {
    case "string":
    case "boolean":
      return undefined;
    case "number":
      return Number.isFinite(value) ? undefined : { keys: [], what: `${value}` };
    case "undefined":
      return { keys: [], what: "undefined" };
    case "object":
      return value === null ? undefined : findProblemWithin(value, depthLeft);
    default:
      return { keys: [], what: `a ${typeof value}` };
  }
}

function findProblemWithin(value: object, depthLeft: number): Problem | undefined {
  if (depthLeft === 0) return { keys: [], what: `more than ${MAX_DEPTH} levels deep, or holds itself` };
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index += 1) {
      const problem = findProblem(value[index], depthLeft - 1);
      if (problem) return within(index, problem);
    }
    return undefined;
  }
  // Not a comparison with `Object.prototype`, as a test runner may have a second one.
  const prototype: object | null = Object.getPrototypeOf(value);
  if (prototype !== null && Object.getPrototypeOf(prototype) !== null) return { keys: [], what: instanceOf(value) };
  for (const key of Object.keys(value)) {
    const field: unknown = (value as Record<string, unknown>)[key];
    const problem = field === undefined ? undefined : findProblem(field, depthLeft - 1);
    if (problem) return within(key, problem);
  }
  return undefined;
}

function within(key: string | number, problem: Problem): Problem {
  problem.keys.push(key);
  return problem;
}

/** It names only the built-in classes. A minifier renames the others, and peers would then differ. */
function instanceOf(value: object): string {
  const builtIn = Object.prototype.toString.call(value).slice("[object ".length, -1);
  return `an instance of ${builtIn === "Object" ? "a class" : builtIn}`;
}

function pathPart(key: string | number): string {
  return typeof key === "string" && /^[a-z_$][\w$]*$/i.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
}
