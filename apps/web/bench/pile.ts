// A pile of 1,000 boxes, and how long Rapier's own package takes over it.

import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

import RAPIER from "@dimforge/rapier3d-deterministic-compat";

import { seconds } from "./timing.ts";

export const SCENE = fileURLToPath(new URL("../../../samples/scenes/pile-1000.json", import.meta.url));

type Triple = [number, number, number];

/** As much of the scene format as this scene uses. */
interface Pile {
  steps: number;
  bodies: { id: number; kind?: string; position: Triple; can_sleep?: boolean; colliders: Box[] }[];
  inputs: { step: number; input: { impulse: { body: number; impulse: Triple } } }[];
}

interface Box {
  shape: { cuboid: { half_extents: Triple } };
}

export const file = readFileSync(SCENE);
const pile: Pile = JSON.parse(file.toString());
await RAPIER.init();

/** It only steps: it takes no checks. */
export function compat(): number {
  const world = new RAPIER.World({ x: 0, y: -9.81, z: 0 });
  const bodies = new Map<number, RAPIER.RigidBody>();
  for (const { id, kind, position, can_sleep, colliders } of pile.bodies) {
    const desc = kind === "fixed" ? RAPIER.RigidBodyDesc.fixed() : RAPIER.RigidBodyDesc.dynamic();
    const body = world.createRigidBody(desc.setTranslation(...position).setCanSleep(can_sleep ?? true));
    for (const { shape } of colliders) world.createCollider(RAPIER.ColliderDesc.cuboid(...shape.cuboid.half_extents), body);
    bodies.set(id, body);
  }
  const taken = seconds(() => {
    for (let step = 0; step < pile.steps; step += 1) {
      for (const { input } of pile.inputs.filter((due) => due.step === step)) {
        const [x, y, z] = input.impulse.impulse;
        bodies.get(input.impulse.body)?.applyImpulse({ x, y, z }, true);
      }
      world.step();
    }
  });
  world.free();
  return taken;
}
