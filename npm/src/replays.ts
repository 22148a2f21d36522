import type { Assets, Game, Types } from "./browser.ts";
import { RawReplay, referee as judge } from "./engine.ts";
import { copyOf, SCENE, withSelected } from "./rules/define.ts";
import { bytesOf, configOf, type Start } from "./start.ts";

/** How a replay's checks and outcomes compare with those of playing it again. */
export interface Verdict {
  isMet: boolean;
  /** The first check or outcome that was not the same. */
  failure: { step: number; message: string } | null;
  steps: number;
  checksMet: number;
  outcomesMet: number;
  /** The steps after its last check, which prove nothing. */
  uncheckedSteps: number;
  /** How many inputs and joins were refused. That is no failure, as they were refused in play too. */
  refused: number;
  firstRefusal: { step: number; message: string } | null;
  /** The first time that any other rule threw, as it did in play too. */
  firstRulesError: { step: number; message: string } | null;
}

/** What a replay's inputs lead to, whatever it claims. */
export interface Ruling<T extends Types> {
  outcomes: { step: number; outcome: T["outcome"] }[];
  isFinished: boolean;
  /** At the end. */
  state: T["state"];
  /** How many joined. A board for solo play should insist on one. */
  players: number;
  /** Whether its own checks and outcomes were true. */
  verdict: Verdict;
}

export interface VerifyOptions {
  /** The replay of a scene needs none. */
  game?: Game<Types>;
  assets?: Assets;
  /** Whether it gives up on a replay that costs too much, as a stranger's may; it does by default. */
  budget?: boolean;
}

export interface RefereeOptions<T extends Types> extends Start<T> {
  maxSteps: number;
  /** Compressed or not; 16 MiB by default. Its values may take four times this in memory. */
  maxBytes?: number;
  /** Whether it gives up on a replay that costs too much; it does by default. */
  budget?: boolean;
}

/** Why a replay was not played to its end. */
export class ReplayError extends Error {
  /** `incompatible` is another game, version or build of the physics. A later release may add codes. */
  readonly code: "invalid" | "incompatible" | "budget";
  override readonly name = "ReplayError";

  constructor(message: string, code: ReplayError["code"]) {
    super(message);
    this.code = code;
  }
}

/** Plays a link or a file's bytes again, and compares. It throws a `ReplayError` if it cannot. */
export function verify(replay: string | Uint8Array, { game, assets, budget = true }: VerifyOptions = {}): Verdict {
  return withReplay(replay, (raw) => {
    const play = (): Verdict => JSON.parse(raw.verify(!game, budget, copyOf(assets)));
    if (game) return withSelected(game, play);
    if (raw.game() !== SCENE) throw new ReplayError(`this is a replay of ${JSON.stringify(raw.game())}, and needs that game's rules`, "invalid");
    return play();
  });
}

/**
 * Works out the score of a stranger's replay, which must start from this seed, rate and setup, with its keys in this order.
 * It believes only the inputs, and cannot tell whether a person made them. It throws a `ReplayError` for one that it does not take.
 */
export function referee<T extends Types>(game: Game<T>, replay: string | Uint8Array, options: RefereeOptions<T>): Ruling<T> {
  const { maxSteps, maxBytes = 16 << 20, budget = true, assets } = options;
  if (!(maxSteps >= 0)) throw new Error("a referee needs maxSteps, the length of the longest game that it takes");
  const rule = (): string => judge(bytesOf(replay), configOf(options), maxSteps, maxBytes, budget, copyOf(assets));
  return JSON.parse(withReplayErrors(() => withSelected(game, rule)));
}

/** @internal */
export function withReplay<Result>(replay: string | Uint8Array, use: (raw: RawReplay) => Result): Result {
  return withReplayErrors(() => {
    const raw = new RawReplay(bytesOf(replay));
    try {
      return use(raw);
    } finally {
      raw.free();
    }
  });
}

function withReplayErrors<Result>(work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw error instanceof Error && "code" in error ? new ReplayError(error.message, error.code as ReplayError["code"]) : error;
  }
}
