import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { pixelsOf } from "./pixels.ts";
import { Site } from "./site.ts";
import { until, type Visitor } from "./visitor.ts";

/** The colours of a fixed body's lines and of a sleeping one's. Nothing else on the page has them. */
const FIXED = [0x3d, 0xdc, 0x84];
const ASLEEP = [0x4d, 0x7c, 0xff];

const site = new Site();
site.paints = true;
before(() => site.start());
after(() => site.stop());

function isPressed(visitor: Visitor): Promise<string | null> {
  return visitor.page.$eval("#lines", (button) => button.ariaPressed);
}

test("the keyboard switches debug lines on, they stay on in a replay, and a tap switches them off", async () => {
  const player = await site.visit("?game=tabletop");
  await player.page.setViewport({ width: 480, height: 360, hasTouch: true });
  await until("the table is drawn", () => player.counts(), ({ draws }) => draws > 0);
  assert.deepEqual([await isPressed(player), await pixelsOf(player.page, FIXED), await pixelsOf(player.page, ASLEEP)], ["false", 0, 0]);

  await player.page.focus("#lines");
  await player.page.keyboard.press("Space");
  await until("the table is outlined", () => pixelsOf(player.page, FIXED), (pixels) => pixels > 10);
  await until("the tower sleeps", () => pixelsOf(player.page, ASLEEP), (pixels) => pixels > 10);

  await player.linkFrom("#share");
  await player.page.click("#follow");
  await player.watchesToTheEnd();
  await until("the replay's table is outlined", () => pixelsOf(player.page, FIXED), (pixels) => pixels > 10);
  assert.equal(await isPressed(player), "true");

  // The replay has ended, so only the switch can ask for this frame.
  await player.page.tap("#lines");
  await until("the lines are gone", () => pixelsOf(player.page, FIXED), (pixels) => pixels === 0);
  assert.equal(await isPressed(player), "false");
  await player.leaves();
});
