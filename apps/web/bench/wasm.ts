// The wasm that has the benchmarks' exports, and the clock that they are timed by.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

interface BenchBuild {
  initSync(options: { module: Uint8Array }): void;
  CatchUp: new (scene: Uint8Array) => { run(): string; free(): void };
  RallyFrames: new (seed: number) => { predicting: Float64Array; plain: Float64Array };
}

const folder = process.argv[3];
assert.ok(folder, "run this through `cargo xtask bench web`");

export const wasm: BenchBuild = await import(pathToFileURL(`${folder}/games.js`).href);
wasm.initSync({ module: readFileSync(`${folder}/games_bg.wasm`) });
