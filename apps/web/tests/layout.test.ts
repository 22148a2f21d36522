import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { Site } from "./site.ts";
import type { Visitor } from "./visitor.ts";

const SIZES = [[320, 568], [360, 640], [390, 844], [640, 320], [640, 360]] as const;
/** The least that WCAG asks of a target. */
const MIN_TARGET = 24;

const site = new Site();
before(() => site.start());
after(() => site.stop());

interface Box {
  name: string;
  left: number;
  top: number;
  right: number;
  bottom: number;
  /** Whether a tap near its top and near its bottom would reach it. */
  isOnTop: boolean;
}

function boxes(visitor: Visitor, selector: string): Promise<Box[]> {
  return visitor.page.evaluate((wanted) => {
    const shown = [...document.querySelectorAll(wanted)].filter((element) => element.checkVisibility());
    return shown.map((element) => {
      const { left, top, right, bottom } = element.getBoundingClientRect();
      const isOnTop = [top + 2, bottom - 2].every((y) => element.contains(document.elementFromPoint((left + right) / 2, y)));
      return { name: element.id || element.className || (element.textContent ?? ""), left, top, right, bottom, isOnTop };
    });
  }, selector);
}

function overlap(one: Box, other: Box): boolean {
  return one.left < other.right && other.left < one.right && one.top < other.bottom && other.top < one.bottom;
}

async function fitsEverySize(visitor: Visitor, needed: string[]): Promise<void> {
  for (const [width, height] of SIZES) {
    await visitor.page.setViewport({ width, height, deviceScaleFactor: 0.5, hasTouch: false });
    const at = `at ${width}×${height}`;
    const controls = await boxes(visitor, "#game :is(nav a, button, input, select)");
    for (const box of [...controls, ...(await boxes(visitor, "#players li, .sheet li, .rule, .tally, .goals"))]) {
      assert.ok(box.isOnTop && box.left >= 0 && box.right <= width, `${box.name} is cut off or covered ${at}`);
    }
    for (const { name, left, top, right, bottom } of controls) {
      assert.ok(right - left >= (name === "scrub" ? 200 : MIN_TARGET) && bottom - top >= MIN_TARGET, `${name} is too small ${at}`);
    }
    for (const selector of needed) assert.equal((await boxes(visitor, selector)).length, 1, `${selector} ${at}`);

    // The game is drawn to fit #clear.
    const parts = await boxes(visitor, "#clear, #game .card, nav, #actions");
    for (const [index, part] of parts.entries()) {
      for (const other of parts.slice(0, index)) assert.ok(!overlap(part, other), `${part.name} overlaps ${other.name} ${at}`);
    }
    const covered = await boxes(visitor, "#game .card, #alert, #ending");
    for (const button of await boxes(visitor, "#corner-buttons button")) {
      for (const other of covered) assert.ok(!overlap(button, other), `${button.name} covers ${other.name} ${at}`);
    }
    const clear = parts.find(({ name }) => name === "clear") ?? assert.fail();
    assert.ok(clear.right - clear.left >= 240 && clear.bottom - clear.top >= 150, `the game has too little room ${at}`);
  }
}

test("on a phone, a message covers no control and no score", async () => {
  const player = await site.visit("#replay=abc");
  await fitsEverySize(player, ["#alert", "#dismiss"]);
  await player.page.click("#dismiss");
  assert.equal(await player.text("#alert"), "");
  await player.leaves();
});

const GAMES = {
  tabletop: ["#throw", ".rule", "#invite", "#lines", "#show-rooms", "#show-chat"],
  arena: ["#jump", "#latency", "#invite"],
  rally: ["#ready", "#latency", ".tally"],
  bowling: ["#roll", "#power", ".sheet"],
};

for (const [game, needed] of Object.entries(GAMES)) {
  test(`on a phone, nothing of ${game} or of its replay is covered, cut off or too small to press`, async () => {
    const player = await site.visit(`?game=${game}${game === "bowling" ? "" : `&room=${game}`}`);
    if (game !== "bowling") {
      await player.playsWith(1);
      const others = [1, 2, 3, 4, 5].map((seed) => site.spawn("join", site.roomUrl(game), game, "--seed", `${seed}`));
      await player.playsWith(6);
      for (const other of others) other.kill("SIGKILL");
      await player.until("they are away", ({ players }) => players.filter(({ presence }) => presence === "away").length === 5);
    }
    await fitsEverySize(player, needed);

    await player.linkFrom("#share");
    for (const { name, isOnTop } of await boxes(player, "#dialog :is(a, button)")) assert.ok(isOnTop, name);
    await player.page.click("#follow");
    await player.watchesToTheEnd();
    await fitsEverySize(player, ["#scrub", "#play-live"]);
    await player.leaves();
  });
}
