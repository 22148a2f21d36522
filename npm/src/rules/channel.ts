import { World } from "../browser.ts";
import { Mistake } from "../plain.ts";
import { Random } from "./random.ts";

/** The wasm's answer to a call from a rule. It is lent for as long as that rule runs. */
export type Ask = (to: number, json: string) => unknown;

/** What a call is addressed to. `context.rs` has the same numbers. */
export const To = { world: 0, random: 1, command: 2, game: 3 } as const;

/** In JSON: a backslash, or half of a character, which Rust has no string for. Cutting a name short can leave one. */
const ESCAPE = /\\\\|\\ud[89a-f]../g;

/** One rule's way into the wasm. */
export class Channel {
  readonly world: World = new World((json) => this.ask(To.world, json));
  readonly random: Random = new Random((draw) => this.ask(To.random, JSON.stringify(draw)) as number);
  #ask: Ask | undefined;

  constructor(ask: Ask) {
    this.#ask = ask;
  }

  ask(to: number, json: string): unknown {
    if (!this.#ask) throw new Mistake("a context or a view works only until the function that was given it returns");
    try {
      return this.#ask(to, json.replace(ESCAPE, (escape) => (escape === "\\\\" ? escape : "\ufffd")));
    } catch (error) {
      // Made again here, as the wasm's frames would leave no room in the stack for the rule's own line.
      if (typeof error === "string") throw new Mistake(error);
      throw error instanceof Error && error.name === "Error" ? new Error(error.message) : error;
    }
  }

  close(): void {
    this.#ask = undefined;
  }
}
