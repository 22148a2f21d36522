import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, before, test } from "node:test";

import { report, Site } from "./site.ts";
import { until } from "./visitor.ts";

interface Joined {
  agreed: boolean;
  checks: unknown[];
  inputs_landed: number;
  snapshots_restored: number;
}

const site = new Site();
before(() => site.start("--seat-hold", "4"));
after(() => site.stop());

test("a browser and a native peer agree, each having joined from the other's snapshot", async () => {
  const first = await site.visit("?room=mixed&trust");
  await first.playsWith(1);
  await first.page.click("#throw");
  await first.until("the game has a past", ({ step }) => step > 300);

  const native = site.spawn("join", site.roomUrl("mixed"), "tabletop", "--trust-snapshots", "--seed", "1", "--json");
  const joined = report<Joined>(native);
  await first.playsWith(2);
  await until("the native peer throws", () => first.text(".tally"), (tally) => !tally.endsWith("· 1 throw"));
  await first.agreesOn(3);
  await first.closesTab();

  // The native peer is now the only one that has the world.
  const second = await site.visit("?room=mixed&trust");
  await second.playsWith(2);
  await second.page.click("#throw");
  await second.agreesOn(4);
  assert.equal((await second.session()).snapshotsRestored, 1);

  native.kill("SIGINT");
  const { agreed, checks, inputs_landed, snapshots_restored } = await joined;
  assert.deepEqual({ agreed, snapshots_restored }, { agreed: true, snapshots_restored: 1 });
  assert.ok(checks.length >= 6 && inputs_landed > 0, `${checks.length} checks, ${inputs_landed} inputs`);
  await second.leaves();
});

test("a resting world asks for no frames, and an off-screen canvas draws none and is in step when seen", async () => {
  const [watcher, thrower] = [await site.visit("?room=scroll"), await site.visit("?room=scroll")];
  await Promise.all([watcher.playsWith(2), thrower.playsWith(2)]);
  const framesInTwoChecks = async (): Promise<number> => {
    const { frames } = await watcher.counts();
    await watcher.agreesOn(2);
    return (await watcher.counts()).frames - frames;
  };
  await until("it asks for no frames", framesInTwoChecks, (frames) => frames === 0);

  await watcher.page.evaluate(async () => {
    scrollTo(0, document.body.scrollHeight);
    await new Promise((resolve) => new IntersectionObserver(resolve).observe(document.body));
  });
  await watcher.agreesOn(1);
  const { draws } = await watcher.counts();
  assert.ok(draws > 0, "the tower was drawn");
  await thrower.page.mouse.click(240, 170);
  await until("the tap throws", () => watcher.text(".tally"), (tally) => tally.endsWith("· 1 throw"));
  await watcher.agreesOn(2);
  assert.equal((await watcher.counts()).draws, draws);

  await watcher.page.evaluate(() => scrollTo(0, 0));
  await until("it draws again", () => watcher.counts(), (counts) => counts.draws > draws);
  await watcher.page.emulateMediaFeatures([{ name: "prefers-reduced-motion", value: "reduce" }]);
  await thrower.page.click("#rebuild");
  await watcher.until("reduced motion does not stop a shared world", ({ run }) => run === 1);
  await watcher.agreesOn(1);
  await Promise.all([watcher.leaves(), thrower.leaves()]);
});

test("two play the arena through the relay with added latency, by keys and by touch, and agree", async () => {
  const [keys, thumb] = [await site.visit("?game=arena&room=pitch"), await site.visit("?game=arena&room=pitch")];
  for (const player of [keys, thumb]) {
    await player.slides("#latency", 200);
    await player.playsWith(2);
    await player.until("the latency shows", ({ session }) => session && session.roundTripMs >= 200);
  }
  const finger = await thumb.page.touchscreen.touchStart(240, 170);
  for (const [key, x, y] of [["KeyD", 190, 170], ["ArrowUp", 240, 220], ["KeyA", 290, 170]] as const) {
    await keys.page.keyboard.down(key);
    await keys.page.keyboard.press("Space");
    await finger.move(x, y);
    await keys.agreesOn(2);
    await keys.page.keyboard.up(key);
  }
  await finger.end();
  for (const player of [keys, thumb]) assert.ok((await player.session()).rollbacks > 0, "each guessed the other wrong");

  await thumb.page.click("#prediction");
  await thumb.agreesOn(1);
  const { rollbacks } = await thumb.session();
  await keys.page.keyboard.press("Space");
  await Promise.all([keys.agreesOn(3), thumb.agreesOn(3)]);
  assert.equal((await thumb.session()).rollbacks, rollbacks);

  const file = `${site.folder}/arena.json`;
  await site.lockstep("convert", await thumb.linkFrom("#share"), file);
  assert.equal((await site.lockstep<{ met: boolean }>("verify", file)).met, true);
  const { inputs }: { inputs: { player?: number; input: unknown }[] } = JSON.parse(readFileSync(file, "utf8"));
  const [byKeys, byThumb] = await Promise.all(
    [keys, thumb].map(async (player) => {
      const { me } = await player.status();
      return inputs.filter((entry) => (entry.player ?? 0) === me).map(({ input }) => JSON.stringify(input));
    }),
  );
  const steer = (x: number, z: number): string => JSON.stringify({ steer: { x, z } });
  for (const input of [steer(127, 0), steer(0, -127), '"jump"']) assert.ok(byKeys?.includes(input), `${input} in ${byKeys}`);
  for (const input of [steer(-127, 0), steer(0, 127)]) assert.ok(byThumb?.includes(input), `${input} in ${byThumb}`);
  await Promise.all([keys.leaves(), thumb.leaves()]);
});
