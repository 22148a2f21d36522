import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, before, describe, test } from "node:test";

import { Site } from "./site.ts";
import { until, type Visitor } from "./visitor.ts";

const site = new Site();
before(() => site.start());
after(() => site.stop());

async function inputs(player: Visitor, name: string): Promise<unknown[]> {
  const file = `${site.folder}/${name}.json`;
  await site.lockstep("convert", await player.linkFrom("#share"), file);
  await player.page.click("#done");
  const replay: { inputs?: { input?: unknown }[] } = JSON.parse(readFileSync(file, "utf8"));
  return (replay.inputs ?? []).flatMap(({ input }) => input ?? []);
}

describe("each game's controls", { concurrency: 2 }, () => {
  test("bowling is played to its ending by Enter alone, and a tap on a card rolls nothing", async () => {
    const player = await site.visit("?game=bowling");
    await player.until("the pins are set", ({ takesInput, step }) => takesInput && step > 0);
    await player.page.click(".sheet");
    await player.page.click("#controls", { offset: { x: 5, y: 25 } });
    assert.deepEqual(await inputs(player, "taps"), []);

    // Fast, and into the gutter.
    for (const [slider, value] of [["#start", 450], ["#line", 800], ["#power", 1100]] as const) await player.slides(slider, value);
    await player.page.focus("#roll");
    for (let roll = 0; roll < 20; roll += 1) {
      await player.until("it is ready", ({ takesInput, run }) => takesInput && run === roll);
      assert.equal(await player.text(".sheet [aria-current] small"), `${Math.floor(roll / 2) + 1}`);
      await player.page.keyboard.press("Enter");
    }
    await player.until("the game is over", ({ isFinished }) => isFinished);
    assert.deepEqual([await player.text("#ending"), await player.text(":focus")], ["Game over: 0 points", "New game"]);
    assert.equal(await player.page.$(".sheet [aria-current]"), null);

    // A player who goes on pressing it loses nothing.
    for (const key of ["Enter", "Enter"] as const) await player.page.keyboard.press(key);
    await player.reloads();
    await player.sees("#board", /Game over/);
    await player.page.focus("#roll");
    await player.page.keyboard.press("Enter");
    await player.page.focus("#confirm-new-game");
    await player.page.keyboard.press("Enter");
    await player.until("a new game starts", ({ isFinished, run }) => !isFinished && run === 0);
    assert.equal(await player.text(":focus"), "Roll");
    await player.leaves();
  });

  test("in the arena, Space presses the button that has the focus, and otherwise jumps", async () => {
    const player = await site.visit("?game=arena");
    await player.playsWith(1);
    await player.page.focus("#share");
    await player.page.keyboard.press("Space");
    await player.page.waitForSelector("#dialog[open]");
    await player.page.keyboard.press("Escape");
    for (const target of ["#jump", "#view"]) {
      await player.page.focus(target);
      await player.page.keyboard.press("Space");
    }
    await player.renames("was d");
    await player.agreesOn(2);

    assert.equal((await player.seat()).displayName, "was d");
    assert.deepEqual(await inputs(player, "space"), [{ steer: { x: 0, z: 0 } }, "jump", "jump"]);
    await player.leaves();
  });

  test("the tabletop shows its scoring rule, and says once that it was cleared", async () => {
    const player = await site.visit("");
    assert.match(await player.text(".rule"), /whoever threw last/);
    await player.page.evaluate(`{
      globalThis.cheers = [];
      const line = document.querySelector("#cheer");
      new MutationObserver(() => line.textContent && cheers.push(line.textContent)).observe(line, { childList: true });
    }`);
    const throwOnce = (): Promise<string> => player.page.click("#throw").then(() => player.text(".tally"));
    await until("the table is cleared", throwOnce, (tally) => tally.startsWith("0"));
    await player.sees("#cheer", /^$/);
    const tally = await throwOnce();
    const { step } = await player.status();
    await player.until("the throw lands", (now) => now.step > step + 30);

    assert.match(String(await player.page.evaluate("cheers")), /^Cleared in \d+ throws!$/, tally);
    await player.leaves();
  });
});
