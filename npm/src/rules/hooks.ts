// What the wasm calls. `rules.rs` declares these methods, and none of them may throw.

import { Mistake, toJson } from "../plain.ts";
import { type Ask, Channel, To } from "./channel.ts";
import { Context } from "./context.ts";
import { reasonFor } from "./faults.ts";
import { guarded } from "./guard.ts";
import type { Bot, GameTypes, Rules } from "./types.ts";

/** Those that change the state. */
type Hook = "start" | "input" | "step" | "join" | "leave" | "presence" | "identify";

interface Returned {
  /** If it has changed, and can be stored. */
  state: string | undefined;
  error: string | undefined;
}

export class Hooks<T extends GameTypes> {
  readonly #rules: Rules<T>;

  constructor(rules: Rules<T>) {
    this.#rules = rules;
  }

  /** `others` is the list of arguments between the state and the context. */
  run(hook: Hook, stored: string, others: string, step: number, ask: Ask): Returned {
    const returned: Returned = { state: undefined, error: undefined };
    const channel = new Channel(ask);
    const rule = this.#rules[hook] as (...values: unknown[]) => unknown;
    let state: unknown;
    try {
      state = hook === "start" ? undefined : JSON.parse(stored);
      const values = [...(hook === "start" ? [] : [state]), ...JSON.parse(others), new Context(step, channel)];
      const result = guarded(() => rule.apply(this.#rules, values));
      requireDone(result);
      if (hook === "start") state = requireObject(result);
    } catch (error) {
      returned.error = reasonFor({ hook, step, error });
    }
    channel.close();
    try {
      const json = state === undefined ? stored : toJson(state, "state");
      if (json !== stored) returned.state = json;
    } catch (error) {
      returned.error = reasonFor({ hook, step, error });
    }
    return returned;
  }

  /** The reason to turn a newcomer away, if there is one. */
  takesJoins(stored: string): string | undefined {
    try {
      const answer: unknown = guarded(() => this.#rules.takesJoins?.(JSON.parse(stored)));
      if (answer === true) return undefined;
      return typeof answer === "string" ? answer : "the game takes no more players";
    } catch (error) {
      return reasonFor({ hook: "takesJoins", step: undefined, error });
    }
  }

  isAtRest(stored: string, ask: Ask): boolean {
    const isAtRest = lend("isAtRest", ask, ({ world }) => guarded(() => this.#rules.isAtRest?.(JSON.parse(stored), world)));
    return isAtRest === true;
  }

  newBot(): { act(seen: string, stored: string, ask: Ask): void } {
    let bot: Bot<T> | undefined;
    const act = (seen: string, stored: string, ask: Ask): void =>
      lend("bot", ask, (channel) => {
        const { world, random } = channel;
        const send = (input: unknown): void => void channel.ask(To.game, toJson(input, "input"));
        bot ??= this.#rules.bot?.();
        bot?.({ ...JSON.parse(seen), state: JSON.parse(stored), world, random, send });
      });
    return { act };
  }
}

/** Runs a function whose failure the game does not hear of. */
function lend<Result>(hook: string, ask: Ask, work: (channel: Channel) => Result): Result | undefined {
  const channel = new Channel(ask);
  try {
    return work(channel);
  } catch (error) {
    reasonFor({ hook, step: undefined, error });
    return undefined;
  } finally {
    channel.close();
  }
}

function requireDone(result: unknown): void {
  if (!(result instanceof Promise)) return;
  // It will most likely fail, as its context is gone by then, and that would end a Node process.
  result.catch(() => {});
  throw new Mistake("rules must not be async: they do all their work before they return");
}

function requireObject(state: unknown): object {
  if (typeof state !== "object" || state === null) throw new Mistake("start must return the state, as an object; {} will do");
  return state;
}
