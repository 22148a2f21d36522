// Rules in TypeScript against Rust's in the same wasm, and what their state costs.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { brotliCompressSync } from "node:zlib";

import { type Command, defineGame, Driver, Host, verify, type WorldDesc } from "lockstep3d";
import { SimulatedSession } from "lockstep3d/testing";

import { compat, file, SCENE } from "../../apps/web/bench/pile.ts";
import { servedMegabytes } from "../../apps/web/bench/served.ts";
import { median, report, seconds } from "../../apps/web/bench/timing.ts";

const ROUNDS = 7;
const lockstep = process.argv[2] ?? assert.fail("run this through `cargo xtask bench npm`");
const scene: { steps: number; bodies: WorldDesc["bodies"]; inputs: { step: number; input: Command }[] } = JSON.parse(file.toString());

interface Pile {
  setup: { world: WorldDesc; records: number };
  state: { steps: number; records: { name: string; score: number; at: number[]; isOut: boolean }[] };
  /** A number is a bot's nudge, which keeps the record small. */
  input: Command | number;
}

/** A scene's rules, but that `step` changes the state in every step. */
const pile = defineGame<Pile>({
  name: "pile",
  version: 1,
  start({ world, records }, cx) {
    cx.newWorld(world);
    const at = (): number[] => [0, 0, 0].map(() => cx.random.between(-50, 50));
    return { steps: 0, records: Array.from({ length: records }, (_, index) => ({ name: `crate ${index}`, score: index, at: at(), isOut: false })) };
  },
  input: (_state, _player, input, cx) => cx.apply(typeof input === "number" ? { impulse: { body: 1, impulse: [input, 0, 0] } } : input),
  step(state) {
    state.steps += 1;
    const record = state.records[state.steps % state.records.length];
    if (record) record.score += 1;
  },
  bot: () => (view) => view.send(view.random.between(-0.1, 0.1)),
});
const WORLD = { edition: 1, bodies: scene.bodies };
/** These make a state of 10 KB. */
const RECORDS = 92;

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

/** Two peers that both predict, and each send an input in every step. */
function predicting(world: WorldDesc, records: number): { runFor(ms: number): void; rollbacks(): number; stateBytes(): number } {
  const session = new SimulatedSession(pile, { setup: { world, records } });
  const peers = [1, 2].map((bot) => session.addPeer({ bot, prediction: true, latencyMs: 50 }));
  return {
    runFor: (ms) => session.runFor(ms),
    rollbacks: () => peers.reduce((sum, peer) => sum + peer.status().rollbacks, 0),
    stateBytes: () => JSON.stringify(peers[0]?.state()).length,
  };
}

function stateCost(): void {
  const sessions = [predicting(WORLD, RECORDS), predicting(WORLD, 0)] as const;
  for (const session of sessions) session.runFor(2000);
  const pairs = Array.from({ length: 60 }, () => sessions.map((session) => seconds(() => session.runFor(100))));
  const frameMs = (median(pairs.map(([large = NaN]) => large)) * 1000) / 12;
  const basis = `${sessions[0].stateBytes()} bytes, ${frameMs.toFixed(1)}ms a frame, ${sessions[0].rollbacks()} rollbacks, ${pairs.length} pairs`;
  report("a predicting frame of pile-1000 with 10 KB of state / with none", median(pairs.map(([large = NaN, none = NaN]) => large / none)), "at most", 1.1, basis);
}

/** The wasm's memory never shrinks, so this goes before anything larger has run. */
function memory(): void {
  const session = predicting({ edition: 2, bodies: scene.bodies?.slice(0, 20) }, RECORDS);
  const [before = NaN, after = NaN] = [1000, 11_000].map((rollbacks) => {
    while (session.rollbacks() < rollbacks) session.runFor(1000);
    (globalThis.gc ?? assert.fail("this needs --expose-gc"))();
    const { heapUsed, external } = process.memoryUsage();
    return (heapUsed + external) / 1e6;
  });
  const basis = `${before.toFixed(1)} MB, then ${after.toFixed(1)} MB, with both peers' records`;
  console.log(`figure | memory gained for each of 10,000 rollbacks with 10 KB of state, KB | ${((after - before) / 10).toFixed(2)} | | ${basis}`);
}

async function size(): Promise<void> {
  const folder = fileURLToPath(new URL("../dist", import.meta.url));
  const { br, gzip, identity } = await servedMegabytes(lockstep, folder, "engine_bg.wasm");
  const best = brotliCompressSync(readFileSync(`${folder}/engine_bg.wasm`)).length / 1e6;
  report("the package's wasm as the relay serves it, MB", br, "at most", 1.2, `${best.toFixed(2)} in brotli at its best, ${gzip.toFixed(2)} in gzip, ${identity.toFixed(2)} as it is`);
}

memory();
catchUp();
stateCost();
await size();
