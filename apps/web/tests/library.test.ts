// What the library offers and the samples' page does not use, on the page's own wasm.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { Host } from "lockstep-browser";

import { initSync, RuntimeAssets, tabletop } from "../pkg/games.js";

initSync({ module: readFileSync(new URL("../pkg/games_bg.wasm", import.meta.url)) });

const setup = { floors: 1 };

test("a ray picks the table, and the predicted state of a game played alone is its state", () => {
  const host = Host.play(tabletop, { setup });
  host.input({ throw: { bearing: 0, target: [0, 500, 0] } });
  for (const now of [0, 50]) host.frame(now);

  const hit = host.world.castRay({ origin: [2, 5, 2], direction: [0, -1, 0] }) ?? assert.fail("it missed");
  assert.equal(host.look(hit.tag)?.piece, "table");
  assert.ok(Math.abs(hit.distance - 5) < 1e-4 && hit.normal[1] > 0.999, JSON.stringify(hit));
  assert.equal(host.world.castRay({ origin: [2, 5, 2], direction: [0, -1, 0], exclude: hit.body }), null);
  assert.deepEqual([host.predictedState(), host.state().round.throws], [host.state(), 1]);
  host.close();
});

test("debug lines are round a thrown ball where it is drawn, between two steps", () => {
  const host = Host.play(tabletop, { setup });
  host.input({ throw: { bearing: 0, target: [0, 500, 0] } });
  for (const now of [0, 58]) host.frame(now);

  const batches = host.debugLines();
  const [fixed, awake] = batches;
  assert.deepEqual(batches.map(({ kind }) => kind), ["fixed", "awake", "contact"]);
  assert.deepEqual([fixed?.color, fixed?.positions.length], [0x3ddc84, 12 * 6]);
  // The ball is the last body, and has 72 lines.
  const ends = awake?.positions.subarray(-72 * 6) ?? assert.fail();
  const middle = [0, 1, 2].map((axis) => ends.filter((_, index) => index % 3 === axis).reduce((sum, part) => sum + part) / (72 * 2));
  const { position } = host.bodies().at(-1) ?? assert.fail();
  assert.ok(host.blend() > 0.2 && host.blend() < 0.8);
  assert.ok(middle.every((part, axis) => Math.abs(part - (position[axis] ?? NaN)) < 1e-4), `${middle.join()} is not ${position.join()}`);
  host.close();
});

test("a baked level has the same id on a page as on any other machine", () => {
  const level = readFileSync(new URL("../../../samples/fixtures/yard.level", import.meta.url));
  assert.equal(new RuntimeAssets().add(level), "a9b3b0ce799bf6be0b692be8323a18f050e347bd1545fbb625d1ab78bc89d5f3");
});

test("assets that were loaded at run time serve several games, and a replay names the one that it lacks", () => {
  const assets = new RuntimeAssets();
  const id = assets.add(new TextEncoder().encode('{ "ball": { "radius": 2 } }'));
  assert.throws(() => assets.add(new TextEncoder().encode("<!doctype html>")), /bad asset: expected value/);
  const host = Host.play(tabletop, { setup, assets });
  const link = host.link();
  host.close();

  assert.ok(Host.watch(tabletop, link, { assets }).status().replay);
  assert.throws(() => Host.watch(tabletop, link), new RegExp(`needs asset ${id}`));
});
