// The rally's benchmark in wasm: a predicting peer's frames beside a plain peer's.

import { processorTime } from "./timing.ts";
import { wasm } from "./wasm.ts";

Reflect.set(globalThis, "processorTime", processorTime);

// The first race is left out: the engine is still optimising, on threads whose time counts too.
const races = [3, 0, 1, 2].map((seed) => new wasm.RallyFrames(seed)).slice(1);
const [predicting, plain] = [races.flatMap((race) => [...race.predicting]), races.flatMap((race) => [...race.plain])];
const measures: Record<string, (frames: number[]) => number> = {
  mean: (frames) => frames.reduce((sum, frame) => sum + frame) / frames.length,
  p99: (frames) => frames.toSorted((a, b) => a - b)[Math.floor(frames.length * 0.99)] ?? Number.NaN,
  worst: (frames) => Math.max(...frames),
};
for (const [name, measure] of Object.entries(measures)) {
  const [ours, theirs] = [measure(predicting), measure(plain)];
  const basis = `${ours.toFixed(2)}ms against ${theirs.toFixed(2)}ms, ${predicting.length} frames, Node ${process.versions.node}`;
  console.log(`figure | rally in wasm: ${name} frame against a plain peer's | ${(ours / theirs).toFixed(2)} | | ${basis}`);
}
