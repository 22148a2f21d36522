import { defineGame } from "lockstep3d";

export const FLOOR_HALF_WIDTH = 6;
const MAX_CRATES = 500;

interface Crates {
  /** The crates' ids, oldest first. */
  state: { crates: number[] };
  input: { x: number; z: number };
}

/** Anyone drops a crate anywhere. */
export const game = defineGame<Crates>({
  name: "crates",
  version: 1,

  start(_setup, cx) {
    cx.newWorld({ edition: 2 });
    cx.spawn({ kind: "fixed", position: [0, -0.5, 0], colliders: [{ shape: { cuboid: { half_extents: [FLOOR_HALF_WIDTH, 0.5, FLOOR_HALF_WIDTH] } } }] });
    return { crates: [] };
  },

  input(state, player, input, cx) {
    const { x, z } = input ?? {};
    if (![x, z].every((part) => typeof part === "number" && Math.abs(part) <= FLOOR_HALF_WIDTH)) throw new Error("that is off the floor");
    state.crates.push(cx.spawn({ position: [x, 4, z], spin: [1, 2, 0], colliders: [{ shape: { cuboid: { half_extents: [0.4, 0.4, 0.4] } } }], tag: player }));
    for (const body of state.crates.splice(0, state.crates.length - MAX_CRATES)) cx.apply({ remove: { body } });
  },
});
