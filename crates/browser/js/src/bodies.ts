import type { RawGhost } from "./types.ts";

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

export function bodiesIn(numbers: Float64Array): Body[] {
  return Array.from({ length: numbers.length / STRIDE }, (_, index) => {
    const part = (from: number, to: number): Float64Array => numbers.subarray(index * STRIDE + from, index * STRIDE + to);
    const [id = 0, tag = 0] = part(0, 2);
    return { id, tag, position: part(2, 5), rotation: part(5, 9), velocity: part(9, 12) };
  });
}

/** The paths of some bodies, to draw with no physics. `host.loadGhost` makes one. */
export class Ghost {
  readonly #raw: RawGhost;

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
