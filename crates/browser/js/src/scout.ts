import { messageOf } from "./errors.ts";
import type { Assets, Game, Types } from "./types.ts";

/** The longest that one step may take. The page would stand still for as long when it came to that step. */
const STEP_LIMIT_MS = 1000;
/** The same for building its world. */
const OPENING_LIMIT_MS = 4000;
const TICK_MS = 100;

/** What a worker tells its page. `null` is that it has its game, and starts on the replay. */
type Report = "listening" | null | { reached: number; isAtEnd: boolean } | { error: string; isOverBudget: boolean };

/** A replay costs more than its budget allows. To play it all the same, pass `budget: false` and no scout. */
export class BudgetError extends Error {}

/**
 * Plays a stranger's replay in a worker, ahead of the page, which then takes only steps that are known to be quick.
 * One step cannot be interrupted, but a worker can be ended.
 */
export class Scout {
  /** @internal The step that it has reached. */
  reached = 0;
  /** @internal Why it gave up, if it has. */
  failure: Error | undefined;
  /** @internal Called when either changes. A `Host` sets it. */
  onChange: (() => void) | undefined;
  readonly #worker: Worker;
  readonly #replay: Uint8Array;
  readonly #timer = setInterval(() => this.#tick(), TICK_MS);
  /** Counted in ticks, so that a machine that sleeps is not taken for a slow step. */
  #msLeft = Infinity;
  #isOpen = false;

  private constructor(worker: Worker, replay: Uint8Array) {
    this.#replay = replay;
    this.#worker = worker;
    worker.addEventListener("message", ({ data }: MessageEvent<Report>) => this.#onReport(data));
    worker.addEventListener("error", ({ message }) => this.#fail(new Error(message ?? "the page could not start its worker")));
  }

  /** Gives `replay` to a new worker that calls `runScout`. It resolves once that has built the world, or rejects with the cause. */
  static start(worker: Worker, replay: Uint8Array): Promise<Scout> {
    const scout = new Scout(worker, replay);
    worker.postMessage(replay, []);
    return new Promise((resolve, reject) => {
      scout.onChange = () => (scout.failure ? reject(scout.failure) : resolve(scout));
    });
  }

  /** Ends the worker. It does so by itself at the replay's end, and `host.close` does. */
  stop(): void {
    clearInterval(this.#timer);
    this.#worker.terminate();
  }

  #onReport(report: Report): void {
    // A worker whose imports wait for their wasm loses what is posted to it meanwhile. One that did not ignores this.
    if (report === "listening") return this.#worker.postMessage(this.#replay, []);
    this.#msLeft = report === null ? OPENING_LIMIT_MS : STEP_LIMIT_MS;
    if (report === null) return;
    if ("error" in report) return this.#fail(report.isOverBudget ? new BudgetError(report.error) : new Error(report.error));
    this.#isOpen = true;
    this.reached = report.reached;
    if (report.isAtEnd) this.stop();
    this.onChange?.();
  }

  #tick(): void {
    this.#msLeft -= TICK_MS;
    if (this.#msLeft > 0) return;
    const cause = this.#isOpen ? `a step after step ${this.reached} takes over a second` : "its world takes too long to build";
    this.#fail(new BudgetError(`this replay is over its budget: ${cause}`));
  }

  #fail(failure: Error): void {
    this.stop();
    this.failure = failure;
    this.onChange?.();
  }
}

/** The whole of a scout's worker. `load` starts the wasm, and gives the game that a replay is of, with its assets. */
export function runScout(load: (replay: Uint8Array) => Promise<{ game: Game<Types>; assets?: Assets }>): void {
  const report = (news: Report): void => postMessage(news, {});
  const play = async (replay: Uint8Array): Promise<void> => {
    let isPlaying = false;
    try {
      const { game, assets } = await load(replay);
      report(null);
      const raw = game(JSON.stringify({ budget: true }), replay, () => {}, assets);
      const steps: number = JSON.parse(raw.status()).replay.steps;
      isPlaying = true;
      for (let reached = 0; ; reached = raw.scout()) {
        report({ reached, isAtEnd: reached === steps });
        if (reached === steps) return;
      }
    } catch (error) {
      report({ error: messageOf(error), isOverBudget: isPlaying && !(error instanceof WebAssembly.RuntimeError) });
    }
  };
  addEventListener("message", ({ data }: MessageEvent<Uint8Array>) => void play(data), { once: true });
  report("listening");
}
