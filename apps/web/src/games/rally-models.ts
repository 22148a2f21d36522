import { CylinderGeometry, Group, Mesh, MeshStandardMaterial, type Object3D, SphereGeometry } from "three";
import { RoundedBoxGeometry } from "three/addons/geometries/RoundedBoxGeometry.js";

import type { rally } from "../../pkg/games.js";
import { geometryOf, solid } from "../scene/models.ts";
import { playerColour } from "../scene/palette.ts";

const WHEEL_RADIUS = 0.42;
/** How far the front wheels are drawn turned at full lock, in radians. */
const FULL_LOCK = 0.45;
const DARK = "#24233a";

type Triple = [number, number, number];

/** It is named by its part and its player, as `chassis 3`. */
export function model({ piece: { part, player }, shape }: rally.Look): Object3D {
  const colour = part === "head" ? "white" : playerColour(player);
  const made = part === "chassis" ? buggy(colour) : solid(geometryOf(shape, 0.06), colour);
  return Object.assign(made, { name: `${part} ${player}` });
}

/** A buggy that can be seen through, and casts no shadow. */
export function ghostBuggy(): Object3D {
  const [made, material] = [buggy("white"), new MeshStandardMaterial({ color: "#aee6ff", transparent: true, opacity: 0.4 })];
  made.traverse((part) => part instanceof Mesh && Object.assign(part, { material, castShadow: false }));
  return made;
}

/** Turns a buggy's wheels by the metres that it has gone, and shows whether its driver is in it. */
export function animateBuggy(body: Object3D, { wheel, ragdoll }: rally.Car, metres: number): void {
  for (const part of body.children) {
    if (part.name === "driver") part.visible = ragdoll.length === 0;
    if (part.name !== "wheel") continue;
    part.rotation.set(part.rotation.x - metres / WHEEL_RADIUS, part.position.z < 0 ? -wheel * FULL_LOCK : 0, 0, "YXZ");
  }
}

function block(size: Triple, position: Triple, colour: string): Object3D {
  const made = solid(new RoundedBoxGeometry(...size, 1, Math.min(...size) / 3), colour, { roughness: 0.4 });
  made.position.fromArray(position);
  return made;
}

/** Its nose is toward -z. */
function buggy(colour: string): Object3D {
  const car = new Group().add(
    block([1.6, 0.5, 3.7], [0, -0.08, 0], colour),
    block([1.4, 0.3, 1.3], [0, 0.2, -1.05], colour),
    block([0.4, 0.31, 1.32], [0, 0.21, -1.05], "white"),
    block([1.2, 0.4, 0.9], [0, 0.27, 1.15], DARK),
    block([1.2, 0.34, 0.07], [0, 0.48, -0.42], "#bfe6ff"),
    block([1.9, 0.2, 0.24], [0, -0.22, -1.82], DARK),
    block([1.9, 0.09, 0.55], [0, 0.78, 1.7], colour),
  );
  for (const side of [-1, 1]) {
    car.add(block([0.08, 0.6, 0.3], [0.55 * side, 0.46, 1.65], DARK), block([0.34, 0.13, 0.08], [0.5 * side, -0.02, 1.85], "#ff3030"));
    for (const z of [-1.3, 1.3]) {
      const tyre = solid(new CylinderGeometry(WHEEL_RADIUS, WHEEL_RADIUS, 0.42, 12).rotateZ(Math.PI / 2), DARK, { flatShading: true });
      tyre.position.set(0.95 * side, -0.36, z);
      car.add(Object.assign(tyre, { name: "wheel" }).add(block([0.45, 0.36, 0.36], [0, 0, 0], "white")));
    }
  }
  const helmet = solid(new SphereGeometry(0.24, 14, 10).translate(0, 0.42, 0), "white");
  return car.add(Object.assign(block([0.55, 0.5, 0.34], [0, 0.36, 0.25], colour).add(helmet), { name: "driver" }));
}
