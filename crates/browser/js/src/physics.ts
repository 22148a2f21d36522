// What a world is made of, and what changes it. These are written as in a scene file, and so have its names.

/** x, y, z. By default y is up. */
export type Vec3 = [x: number, y: number, z: number];
export type Quat = [x: number, y: number, z: number, w: number];

/** A world at step 0. The bodies are made in order, and then the joints. */
export interface WorldDesc {
  /** The edition of the physics, which decides its bits. A new game should name 2, the newest. */
  edition: number;
  /** `[0, -9.81, 0]` by default. */
  gravity?: Vec3;
  bodies?: BodyDesc[];
  joints?: JointDesc[];
  /** Units of length in a metre; 1 by default. */
  length_unit?: number;
  /** 4 by default. More make stacks and joints stiffer. */
  solver_iterations?: number;
  /** The most parts that continuous collision detection may split a step into; 1 by default. */
  ccd_substeps?: number;
  /** The id of a level among the assets. */
  level?: string;
}

/** Forces move a `dynamic` body. A `kinematic` one follows its velocity, and a `kinematic_target` one `set_target`. */
export type BodyKind = "dynamic" | "fixed" | "kinematic" | "kinematic_target";

export interface BodyDesc {
  /** A whole number. Those that you choose must be under 2^32. */
  id: number;
  /** `dynamic` by default. */
  kind?: BodyKind;
  position?: Vec3;
  rotation?: Quat;
  velocity?: Vec3;
  /** In radians a second. */
  spin?: Vec3;
  linear_damping?: number;
  angular_damping?: number;
  gravity_scale?: number;
  /** Continuous collision detection, so that it cannot pass through things that move. */
  ccd?: boolean;
  /** True by default. */
  can_sleep?: boolean;
  colliders?: ColliderDesc[];
  /** This and the next two take the place of what the colliders give. */
  mass?: number;
  center_of_mass?: Vec3;
  inertia?: Vec3;
  locked?: LockedAxes;
  /** Lifts the engine's cap on how far it turns in one step, as a wheel needs. */
  fast_rotation?: boolean;
  /** A whole number of yours, which its pose, events and hits carry. */
  tag?: number;
  asleep?: boolean;
  /** These make it a vehicle, to `drive`. */
  wheels?: WheelDesc[];
}

/** The world axes along and about which forces cannot move a body. */
export interface LockedAxes {
  translation?: [x: boolean, y: boolean, z: boolean];
  rotation?: [x: boolean, y: boolean, z: boolean];
}

export interface ColliderDesc {
  shape: Shape;
  /** On its body. */
  position?: Vec3;
  rotation?: Quat;
  /** 1 by default. A sensor has mass too, unless this is 0. */
  density?: number;
  /** 0.5 by default. */
  friction?: number;
  /** From 0, the default, to 1 for a bounce with no loss. */
  restitution?: number;
  /** Whether it only reports what enters and leaves it. */
  sensor?: boolean;
  friction_combine?: CombineRule;
  restitution_combine?: CombineRule;
  groups?: Groups;
  /** Collisions give events only if one of the two colliders sets this. */
  report_collisions?: boolean;
  /** Reports its contacts at every step in which their force is above this. */
  report_forces_above?: number;
  /** A whole number of yours: the `colliderTag` of events and hits. */
  tag?: number;
}

export type CombineRule = "average" | "min" | "multiply" | "max";

/** Two masks of 32 bits. Colliders touch only if each is a member of a group in the other's filter. */
export interface Groups {
  memberships: number;
  filter: number;
}

/** Each is centred on its origin. A capsule, a cylinder and a cone stand along y. */
export type Shape =
  | { ball: { radius: number } }
  | { cuboid: { half_extents: Vec3 } }
  | { capsule: { half_height: number; radius: number } }
  | { cylinder: { half_height: number; radius: number } }
  | { cone: { half_height: number; radius: number } }
  | { convex_hull: { points: Vec3[] } }
  | { trimesh: Trimesh }
  | { heightfield: Heightfield }
  | { asset: string };

export interface Trimesh {
  vertices: Vec3[];
  triangles: [number, number, number][];
  /** Keeps bodies from catching on the edges between triangles. */
  smooth?: boolean;
}

export interface Heightfield {
  /** Rows go from -z to +z, and each row from -x to +x. */
  heights: number[][];
  /** The whole width, a factor on the heights, and the whole depth. */
  scale: Vec3;
  smooth?: boolean;
}

export interface JointDesc {
  id: number;
  bodies: [number, number];
  kind: JointKind;
  /** Where its frame is on each body. */
  anchors?: [Vec3, Vec3];
  rotations?: [Quat, Quat];
  limits?: JointLimit[];
  motors?: Motor[];
  /** Whether the two bodies collide with each other; they do by default. */
  contacts?: boolean;
}

/** Limits and motors call a revolute joint's axis `angular_x`, and a prismatic one's `linear_x`. */
export type JointKind =
  | "fixed"
  | "spherical"
  | { revolute: { axis: Vec3 } }
  | { prismatic: { axis: Vec3 } }
  | { rope: { length: number } }
  | { spring: { length: number; stiffness: number; damping: number } }
  | { generic: { free: JointAxis[] } };

export type JointAxis = "linear_x" | "linear_y" | "linear_z" | "angular_x" | "angular_y" | "angular_z";

export interface JointLimit {
  axis: JointAxis;
  min: number;
  max: number;
}

/** A spring toward a position, by `stiffness`; a motor toward a velocity, by `damping`; or both. */
export interface Motor {
  axis: JointAxis;
  target_position?: number;
  target_velocity?: number;
  stiffness?: number;
  damping?: number;
  max_force?: number;
  /** Whether stiffness and damping give forces. By default they give accelerations. */
  force_based?: boolean;
}

/** A wheel of a ray-cast vehicle. On the chassis, y is up and -z is forward. */
export interface WheelDesc {
  /** The top of its suspension. */
  position: Vec3;
  radius: number;
  /** How far its centre hangs below that with no load; 0.3 by default. */
  travel?: number;
  /** Of the chassis' bounce; 1.5 a second by default. */
  frequency?: number;
  /** 0.5 by default. */
  damping_ratio?: number;
  /** A factor on the ground's friction; 2 by default. */
  grip?: number;
  /** This and the three forces are at full control, and 0 by default. */
  steering_angle?: number;
  engine_force?: number;
  brake_force?: number;
  handbrake_force?: number;
}

/** The first two are from -1 to 1, and the others from 0 to 1. They hold until the next `drive`. */
export interface VehicleControls {
  throttle?: number;
  steering?: number;
  brake?: number;
  handbrake?: number;
}

/** How a `kinematic_target` body walks. Its first collider is its shape, best a capsule. */
export interface Character {
  up?: Vec3;
  /** What it keeps between itself and everything; 0.01 by default. */
  gap?: number;
  /** Both are in radians, and 45° by default. */
  max_climb_angle?: number;
  min_slide_angle?: number;
  /** The highest step that it walks up; none by default. */
  step_height?: number;
  /** The room that it needs on top of a step; 0.4 by default. */
  step_depth?: number;
  /** The furthest drop over which it keeps to the ground; 0.2 by default. */
  snap_distance?: number;
  /** The mass that it pushes dynamic bodies with; none by default. */
  push_mass?: number;
}

/** A change to a world. Points and vectors are in world space. Those from `set_kind` on need edition 2. */
export type Command =
  | { spawn: BodyDesc }
  | { remove: { body: number } }
  /** This and the other pushes move only a `dynamic` body. */
  | { impulse: { body: number; impulse: Vec3 } }
  | { teleport: { body: number; position: Vec3; rotation?: Quat } }
  /** One that is left out becomes 0. */
  | { set_velocity: { body: number; velocity?: Vec3; spin?: Vec3 } }
  | { add_joint: JointDesc }
  | { remove_joint: { joint: number } }
  | { impulse_at_point: { body: number; impulse: Vec3; point: Vec3 } }
  | { torque_impulse: { body: number; impulse: Vec3 } }
  /** This and `add_torque` act in every step until `clear_forces`. */
  | { add_force: { body: number; force: Vec3; point?: Vec3 } }
  | { add_torque: { body: number; torque: Vec3 } }
  | { clear_forces: { body: number } }
  /** Moves a `kinematic_target` body there in the next step. It does nothing to another kind. */
  | { set_target: { body: number; position: Vec3; rotation?: Quat } }
  | { set_damping: { body: number; linear: number; angular: number } }
  | { set_gravity_scale: { body: number; scale: number } }
  | { set_locked: { body: number; locked: LockedAxes } }
  | { set_groups: { body: number; groups: Groups } }
  | { wake: { body: number } }
  | { set_gravity: { gravity: Vec3 } }
  | { set_limit: { joint: number; limit: JointLimit } }
  | { remove_limit: { joint: number; axis: JointAxis } }
  | { set_motor: { joint: number; motor: Motor } }
  | { remove_motor: { joint: number; axis: JointAxis } }
  | { set_joint_frames: { joint: number; anchors: [Vec3, Vec3]; rotations?: [Quat, Quat] } }
  | { set_joint_contacts: { joint: number; contacts: boolean } }
  | { set_kind: { body: number; kind: BodyKind } }
  | { set_mass: { body: number; mass?: number; center_of_mass?: Vec3; inertia?: Vec3 } }
  | { set_tag: { body: number; tag: number } }
  /** Takes a body out of play, or puts it back. */
  | { set_enabled: { body: number; enabled: boolean } }
  | { sleep: { body: number } }
  | { add_collider: { body: number; collider: ColliderDesc } }
  | { set_collider: { body: number; index: number; collider: ColliderDesc } }
  | { remove_collider: { body: number; index: number } }
  /** It acts in the next step alone. */
  | { force_for_step: { body: number; force?: Vec3; point?: Vec3; torque?: Vec3 } }
  | { set_wheels: { body: number; wheels: WheelDesc[] } }
  | { drive: { body: number; controls: VehicleControls } };
