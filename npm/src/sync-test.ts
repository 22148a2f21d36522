import { type Game, messageOf, type Presence, type Types } from "./browser.ts";
import { syncTest as playTwice } from "./engine.ts";
import { requirePlain } from "./plain.ts";
import { referee, type Ruling, withReplay } from "./replays.ts";
import { copyOf, withSelected } from "./rules/define.ts";
import { describe, type Fault, faults } from "./rules/faults.ts";
import { guard } from "./rules/guard.ts";
import { configOf, type Start } from "./start.ts";

/** What one player does at a step. `join` is a name, and `subject` that of a ticket. */
export type SyncTestEntry<T extends Types> = { step: number; player: number } & (
  | { input: T["input"] }
  | { join: string }
  | { leave: true }
  | { presence: Presence }
  | { subject: string }
);

export interface SyncTestOptions<T extends Types> extends Start<T> {
  steps: number;
  /** How many join at step 0 and do only what `entries` says. It is 1 by default, or 0 if there are bots. */
  players?: number;
  /** How many of the game's bots join after them. Ids count from 0. */
  bots?: number;
  entries?: SyncTestEntry<T>[];
}

/** The game that was played. The test covers only what that reached, so assert on it. */
export interface SyncTestResult<T extends Types> extends Ruling<T> {
  /** `#replay=…`, to watch it in your page. */
  link: string;
}

/**
 * Throws unless a game is deterministic. It plays it unbroken, and again with a save and a restore before every step,
 * and compares. It also throws if the rules do, other than to refuse an input, or call `Math.sin`, `Date.now` or their kin.
 */
export function syncTest<T extends Types>(game: Game<T>, options: SyncTestOptions<T>): SyncTestResult<T> {
  const { steps, bots = 0, players = bots > 0 ? 0 : 1, assets } = options;
  const entries = (options.entries ?? []).map(({ step, player, ...action }, index) => {
    if ("input" in action) requirePlain(action.input, `entries[${index}].input`);
    return { step, player, action };
  });
  const [config, plan] = [configOf(options), JSON.stringify({ steps, players, bots, entries })];
  const file = withSelected(game, () => strictly(() => playTwice(config, plan, copyOf(assets))));
  const ruling = referee(game, file, { ...options, maxSteps: steps, maxBytes: 2 ** 27, budget: false });
  if (ruling.verdict.failure) throw new Error(withAdvice(`in a third run, ${ruling.verdict.failure.message}`));
  return { ...ruling, link: withReplay(file, (raw) => raw.link()) };
}

/** The first fault is thrown in place of whatever it led to. */
function strictly(play: () => Uint8Array): Uint8Array {
  const before = { isOn: guard.isOn, listener: faults.listener };
  let first: Fault | undefined;
  let file: Uint8Array | undefined;
  let failure = "";
  guard.isOn = true;
  faults.listener = (fault) => void (first ??= fault);
  try {
    file = play();
  } catch (error) {
    failure = messageOf(error);
  }
  guard.isOn = before.isOn;
  faults.listener = before.listener;
  if (first) throw new Error(describe(first), { cause: first.error });
  if (!file) throw new Error(failure.includes("first differ") ? withAdvice(failure) : failure);
  return file;
}

function withAdvice(difference: string): string {
  return `${difference.replace(/^ {2}game\b/gm, "  state")}\nThe rules depend on something outside their state, such as a variable of their module.`;
}
