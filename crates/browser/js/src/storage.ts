// Saved games in `localStorage`, which takes a write at once, and so even as a page closes.

import { roomName } from "./links.ts";

const GAME_PREFIX = "lockstep/game/";
const TAB_PREFIX = "lockstep/tab/";
const VERSION = 1;
/** Browsers give a site about five million characters. The rest is left to the page. */
const MAX_CHARACTERS = 4_000_000;
const MAX_GAMES = 16;
/** A page that has said goodbye holds its lock until the browser has torn it down. */
const CLOSING_MS = 5000;

/** What is stored under a slot's key. It is a stored format: add to it, and change nothing. */
interface Entry {
  version: number;
  savedAt: number;
  /** Whether its page was still open. */
  isOpen: boolean;
  isPlayed: boolean;
  game: unknown;
}

/**
 * One tab's place for a saved game. Two tabs that open the same name have a slot each.
 *
 * A Web Lock says that a slot is in use, and goes even if its tab crashes. A page that is served over
 * plain HTTP has no locks, and takes only a slot whose page has said that it closed.
 */
export class Slot {
  /** Whether a game has been saved in it. */
  hasGame = false;
  /** Whether its player has given any input. A game that was only looked at comes after all that were played. */
  isPlayed = false;
  readonly #name: string;
  readonly #key: string;
  readonly #released = new AbortController();

  private constructor(name: string, key: string) {
    this.#name = name;
    this.#key = key;
  }

  static create(name: string): Slot {
    const slot = new Slot(name, `${GAME_PREFIX}${name}/${roomName()}`);
    void slot.#lock({});
    return slot;
  }

  /** The slot that this tab had. For a new tab, it is the latest one that no open tab has. */
  static async find(name: string): Promise<Slot | undefined> {
    for (const key of candidates(name)) {
      const slot = new Slot(name, key);
      const hasClosed = readEntry(key)?.isOpen === false;
      const isLocked = await slot.#lock(hasClosed ? { signal: AbortSignal.timeout(CLOSING_MS) } : { ifAvailable: true });
      if (isLocked ?? hasClosed) return slot;
    }
    return undefined;
  }

  /** The saved game. It throws if that cannot be read. */
  read(): unknown {
    const entry = readEntry(this.#key);
    if (!entry) throw new Error("it is damaged");
    if (entry.version !== VERSION) throw new Error("a later release of Lockstep saved it");
    this.hasGame = true;
    this.isPlayed = entry.isPlayed;
    return entry.game;
  }

  /** It throws if storage is blocked or full, and what was there stays. */
  write(game: unknown, isOpen: boolean): void {
    const text = JSON.stringify({ version: VERSION, savedAt: Date.now(), isOpen, isPlayed: this.isPlayed, game } satisfies Entry);
    if (text.length > MAX_CHARACTERS) throw new Error(`the game has outgrown the ${MAX_CHARACTERS} characters that are kept`);
    makeRoom(this.#key, text.length);
    localStorage.setItem(this.#key, text);
    this.hasGame = true;
    sessionStorage.setItem(TAB_PREFIX + this.#name, this.#key);
  }

  /** Lets another page take it. */
  release(): void {
    this.#released.abort();
  }

  /** Deletes the saved game. This tab still names the slot, and so will not take another tab's game in its place. */
  erase(): void {
    try {
      localStorage.removeItem(this.#key);
    } catch {
      // Storage is blocked, so nothing was saved.
    }
    this.release();
  }

  /** Whether it got the lock, or undefined where there are none. */
  #lock(options: LockOptions): Promise<boolean | undefined> {
    const { signal } = this.#released;
    if (!("locks" in navigator)) return Promise.resolve(undefined);
    return new Promise((resolve) => {
      const hold = async (lock: Lock | null): Promise<void> => {
        resolve(lock !== null);
        if (lock && !signal.aborted) await new Promise((release) => signal.addEventListener("abort", release));
      };
      navigator.locks.request(this.#key, options, hold).catch(() => resolve(false));
    });
  }
}

function candidates(name: string): string[] {
  try {
    const own = sessionStorage.getItem(TAB_PREFIX + name);
    const keys = latestFirst(keysFrom(`${GAME_PREFIX}${name}/`));
    return own === null ? keys : keys.filter((key) => key === own);
  } catch {
    // Storage is blocked. The first write will say so.
    return [];
  }
}

/** Deletes the oldest of the other games, until `characters` fit within the limits. */
function makeRoom(ownKey: string, characters: number): void {
  const others = keysFrom(GAME_PREFIX).filter((key) => key !== ownKey);
  const size = (keys: string[]): number => keys.reduce((sum, key) => sum + (localStorage.getItem(key)?.length ?? 0), characters);
  const fits = (keys: string[]): boolean => keys.length < MAX_GAMES && size(keys) <= MAX_CHARACTERS;
  if (fits(others)) return;
  const kept = latestFirst(others);
  while (!fits(kept)) localStorage.removeItem(kept.pop() ?? "");
}

function keysFrom(prefix: string): string[] {
  return Object.keys(localStorage).filter((key) => key.startsWith(prefix));
}

function latestFirst(keys: string[]): string[] {
  const entries = keys.map((key) => ({ key, isPlayed: false, savedAt: 0, ...readEntry(key) }));
  entries.sort((first, second) => Number(second.isPlayed) - Number(first.isPlayed) || second.savedAt - first.savedAt);
  return entries.map(({ key }) => key);
}

function readEntry(key: string): Entry | null {
  try {
    return JSON.parse(localStorage.getItem(key) ?? "null");
  } catch {
    return null;
  }
}
