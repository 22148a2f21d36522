import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { fileURLToPath } from "node:url";

import { build, preview } from "vite";

import { Line } from "./line.ts";
import { Site } from "./site.ts";
import type { Visitor } from "./visitor.ts";

const site = new Site();
before(() => site.start());
after(() => site.stop());

async function names(visitor: Visitor): Promise<string[]> {
  return (await visitor.status()).players.map(({ displayName }) => displayName);
}

/** Builds the page for `relay`, and serves it as a static host does, with no relay of its own. */
async function staticHost(relay: string | undefined): Promise<{ url: string; close(): Promise<void> }> {
  const config = { root: fileURLToPath(new URL("..", import.meta.url)), logLevel: "silent", build: { outDir: `${site.folder}/static` } } as const;
  await build({ ...config, define: relay ? { "import.meta.env.VITE_RELAY": JSON.stringify(relay) } : {} });
  const server = await preview({ ...config, preview: { host: "127.0.0.1", port: 0 } });
  return { url: server.resolvedUrls?.local[0] ?? assert.fail(), close: () => server.close() };
}

test("a friend who is invited after play has begun joins that game, and it is one replay", async () => {
  const host = await site.visit("");
  await host.renames("Ann");
  const throws = await host.scores();
  const score = await host.score();

  const invitation = await host.invites();
  assert.equal(await host.address(), invitation);
  const friend = await site.visit(`${invitation}&name=${encodeURIComponent("<img src=x>")}`);
  await Promise.all([host.playsWith(2), friend.playsWith(2), friend.seesThrows(throws)]);
  await friend.sees("#players", /^Ann[1-9]\d*<img src=x> \(you\)0$/);
  assert.ok((await host.score()) >= score);
  await host.sees("#players", /<img src=x>/);
  assert.equal(await host.page.$("#players img"), null);

  await friend.page.click("#throw");
  await host.seesThrows(throws + 1);
  await friend.agreesOn(2);
  assert.equal((await site.lockstep<{ met: boolean }>("verify", await friend.linkFrom("#share"))).met, true);
  await Promise.all([host.leaves(), friend.leaves()]);
});

test("a bot joins the game that is being played, and keeps its seat through a reload and an invitation", async () => {
  const host = await site.visit("?name=Ann");
  await host.scores();
  const score = await host.score();
  await host.page.click("#add-bot");
  await host.playsWith(2);
  await host.reloads();
  await host.playsWith(2);

  const friend = await site.visit(`${await host.invites()}&name=Ann`);
  await friend.playsWith(3);
  await friend.page.click("#add-bot");
  const { players } = await host.playsWith(4);
  assert.deepEqual(players.map(({ id, presence }) => [id, presence]), [0, 1, 2, 3].map((id) => [id, "here"]));
  await friend.playsWith(4);
  assert.deepEqual([await names(host), await names(friend)], [0, 1].map(() => ["Ann", "Bot 1", "Ann 2", "Bot 2"]));
  assert.ok((await host.score()) >= score);

  const tally = await host.text(".tally");
  await host.sees(".tally", new RegExp(`^(?!.*${tally.split("·")[1]}$)`));
  await friend.renames("Ben");
  await host.sees("#players", /Ben/);
  await host.agreesOn(2);
  await Promise.all([host.leaves(), friend.leaves()]);
});

test("the arena keeps its goals, its name and its latency when a friend is invited", async () => {
  const host = await site.visit("?game=arena");
  const seat = await host.seat();
  await host.slides("#latency", 120);
  await host.page.click("#add-bot");
  const goals = await host.sees(".goals", /[1-9]/);

  const friend = await site.visit(await host.invites());
  await friend.playsWith(3);
  const total = (text: string): number => text.split("–").reduce((sum, team) => sum + Number(team), 0);
  assert.ok(total(await friend.text(".goals")) >= total(goals));
  assert.deepEqual(await host.seat(), seat);
  assert.match(await host.text("#controls"), /120 ms/);
  await host.until("the latency shows", ({ session }) => session && session.roundTripMs >= 120);
  await Promise.all([host.leaves(), friend.leaves()]);
});

test("a page on a static host shares its game through a relay on another origin", async () => {
  const page = await staticHost(site.url(""));
  try {
    const host = await site.visit(page.url);
    await host.page.click("#throw");
    await host.seesThrows(1);
    const invitation = new URL(await host.invites());
    assert.equal(invitation.origin, new URL(page.url).origin);

    // This friend has the page from the relay itself, so the room can be nowhere else.
    const friend = await site.visit(invitation.search);
    await Promise.all([host.playsWith(2), friend.seesThrows(1)]);
    await host.reloads();
    assert.equal((await host.playsWith(2)).me, 0);
    await Promise.all([host.leaves(), friend.leaves()]);
  } finally {
    await page.close();
  }
});

test("with no relay, an invitation says that it is for this browser, and works there", async () => {
  const page = await staticHost(undefined);
  try {
    const host = await site.visit(page.url);
    await host.page.click("#throw");
    const invitation = await host.linkFrom("#invite");
    assert.match(await host.text("#dialog-text"), /works only in another tab of this browser/);
    const friend = await site.visitBeside(host, invitation);
    await Promise.all([friend.playsWith(2), friend.seesThrows(1)]);
    await friend.leaves();
  } finally {
    await page.close();
  }
});

test("a player who is cut off is told so as they throw or invite, and can play on alone", async () => {
  const line = await Line.to(site.url(""));
  const player = await site.visit(line.url("?room=cut"));
  await player.playsWith(1);
  line.cut();
  await player.sees("#connection", /No connection/);
  await player.page.click("#throw");
  await player.sees("#connection", /Your 1 move will be played/);
  await player.linkFrom("#invite");
  assert.match(await player.text("#dialog-text"), /this link does not work yet/);

  line.mend();
  await player.sees("#dialog-text", /joins your game/);
  await player.page.click("#done");
  await Promise.all([player.seesThrows(1), player.sees("#connection", /^$/)]);

  line.cut();
  await player.sees("#connection", /No connection/);
  await player.page.click("#throw");
  await player.page.click("#play-alone");
  await player.seesThrows(2);
  assert.deepEqual([(await player.status()).session, await player.address()], [null, line.url("?game=tabletop")]);
  await player.leaves();
});
