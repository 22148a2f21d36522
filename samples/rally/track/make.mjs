// Makes the rally's model. From this folder:
//
//   node make.mjs && lockstep bake track.glb
//
// A new level has a new id, so replays of the old one no longer play.

import { writeFileSync } from "node:fs";

import { Glb } from "./glb.mjs";
import { frameAt, HALF_ROAD, landMesh, LENGTH, VERGE } from "./land.mjs";

const GATES = 40;
/** Collision groups, as the rules have them. */
const [CARS, GROUND, GATE, PROPS] = [1, 2, 8, 16];
/** Where the ramps are, as a part of the lap, and their offsets. */
const RAMPS = [[0.135, -4], [0.46, 4], [0.8, 0]];

const glb = new Glb();
let seed = 1;

function between(least, most) {
  seed = (seed * 48271) % 0x7fffffff;
  return least + ((most - least) * seed) / 0x7fffffff;
}

/** A solid of `sides` flat sides about y, from rings of a height, a radius and a colour. */
function lathe(sides, rings, [width, depth] = [1, 1]) {
  const mesh = { points: [], triangles: [], colours: [] };
  for (const [ring, [y, radius, colour]] of rings.entries()) {
    for (let side = 0; side < sides; side += 1) {
      const angle = (2 * Math.PI * (side + 0.5)) / sides;
      mesh.points.push([width * radius * Math.cos(angle), y, -depth * radius * Math.sin(angle)]);
      mesh.colours.push(colour);
      const [here, next] = [side, (side + 1) % sides].map((at) => ring * sides + at);
      if (ring > 0) mesh.triangles.push([here - sides, next - sides, next], [here - sides, next, here]);
      if (side > 1 && ring === 0) mesh.triangles.push([0, here, here - 1]);
      if (side > 1 && ring === rings.length - 1) mesh.triangles.push([ring * sides, here - 1, here]);
    }
  }
  return mesh;
}

function box([width, height, depth], bottom, top = bottom) {
  return lathe(4, [[-height / 2, Math.SQRT1_2, bottom], [height / 2, Math.SQRT1_2, top]], [width, depth]);
}

/** Adds a node at `local` in the frame of a spot on the land. */
function place(name, { position, axes }, local, rest = {}) {
  const origin = position.map((part, axis) => part + local.reduce((sum, along, index) => sum + along * axes[index][axis], 0));
  const { scale = [1, 1, 1], ...node } = rest;
  const columns = axes.flatMap((axis, index) => [...axis.map((part) => part * scale[index]), 0]);
  glb.addNode({ name, matrix: [...columns, ...origin, 1].map((number) => Number(number.toFixed(6))), ...node });
}

function upright(frame) {
  const [x, , z] = frame.axes[2].map((part) => part / Math.hypot(frame.axes[2][0], frame.axes[2][2]));
  return { ...frame, axes: [[z, 0, -x], [0, 1, 0], [x, 0, z]] };
}

/** Gives a function that puts one such prop on the ground. The page draws props by their tags. */
function prop(name, mesh, height, extras) {
  const node = { mesh: glb.addMesh(mesh), extras: { memberships: PROPS, angular_damping: 0.6, linear_damping: 0.2, ...extras } };
  return (frame, x = 0, level = 0) => place(name, frame, [x, (level + 0.5) * height, 0], node);
}

function addCourse() {
  glb.addNode({ name: "Land-fixed", mesh: glb.addMesh(landMesh()), extras: { friction: 1, memberships: GROUND } });
  for (let gate = 0; gate < GATES; gate += 1) {
    const extras = { memberships: GATE, filter: CARS };
    place(`Gate-sensor.${String(gate).padStart(3, "0")}`, upright(frameAt((gate * LENGTH) / GATES, 0)), [0, 0, 0], { scale: [26, 30, 1], extras });
  }
  for (let slot = 0; slot < 8; slot += 1) {
    place(`Grid-marker.00${slot}`, frameAt(-7 - 4 * slot, slot % 2 === 0 ? -3.5 : 3.5), [0, 0, 0]);
  }
  const wedge = box([7, 2, 10], [58, 120, 220], [110, 190, 255]);
  wedge.points = wedge.points.map(([x, y, z]) => [x, y < 0 ? -1 : z < 0 ? 1.5 : -0.15, z]);
  const ramp = { mesh: glb.addMesh(wedge), extras: { friction: 0.8, memberships: GROUND } };
  for (const [lap, offset] of RAMPS) place("Ramp-fixed-hull", frameAt(lap * LENGTH, offset), [0, 0, 0], ramp);
}

function addProps() {
  const [white, orange, teal] = [[250, 246, 240], [255, 122, 48], [40, 170, 180]];
  const crate = prop("Crate-prop-box", box([1, 1, 1], [176, 112, 56], [232, 170, 96]), 1, { tag: 1, mass: 12 });
  const drum = lathe(10, [[-0.55, 0.42, teal], [-0.1, 0.42, teal], [0, 0.42, white], [0.1, 0.42, teal], [0.55, 0.42, teal]]);
  const barrel = prop("Barrel-prop-hull", drum, 1.1, { tag: 2, mass: 15, angular_damping: 2 });
  const bale = prop("Bale-prop-box", box([1, 0.9, 1.7], [214, 176, 70], [250, 222, 120]), 0.9, { tag: 3, mass: 30 });
  const spike = lathe(6, [[-0.4, 0.34, orange], [0, 0.2, white], [0.1, 0.16, orange], [0.4, 0.05, orange]]);
  const cone = prop("Cone-prop-hull", spike, 0.8, { tag: 4, mass: 4, angular_damping: 2 });

  // 400 crates in pyramids. One in five is on the road.
  for (let pile = 0; pile < 40; pile += 1) {
    const offset = (pile % 2 === 0 ? 1 : -1) * (pile % 5 === 2 ? 6.2 : 14.2);
    const frame = frameAt(((pile + 0.9) * (LENGTH - 50)) / 40, offset);
    for (let level = 0; level < 4; level += 1) {
      for (let index = 0; index < 4 - level; index += 1) crate(frame, 1.12 * (index - (3 - level) / 2), level);
    }
  }
  // 200 barrels in rows, across from the crates.
  for (let row = 0; row < 40; row += 1) {
    const offset = (row % 2 === 0 ? -1 : 1) * between(13.5, 14.5);
    for (let index = 0; index < 5; index += 1) barrel(frameAt(((row + 0.9) * (LENGTH - 50)) / 40 + 1.4 * index, offset + (index % 2)));
  }
  // 340 bales along both kerbs.
  for (let index = 0; index < 340; index += 1) bale(frameAt((index * LENGTH) / 340, (index % 2 === 0 ? 1 : -1) * (HALF_ROAD + 2.2)));
  // 60 cones that lead up to the ramps.
  for (const [lap, offset] of RAMPS) {
    for (let index = 0; index < 20; index += 1) cone(frameAt(lap * LENGTH - 7 - index, offset + (index % 2 === 0 ? 3.8 : -3.8)));
  }
}

/** It has no role, so it is only drawn. */
function addScenery() {
  const [dark, light, bark] = [[30, 100, 80], [84, 168, 104], [110, 76, 56]];
  const fir = glb.addMesh(lathe(7, [[-1, 0.3, bark], [1, 0.3, bark], [1, 2.1, dark], [3.6, 0.9, light], [3.6, 1.5, dark], [7, 0.02, light]]));
  for (let tree = 0; tree < 260; tree += 1) {
    const [offset, size] = [(tree % 3 === 0 ? -1 : 1) * between(VERGE + 11, 52), between(0.8, 1.5)];
    place("Fir", upright(frameAt(between(0, LENGTH - 1), offset)), [0, 0, 0], { mesh: fir, scale: [size, size, size] });
  }
  const [black, white] = [[30, 28, 44], [250, 250, 250]].map((colour) => glb.addMesh(box([1.5, 1.5, 0.3], colour)));
  const post = glb.addMesh(box([0.6, 11, 0.6], [236, 88, 84]));
  for (const x of [-18.3, 18.3]) place("Post", upright(frameAt(0, 0)), [x, 5.5, 0], { mesh: post });
  for (let square = 0; square < 48; square += 1) {
    const [column, row] = [square >> 1, square % 2];
    place("Banner", upright(frameAt(0, 0)), [1.5 * column - 17.25, 8.7 + 1.5 * row, 0], { mesh: (column + row) % 2 ? black : white });
  }
}

addCourse();
addProps();
addScenery();
writeFileSync(new URL("track.glb", import.meta.url), glb.toBytes());
