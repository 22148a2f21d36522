import type { Host } from "./host.ts";
import { replayIn, replayUrl } from "./links.ts";
import { Loop } from "./loop.ts";
import type { Scout } from "./scout.ts";
import type { Notice, Types } from "./types.ts";

/** In `sessionStorage`, between two pages of one tab. */
const LIVE_ADDRESS_KEY = "lockstep/live-address";
/** Firefox refuses a longer address. */
const MAX_ADDRESS_LENGTH = 1_000_000;

/** A game, and the page's way of showing it. */
export interface View {
  host: Host<Types>;
  /** Puts it on the page, with a `Loop`, until `signal` aborts. A live game may be shown again later. */
  show(signal: AbortSignal): void;
}

export interface RouterHooks {
  /** Opens the live game that an address names, usually by `Host.keep`. */
  play(address: URL): Promise<View>;
  /** Fetches what a link in the address needs, such as its level, and may start a scout. `watch` waits for it. */
  prepare?(replay: Uint8Array): Promise<Scout | void>;
  /** Opens a replay, from the bytes of a link or a file, with the scout that `prepare` gave. */
  watch(replay: Uint8Array, scout?: Scout): View;
  /** The live game did not open. Or a link in the address did not, and the live game is shown in its place. */
  error(error: unknown, source: "game" | "link"): void;
  /** A notice of the live game, while a replay is shown. */
  notice?(notice: Notice<Types>): void;
}

/**
 * Shows what the page's address names, a live game or a replay, and keeps the address true to it.
 *
 * The live game waits behind a replay and keeps its seat, so the Back button returns to it.
 */
export class Router {
  readonly #hooks: RouterHooks;
  #liveAddress: string | undefined = takeLiveAddress();
  #live: Promise<View | undefined> | undefined;
  #shown = new AbortController();
  #isLiveShown = false;

  /** Follows the address from now on. */
  constructor(hooks: RouterHooks) {
    this.#hooks = hooks;
    if (replayIn() === undefined) this.#liveAddress = undefined;
    addEventListener("popstate", () => void this.#followAddress());
    addEventListener("pagehide", () => this.#liveAddress && leaveLiveAddress(this.#liveAddress));
    queueMicrotask(() => void this.#followAddress());
  }

  /** The address of the live game, if this tab has one. */
  get liveAddress(): string | undefined {
    return this.#liveAddress;
  }

  /** Shows a link or a file's bytes, as a new entry in the history. If that throws, the page stays as it is. */
  watch(replay: string | Uint8Array): void {
    const view = this.#hooks.watch(typeof replay === "string" ? new TextEncoder().encode(replay) : replay);
    const address = replayUrl(view.host);
    history.pushState(null, "", address.length <= MAX_ADDRESS_LENGTH ? address : location.pathname);
    this.#showReplay(view);
  }

  /** Leaves a replay for the live game, as a new entry in the history. `address` names one, if this tab has none. */
  play(address: string): void {
    this.#liveAddress ??= absolute(address);
    history.pushState(null, "", this.#liveAddress);
    this.#showLive();
  }

  /** Says that the live game has another address now, as after `host.share`. */
  moveLive(address: string): void {
    this.#liveAddress = absolute(address);
    if (this.#isLiveShown) history.replaceState(null, "", address);
  }

  /** Closes the live game for good, and opens the one at `address` in its place. */
  replaceLive(address: string): void {
    this.#clear();
    this.#liveAddress = absolute(address);
    history.replaceState(null, "", address);
    this.#live = Promise.resolve(this.#live).then((former) => {
      former?.host.close();
      return this.#open(absolute(address));
    });
    this.#showLive();
  }

  async #followAddress(): Promise<void> {
    const link = replayIn();
    if (link !== undefined) {
      try {
        const replay = new TextEncoder().encode(link);
        const scout = (this.#hooks.prepare && (await this.#hooks.prepare(replay))) ?? undefined;
        if (replayIn() !== link) return scout?.stop();
        const view = this.#hooks.watch(replay, scout);
        // The query may name a private room.
        history.replaceState(null, "", location.pathname + link);
        return this.#showReplay(view);
      } catch (error) {
        if (replayIn() !== link) return;
        this.#hooks.error(error, "link");
      }
    }
    const address = absolute(location.href);
    this.#liveAddress ??= address;
    // This entry of the history is of another live game, which gets a page of its own.
    if (link === undefined && address !== this.#liveAddress) return location.reload();
    // Any other fragment names a section of the page, and stays.
    history.replaceState(null, "", this.#liveAddress + (link === undefined ? location.hash : ""));
    if (!this.#isLiveShown) this.#showLive();
  }

  #showLive(): void {
    const signal = this.#clear();
    this.#isLiveShown = true;
    this.#withLive(signal, (live) => live.show(signal));
  }

  #showReplay(replay: View): void {
    const signal = this.#clear();
    replay.show(signal);
    signal.addEventListener("abort", () => replay.host.close());
    this.#withLive(signal, ({ host }) => {
      const loop = new Loop(host, { isBackground: true, notice: (notice) => this.#hooks.notice?.(notice) });
      signal.addEventListener("abort", () => loop.stop());
    });
  }

  /** Takes what is shown off the page. It gives the signal for what comes next. */
  #clear(): AbortSignal {
    this.#shown.abort();
    this.#shown = new AbortController();
    this.#isLiveShown = false;
    return this.#shown.signal;
  }

  /** Calls `use` once the live game is open, if there is one and the page has not moved on. */
  #withLive(signal: AbortSignal, use: (live: View) => void): void {
    if (this.#liveAddress === undefined) return;
    this.#live ??= this.#open(this.#liveAddress);
    this.#live.then((live) => live && !signal.aborted && use(live)).catch((error: unknown) => this.#hooks.error(error, "game"));
  }

  async #open(address: string): Promise<View | undefined> {
    try {
      return await this.#hooks.play(new URL(address));
    } catch (error) {
      this.#hooks.error(error, "game");
      return undefined;
    }
  }
}

/** It leaves out the fragment, which never names a live game. */
function absolute(address: string): string {
  return Object.assign(new URL(address, location.href), { hash: "" }).href;
}

// The address is stored only between two pages, so that a duplicate of an open tab does not join its room.

function leaveLiveAddress(address: string): void {
  try {
    sessionStorage.setItem(LIVE_ADDRESS_KEY, address);
  } catch {
    // Storage is blocked or full, so the next page shows its replay with no game behind it.
  }
}

function takeLiveAddress(): string | undefined {
  try {
    const address = sessionStorage.getItem(LIVE_ADDRESS_KEY);
    sessionStorage.removeItem(LIVE_ADDRESS_KEY);
    return address !== null && new URL(address).pathname === location.pathname ? address : undefined;
  } catch {
    return undefined;
  }
}
