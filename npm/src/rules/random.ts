import { Mistake } from "../plain.ts";

/** A seeded generator, which gives what Rust's does. Players can foresee it, so it keeps no secrets. */
export class Random {
  readonly #draw: (draw: object) => number;

  /** @internal */
  constructor(draw: (draw: object) => number) {
    this.#draw = draw;
  }

  /** A whole number from 0 to `bound - 1`, or 0 if `bound` is. */
  below(bound: number): number {
    if (!Number.isSafeInteger(bound) || bound < 0) throw new Mistake(`random.below takes a whole number that is not negative, and not ${bound}`);
    return this.#draw({ below: bound });
  }

  /** A number from `min` up to `max`. */
  between(min: number, max: number): number {
    return this.#draw({ between: [min, max] });
  }

  /** True with this probability. */
  chance(probability: number): boolean {
    return this.between(0, 1) < probability;
  }
}
