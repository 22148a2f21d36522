import type { Command, Game, RoomSettings, Types } from "./browser.ts";
import { RawSession } from "./engine.ts";
import { toJson } from "./plain.ts";
import { copyOf, selecting } from "./rules/define.ts";
import { configOf, type Start } from "./start.ts";

export interface SimulatedPeerOptions extends Pick<RoomSettings, "playerName" | "spectate" | "prediction" | "maxLead" | "rollbackBudget" | "partialRollback"> {
  /** Lets the game's bot play it, from this seed. */
  bot?: number;
  /** The least time that a message takes, one way. */
  latencyMs?: number;
  /** The most that is added to that. */
  jitterMs?: number;
  /** The chance, from 0 to 1, that a packet is lost. */
  loss?: number;
  /** Whether datagrams race its stream. */
  datagrams?: boolean;
}

export interface SimulatedStatus {
  /** Its player, once it has a seat. */
  me: number | null;
  step: number;
  closedBecause: string | null;
  checksAgreed: number;
  checksFailed: number;
  rollbacks: number;
  /** The report of each. */
  desyncs: string[];
}

export interface SimulatedPeer<T extends Types> {
  input(input: T["input"]): void;
  /** The confirmed state. */
  state(): T["state"];
  status(): SimulatedStatus;
  /** Its game so far, as `#replay=…`. */
  link(): string;
  /** Drops its connection, and refuses another for so long. */
  cut(ms: number): void;
  /** Changes its world behind the others' backs, as a bug would. */
  corrupt(command: Command): void;
  leave(): void;
}

/** Whole peers and their room, on a network that runs in virtual time. One seed always gives the same session. */
export class SimulatedSession<T extends Types> {
  readonly #raw: RawSession;

  constructor(game: Game<T>, start: Start<T>) {
    this.#raw = selecting(game, () => new RawSession(configOf(start), copyOf(start.assets)));
  }

  /** It starts to connect. One that is added after time has passed is a late joiner. */
  addPeer(options: SimulatedPeerOptions = {}): SimulatedPeer<T> {
    const raw = this.#raw;
    const { bot, latencyMs, jitterMs, loss, datagrams, ...room } = options;
    const peer = raw.addPeer(toJson({ bot, latencyMs, jitterMs, loss, datagrams }, "options"), toJson(room, "options"));
    return {
      input: (input) => raw.input(peer, toJson(input, "input")),
      state: () => JSON.parse(raw.state(peer)),
      status: () => JSON.parse(raw.status(peer)),
      link: () => raw.link(peer),
      cut: (ms) => raw.cut(peer, ms),
      corrupt: (command) => raw.corrupt(peer, toJson(command, "command")),
      leave: () => raw.leave(peer),
    };
  }

  /** Lets virtual time pass. */
  runFor(ms: number): void {
    this.#raw.runFor(ms);
  }

  /** Takes the bots off, and stops the room once every input is applied. It gives the check that all then agree on, or null. */
  settle(withinMs = 30_000): { step: number; checksum: string; stateHash: string } | null {
    return JSON.parse(this.#raw.settle(withinMs));
  }

  free(): void {
    this.#raw.free();
  }
}
