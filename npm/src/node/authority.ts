import { randomInt } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";

import { type Game, isQuickMatch, type Listing, messageOf, type Types } from "../browser.ts";
import { printable } from "../printable.ts";
import { copyOf } from "../rules/define.ts";
import { configOf, type Start } from "../start.ts";
import { AuthorityLink } from "./authority-link.ts";
import type { MatchResult } from "./match-result.ts";

/** A room that quick match has chosen is left once it has had no player for so long. */
const NO_PLAYERS_MS = 30_000;
const FIRST_RETRY_MS = 1000;
const MAX_RETRY_MS = 30_000;
const FULL_WAIT_MS = 50;

export interface AuthorityOptions<T extends Types> {
  /** A room's address, to referee that room's match. Or a quick match's, to take every room under its prefix that needs an authority. */
  url: string;
  /** Gives a ticket with the role `authority`. It is asked again whenever a connection has ended. */
  ticket(): string | Promise<string>;
  /** What a room's match starts from. The seed is random, unless this gives one. */
  start(room: string): Start<T> & { turnSteps?: number; listing?: Listing };
  /** Takes a result. If it throws, it is given the result again after a wait, so key it by `matchId`. */
  onResult(result: MatchResult<T>): void | Promise<void>;
  /** The most at one time, 16 by default. They share one thread. */
  maxMatches?: number;
  /** Has it leave its rooms and return. Their matches go on, for another authority. */
  signal?: AbortSignal;
  /** Is told of desyncs, outages and failures; `console.warn` by default. */
  warn?(message: string): void;
}

/**
 * Runs a game on a machine that you trust, so that its checks are the room's verdict and its record is the result.
 * It waits out a relay that is down, and rejects if the relay refuses its ticket.
 */
export async function runAuthority<T extends Types>(game: Game<T>, options: AuthorityOptions<T>): Promise<void> {
  const { url, signal, maxMatches = 16 } = options;
  if (!isQuickMatch({ url })) {
    const link = await connect(game, options);
    return link && referee(link, roomIn(url), options);
  }

  const matches = new Set<Promise<void>>();
  try {
    while (!signal?.aborted) {
      if (matches.size >= maxMatches) {
        await sleep(FULL_WAIT_MS);
        continue;
      }
      const link = await connect(game, options);
      const room = link && (await seek(link, signal));
      if (!link || !room) break;
      const match = referee(link, room, options).catch((error: unknown) => link.warn(`the match is given up: ${messageOf(error)}`));
      matches.add(match);
      void match.then(() => matches.delete(match));
    }
  } finally {
    await Promise.all(matches);
  }
}

/** Waits until it has a ticket, unless it is stopped first. */
async function connect<T extends Types>(game: Game<T>, { url, ticket, signal, warn = console.warn }: AuthorityOptions<T>): Promise<AuthorityLink<T> | undefined> {
  const warnSafely = (message: string): void => warn(printable(message));
  while (!signal?.aborted) {
    const [first] = await Promise.allSettled([Promise.resolve().then(ticket)]);
    if (first.status === "fulfilled") return new AuthorityLink(game, url, first.value, ticket, warnSafely);
    warnSafely(`there is no ticket; trying again: ${messageOf(first.reason)}`);
    await sleep(FIRST_RETRY_MS);
  }
  return undefined;
}

function roomIn(url: string): string {
  return decodeURIComponent(new URL(url).pathname.replace(/\/$/, "").split("/").at(-1) ?? "");
}

/** Waits for a room that lacks an authority. If it gets none, it closes the link. */
async function seek(link: AuthorityLink<Types>, signal: AbortSignal | undefined): Promise<string | null> {
  let room: string | null = null;
  try {
    while (room === null && !signal?.aborted) {
      const { refusal, matchedRoom } = await link.frame();
      if (refusal) throw new Error(`the relay refuses this authority: ${refusal}`);
      room = matchedRoom;
    }
    return room;
  } finally {
    if (room === null) link.close(false);
  }
}

async function referee<T extends Types>(link: AuthorityLink<T>, room: string, options: AuthorityOptions<T>): Promise<void> {
  let isHandedOver = false;
  try {
    // Small enough for any reader of JSON.
    const { seed = randomInt(2 ** 48 - 1), turnSteps, listing, ...start } = options.start(room);
    link.referee(room, configOf({ ...start, seed }), JSON.stringify({ turnSteps, listing }), copyOf(start.assets));
    for (let playersSeenAt = performance.now(); !options.signal?.aborted; ) {
      const { refusal, isEmpty, matchedRoom } = await link.frame();
      const result = link.result();
      if (result) {
        await handOver(result, link, options);
        isHandedOver = true;
        return;
      }
      if (refusal) throw new Error(`the room refuses this authority: ${refusal}`);
      if (!isEmpty) playersSeenAt = performance.now();
      if (matchedRoom !== null && performance.now() > playersSeenAt + NO_PLAYERS_MS) return;
    }
  } finally {
    link.close(isHandedOver);
  }
}

/** The frames go on meanwhile, so that a slow hook does not lose the room. */
async function handOver<T extends Types>(result: MatchResult<T>, link: AuthorityLink<T>, options: AuthorityOptions<T>): Promise<void> {
  for (let waitMs = FIRST_RETRY_MS; ; waitMs = Math.min(2 * waitMs, MAX_RETRY_MS)) {
    try {
      return await link.framesDuring(Promise.resolve(options.onResult(result)));
    } catch (error) {
      link.warn(`onResult failed, and is tried again in ${waitMs} ms: ${messageOf(error)}`);
      await link.framesDuring(sleep(waitMs, undefined, { signal: options.signal })).catch(() => {
        throw new Error(`the result of match ${result.matchId} was not handed over`, { cause: error });
      });
    }
  }
}
