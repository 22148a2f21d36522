import type { Control, Game, Notice, Options, Raw, Status, Types } from "./types.ts";

/** The numbers for each body in the wasm's buffer. */
const STRIDE = 12;

/** A body as it is to be drawn in this frame. Ids and tags are exact up to 2^53. */
export interface Body {
  id: number;
  tag: number;
  /** x, y, z. */
  position: Float64Array;
  /** x, y, z, w. */
  rotation: Float64Array;
  velocity: Float64Array;
}

/** A running game: alone, in a room, or a replay. Each method throws an `Error` that says why it failed. */
export class Host<T extends Types> {
  /** Called when the game needs a frame that it did not need before. A `Loop` sets it. */
  onWake: (() => void) | undefined;
  readonly #raw: Raw;

  private constructor(game: Game<T>, options: string, replay: Uint8Array | undefined) {
    this.#raw = game(options, replay, () => this.onWake?.());
  }

  /** Starts a live game. */
  static play<T extends Types>(game: Game<T>, options: Options<T>): Host<T> {
    return new Host(game, JSON.stringify(options), undefined);
  }

  /** Starts a replay, from a link or from a file's bytes. */
  static watch<T extends Types>(game: Game<T>, replay: string | Uint8Array): Host<T> {
    return new Host(game, "", typeof replay === "string" ? new TextEncoder().encode(replay) : replay);
  }

  /** Sends an input. The rules may still refuse it, in a notice. */
  input(input: T["input"]): void {
    this.#raw.input(JSON.stringify(input));
    this.#wakeSoon();
  }

  control(control: Control): void {
    this.#raw.control(JSON.stringify(control));
    this.#wakeSoon();
  }

  /** Takes the steps that are due at `now`, in milliseconds, and says what happened. */
  frame(now: number): Notice<T>[] {
    return JSON.parse(this.#raw.frame(now));
  }

  /** Every body, in ascending id, posed between the last two steps. */
  bodies(): Body[] {
    const numbers = this.#raw.bodies();
    return Array.from({ length: numbers.length / STRIDE }, (_, index) => {
      const part = (from: number, to: number): Float64Array =>
        numbers.subarray(index * STRIDE + from, index * STRIDE + to);
      const [id = 0, tag = 0] = part(0, 2);
      return { id, tag, position: part(2, 5), rotation: part(5, 9), velocity: part(9, 12) };
    });
  }

  /** How far those bodies are between the last two steps, from 0 to 1, to interpolate the game's own state by. */
  blend(): number {
    return this.#raw.blend();
  }

  /** What the game's `looks` function says of a body's tag. */
  look(tag: number): T["look"] | null {
    return JSON.parse(this.#raw.look(tag));
  }

  /** The game's confirmed state. */
  state(): T["state"] {
    return JSON.parse(this.#raw.state());
  }

  status(): Status {
    return JSON.parse(this.#raw.status());
  }

  /** The game so far, as `#replay=…`. */
  link(): string {
    return this.#raw.link();
  }

  /** The game so far, as a replay file with every check. */
  file(): Uint8Array {
    return this.#raw.file();
  }

  /** A game of `status().session.displaced`, as a replay file. */
  displacedFile(index: number): Uint8Array {
    return this.#raw.displacedFile(index);
  }

  /** Whether anything moves, or has changed since `bodies` was last called. */
  wantsFrame(): boolean {
    return this.#raw.wantsFrame();
  }

  /** Whether it needs `frame` often, drawn or not: it moves, or is in a session. */
  needsTimer(): boolean {
    return this.#raw.needsTimer();
  }

  /** Says that frames will be rare, or are regular again. The others see this player as `hidden`, and another tab leads. */
  setHidden(isHidden: boolean): void {
    this.#raw.setHidden(isHidden);
  }

  /** Says that no frames will come for a while. The next one steps back in. */
  stepOut(now: number): void {
    this.#raw.stepOut(now);
  }

  /** Leaves the room for good and frees the game. Stop its `Loop` first. */
  close(): void {
    this.onWake = undefined;
    this.#raw.close();
    this.#raw.free();
  }

  /** Not at once: the caller may be one of the loop's own hooks. */
  #wakeSoon(): void {
    queueMicrotask(() => this.onWake?.());
  }
}
