import type { Ghost, Status } from "lockstep-browser";
import type { Object3D } from "three";

import type { rally } from "../../pkg/games.js";
import type { Mount } from "../sample.ts";
import { ghostBuggy } from "./rally-models.ts";

/** The lap that a car is on. */
interface Lap {
  car: number;
  /** From 0, or -1 before the start. */
  number: number;
  /** The step at which it began, if it has been followed without a break from then on. */
  since: number | undefined;
}

/** The best lap so far of the car that the camera follows, as a ghost that sets off with each new lap. */
export class BestLap {
  readonly #host: Mount<rally.Types>["host"];
  readonly #model: Object3D = Object.assign(ghostBuggy(), { visible: false });
  #best: Ghost | undefined;
  #lap: Lap | undefined;
  #status: Status | undefined;

  constructor({ host, stage, signal }: Mount<rally.Types>) {
    this.#host = host;
    stage.scene.add(this.#model);
    signal.addEventListener("abort", () => this.#best?.free());
  }

  get seconds(): number | undefined {
    return this.#best?.seconds;
  }

  /** Give it each confirmed state. */
  update(state: rally.Rally, player: number | undefined, status: Status): void {
    const [driver, earlier, steps] = [state.drivers[player ?? ""], this.#lap, status.step - (this.#status?.step ?? 0)];
    this.#status = status;
    if (!driver) return (this.#lap = undefined);
    const [car, number] = [driver.car.body, Math.floor((driver.gates_passed - 1) / state.track.gates.length)];
    // A seek or a resync skips part of the lap.
    const goesOn = earlier?.car === car && steps >= 0 && steps <= status.rate && !status.replay?.seeking;
    if (goesOn && number === earlier.number) return;
    const isAtLine = goesOn && number === earlier.number + 1;
    if (isAtLine && earlier.since !== undefined) this.#keepIfBest(this.#host.loadGhost(this.#host.takeGhost()));
    if (isAtLine) this.#host.recordGhost([car]);
    this.#lap = { car, number, since: isAtLine ? status.step : undefined };
  }

  /** Puts the ghost where it was this far into its own lap. */
  animate(): void {
    const seconds = (this.#host.drawnStep() - (this.#lap?.since ?? Infinity)) / (this.#status?.rate ?? 1);
    const [body] = this.#best && seconds >= 0 && seconds <= this.#best.seconds ? this.#best.bodiesAt(seconds) : [];
    this.#model.visible = body !== undefined;
    if (!body) return;
    this.#model.position.fromArray(body.position);
    this.#model.quaternion.fromArray(body.rotation);
  }

  #keepIfBest(lap: Ghost): void {
    const [best, other] = lap.seconds < (this.seconds ?? Infinity) ? [lap, this.#best] : [this.#best, lap];
    other?.free();
    this.#best = best;
  }
}
