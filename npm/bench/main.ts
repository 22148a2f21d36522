// Rules in TypeScript against Rust's in the same wasm, and what their state costs.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { brotliCompressSync } from "node:zlib";

import { type Command, Driver, Host, verify } from "lockstep3d";

import { compat, file, SCENE } from "../../apps/web/bench/pile.ts";
import { servedMegabytes } from "../../apps/web/bench/served.ts";
import { median, report, seconds } from "../../apps/web/bench/timing.ts";
import { pile, RECORDS, scene, twoBots, WORLD } from "./game.ts";

const ROUNDS = 7;
const lockstep = process.argv[2] ?? assert.fail("run this through `cargo xtask bench npm`");

/** The scene, played through the rules in TypeScript. */
function scriptReplay(): Uint8Array {
  const host = Host.play(pile, { setup: { world: WORLD, records: 0 } });
  const inputs = scene.inputs.toSorted((first, second) => first.step - second.step);
  for (let now = 0; host.status().step < scene.steps; now += 8) {
    while (inputs[0]?.step === host.status().step) host.input(inputs.shift()?.input as Command);
    host.frame(now);
  }
  const { driver, timeline } = Driver.ofScene(file);
  timeline.advanceFrontier(scene.steps);
  while (driver.step < scene.steps) driver.follow(timeline, 1000);
  assert.deepEqual(host.world.bodies(), driver.world.bodies());
  const replay = host.file();
  host.close();
  return replay;
}

function catchUp(): void {
  const path = fileURLToPath(new URL("../pkg/pile.replay", import.meta.url));
  execFileSync(lockstep, ["run", SCENE, "--record", path]);
  const [ofScene, ofScript] = [readFileSync(path), scriptReplay()];
  // The first round is left out: the engine is still optimising.
  const rounds = Array.from({ length: ROUNDS + 1 }, () => ({
    rust: seconds(() => assert.ok(verify(ofScene, { budget: false }).isMet)),
    script: seconds(() => assert.ok(verify(ofScript, { game: pile, budget: false }).isMet)),
    compat: compat(),
  })).slice(1);
  const basis = `${median(rounds.map(({ script }) => script)).toFixed(2)}s in TypeScript, ${ROUNDS} pairs, Node ${process.versions.node}`;
  report("rules in TypeScript / in Rust, pile-1000", median(rounds.map(({ script, rust }) => script / rust)), "at most", 1.1, basis);
  report("rapier3d-deterministic-compat / rules in TypeScript", median(rounds.map(({ script, compat }) => compat / script)), "at least", 1.7, basis);
}

function stateCost(stepsForEachInput: number): void {
  const setup = { world: WORLD, inputChance: 1 / stepsForEachInput };
  const sessions = [twoBots({ ...setup, records: RECORDS }), twoBots({ ...setup, records: 0 })] as const;
  for (const session of sessions) session.runFor(2000);
  const pairs = Array.from({ length: 60 }, () => sessions.map((session) => seconds(() => session.runFor(100))));
  const frameMs = (median(pairs.map(([large = NaN]) => large)) * 1000) / 12;
  const basis = `${sessions[0].stateBytes()} bytes, ${frameMs.toFixed(1)}ms a frame, ${sessions[0].rollbacks()} rollbacks, ${pairs.length} pairs`;
  report(`a predicting frame with 10 KB of state / with none, an input in 1 step of ${stepsForEachInput}`, median(pairs.map(([large = NaN, none = NaN]) => large / none)), "at most", 1.1, basis);
}

/** The peers' records grow either way. */
function memory(): void {
  const script = fileURLToPath(new URL("./memory.ts", import.meta.url));
  const gain = (mode: string): { megabytes: number; rollbacks: number } => JSON.parse(execFileSync(process.execPath, [...process.execArgv, script, mode], { encoding: "utf8" }));
  const [predicting, plain] = [gain("predicting"), gain("plain")];
  const basis = `${predicting.megabytes.toFixed(1)} MB against ${plain.megabytes.toFixed(1)} MB, ${predicting.rollbacks} rollbacks`;
  report("memory gained with rollbacks, beyond that with none, MB", predicting.megabytes - plain.megabytes, "at most", 1, basis);
}

async function size(): Promise<void> {
  const folder = fileURLToPath(new URL("../dist", import.meta.url));
  const { br, gzip, identity } = await servedMegabytes(lockstep, folder, "engine_bg.wasm");
  const best = brotliCompressSync(readFileSync(`${folder}/engine_bg.wasm`)).length / 1e6;
  report("the package's wasm as the relay serves it, MB", br, "at most", 1.2, `${best.toFixed(2)} in brotli at its best, ${gzip.toFixed(2)} in gzip, ${identity.toFixed(2)} as it is`);
}

memory();
catchUp();
stateCost(3);
stateCost(1);
await size();
