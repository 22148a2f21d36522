import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { BROWSERS, Site } from "./site.ts";

for (const [browser, launch] of BROWSERS) {
  describe(`in ${browser}`, () => {
    const site = new Site(launch);
    before(() => site.start("--seat-hold", "3"));
    after(() => site.stop());

    test("with no relay, a hidden tab has all the play of the tab that was closed", async () => {
      const back = await site.visit("?tabs=pair&name=Ann");
      await back.playsWith(1);
      const front = await site.visitBeside(back, "?tabs=pair&name=Ben");
      await front.playsWith(2);
      const { step } = await back.status();
      await front.agreesOn(8);
      const throws = await front.scores();
      assert.equal((await back.status()).step, step);

      await front.closesTab();
      await back.page.bringToFront();
      await Promise.all([back.seesThrows(throws), back.sees("#players", /Ben \(away\)[1-9]/)]);
      await back.page.click("#throw");
      await back.seesThrows(throws + 1);
      assert.equal(await back.text("#alert"), "");
      await back.leaves();
    });

    test("a hidden page neither steps nor draws, keeps its seat, and hands newcomers the play that it never saw", async () => {
      const host = await site.visit("?name=Ann");
      await host.page.click("#throw");
      const invitation = await host.invites();
      await host.agreesOn(6);
      const cover = await site.visitBeside(host, "?game=bowling");
      const [{ step }, counts] = [await host.status(), await host.counts()];

      const friend = await site.visit(invitation);
      await Promise.all([friend.playsWith(2), friend.seesThrows(1), friend.sees("#players", /^Ann \(away\)/)]);
      await friend.page.click("#throw");
      await friend.agreesOn(12);
      await friend.leaves();
      const stranger = await site.visit(invitation);
      await Promise.all([stranger.playsWith(2), stranger.seesThrows(2)]);
      assert.deepEqual([(await host.status()).step, await host.counts()], [step, counts]);

      await cover.page.close();
      await host.page.bringToFront();
      await Promise.all([host.seesThrows(2), stranger.sees("#players", /^Ann\d/)]);
      await host.agreesOn(2);
      assert.equal((await host.status()).me, 0);
      await Promise.all([host.leaves(), stranger.leaves()]);
    });

    test("a game played alone or with a bot stands still while it is hidden", async () => {
      const player = await site.visit("");
      await player.page.click("#add-bot");
      await player.playsWith(2);
      const solo = await site.visitBeside(player, "");
      await solo.page.click("#throw");
      const cover = await site.visitBeside(solo, "?game=bowling");
      const steps = (): Promise<number[]> => Promise.all([player, solo].map(async (page) => (await page.status()).step));
      const stoppedAt = await steps();
      await sleep(3000);
      assert.deepEqual(await steps(), stoppedAt);
      assert.equal((await player.session()).phase, "reconnecting", "the local room has stopped");

      await cover.page.close();
      await player.page.bringToFront();
      await player.playsWith(2);
      await player.agreesOn(2);
      assert.equal(await player.text("#alert"), "");
      await player.leaves();
    });
  });
}
