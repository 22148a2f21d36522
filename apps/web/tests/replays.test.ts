import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { after, before, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { launchFirefox, Site } from "./site.ts";
import { until, Visitor } from "./visitor.ts";

const site = new Site();
/** Five throws and a rebuild, played in Chromium. */
let tabletop: { link: string; board: string };

before(async () => {
  await site.start();
  const player = await site.visit("?game=tabletop");
  for (const button of ["#throw", "#throw", "#throw", "#rebuild", "#throw", "#throw"]) {
    const { step } = await player.status();
    await player.page.click(button);
    await player.until("half a second passes", (now) => now.step >= step + 30);
  }
  const link = await player.linkFrom("#share");
  tabletop = { link, board: await replaysEverywhere(player, link) };
});
after(() => site.stop());

/** Sees every check met, and gives what the board shows at the end. */
async function meetsEveryCheck(viewer: Visitor): Promise<string> {
  const { replay, session } = await viewer.watchesToTheEnd();
  assert.ok(replay && replay.checks >= 3 && session === null, JSON.stringify(replay));
  assert.deepEqual([replay.checksMet, replay.failure], [replay.checks, null]);
  assert.equal(await viewer.text("#checks"), `${replay.checks} of ${replay.checks} checks met`);
  return viewer.text("#board");
}

/** In the page whose dialog offers the link, in a fresh context, and in `lockstep verify`. */
async function replaysEverywhere(player: Visitor, link: string): Promise<string> {
  await player.page.click("#follow");
  const board = await meetsEveryCheck(player);
  await player.leaves();
  const stranger = await site.visit(link);
  assert.equal(await meetsEveryCheck(stranger), board);
  await stranger.leaves();
  assert.equal((await site.lockstep<{ met: boolean }>("verify", link)).met, true);
  return board;
}

/** The tabletop's link, in the JSON form, with an edit. */
async function edited(edit: (json: string) => string): Promise<string> {
  const file = `${site.folder}/edited.json`;
  await site.lockstep("convert", tabletop.link, file);
  const json = JSON.stringify(JSON.parse(readFileSync(file, "utf8")));
  assert.notEqual(edit(json), json);
  return `#replay=${Buffer.from(edit(json)).toString("base64url")}`;
}

test("a tabletop game replays in the same page, in a fresh context and in the command", () => {
  assert.match(tabletop.board, /· 2 throws/);
});

test("so do six bowling rolls with random pauses", async () => {
  const player = await site.visit("?game=bowling");
  for (const line of [-95, -150, 300, -60, -200, -110]) {
    await player.until("the pins are set", ({ takesInput }) => takesInput);
    await player.slides("#line", line);
    await sleep(Math.random() * 500);
    const { run } = await player.status();
    // The last roll is aimed and let go on the lane itself.
    await (line === -110 ? player.page.mouse.click(240, 170) : player.page.click("#roll"));
    await player.until("the roll is counted", (now) => now.run > run);
  }
  const sheet = await player.text("#board");
  const link = await player.linkFrom("#share");
  assert.equal(await replaysEverywhere(player, link), sheet);

  await site.lockstep("convert", link, `${site.folder}/bowling.json`);
  assert.equal(JSON.parse(readFileSync(`${site.folder}/bowling.json`, "utf8")).outcomes.length, 6);
});

test("Firefox meets the checks of a link made in Chromium", async () => {
  const firefox = await launchFirefox();
  try {
    const viewer = await Visitor.open(await firefox.newPage(), tabletop.link);
    assert.equal(await meetsEveryCheck(viewer), tabletop.board);
    const hasDrawn = (await viewer.counts()).draws > 0;
    assert.equal((await viewer.text("#no-webgl")).includes("no WebGL"), !hasDrawn, "it draws, or says why not");
  } finally {
    await firefox.close();
  }
});

test("a replay pauses, scrubs both ways, and goes through a file", async () => {
  const viewer = await site.visit(tabletop.link);
  await meetsEveryCheck(viewer);
  await viewer.page.select("#speed", "0.25");
  await viewer.page.click("#pause");
  await viewer.until("it plays again", ({ step, replay }) => step !== replay?.steps);
  await viewer.page.click("#pause");
  await viewer.until("it pauses", ({ replay }) => replay?.isPaused);
  for (const step of [150, 1, 100]) {
    await viewer.slides("#scrub", step);
    await viewer.until(`it is at step ${step}`, (now) => now.step === step);
  }

  const file = `${site.folder}/tabletop.replay`;
  await viewer.linkFrom("#share");
  await viewer.page.click("#save");
  await until("the file is saved", async () => existsSync(file), Boolean);
  await viewer.leaves();
  assert.equal((await site.lockstep<{ met: boolean }>("verify", file)).met, true);

  const other = await site.visit("?game=bowling");
  const picker = await other.page.$("input#file");
  writeFileSync(`${file}.cut`, readFileSync(file).subarray(0, -9));
  await picker?.uploadFile(`${file}.cut`);
  await until("it says what is wrong", () => other.text("#alert"), (text) => /file cannot be played.*cut short/.test(text));
  await picker?.uploadFile(file);
  assert.equal(await meetsEveryCheck(other), tabletop.board);
  await other.leaves();
});

test("a link that was wrapped and escaped on its way plays like the clean one", async () => {
  const [page, data = ""] = tabletop.link.split("#replay=");
  const viewer = await site.visit(`${page}#replay%3D${data.slice(0, 70)}%0D%0A ${data.slice(70)}.`);
  assert.equal(await meetsEveryCheck(viewer), tabletop.board);
  await viewer.leaves();
});

test("a forged link says at which check it failed", async () => {
  const link = await edited((json) => json.replace(/"bearing":\d+/, '"bearing":200'));
  const firstThrow: number = JSON.parse(Buffer.from(link.slice(8), "base64url").toString()).inputs[0].step;
  const viewer = await site.visit(link);
  await viewer.watchesToTheEnd();
  const check = (Math.floor(firstThrow / 60) + 1) * 60;
  assert.match(await viewer.text("#alert"), new RegExp(`the check at step ${check} failed`));
  assert.equal(await viewer.text("#checks"), `Failed at step ${check}`);
  await viewer.leaves();
});

test("text from a link is shown as text", async () => {
  const viewer = await site.visit(await edited((json) => json.replace('"tabletop"', '"<img src=x>"')));
  assert.match(await viewer.text("#alert"), /“<img src=x>”, which this page does not have/);
  assert.equal(await viewer.page.$("img"), null);
  await viewer.leaves();
});

test("a link with a costly step is stopped before it, and the page never stands still", async () => {
  const file = `${site.folder}/costly.json`;
  await site.lockstep("run", "tabletop", "--steps", "120", "--record", file);
  const inputs = Array.from({ length: 300_000 }, () => ({ step: 50, player: 0, input: "rebuild" }));
  writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, "utf8")), inputs }));
  const { link } = await site.lockstep<{ link: string }>("link", file);

  const viewer = await site.visit(link);
  await viewer.sees("#alert", /over its budget/);
  await viewer.slides("#scrub", 100);
  const { step } = await viewer.until("it is paused", ({ replay }) => replay?.isPaused && replay.seeking === null);
  assert.ok(step <= 50 && (await viewer.page.$("#play-anyway")), `it is at step ${step}`);
  await viewer.leaves();
});
