import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { Site } from "./site.ts";
import { until, type Visitor } from "./visitor.ts";

const MARKUP = "<img src=x onerror=f()>";

const site = new Site();
before(() => site.start());
after(() => site.stop());

async function opensRooms(visitor: Visitor): Promise<void> {
  await visitor.page.click("#show-rooms");
  await visitor.page.waitForSelector("#rooms-dialog[open]");
}

async function follows(visitor: Visitor, link: string): Promise<void> {
  await Promise.all([visitor.page.waitForNavigation(), visitor.page.locator(link).click()]);
}

function images(visitor: Visitor): Promise<number> {
  return visitor.page.evaluate(() => document.images.length);
}

test("strangers meet by quick match, keep their room over a reload, and chat as text", async () => {
  const [ann, bo] = [await site.visit("?game=arena"), await site.visit("?game=arena")];
  assert.equal(await ann.text("#show-chat"), "");
  for (const [index, visitor] of [ann, bo].entries()) {
    await opensRooms(visitor);
    await visitor.sees("#rooms-dialog", index === 0 ? /No room is open/ : /1 of 8/);
    await follows(visitor, "#quick-match");
    await visitor.playsWith(index + 1);
  }
  const address = await until("the address names the room", () => bo.address(), (now) => /room=arena-/.test(now));
  assert.equal(await ann.address(), address);
  const seat = await bo.seat();
  await bo.reloads();
  await bo.playsWith(2);
  assert.deepEqual(await bo.seat(), seat);

  await bo.renames(MARKUP);
  await ann.until("Ann has Bo's name", ({ players }) => players.some(({ displayName }) => displayName === MARKUP));
  await bo.page.locator("#show-chat").click();
  // These letters and the space also steer and jump.
  await bo.page.keyboard.type(`wasd ${MARKUP}\n`);
  for (const visitor of [ann, bo]) {
    await until("the line arrives", () => visitor.text("#chat-log"), (log) => log === `${MARKUP} wasd ${MARKUP}`);
    assert.equal(await images(visitor), 0);
  }
  await bo.page.keyboard.type("a\n".repeat(20));
  await bo.sees("#chat-log", /Not sent: too many/);
  await Promise.all([ann.leaves(), bo.leaves()]);
});

test("an owner lists a room, kicks a stranger who joins from the list, and locks it", async () => {
  const owner = await site.visit(`?game=tabletop&name=${encodeURIComponent(MARKUP)}`);
  const link = await owner.invites();
  const stranger = await site.visit("?game=tabletop");
  await opensRooms(stranger);
  await stranger.sees("#rooms-note", /No room is open/);
  await opensRooms(owner);
  await owner.page.locator("#is-listed").click();

  assert.equal(await stranger.sees("#rooms", /Join/), `${MARKUP}’s room1 of 8Join`);
  assert.equal(await images(stranger), 0);
  await follows(stranger, "#rooms a");
  await stranger.playsWith(2);
  assert.equal((await stranger.session()).lobby?.mayModerate, false);
  await owner.page.locator("#guests button").click();
  await stranger.sees("#connection-text", /kicked out/);
  await stranger.reloads();
  await stranger.sees("#connection-text", /kicked out/);

  await owner.page.locator("#is-locked").click();
  await owner.until("it is locked", ({ session }) => session?.lobby?.isLocked);
  const friend = await site.visit(link);
  await friend.sees("#connection-text", /locked/);
  await Promise.all([owner.leaves(), stranger.leaves(), friend.leaves()]);
});
