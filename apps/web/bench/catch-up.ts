// Catch-up on a pile of 1,000 boxes: our wasm, the native command and Rapier's own package, in turn.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

import RAPIER from "@dimforge/rapier3d-deterministic-compat";

import { processorTime, wasm } from "./wasm.ts";

const ROUNDS = 5;
const SCENE = fileURLToPath(new URL("../../../samples/scenes/pile-1000.json", import.meta.url));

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

const lockstep = process.argv[2];
assert.ok(lockstep, "run this through `cargo xtask bench web`");
const file = readFileSync(SCENE);
const pile: Pile = JSON.parse(file.toString());
await RAPIER.init();

/** The processor time of `work`. */
function seconds(work: () => void): number {
  const start = processorTime();
  work();
  return (processorTime() - start) / 1e6;
}

function ours(): { seconds: number; checksum: string } {
  const catchUp = new wasm.CatchUp(file);
  let checksum = "";
  const taken = seconds(() => (checksum = catchUp.run()));
  catchUp.free();
  return { seconds: taken, checksum };
}

function native(command: string): { seconds: number; checksum: string } {
  const ran = JSON.parse(execFileSync(command, ["run", SCENE, "--json"], { encoding: "utf8" }));
  return { seconds: ran.seconds, checksum: ran.checks.at(-1).checksum };
}

/** It only steps: it takes no checks. */
function compat(): number {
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

function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;
}

/** Prints a line as the Rust benchmarks do. */
function report(name: string, figure: number, side: "at most" | "at least", bound: number, basis: string): void {
  const isMet = side === "at most" ? figure <= bound : figure >= bound;
  console.log(`figure | ${name} | ${figure.toFixed(2)} | ${side} ${bound}: ${isMet ? "met" : "MISSED"} | ${basis}`);
}

// The first round is left out: the engine is still optimising both modules.
const rounds = Array.from({ length: ROUNDS + 1 }, () => {
  const [onNative, inWasm] = [native(lockstep), ours()];
  assert.equal(inWasm.checksum, onNative.checksum);
  return { native: onNative.seconds, wasm: inWasm.seconds, compat: compat() };
}).slice(1);

function compare(name: string, top: "wasm" | "compat", bottom: "native" | "wasm", side: "at most" | "at least", bound: number): void {
  const [over, under] = [top, bottom].map((runner) => median(rounds.map((round) => round[runner])).toFixed(2));
  const ratio = median(rounds.map((round) => round[top] / round[bottom]));
  report(name, ratio, side, bound, `${over}s against ${under}s, ${ROUNDS} pairs, Node ${process.versions.node}`);
}

compare("wasm catch-up / native, pile-1000", "wasm", "native", "at most", 1.7);
compare("rapier3d-deterministic-compat / our wasm, pile-1000", "compat", "wasm", "at least", 1.8);
