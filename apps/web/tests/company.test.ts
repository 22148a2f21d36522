import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";

import type { BrowserContext } from "puppeteer-core";

import { Site } from "./site.ts";
import { until, type Visitor } from "./visitor.ts";

const CHECKS = 105;

const site = new Site();
before(() => site.start());
after(() => site.stop());

/** Each throws in turn, and all see every throw. */
async function allThrow(players: Visitor[], throwsBefore: number): Promise<void> {
  for (const player of players) await player.page.click("#throw");
  const tally = new RegExp(`· ${throwsBefore + players.length} throws`);
  for (const player of players) await until(`${tally} shows`, () => player.text(".tally"), (text) => tally.test(text));
}

async function threeShareATower(address: string, context?: BrowserContext): Promise<void> {
  const leader = await site.visit(`${address}&name=Ann`, context);
  await leader.playsWith(1);
  const second = await site.visit(`${address}&name=Ben`, context);
  await second.playsWith(2);
  await allThrow([leader, second], 0);
  await second.agreesOn(2);

  const late = await site.visit(`${address}&name=Cy`, context);
  const all = [leader, second, late];
  await Promise.all(all.map((player) => player.playsWith(3)));
  const lateChecks = late.agreesOn(CHECKS);
  await allThrow(all, 2);
  await late.agreesOn(40);
  await second.page.click("#rebuild");
  await Promise.all(all.map((player) => player.until("the tower is rebuilt", ({ run }) => run === 1)));
  await allThrow(all, 0);
  await lateChecks;
  for (const player of all) {
    await player.until(`${CHECKS} checks agree`, ({ session }) => session && session.checksAgreed >= CHECKS);
    assert.match(await player.text("#checks"), /^\d+ checks agreed$/);
    assert.match(await player.text("#players"), /Ann.*Ben.*Cy/);
  }

  await leader.page.close();
  await allThrow([second, late], 3);
  await Promise.all([second, late].map((player) => player.playsWith(2).then(() => player.agreesOn(5))));
}

// A check takes a second of real time, so these two wait together.
describe("three throw at one tower, one of them late, and play on when the leader's tab closes", { concurrency: 2 }, () => {
  test("in three contexts, through the relay", () => threeShareATower("?room=tower"));
  test("in three tabs, over the channel", async () => threeShareATower("?tabs=tower", await site.context()));
});
