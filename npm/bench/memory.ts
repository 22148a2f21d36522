// Prints what a long session gains in memory. It has a process of its own, as the wasm's memory never shrinks.

import assert from "node:assert/strict";

import { RECORDS, scene, twoBots } from "./game.ts";

const session = twoBots({ world: { edition: 2, bodies: scene.bodies?.slice(0, 5) }, records: RECORDS, inputChance: 1 / 3 }, process.argv[2] === "predicting");

function after(seconds: number): { megabytes: number; rollbacks: number } {
  session.runFor(seconds * 1000);
  (globalThis.gc ?? assert.fail("this needs --expose-gc"))();
  const { heapUsed, external } = process.memoryUsage();
  return { megabytes: (heapUsed + external) / 1e6, rollbacks: session.rollbacks() };
}

const [early, late] = [after(40), after(360)];
console.log(JSON.stringify({ megabytes: late.megabytes - early.megabytes, rollbacks: late.rollbacks - early.rollbacks }));
