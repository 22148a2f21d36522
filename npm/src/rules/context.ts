import type { BodyDesc, Character, Command, Hit, Vec3, World, WorldDesc } from "../browser.ts";
import { toJson } from "../plain.ts";
import { type Channel, To } from "./channel.ts";
import { Level } from "./level.ts";
import type { Random } from "./random.ts";
import type { GameTypes, TypesOf } from "./types.ts";

/** How far a character gets, and what it meets. */
export interface Movement {
  translation: Vec3;
  /** Whether it then stands on something. */
  grounded: boolean;
  /** What it ran into, in order, each with the part of the move that was still to be made. */
  bumps: { hit: Hit; remaining: Vec3 }[];
}

/** An id is a hash of the level, so one entry serves every game. */
const levels = new Map<string, Level>();

/** All that a game's rules may read and do. What the world refuses throws an `Error`, and changes nothing. */
export class Context<T extends GameTypes> {
  /** The game's step, which never goes back. */
  readonly step: number;
  readonly world: World;
  readonly random: Random;
  readonly #channel: Channel;

  /** @internal */
  constructor(step: number, channel: Channel) {
    this.step = step;
    this.world = channel.world;
    this.random = channel.random;
    this.#channel = channel;
  }

  /** Steps in a second. */
  get rate(): number {
    return this.#ask("rate") as number;
  }

  /** The number of the present world, from 0. */
  get run(): number {
    return this.#ask("run") as number;
  }

  /** In ascending id. */
  players(): number[] {
    return JSON.parse(this.#ask("players") as string);
  }

  /** Replaces the world. After `start` this is a restart: the run goes up by one, and the step, the players and the state carry on. */
  newWorld(world: WorldDesc): void {
    this.#send("newWorld", world, "world");
  }

  /** Changes the world. */
  apply(command: Command): void {
    this.#channel.ask(To.command, toJson(command, "command"));
  }

  /** Adds a body, and gives its id: a fresh one, unless it has one. */
  spawn(body: Omit<BodyDesc, "id"> & { id?: number }): number {
    const id = body.id ?? this.freshBodyId();
    this.apply({ spawn: { ...body, id } });
    return id;
  }

  /** An id that no body has had. In `step`, name the player whom it is for, so that a rollback does not change it. */
  freshBodyId(player?: number): number {
    return this.#ask({ freshBodyId: player ?? null }) as number;
  }

  freshJointId(): number {
    return this.#ask("freshJointId") as number;
  }

  /** Walks a `kinematic_target` body as far as it can go along `translation` in the coming step. Gravity is part of that move. */
  moveCharacter(body: number, translation: Vec3, character: Character = {}): Movement {
    return JSON.parse(this.#send("moveCharacter", { body, translation, character }, "move") as string);
  }

  /** What `moveCharacter` would do. */
  sweepCharacter(body: number, translation: Vec3, character: Character = {}): Movement {
    return JSON.parse(this.#send("sweepCharacter", { body, translation, character }, "move") as string);
  }

  /** A level among the assets. It is cheap to ask for again, so keep only its id in the state. */
  level(id: string): Level {
    // Another game may have put it in the cache, and this one must throw all the same.
    this.#ask({ requireLevel: id });
    const level = levels.get(id) ?? new Level(this.#ask({ level: id }) as string);
    levels.set(id, level);
    return level;
  }

  /** Puts a player out of the game. Their session closes with `reason`, and `leave` is not called. */
  turnAway(player: number, reason: string): void {
    this.#ask({ turnAway: [player, reason] });
  }

  /** Adds a result to the record, which a replay is checked against. */
  outcome(outcome: TypesOf<T>["outcome"]): void {
    this.#send("outcome", outcome, "outcome");
  }

  /** Emits a cue for the screen or the speakers. It is not recorded. */
  effect(effect: TypesOf<T>["effect"]): void {
    this.#send("effect", effect, "effect");
  }

  /** Ends the game. The rules are not called again, and the physics plays out. */
  finish(): void {
    this.#ask("finish");
  }

  #ask(request: object | string): unknown {
    return this.#channel.ask(To.game, JSON.stringify(request));
  }

  #send(request: string, value: unknown, name: string): unknown {
    return this.#channel.ask(To.game, `{"${request}":${toJson(value, name)}}`);
  }
}
