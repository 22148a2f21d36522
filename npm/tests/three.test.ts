import { type Command, Driver, Host, RuntimeAssets, type Shape, type Vec3 } from "lockstep3d";
import { Bodies } from "lockstep3d/three";
import { Color, InstancedMesh, Matrix4, Object3D, Raycaster, Vector3 } from "three";
import { expect, test } from "vitest";

import { advance, BALL, ballGame, solo } from "./support.ts";

const meshesOf = (bodies: Bodies) => bodies.children.filter((child) => child instanceof InstancedMesh);
const countsOf = (bodies: Bodies) => meshesOf(bodies).map(({ count }) => count);

const assets = new RuntimeAssets();
const PYRAMID: Vec3[] = [[-1, 0, -1], [1, 0, -1], [1, 0, 1], [-1, 0, 1], [0, 1, 0]];
const SHAPES: Shape[] = [
  { ball: { radius: 0.8 } },
  { cuboid: { half_extents: [0.7, 0.3, 0.9] } },
  { capsule: { half_height: 0.4, radius: 0.6 } },
  { cylinder: { half_height: 0.4, radius: 0.9 } },
  { cone: { half_height: 0.6, radius: 0.9 } },
  { convex_hull: { points: PYRAMID } },
  { trimesh: { vertices: PYRAMID, triangles: [[0, 1, 4], [1, 2, 4], [2, 3, 4], [3, 0, 4]] } },
  { heightfield: { heights: [[0, 1, 0], [1, 0, 0.5]], scale: [2, 0.7, 3] } },
  { asset: assets.add(new TextEncoder().encode('{"cuboid": {"half_extents": [1, 0.2, 1]}}')) },
];

test.each(SHAPES)("a default mesh is where its collider is: %#", (shape) => {
  const colliders = [{ shape, position: [0, 1, 0] as Vec3, rotation: [0, 0.6, 0, 0.8] as [number, number, number, number] }];
  const driver = Driver.create({ edition: 2, bodies: [{ id: 0, kind: "fixed", position: [3, 0, 0], rotation: [0.1, 0, 0, 0.995], colliders }] }, { assets });
  driver.frame(100);
  const bodies = new Bodies(driver);
  bodies.update();
  for (const [x, z] of [[2.7, 0.3], [3.3, 0.1], [3.1, 0.5], [2.9, -0.1]] as const) {
    const [drawn] = new Raycaster(new Vector3(x, 9, z), new Vector3(0, -1, 0)).intersectObject(bodies);
    expect(drawn?.distance).toBeCloseTo(driver.world.castRay({ origin: [x, 9, z], direction: [0, -1, 0] })?.distance ?? NaN, 1);
  }
});

function commanded() {
  const game = ballGame<{ state: object; input: Command }>({}, { input: (_state, _player, command, cx) => cx.apply(command), step() {} });
  const host = solo(game);
  const give = (bodies: Bodies, ...commands: Command[]) => {
    for (const command of commands) host.input(command);
    advance(host, 2);
    bodies.update();
  };
  return { game, host, give };
}

test("bodies of one shape share a mesh, which follows spawns, changes and removals", () => {
  const { host, give } = commanded();
  const bodies = new Bodies(host, { color: ({ tag }) => (tag === 1 ? "red" : undefined) });
  give(bodies, ...[2, 3, 4].map((id) => ({ spawn: { id, position: [2 * id, 5, 0] as Vec3, colliders: [{ shape: { ball: { radius: id / 4 } } }, { ...BALL, sensor: true }] } })));
  expect(countsOf(bodies)).toEqual([1, 4]);
  give(bodies, { set_collider: { body: 2, index: 0, collider: { shape: { cuboid: { half_extents: [1, 1, 1] } } } } });
  expect(countsOf(bodies).toSorted()).toEqual([2, 3]);
  give(bodies, { remove: { body: 3 } }, { set_enabled: { body: 4, enabled: false } }, { set_tag: { body: 1, tag: 1 } });
  const balls = meshesOf(bodies).find(({ count }) => count === 1);
  expect(balls?.getColorAt(0, new Color()).getHexString()).toBe("ff0000");
  const poses = host.poses();
  expect(new Vector3().setFromMatrixPosition(balls?.getMatrixAt(0, new Matrix4()) ?? new Matrix4()).y).toBeCloseTo(poses.numbers[poses.positionOffset(1) + 1] ?? NaN);
  give(bodies, { remove: { body: 1 } });
  expect(countsOf(bodies)).toEqual([2]);
  bodies.dispose();
  expect(bodies.children).toEqual([]);
});

test("an object of one's own is made once, follows its body, and goes with it", () => {
  const { host, give } = commanded();
  const made: Object3D[] = [];
  const bodies = new Bodies(host, { object: ({ kind }) => (kind === "fixed" ? null : made[made.push(new Object3D()) - 1]) });
  give(bodies);
  give(bodies, { teleport: { body: 1, position: [4, 9, 0] } }, { spawn: { id: 2, kind: "fixed" } });
  const marker = new Object3D();
  expect([bodies.place(1, marker), bodies.place(9, marker)]).toEqual([true, false]);
  expect([bodies.children, made.length, made[0]?.position.x, marker.position.x]).toEqual([made, 1, 4, 4]);
  give(bodies, { remove: { body: 1 } });
  expect(bodies.children).toEqual([]);
});

test("a seek brings back the shapes of that step", () => {
  const { game, host, give } = commanded();
  const live = new Bodies(host);
  advance(host, 200);
  give(live, { add_collider: { body: 1, collider: BALL } });
  const replay = Host.watch(game, host.link());
  const bodies = new Bodies(replay);
  const ballsAt = (seek: number) => {
    replay.control({ seek });
    do replay.frame(0);
    while (replay.status().replay?.seeking !== null);
    bodies.update();
    return countsOf(bodies)[1];
  };
  expect([202, 150, 202, 0].map(ballsAt)).toEqual([2, 1, 2, 1]);
});
