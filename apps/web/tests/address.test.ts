import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { fileURLToPath } from "node:url";

import { BROWSERS, Site } from "./site.ts";
import type { Visitor } from "./visitor.ts";

const BOWLING = fileURLToPath(new URL("../../../samples/fixtures/bowling.json", import.meta.url));

/** Presses "Watch it", and gives the link. */
async function watchesOwnGame(player: Visitor): Promise<string> {
  const link = await player.linkFrom("#share");
  await player.page.click("#follow");
  await player.until("the replay shows", ({ replay }) => replay);
  return link;
}

function damaged(link: string): string {
  const at = link.length - 30;
  return link.slice(0, at) + (link[at] === "A" ? "B" : "A") + link.slice(at + 1);
}

for (const [browser, launch] of BROWSERS) {
  describe(`in ${browser}`, () => {
    const site = new Site(launch);
    before(() => site.start("--seat-hold", "20"));
    after(() => site.stop());

    test("a game played alone waits behind its replay, and behind a damaged link", async () => {
      const player = await site.visit("");
      await player.page.click("#throw");
      await player.seesThrows(1);
      const link = await watchesOwnGame(player);
      assert.equal(await player.address(), link);
      await player.goesBack();
      await player.until("the live game shows", ({ replay }) => !replay);
      await player.page.click("#throw");
      await player.seesThrows(2);

      await player.page.evaluate((address) => location.assign(address), damaged(link));
      await player.sees("#alert", /damaged/);
      await player.seesThrows(2);
      assert.equal(await player.address(), site.url(""));
      await player.leaves();
    });

    test("a seat waits behind a replay, whose address does not name the room", async () => {
      const room = site.url("?game=tabletop&room=secret");
      const [player, witness] = [await site.visit(room), await site.visit(room)];
      await player.playsWith(2);
      const throws = await player.scores();
      const link = await watchesOwnGame(player);
      assert.deepEqual([await player.address(), link.includes("secret")], [link, false]);
      await witness.sees("#players", /\(away\)/);

      // For longer than a seat is held, and through a reload.
      await player.reloads();
      await witness.page.click("#throw");
      await witness.agreesOn(23);
      assert.ok((await player.status()).replay);
      await player.page.click("#play-live");
      assert.equal((await player.playsWith(2)).me, 0);
      await player.seesThrows(throws + 1);
      assert.equal(await player.address(), room);

      await player.goesTo(damaged(link));
      await player.sees("#alert", /damaged/);
      assert.deepEqual([(await player.playsWith(2)).me, await player.address()], [0, room]);
      assert.ok((await player.score()) > 0);
      await Promise.all([player.leaves(), witness.leaves()]);
    });

    test("the Back button and the games' links lead back to a room", async () => {
      const player = await site.visit("");
      await player.page.click("#throw");
      const room = await player.invites();
      const follows = async (game: string): Promise<void> => {
        await Promise.all([player.page.waitForNavigation(), player.page.click(`nav a[href="?game=${game}"]`)]);
        await player.until("the game starts", ({ players }) => players.length > 0);
      };
      await follows("bowling");
      await follows("tabletop");
      assert.deepEqual([(await player.playsWith(1)).me, await player.address()], [0, room]);

      await watchesOwnGame(player);
      await follows("bowling");
      await player.goesBack();
      await player.page.waitForSelector("#replay-bar:not([hidden])");
      await player.goesBack();
      await player.page.waitForSelector("#invite:not([hidden])");
      await player.seesThrows(1);
      assert.equal(await player.address(), room);
      await player.leaves();
    });

    test("a file that is opened goes into the address, and a damaged link is explained in a player's words", async () => {
      const player = await site.visit("");
      await watchesOwnGame(player);
      await (await player.page.$("input#file"))?.uploadFile(BOWLING);
      await player.page.waitForSelector(".sheet");
      await player.page.$eval(".brand", (link) => (link as HTMLElement).click());
      await player.reloads();
      assert.ok((await player.status()).replay && (await player.page.$(".sheet")));

      const stranger = await site.visit(damaged(await player.address()));
      const words = await stranger.text("#alert");
      assert.match(words, /^This link cannot be played: this replay is damaged.*send the whole of it again/);
      assert.doesNotMatch(words, /chunk|byte|digest/);
      await stranger.page.click("#throw");
      await stranger.seesThrows(1);
      await Promise.all([player.leaves(), stranger.leaves()]);
    });
  });
}
