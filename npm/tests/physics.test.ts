import type * as L from "lockstep3d";
import { defineGame, Driver, RuntimeAssets } from "lockstep3d";
import { syncTest } from "lockstep3d/testing";
import { expect, test } from "vitest";

import { advance, BALL, ballGame, fixture, solo } from "./support.ts";

type Keys<Union> = Union extends string ? Union : keyof Union;
type Fields<Name extends Keys<L.Command>> = keyof Extract<L.Command, Record<Name, unknown>>[Name];

/** The type checker holds the list to the type's names: no more, and no fewer. */
const namesOf = <Name extends PropertyKey>() => <const Names extends Name[]>(...names: Names & ([Name] extends [Names[number]] ? unknown : never)) => names.toSorted();

/** The names that the wasm lists when it is given one that it does not know. */
function known(use: (cx: L.Context<{ state: object }>, wrong: never) => unknown): string[] {
  let message = "";
  const start = (_: null, cx: L.Context<{ state: object }>) => {
    try {
      use(cx, { wrong: 0 } as never);
    } catch (error) {
      message = String(error);
    }
    return {};
  };
  solo(defineGame({ name: "names", version: 1, start }));
  return Array.from(message.split("expected")[1]?.matchAll(/`(\w+)`/g) ?? [], ([, name]) => name ?? "").toSorted();
}

test("the types have every name that the physics has, and no other", () => {
  expect(known((cx, wrong) => cx.newWorld(wrong))).toEqual(
    namesOf<keyof L.WorldDesc>()("edition", "gravity", "bodies", "joints", "length_unit", "solver_iterations", "ccd_substeps", "level"),
  );
  expect(known((cx, spawn) => cx.apply({ spawn }))).toEqual(
    namesOf<keyof L.BodyDesc>()("id", "kind", "position", "rotation", "velocity", "spin", "linear_damping", "angular_damping", "gravity_scale", "ccd", "can_sleep", "colliders", "mass", "center_of_mass", "inertia", "locked", "fast_rotation", "tag", "asleep", "wheels"),
  );
  expect(known((cx, wrong) => cx.spawn({ colliders: [wrong] }))).toEqual(
    namesOf<keyof L.ColliderDesc>()("shape", "position", "rotation", "density", "friction", "restitution", "sensor", "friction_combine", "restitution_combine", "groups", "report_collisions", "report_forces_above", "tag"),
  );
  expect(known((cx, shape) => cx.spawn({ colliders: [{ shape }] }))).toEqual(
    namesOf<Keys<L.Shape>>()("ball", "cuboid", "capsule", "cylinder", "cone", "convex_hull", "trimesh", "heightfield", "asset"),
  );
  expect(known((cx, add_joint) => cx.apply({ add_joint }))).toEqual(namesOf<keyof L.JointDesc>()("id", "bodies", "kind", "anchors", "rotations", "limits", "motors", "contacts"));
  expect(known((cx, kind) => cx.apply({ add_joint: { id: 0, bodies: [0, 1], kind } }))).toEqual(
    namesOf<Keys<L.JointKind>>()("fixed", "spherical", "revolute", "prismatic", "rope", "spring", "generic"),
  );
  expect(known((cx, motor) => cx.apply({ set_motor: { joint: 0, motor } }))).toEqual(
    namesOf<keyof L.Motor>()("axis", "target_position", "target_velocity", "stiffness", "damping", "max_force", "force_based"),
  );
  expect(known((cx, wrong) => cx.spawn({ wheels: [wrong] }))).toEqual(
    namesOf<keyof L.WheelDesc>()("position", "radius", "travel", "frequency", "damping_ratio", "grip", "steering_angle", "engine_force", "brake_force", "handbrake_force"),
  );
  expect(known((cx, controls) => cx.apply({ drive: { body: 0, controls } }))).toEqual(namesOf<keyof L.VehicleControls>()("throttle", "steering", "brake", "handbrake"));
  expect(known((cx, wrong) => cx.moveCharacter(0, [0, 0, 0], wrong))).toEqual(
    namesOf<keyof L.Character>()("up", "gap", "max_climb_angle", "min_slide_angle", "step_height", "step_depth", "snap_distance", "push_mass"),
  );
});

const COMMANDS: { [Name in Exclude<Keys<L.Command>, "spawn" | "add_joint">]: Record<Fields<Name>, 1> } = {
  remove: { body: 1 },
  impulse: { body: 1, impulse: 1 },
  teleport: { body: 1, position: 1, rotation: 1 },
  set_velocity: { body: 1, velocity: 1, spin: 1 },
  remove_joint: { joint: 1 },
  impulse_at_point: { body: 1, impulse: 1, point: 1 },
  torque_impulse: { body: 1, impulse: 1 },
  add_force: { body: 1, force: 1, point: 1 },
  add_torque: { body: 1, torque: 1 },
  clear_forces: { body: 1 },
  set_target: { body: 1, position: 1, rotation: 1 },
  set_damping: { body: 1, linear: 1, angular: 1 },
  set_gravity_scale: { body: 1, scale: 1 },
  set_locked: { body: 1, locked: 1 },
  set_groups: { body: 1, groups: 1 },
  wake: { body: 1 },
  set_gravity: { gravity: 1 },
  set_limit: { joint: 1, limit: 1 },
  remove_limit: { joint: 1, axis: 1 },
  set_motor: { joint: 1, motor: 1 },
  remove_motor: { joint: 1, axis: 1 },
  set_joint_frames: { joint: 1, anchors: 1, rotations: 1 },
  set_joint_contacts: { joint: 1, contacts: 1 },
  set_kind: { body: 1, kind: 1 },
  set_mass: { body: 1, mass: 1, center_of_mass: 1, inertia: 1 },
  set_tag: { body: 1, tag: 1 },
  set_enabled: { body: 1, enabled: 1 },
  sleep: { body: 1 },
  add_collider: { body: 1, collider: 1 },
  set_collider: { body: 1, index: 1, collider: 1 },
  remove_collider: { body: 1, index: 1 },
  force_for_step: { body: 1, force: 1, point: 1, torque: 1 },
  set_wheels: { body: 1, wheels: 1 },
  drive: { body: 1, controls: 1 },
};

test("so do the commands", () => {
  expect(known((cx, wrong) => cx.apply(wrong))).toEqual([...Object.keys(COMMANDS), "spawn", "add_joint"].toSorted());
  for (const [name, fields] of Object.entries(COMMANDS)) {
    expect(known((cx, wrong) => cx.apply({ [name]: wrong } as never)), name).toEqual(Object.keys(fields).toSorted());
  }
});

test("every reading and query answers as the world stands", () => {
  const chassis = { shape: { cuboid: { half_extents: [1, 0.2, 1] as L.Vec3 } } };
  const wheels = [-1, 1].flatMap((x) => [-1, 1].map((z) => ({ position: [x, 0, z] as L.Vec3, radius: 0.3 })));
  const driver = Driver.create({
    edition: 2,
    bodies: [
      { id: 0, kind: "fixed", position: [0, -1, 0], colliders: [{ shape: { cuboid: { half_extents: [20, 1, 20] } }, groups: { memberships: 2, filter: 0xffffffff } }] },
      { id: 1, position: [0, 0.5, 0], mass: 2, tag: 7, colliders: [{ ...BALL, tag: 8 }] },
      { id: 2, position: [5, 0.7, 0], colliders: [chassis], wheels },
      { id: 3, kind: "kinematic", position: [0, 9, 9], velocity: [1, 0, 0], spin: [0, 2, 0] },
      { id: 4, position: [9, 2, 9], colliders: [BALL] },
    ],
    joints: [{ id: 6, bodies: [0, 4], kind: "spherical", anchors: [[9, 3, 9], [0, 0, 0]] }],
  });
  driver.until = 20;
  driver.frame(1000);
  const { world } = driver;
  const near = (...numbers: number[]) => numbers.map((number) => expect.closeTo(number, 1));
  const ball = { body: 1, tag: 7, collider: 0, colliderTag: 8 };
  const down: L.Ray = { origin: [0, 5, 0], direction: [0, -1, 0] };

  expect(world.body(3)).toEqual({ id: 3, tag: 0, position: near(1 / 3, 9, 9), rotation: near(0, 0.33, 0, 0.94), velocity: [1, 0, 0], spin: [0, 2, 0], asleep: false });
  expect([world.body(9), world.bodies().map(({ id }) => id), world.bodyCount(), world.isAsleep()]).toEqual([null, [0, 1, 2, 3, 4], 5, false]);
  expect([world.kind(3), world.isEnabled(3), world.isEnabled(9)]).toEqual(["kinematic", true, false]);
  expect(world.massProperties(1)).toEqual({ mass: 2, center: [0, 0, 0], inertia: near(0.2, 0.2, 0.2), inertiaFrame: expect.any(Array) });
  expect(world.velocityAtPoint(3, [1 / 3, 9, 10])).toEqual(near(3, 0, 0));
  expect(world.colliders(1)).toEqual([{ index: 0, desc: { ...BALL, tag: 8 } }]);
  expect(world.joints()).toEqual([world.joint(6)]);
  expect(world.joint(6)).toMatchObject({ desc: { kind: "spherical" }, frames: [{ position: near(9, 2, 9) }, {}], offset: near(0, 0, 0), angularImpulse: near(0, 0, 0) });
  expect(world.contacts(1)).toMatchObject([{ a: { body: 0 }, b: ball, contact: { normal: near(0, 1, 0) } }]);
  expect(world.contacts()).toEqual(world.contacts(1));
  expect(world.vehicles()).toEqual([world.vehicle(2)]);
  expect(world.vehicle(2)?.wheels[0]).toMatchObject({ radius: 0.3, ground: { body: 0 }, skidding: false, pose: { rotation: near(0, 0, 0, 1) } });
  expect(world.castRay(down)).toEqual({ ...ball, distance: expect.closeTo(4, 1), point: near(0, 1, 0), normal: near(0, 1, 0) });
  expect(world.castRay({ ...down, exclude: 1, groups: { memberships: 1, filter: 1 } })).toBeNull();
  expect(world.castShape(BALL.shape, down)).toMatchObject({ ...ball, distance: expect.closeTo(3.5, 1) });
  expect(world.overlap(BALL.shape, { position: [0, 0.2, 0] }, { exclude: 0 })).toEqual([ball]);
});

test("events reach the rules", () => {
  const game = ballGame<{ state: { kinds: string[] } }>({ kinds: [] }, {
    join(_state, _player, _name, cx) {
      cx.apply({ set_collider: { body: 1, index: 0, collider: { ...BALL, report_collisions: true, restitution: 1, report_forces_above: 1 } } });
      cx.spawn({ id: 2, kind: "fixed", colliders: [{ shape: { ball: { radius: 0.2 } }, sensor: true }] });
    },
    step: (state, events) => void state.kinds.push(...events.map(({ kind }) => kind)),
  });
  const { kinds } = syncTest(game, { setup: null, steps: 60 }).state;
  expect(new Set(kinds)).toEqual(new Set(["sensorEntered", "collisionStarted", "contactForce", "collisionStopped", "sensorExited"]));
});

test("a character walks into what is in its way", () => {
  const game = ballGame<{ state: { moved?: L.Movement; swept?: L.Movement } }>({}, {
    step(state, _events, cx) {
      if (cx.step === 0) cx.spawn({ id: 2, kind: "kinematic_target", position: [-3, 0.52, 0], colliders: [BALL] });
      if (cx.step !== 100) return;
      state.swept = cx.sweepCharacter(2, [5, -0.1, 0]);
      state.moved = cx.moveCharacter(2, [5, -0.1, 0]);
    },
  });
  const host = solo(game);
  advance(host, 102);
  const { moved, swept } = host.state();
  expect(moved).toEqual(swept);
  expect(moved?.bumps.map(({ hit }) => hit.body)).toContain(1);
  expect(host.world.body(2)?.position[0]).toBeCloseTo(-3 + (moved?.translation[0] ?? NaN));
});

test("a level gives its bodies and its markers, and is missed by a game that lacks it", () => {
  const assets = new RuntimeAssets();
  const id = assets.add(fixture("yard.level"));
  const game = defineGame<{ setup: string; state: object }>({
    name: "yard",
    version: 1,
    start(level, cx) {
      const yard = cx.level(level);
      cx.newWorld({ edition: 2, level });
      const { position, extras } = yard.node("Start");
      return { position, extras, rocks: yard.nodesNamed("Rock").length, rock: yard.nodeOf(7)?.name, bodies: cx.world.bodyCount() };
    },
  });
  const extras = { boost: 1.5, open: true, sign: "é", tint: [1, 0.5] };
  expect(syncTest(game, { setup: id, assets, steps: 5 }).state).toEqual({ position: [0, 1, 9], extras, rocks: 2, rock: "Rock-prop", bodies: 4 });
  expect(() => solo(game, { setup: id })).toThrow(`asset ${id} is missing`);
});
