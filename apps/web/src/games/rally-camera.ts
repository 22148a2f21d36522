import type { Frame, Types } from "lockstep-browser";
import { MathUtils, type Object3D, Vector3 } from "three";

import type { Mount } from "../sample.ts";
import type { Stage } from "../scene/stage.ts";

const BEHIND = 8.5;
const ABOVE = 3.8;
const CLEARANCE = 1.5;
/** A car that is this far from where it was has been put there, and the camera cuts. */
const CUT_DISTANCE = 12;
/** At this speed the view is at its widest. */
const TOP_SPEED = 30;
const SHADOW_REACH = 32;

/** Follows a car from behind. It swings round late, so that a slide is seen from the side. */
export class ChaseCamera {
  readonly #stage: Stage;
  readonly #castRay: Mount<Types>["castRay"];
  readonly #focus = new Vector3(0, 1000, 0);
  #heading = 0;
  #speed = 0;

  constructor({ stage, castRay }: Pick<Mount<Types>, "stage" | "castRay">) {
    this.#stage = stage;
    this.#castRay = castRay;
    Object.assign(stage.camera, { near: 0.5, far: 400 });
  }

  /** `subject` is the car, or its driver in flight. It says whether the camera has further to go. */
  follow(car: Object3D, subject: Object3D, speed: number, { seconds, reducedMotion }: Frame): boolean {
    const isCut = this.#focus.distanceTo(subject.position) > CUT_DISTANCE + speed * seconds;
    const share = (perSecond: number): number => (isCut ? 1 : 1 - Math.exp(-perSecond * seconds));
    const [forward, up] = [new Vector3(0, 0, -1).applyQuaternion(car.quaternion), new Vector3(0, 1, 0).applyQuaternion(car.quaternion)];
    // A tumbling car points nowhere for long.
    const wanted = up.y > 0.5 && subject === car ? Math.atan2(forward.x, forward.z) : this.#heading;
    const turn = MathUtils.euclideanModulo(wanted - this.#heading + Math.PI, 2 * Math.PI) - Math.PI;
    this.#heading += turn * share(5);
    this.#speed = MathUtils.lerp(this.#speed, speed, share(2));
    // Its height lags the most, so that a bump moves the car and not the picture.
    const height = MathUtils.lerp(this.#focus.y, subject.position.y, share(5));
    this.#focus.lerp(subject.position, share(subject === car ? 20 : 6)).setY(height);

    const ahead = (metres: number, above: number): Vector3 =>
      new Vector3(Math.sin(this.#heading) * metres, above, Math.cos(this.#heading) * metres).add(this.#focus);
    const widening = reducedMotion ? 0 : Math.min(this.#speed / TOP_SPEED, 1);
    this.#stage.view = { across: 52 + 10 * widening, up: 40 + 8 * widening };
    this.#stage.camera.position.copy(this.#aboveGround(ahead(-BEHIND, ABOVE)));
    this.#stage.camera.lookAt(ahead(4, 0.4));
    this.#stage.light(ahead(SHADOW_REACH / 2, 0), SHADOW_REACH);
    return Math.abs(turn) > 0.002 || this.#focus.distanceTo(subject.position) > 0.01;
  }

  /** Behind a car that comes down a bank, it would be inside the hill. */
  #aboveGround(spot: Vector3): Vector3 {
    const hit = this.#castRay({ origin: [spot.x, spot.y + 30, spot.z], direction: [0, -1, 0] });
    // The land has no tag, and a prop is no reason to rise.
    return hit?.tag === 0 ? spot.setY(Math.max(spot.y, hit.point[1] + CLEARANCE)) : spot;
  }
}
