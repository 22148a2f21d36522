// Catch-up on a pile of 1,000 boxes: our wasm, the native command and Rapier's own package, in turn.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";

import { compat, file, SCENE } from "./pile.ts";
import { median, report, seconds } from "./timing.ts";
import { wasm } from "./wasm.ts";

const ROUNDS = 5;

const lockstep = process.argv[2];
assert.ok(lockstep, "run this through `cargo xtask bench web`");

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
