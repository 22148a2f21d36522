// The pile of 1,000 boxes, with its rules in TypeScript.

import { type Command, defineGame, type WorldDesc } from "lockstep3d";
import { SimulatedSession } from "lockstep3d/testing";

import { file } from "../../apps/web/bench/pile.ts";

export const scene: { steps: number; bodies: WorldDesc["bodies"]; inputs: { step: number; input: Command }[] } = JSON.parse(file.toString());

interface Pile {
  setup: { world: WorldDesc; records: number; inputChance?: number };
  state: { steps: number; inputChance: number; records: { name: string; score: number; at: number[]; isOut: boolean }[] };
  /** A number is a bot's nudge, which keeps the record small. */
  input: Command | number;
}

/** A scene's rules, but that `step` changes the state in every step. */
export const pile = defineGame<Pile>({
  name: "pile",
  version: 1,
  start({ world, records, inputChance = 0 }, cx) {
    cx.newWorld(world);
    const at = (): number[] => [0, 0, 0].map(() => cx.random.between(-50, 50));
    return { steps: 0, inputChance, records: Array.from({ length: records }, (_, index) => ({ name: `crate ${index}`, score: index, at: at(), isOut: false })) };
  },
  input: (_state, _player, input, cx) => cx.apply(typeof input === "number" ? { impulse: { body: 1, impulse: [input, 0, 0] } } : input),
  step(state) {
    state.steps += 1;
    const record = state.records[state.steps % state.records.length];
    if (record) record.score += 1;
  },
  bot: () => (view) => {
    if (view.random.chance(view.state.inputChance)) view.send(view.random.between(-0.1, 0.1));
  },
});
export const WORLD = { edition: 1, bodies: scene.bodies };
/** These make a state of 10 KB. */
export const RECORDS = 92;

/** Two bots, which both predict or neither does. */
export function twoBots(setup: Pile["setup"], prediction = true): { runFor(ms: number): void; rollbacks(): number; stateBytes(): number } {
  const session = new SimulatedSession(pile, { setup });
  const peers = [1, 2].map((bot) => session.addPeer({ bot, prediction, latencyMs: 50 }));
  return {
    runFor: (ms) => session.runFor(ms),
    rollbacks: () => peers.reduce((sum, peer) => sum + peer.status().rollbacks, 0),
    stateBytes: () => JSON.stringify(peers[0]?.state()).length,
  };
}
