import type { BodyKind, ColliderDesc, Groups, JointDesc, Quat, Shape, Vec3, VehicleControls } from "./physics.ts";

/** The numbers for each body in an answer: those of `Poses`, then its spin, and whether it is asleep. */
const STRIDE = 16;

export interface Pose {
  position: Vec3;
  rotation: Quat;
}

export interface BodyState extends Pose {
  id: number;
  tag: number;
  velocity: Vec3;
  /** In radians a second. */
  spin: Vec3;
  asleep: boolean;
}

/** A collider, as events and queries name it. */
export interface ColliderRef {
  /** The id and the tag of the body that it is on. */
  body: number;
  tag: number;
  /** Its index on that body, and its own tag. */
  collider: number;
  colliderTag: number;
}

/** Which colliders a query sees. By default it sees all but sensors. */
export interface Filter {
  /** The id of a body to pass through. */
  exclude?: number;
  /** Only those that a collider in these groups would touch. */
  groups?: Groups;
  sensors?: boolean;
}

export interface Ray extends Filter {
  origin: Vec3;
  /** Of any length. */
  direction: Vec3;
  /** Unlimited by default. */
  maxDistance?: number;
}

export interface Hit extends ColliderRef {
  distance: number;
  point: Vec3;
  normal: Vec3;
}

export interface Contact {
  /** The deepest point. */
  point: Vec3;
  /** From `a` toward `b`. */
  normal: Vec3;
  /** Along the normals, in this step. */
  impulse: number;
}

export interface Touching {
  a: ColliderRef;
  b: ColliderRef;
  contact: Contact;
}

/** In the body's own frame. */
export interface MassProperties {
  mass: number;
  center: Vec3;
  inertia: Vec3;
  inertiaFrame: Quat;
}

/** Its vectors are along the axes of its frame on the first body. */
export interface JointState {
  desc: JointDesc;
  /** In world space. */
  frames: [Pose, Pose];
  /** Where the second frame is, and how far it is turned. */
  offset: Vec3;
  angles: Vec3;
  /** What it gave the second body in the last step. */
  impulse: Vec3;
  angularImpulse: Vec3;
}

export interface VehicleState {
  body: number;
  controls: VehicleControls;
  /** Each `pose` is in the chassis' frame. */
  wheels: { pose: Pose; radius: number; ground: ColliderRef | null; load: number; skidding: boolean }[];
}

/**
 * Reads a world. A body's state shows a command at once, but casts and overlaps see colliders where the last step left them.
 * Each answer is a copy. A description in one leaves out the fields that have their defaults.
 */
export class World {
  readonly #query: (json: string) => unknown;

  /** @internal */
  constructor(query: (json: string) => unknown) {
    this.#query = query;
  }

  body(id: number): BodyState | null {
    return this.#bodies({ body: id })[0] ?? null;
  }

  /** In ascending id. */
  bodies(): BodyState[] {
    return this.#bodies("bodies");
  }

  bodyCount(): number {
    return this.#read("bodyCount");
  }

  /** Whether every body is asleep or fixed, with no command since the last step. */
  isAsleep(): boolean {
    return this.#read("isAsleep");
  }

  kind(body: number): BodyKind | null {
    return this.#read({ kind: body });
  }

  /** Whether there is such a body, and `set_enabled` has not taken it out of play. */
  isEnabled(body: number): boolean {
    return this.#read({ isEnabled: body });
  }

  /** Of a dynamic body. */
  massProperties(body: number): MassProperties | null {
    return this.#read({ mass: body });
  }

  /** The velocity that a point would have if it were part of the body. */
  velocityAtPoint(body: number, point: Vec3): Vec3 | null {
    return this.#read({ velocityAt: { body, point } });
  }

  colliders(body: number): { index: number; desc: ColliderDesc }[] {
    return this.#read({ colliders: body });
  }

  joint(id: number): JointState | null {
    return this.#read({ joint: id });
  }

  joints(): JointState[] {
    return this.#read("joints");
  }

  /** The pairs of colliders that touch: all of them, or those that one body is in. */
  contacts(body?: number): Touching[] {
    return this.#read({ contacts: body ?? null });
  }

  vehicle(body: number): VehicleState | null {
    return this.#read({ vehicle: body });
  }

  vehicles(): VehicleState[] {
    return this.#read("vehicles");
  }

  /** The first collider along a ray. */
  castRay(ray: Ray): Hit | null {
    return this.#read({ castRay: ray });
  }

  /** The first collider that a shape meets as it moves along a ray. */
  castShape(shape: Shape, ray: Ray, rotation?: Quat): Hit | null {
    return this.#read({ castShape: { shape, ray, rotation } });
  }

  /** The colliders that a shape would overlap there. */
  overlap(shape: Shape, place: { position: Vec3; rotation?: Quat }, filter: Filter = {}): ColliderRef[] {
    return this.#read({ overlap: { shape, position: place.position, rotation: place.rotation, ...filter } });
  }

  #read<Answer>(query: object | string): Answer {
    return JSON.parse(this.#query(JSON.stringify(query)) as string);
  }

  #bodies(query: object | string): BodyState[] {
    const numbers = this.#query(JSON.stringify(query)) as Float64Array;
    return Array.from({ length: numbers.length / STRIDE }, (_, index) => {
      const at = (offset: number): number => numbers[index * STRIDE + offset] ?? 0;
      const vector = (offset: number): Vec3 => [at(offset), at(offset + 1), at(offset + 2)];
      const rotation: Quat = [at(5), at(6), at(7), at(8)];
      return { id: at(0), tag: at(1), position: vector(2), rotation, velocity: vector(9), spin: vector(12), asleep: at(15) === 1 };
    });
  }
}
