import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, before, test } from "node:test";

import { Site } from "./site.ts";

const site = new Site();
before(() => site.start());
after(() => site.stop());

test("the rally is driven by keys, a gamepad and a drag beside a native peer, and its link opens on another game's page", async () => {
  const player = await site.visit("?game=rally&room=rally");
  await player.playsWith(1);
  const rival = site.spawn("join", site.roomUrl("rally"), "rally");
  await player.sees(".tally", /^1\/2 ready/);

  await player.page.keyboard.press("ArrowUp");
  await player.page.evaluate(`navigator.getGamepads = () => [null, { mapping: "standard", axes: [-1], buttons: { 6: { value: 0.5 } } }]`);
  await player.agreesOn(1);
  await player.page.evaluate("navigator.getGamepads = () => []");
  await player.agreesOn(1);
  await player.page.mouse.move(240, 180);
  await player.page.mouse.down();
  await player.page.mouse.move(300, 180);
  await player.page.mouse.up();
  await player.page.keyboard.press("Enter");
  await player.sees(".tally", /lap 1\/2/);
  assert.equal(await player.text("#ready"), "Recover");
  await player.agreesOn(1);
  await player.page.click("#instant-replay");
  await player.sees(".tally", /^Replay/);
  await player.agreesOn(1);
  await player.sees(".tally", /lap 1\/2/);
  rival.kill("SIGKILL");

  const [link, file] = [await player.linkFrom("#share"), `${site.folder}/rally.json`];
  await site.lockstep("convert", link, file);
  const replay: { inputs: { player: number; input?: { drive?: object } }[] } = JSON.parse(readFileSync(file, "utf8"));
  const held = replay.inputs.flatMap((entry) => (entry.player === 0 && entry.input?.drive ? [Object.values(entry.input.drive).join()] : []));
  const none = "0,0,false";
  assert.deepEqual(held, [none, "0,127,false", none, "-127,-63,false", none, "0,127,false", "127,127,false", none]);

  await player.page.click("#done");
  await player.goesTo(site.url("?game=bowling"));
  await player.page.evaluate((hash) => (location.hash = hash), new URL(link).hash);
  assert.equal((await player.watchesToTheEnd()).replay?.failure, null);
  assert.equal(await player.page.title(), "Rally replay · Lockstep");
  await player.leaves();
});

test("a whole lap of a replay becomes the best, for a ghost to drive", async () => {
  const file = `${site.folder}/laps.replay`;
  await site.lockstep("run", "rally", "--steps", "2700", "--record", file);
  const watcher = await site.visit((await site.lockstep<{ link: string }>("link", file)).link);
  await watcher.watchesToTheEnd();
  assert.match(await watcher.text(".tally"), /lap 2\/2 .* best 0:[23]\d\.\d$/);
  await watcher.leaves();
});
