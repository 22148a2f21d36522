import { setTimeout as sleep } from "node:timers/promises";

import { type Game, messageOf, type Types } from "../browser.ts";
import { RawAuthority, type RuntimeAssets } from "../engine.ts";
import { selecting } from "../rules/define.ts";
import type { MatchResult } from "./match-result.ts";

/** It draws nothing, so its frames need only keep up with the turns. */
const FRAME_MS = 20;
const TICKET_RENEWAL_MS = 1000;
const UNVOUCHED = "a player created this game, so it will have no result; start the authority first, or give the players tickets that ask for one";

/** What `authority.rs` says after a frame. The last four are only of one that has a room. */
interface Standing {
  refusal: string | null;
  matchedRoom: string | null;
  isDown: boolean;
  problem: string | null;
  isCatchingUp?: boolean;
  isEmpty?: boolean;
  isUnvouched?: boolean;
  warnings?: string[];
}

type Ticket = () => string | Promise<string>;

/** One connection of an authority: its frames, its ticket and its log. */
export class AuthorityLink<T extends Types> {
  readonly #raw: RawAuthority;
  readonly #ticket: Ticket;
  readonly #warn: (message: string) => void;
  #room: string | undefined;
  #last: Standing | undefined;
  #renewAt = 0;
  #isClosed = false;

  constructor(game: Game<T>, url: string, firstTicket: string, ticket: Ticket, warn: (message: string) => void) {
    this.#raw = selecting(game, () => new RawAuthority(url, firstTicket));
    this.#ticket = ticket;
    this.#warn = warn;
  }

  referee(room: string, config: string, settings: string, assets: RuntimeAssets | undefined): void {
    this.#room = room;
    this.#raw.referee(config, settings, assets);
  }

  /** Waits for the next frame's time, unless it is catching up, and takes that frame. */
  async frame(): Promise<Standing> {
    await sleep(this.#last?.isCatchingUp ? 0 : FRAME_MS);
    const standing: Standing = JSON.parse(this.#raw.frame(performance.now()));
    for (const warning of standing.warnings ?? []) this.warn(warning);
    if (standing.problem && standing.problem !== this.#last?.problem) this.warn(`${standing.problem}; trying again`);
    if (standing.isUnvouched && !this.#last?.isUnvouched) this.warn(UNVOUCHED);
    this.#last = standing;
    if (standing.isDown && performance.now() >= this.#renewAt) void this.#renewTicket();
    return standing;
  }

  async framesDuring(work: Promise<void>): Promise<void> {
    const progress = { isSettled: false };
    void Promise.allSettled([work]).then(() => (progress.isSettled = true));
    while (!progress.isSettled) await this.frame();
    return work;
  }

  result(): MatchResult<T> | undefined {
    const raw = this.#raw.result();
    if (!raw) return undefined;
    const result = { ...JSON.parse(raw.json), replay: raw.replay ?? null };
    raw.free();
    return result;
  }

  warn(message: string): void {
    this.#warn(this.#room === undefined ? message : `room ${JSON.stringify(this.#room)}: ${message}`);
  }

  close(isResultHandedOver: boolean): void {
    this.#isClosed = true;
    this.#raw.leave(performance.now(), isResultHandedOver);
    this.#raw.free();
  }

  async #renewTicket(): Promise<void> {
    this.#renewAt = performance.now() + TICKET_RENEWAL_MS;
    try {
      const ticket = await this.#ticket();
      if (!this.#isClosed) this.#raw.setTicket(ticket);
    } catch (error) {
      this.warn(`there is no new ticket, so the last one stays: ${messageOf(error)}`);
    }
  }
}
