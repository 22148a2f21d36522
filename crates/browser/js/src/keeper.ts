import { messageOf } from "./errors.ts";
import { Slot } from "./storage.ts";

/** A page saves as it is hidden or closed, so the saves in between matter only in a crash. */
const MIN_INTERVAL_MS = 5000;
/** A save blocks the page, so one that takes longer is made less often. */
const INTERVAL_PER_SAVE_TIME = 1000;

interface KeptGame {
  save(): unknown;
  /** Gives up the seat. */
  leave(): void;
  savesInPlay: boolean;
}

/** Saves a game to its slot whenever the page may be about to go. */
export class Keeper {
  /** Why the last save failed. */
  problem: string | null = null;
  readonly #game: KeptGame;
  readonly #stopped = new AbortController();
  #slot: Slot;
  #intervalMs = MIN_INTERVAL_MS;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(slot: Slot, game: KeptGame) {
    this.#slot = slot;
    this.#game = game;
    const { signal } = this.#stopped;
    document.addEventListener("visibilitychange", () => document.hidden && this.saveNow(), { signal });
    document.addEventListener("freeze", () => this.saveNow(), { signal });
    // Firefox may cut short any script that runs later than this, as it closes a tab.
    addEventListener("beforeunload", () => this.saveNow(), { signal });
    addEventListener("pagehide", (event) => this.#handOver(event), { signal });
    this.saveNow();
  }

  /** The game may have changed. */
  saveSoon(): void {
    if (this.#game.savesInPlay) this.#timer ??= setTimeout(() => this.saveNow(), this.#intervalMs);
  }

  saveNow(isOpen = true): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#stopped.signal.aborted) return;
    const start = performance.now();
    try {
      this.#slot.write(this.#game.save(), isOpen);
      this.problem = null;
    } catch (error) {
      this.problem = messageOf(error);
    }
    this.#intervalMs = Math.max(MIN_INTERVAL_MS, (performance.now() - start) * INTERVAL_PER_SAVE_TIME);
  }

  markPlayed(): void {
    this.#slot.isPlayed = true;
  }

  /** Keeps the game under another name from now on. */
  moveTo(name: string): void {
    const former = this.#slot;
    this.#slot = Slot.create(name);
    this.#slot.isPlayed = former.isPlayed;
    former.erase();
    this.saveNow();
  }

  /** Stops, and deletes the saved game. */
  forget(): void {
    this.#stopped.abort();
    this.#slot.erase();
  }

  #handOver({ persisted }: PageTransitionEvent): void {
    this.saveNow(false);
    // Nobody could come back to the seat, and a newcomer would wait for it.
    if (!persisted && !this.#slot.hasGame) this.#game.leave();
    if (this.problem !== null) return;
    this.#stopped.abort();
    this.#slot.release();
    // Another page may play on from the save, so a copy that the Back button revives is out of date.
    addEventListener("pageshow", () => location.reload());
  }
}
