import type { Player, Raw, Room } from "./types.ts";

/** The bots that a page seats beside its player. Each is a whole peer, with a world of its own. */
export class Bots {
  readonly #open: (options: object) => Raw;
  readonly #running: Raw[] = [];
  /** The names of those that have yet to start. */
  readonly #waiting: string[] = [];

  /** `open` starts a peer of the player's game, from the options that a bot adds. */
  constructor(open: (options: object) => Raw) {
    this.#open = open;
  }

  get count(): number {
    return this.#running.length + this.#waiting.length;
  }

  get running(): readonly Raw[] {
    return this.#running;
  }

  get isAnyWaiting(): boolean {
    return this.#waiting.length > 0;
  }

  /** Adds one, under a name that none of `players` has. It waits for `startWaiting`. */
  add(players: Player[]): void {
    const taken = new Set([...players.map(({ displayName }) => displayName), ...this.#waiting]);
    let number = this.count + 1;
    while (taken.has(`Bot ${number}`)) number += 1;
    this.#waiting.push(`Bot ${number}`);
  }

  startWaiting(room: Room): void {
    for (const playerName of this.#waiting.splice(0)) {
      this.#running.push(this.#open({ room: forBot(room), playerName, bot: Math.floor(Math.random() * 2 ** 32) }));
    }
  }

  save(): unknown[] {
    return this.#running.map((bot): unknown => JSON.parse(bot.save()));
  }

  resume(bots: unknown[], room: Room): void {
    for (const saved of bots) this.#running.push(this.#open({ room: forBot(room), saved }));
  }

  moveTo(room: Room): void {
    for (const bot of this.#running) bot.share(JSON.stringify(forBot(room)));
  }

  /** They leave for good. */
  close(): void {
    this.#waiting.length = 0;
    for (const bot of this.#running.splice(0)) {
      bot.close();
      bot.free();
    }
  }
}

function forBot(room: Room): Room {
  return { ...room, playerName: "", spectate: false, prediction: false };
}
