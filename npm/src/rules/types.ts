import type { ColliderRef, Contact, Presence, World } from "../browser.ts";
import type { Context } from "./context.ts";
import type { Random } from "./random.ts";

/** A game's types. Each is plain data: objects, arrays, strings, finite numbers, booleans and null. */
export interface GameTypes {
  /** All that the rules remember, beside the world. */
  state: object;
  /** A player's intent. Send a held key when it changes, and keep it in the state. */
  input?: unknown;
  /** What a game starts from. It is `null` if you leave it out. */
  setup?: unknown;
  /** A result, which the record keeps. */
  outcome?: unknown;
  /** A cue for the screen or the speakers. */
  effect?: unknown;
}

/** The same, with what was left out filled in, as a `Host` takes them. */
export interface TypesOf<T extends GameTypes> {
  state: T["state"];
  input: "input" extends keyof T ? T["input"] : never;
  setup: "setup" extends keyof T ? T["setup"] : null;
  outcome: "outcome" extends keyof T ? T["outcome"] : never;
  effect: "effect" extends keyof T ? T["effect"] : never;
  look: null;
}

/** Something that happened in a step of the physics. Of two colliders, `a` has the lower body id. A later release may add kinds. */
export type PhysicsEvent =
  /** Only if one of the two has `report_collisions`. */
  | { kind: "collisionStarted"; a: ColliderRef; b: ColliderRef; contact: Contact }
  | { kind: "collisionStopped"; a: ColliderRef; b: ColliderRef }
  | { kind: "sensorEntered"; sensor: ColliderRef; other: ColliderRef }
  | { kind: "sensorExited"; sensor: ColliderRef; other: ColliderRef }
  /** They pressed on each other with more than `report_forces_above`. */
  | { kind: "contactForce"; a: ColliderRef; b: ColliderRef; contact: Contact; force: number }
  /** A body's motion overflowed. It stays where it last was. */
  | { kind: "nonFinite"; body: number };

/**
 * A game's rules. At each step `step` runs, then that step's joins, inputs and leaves, and then the physics.
 *
 * Each function changes `state` in place, and may depend on nothing but its arguments. One that throws does not
 * undo what it had done, and the game goes on.
 */
export interface Rules<T extends GameTypes> {
  name: string;
  /** Raise it whenever the rules or their types change. Rooms and replays of another version are refused. */
  version: number;
  /** Whether it refuses inputs unless it is at rest, as a game of turns may. Nothing runs while it rests. */
  inputsAtRest?: boolean;
  /** Makes the world, with `cx.newWorld`, and gives the state at step 0. Throw to refuse the setup. */
  start(setup: TypesOf<T>["setup"], cx: Context<T>): T["state"];
  /** Applies one input. A stranger can send any plain data, whatever its type says, so check it first. Throw to refuse it. */
  input?(state: T["state"], player: number, input: TypesOf<T>["input"], cx: Context<T>): void;
  /** Runs once in each step, with the events of the physics that led there. */
  step?(state: T["state"], events: PhysicsEvent[], cx: Context<T>): void;
  /** A player has joined. Ids count from 0, and none is used twice. */
  join?(state: T["state"], player: number, name: string, cx: Context<T>): void;
  /** A player has left for good. */
  leave?(state: T["state"], player: number, cx: Context<T>): void;
  /** A player has dropped out, hidden the page or returned. Let go of their held keys here. */
  presence?(state: T["state"], player: number, presence: Presence, cx: Context<T>): void;
  /** The relay has verified that this player's ticket names `subject`. */
  identify?(state: T["state"], player: number, subject: string, cx: Context<T>): void;
  /** `true` if a newcomer may join now, or else the reason to turn them away with. */
  takesJoins?(state: Readonly<T["state"]>): true | string;
  /**
   * Whether nothing will happen until the next input, so that a page may stop asking for frames. By default that is when the
   * world is asleep, but never in a game that has `step` and not `inputsAtRest`.
   */
  isAtRest?(state: Readonly<T["state"]>, world: World): boolean;
  /** Makes a bot. It is not one of the rules: only its inputs are shared, so it may remember what it likes. */
  bot?(): Bot<T>;
}

/** Plays in place of a person. It is called at most once for a step, not for every step, and only while the game takes input. */
export type Bot<T extends GameTypes> = (view: BotView<T>) => void;

export interface BotView<T extends GameTypes> {
  me: number;
  step: number;
  rate: number;
  state: Readonly<T["state"]>;
  world: World;
  /** Its own, from its seed. */
  random: Random;
  /** In a room, an input is applied some steps after it is sent. */
  send(input: TypesOf<T>["input"]): void;
}
