import { SimulatedSession, syncTest } from "lockstep3d/testing";
import { expect, test } from "vitest";

import { game } from "../src/game.ts";

test("two bots play to a win, and the rules are deterministic", () => {
  const { outcomes, verdict } = syncTest(game, { setup: null, bots: 2, steps: 3600 });
  expect(outcomes.length).toBeGreaterThan(0);
  expect(verdict.firstRefusal).toBeNull();
});

test("a wrestler who runs off the ring gives the other a point", () => {
  const entries = [{ step: 0, player: 0, input: { heading: 90 } }];
  const { state } = syncTest(game, { setup: null, players: 2, entries, steps: 300 });
  expect(state.wrestlers.map(({ points }) => points)).toEqual([0, 1]);
});

test("a late joiner on a bad network agrees with a player who predicts", () => {
  const session = new SimulatedSession(game, { setup: null });
  const first = session.addPeer({ bot: 1, prediction: true, latencyMs: 50 });
  session.runFor(5000);
  const late = session.addPeer({ bot: 2, latencyMs: 80, loss: 0.05 });
  session.runFor(10_000);
  expect(session.settle()).not.toBeNull();
  expect(late.state()).toEqual(first.state());
  expect([first, late].flatMap((peer) => peer.status().desyncs)).toEqual([]);
  session.free();
});
