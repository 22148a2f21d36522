import type { Shape } from "./physics.ts";
import type { World } from "./world.ts";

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

/** Every body as it is to be drawn, in ascending id, in one buffer. Reading it makes no object for each body. */
export class Poses {
  readonly count: number;
  readonly numbers: Float64Array;

  /** @internal */
  constructor(numbers: Float64Array) {
    this.numbers = numbers;
    this.count = numbers.length / STRIDE;
  }

  id(index: number): number {
    return this.numbers[index * STRIDE] ?? Number.NaN;
  }

  tag(index: number): number {
    return this.numbers[index * STRIDE + 1] ?? Number.NaN;
  }

  /** Where its x, y and z are in `numbers`, as for three.js's `position.fromArray(poses.numbers, offset)`. */
  positionOffset(index: number): number {
    return index * STRIDE + 2;
  }

  /** The same for its x, y, z and w. */
  rotationOffset(index: number): number {
    return index * STRIDE + 5;
  }

  velocityOffset(index: number): number {
    return index * STRIDE + 9;
  }

  /** The index of the body with this id, or -1. */
  indexOf(id: number): number {
    let [low, high] = [0, this.count];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.id(middle) < id) low = middle + 1;
      else high = middle;
    }
    return this.id(low) === id ? low : -1;
  }
}

/** What a renderer needs of a `Host`, or of a bare clock. Do not implement it, as it may grow. */
export interface Drawable {
  readonly world: World;
  poses(): Poses;
  /** For each body of `poses`, a number that changes when its colliders, its kind or its being in play does. */
  colliderRevisions(): Uint32Array;
  /** What a shape `{ asset: id }` stands for. */
  assetShape(id: string): Shape;
}

export function bodiesIn(numbers: Float64Array): Body[] {
  return Array.from({ length: numbers.length / STRIDE }, (_, index) => {
    const part = (from: number, to: number): Float64Array => numbers.subarray(index * STRIDE + from, index * STRIDE + to);
    const [id = 0, tag = 0] = part(0, 2);
    return { id, tag, position: part(2, 5), rotation: part(5, 9), velocity: part(9, 12) };
  });
}

/** What the wasm gives for a ghost. */
export interface RawGhost {
  seconds(): number;
  bodiesAt(seconds: number): Float64Array;
  free(): void;
}

/** The paths of some bodies, to draw with no physics. `host.loadGhost` makes one. */
export class Ghost {
  readonly #raw: RawGhost;

  /** @internal */
  constructor(raw: RawGhost) {
    this.#raw = raw;
  }

  /** How long it lasts. */
  get seconds(): number {
    return this.#raw.seconds();
  }

  /** Its bodies so long after its start. Past its end they stand still. Their velocities are 0. */
  bodiesAt(seconds: number): Body[] {
    return bodiesIn(this.#raw.bodiesAt(seconds));
  }

  free(): void {
    this.#raw.free();
  }
}
