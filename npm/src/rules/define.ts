import type { Assets, Game, Types } from "../browser.ts";
import { openHost, RawRules, type RuntimeAssets } from "../engine.ts";
import { requirePlain } from "../plain.ts";
import { Hooks } from "./hooks.ts";
import type { GameTypes, Rules, TypesOf } from "./types.ts";

const HOOKS = ["start", "input", "step", "join", "leave", "presence", "identify", "takesJoins", "isAtRest", "bot"] as const;
/** That of scene files' replays. */
export const SCENE = "scene";

const rulesOf = new WeakMap<Game<Types>, RawRules>();
let selected: RawRules | undefined;

/** Makes a game from its rules, to give to `Host.play`, `Host.watch`, `syncTest` or `verify`. */
export function defineGame<T extends GameTypes>(rules: Rules<T>): Game<TypesOf<T>> {
  const { name, version, inputsAtRest = false } = rules;
  if (typeof name !== "string" || name === "" || name === SCENE) throw new Error(`a game needs a name, and one other than "${SCENE}"`);
  if (version !== version >>> 0) throw new Error("a game's version must be a whole number that is not negative");
  if (!rules.start) throw new Error("a game needs a start, which makes its world and returns its state");
  const unknown = Object.keys(rules).find((key) => !["name", "version", "inputsAtRest", ...HOOKS].includes(key));
  if (unknown !== undefined) throw new Error(`a game's rules have no ${unknown}; their functions are ${HOOKS.join(", ")}`);
  const defined = HOOKS.filter((hook) => rules[hook] !== undefined);
  const raw = new RawRules(name, version, inputsAtRest, defined, new Hooks(rules));
  const game: Game<TypesOf<T>> = (options, replay, wake, assets) =>
    selecting(game, () => openHost(options, replay, wake, assets as RuntimeAssets | undefined));
  game.requirePlain = requirePlain;
  rulesOf.set(game, raw);
  return game;
}

/** @internal Has the wasm take the calls that `work` makes as this game's. A bot may call into another game, so the former comes back. */
export function withSelected<Result>(game: Game<Types>, work: () => Result): Result {
  const rules = rulesOf.get(game);
  if (!rules) throw new Error("this is not a game that defineGame has made");
  const former = selected;
  (selected = rules).select();
  try {
    return work();
  } finally {
    (selected = former)?.select();
  }
}

/** @internal Makes an object of the wasm, each of whose methods selects the game first. */
export function selecting<Raw extends object>(game: Game<Types>, make: () => Raw): Raw {
  return new Proxy(withSelected(game, make), {
    get:
      (raw, method) =>
      (...values: unknown[]): unknown =>
        withSelected(game, () => Reflect.apply(Reflect.get(raw, method) as () => unknown, raw, values)),
  });
}

/** @internal The wasm takes over the set that it is given. */
export function copyOf(assets: Assets | undefined): RuntimeAssets | undefined {
  return assets?.clone() as RuntimeAssets | undefined;
}
