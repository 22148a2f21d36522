// What becomes of an exception in a game's rules.

import { Mistake } from "../plain.ts";
import { printable } from "../printable.ts";
import { guard } from "./guard.ts";

/** The errors that a browser throws by itself, in words of its own. */
const ENGINE_ERRORS = ["TypeError", "RangeError", "ReferenceError", "SyntaxError", "URIError", "EvalError"];
/** A fault in `step` comes again at every step, and a stranger can cause any number. */
const MAX_LOGGED = 32;

/** An exception that shows a bug, and is not the rules' way of refusing an input or a setup. */
export interface Fault {
  hook: string;
  step: number | undefined;
  error: unknown;
}

const logged = new Set<string>();

function log(fault: Fault): void {
  const key = `${fault.hook} ${textOf(fault.error)}`;
  if (logged.has(key) || logged.size === MAX_LOGGED) return;
  logged.add(key);
  // The message may quote a stranger. In development its stack is worth more than that care.
  console.error("lockstep3d: %s", printable(describe(fault)), ...(guard.isOn ? [fault.error] : []));
}

/** The sync test listens in the console's place. */
export const faults = { listener: log };

export function describe({ hook, step, error }: Fault): string {
  return `${step === undefined ? "" : `at step ${step}, `}${hook} failed: ${textOf(error)}`;
}

/** Reports a fault, and gives the reason that every peer gives for it. A check may hash that. It never throws. */
export function reasonFor(fault: Fault): string {
  const { hook, error } = fault;
  const kind = engineErrorKind(error);
  const isRefusal = (hook === "input" || hook === "start") && kind === undefined && !(error instanceof Mistake);
  if (!isRefusal) faults.listener(fault);
  return kind === undefined ? textOf(error) : `${hook} threw a ${kind}; the console has its message`;
}

/** Rules can throw any value, and `String` of some of those throws too. */
function textOf(error: unknown): string {
  const text: unknown = error instanceof Error ? error.message : error;
  return typeof text === "string" ? text : "something that has no message";
}

function engineErrorKind(error: unknown): string | undefined {
  if (error instanceof DOMException) return "DOMException";
  if (!(error instanceof Error)) return undefined;
  // Firefox's name for a stack that has overflowed.
  if (error.name === "InternalError") return "RangeError";
  return ENGINE_ERRORS.find((name) => name === error.name);
}
