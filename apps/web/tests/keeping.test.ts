import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, before, describe, test } from "node:test";

import { Line } from "./line.ts";
import { BROWSERS, Site } from "./site.ts";
import { until, Visitor } from "./visitor.ts";

for (const [browser, launch] of BROWSERS) {
  describe(`in ${browser}`, () => {
    const site = new Site(launch);
    before(() => site.start());
    after(() => site.stop());

    test("a game played alone outlasts a reload, another game and a closed tab, until a new one is started", async () => {
      const player = await site.visit("");
      const seat = await player.seat();
      await player.page.click("#throw");
      await player.reloads();
      await player.seesThrows(1);

      await player.goesTo(site.url("?game=bowling"));
      await player.goesBack();
      await player.page.waitForSelector(".tally");
      await player.seesThrows(1);
      await player.page.click("#throw");
      // A second tab has a game of its own, which nobody plays. It is the last to be saved.
      const other = await site.visit("?game=bowling", player.page.browserContext());
      const untouched = await site.visit("", player.page.browserContext());
      await untouched.seesThrows(0);
      await player.closesTab();
      await untouched.closesTab();
      const locks = (): Promise<number | undefined> => other.page.evaluate(async () => (await navigator.locks.query()).held?.length);
      await until("the browser has torn both down", locks, (held) => held === 1);

      await other.goesTo(site.url(""));
      await other.seesThrows(2);
      assert.deepEqual(await other.seat(), seat);
      await other.page.click("#new-game");
      await other.page.click("#confirm-new-game");
      await other.seesThrows(0);
      await other.reloads();
      await other.seesThrows(0);
      await other.leaves();
    });

    test("in a room, a reload or a closed tab has the same seat, name and score, and two tabs are two players", async () => {
      const first = await site.visit("?room=kept");
      await first.playsWith(1);
      await first.renames("Ann");
      await first.scores();
      await first.reloads();
      await first.playsWith(1);
      assert.deepEqual(await first.seat(), { id: 0, displayName: "Ann" });
      assert.ok((await first.score()) > 0);

      const second = await site.visit("?room=kept", first.page.browserContext());
      await second.playsWith(2);
      await second.reloads();
      assert.equal((await second.playsWith(2)).me, 1);

      await first.closesTab();
      await second.sees("#players", /^Ann \(away\)/);
      const reopened = await site.visit("?room=kept", second.page.browserContext());
      await reopened.playsWith(2);
      assert.deepEqual(await reopened.seat(), { id: 0, displayName: "Ann" });
      assert.ok((await reopened.score()) > 0);
      await second.sees("#players", /^Ann\d/);
      await reopened.agreesOn(2);
      await reopened.leaves();
    });
  });
}

describe("when things go wrong", () => {
  const site = new Site();
  before(() => site.start("--seat-hold", "30"));
  after(() => site.stop());

  /** Runs `script` before each page of the visit. */
  async function visitWith(script: string, rest: string, context = site.context()): Promise<Visitor> {
    const page = await (await context).newPage({ type: "window" });
    await page.evaluateOnNewDocument(script);
    return Visitor.open(page, site.url(rest));
  }

  test("a reload while offline keeps the seat, and a longer absence is told that it lost it", async () => {
    const line = await Line.to(site.url(""));
    const [witness, player] = [await site.visit("?room=offline"), await site.visit(line.url("?room=offline"))];
    await player.playsWith(2);
    const seat = await player.seat();
    await player.scores();

    line.cut();
    await player.page.evaluate(() => setTimeout(() => location.reload()));
    await until("the browser shows its error", async () => player.page.url(), (url) => url.startsWith("chrome-error:"));
    await witness.sees("#players", /\(away\)/);
    line.mend();
    await player.goesTo(line.url("?room=offline"));
    await player.playsWith(2);
    assert.deepEqual([await player.seat(), await player.text("#alert")], [seat, ""]);
    assert.ok((await player.score()) > 0);

    line.cut();
    await witness.playsWith(1);
    line.mend();
    await player.sees("#alert", /lost your seat/);
    await witness.playsWith(2);
    await player.until("it has a new seat", ({ me }) => me !== null && me !== seat.id);
    assert.equal((await player.seat()).displayName, seat.displayName);
    await Promise.all([witness.leaves(), player.leaves()]);
  });

  test("a game whose room went on without it is kept through a reload, and can be played on", async () => {
    const host = await site.visit("");
    const throws = await host.scores();
    const invitation = await host.invites();
    await host.goesTo(site.url("?game=bowling"));
    const friend = await site.visit(invitation);
    await friend.sees("#connection", /Waiting for .*away/);
    await friend.until("its own game is too old to give way", ({ step, players }) => players.length === 1 && step > 720);

    await host.goesTo(invitation);
    await host.playsWith(2);
    await host.reloads();
    await Promise.all([host.seesThrows(0), host.sees("#alert", /earlier game is kept/)]);
    await host.page.click("#play-displaced");
    await Promise.all([host.seesThrows(throws), friend.playsWith(1)]);
    assert.ok((await host.score()) > 0);
    await Promise.all([host.leaves(), friend.leaves()]);
  });

  const BLOCKED = `for (const name of ["localStorage", "sessionStorage"]) {
    Object.defineProperty(window, name, { get() { throw new DOMException("denied", "SecurityError"); } });
  }
  navigator.locks.request = () => Promise.reject(new DOMException("denied", "SecurityError"));`;
  const FULL = `for (let size = 1 << 22, count = 0; size > 0; count += 1) {
    try { localStorage.setItem("filler " + count, "x".repeat(size)); } catch { size >>= 1; }
  }`;
  for (const [state, script] of Object.entries({ blocked: BLOCKED, full: FULL })) {
    test(`with storage ${state}, all works but the keeping, and the page says so`, async () => {
      const player = await visitWith(script, "");
      await player.renames("Ann");
      await player.page.click("#throw");
      const friend = await site.visit(await player.invites());
      await Promise.all([friend.playsWith(2), friend.seesThrows(1), player.sees("#unsaved", /may lose this game/)]);
      await player.reloads();
      await player.until("it has a seat", ({ me }) => me !== null);
      await player.seesThrows(1);
      // It left as it reloaded, as it could not come back to its seat.
      const { players } = await player.until("it plays", ({ session }) => session?.phase === "playing");
      assert.deepEqual([players.map(({ id }) => id), await player.text("#alert")], [[1, 2], ""]);
      await Promise.all([player.leaves(), friend.leaves()]);
    });
  }

  for (const [how, script] of Object.entries({ with: "", without: "delete Navigator.prototype.locks" })) {
    test(`${how} locks, a duplicated tab is another player and a reloaded one is not`, async () => {
      const original = await visitWith(script, `?room=${how}`);
      await original.playsWith(1);
      const session = await original.page.evaluate(() => JSON.stringify({ ...sessionStorage }));
      const copying = `if (!sessionStorage.length) Object.assign(sessionStorage, ${session}); ${script}`;
      const duplicate = await visitWith(copying, `?room=${how}`, Promise.resolve(original.page.browserContext()));
      assert.equal((await duplicate.playsWith(2)).me, 1);
      await Promise.all([original.reloads(), duplicate.reloads()]);
      assert.deepEqual([(await original.playsWith(2)).me, (await duplicate.playsWith(2)).me], [0, 1]);
      await original.leaves();
    });
  }

  const KEY = 'lockstep/game/{"key":"tabletop"}/fixture';
  const stored = (text: string): string => `localStorage[${JSON.stringify(KEY)}] ??= ${JSON.stringify(text)}`;
  const fixture = (): string => readFileSync(new URL("../../../samples/fixtures/tabletop.kept", import.meta.url), "utf8");

  test("a saved game of format 1 opens whole, with its bot", async () => {
    const player = await visitWith(stored(fixture()), "");
    const { players, step } = await player.playsWith(2);
    assert.deepEqual(players.map(({ displayName }) => displayName), ["Ann", "Bot 1"]);
    assert.ok(step > 300 && (await player.score()) > 0);
    await player.agreesOn(2);
    assert.equal((await site.lockstep<{ met: boolean }>("verify", await player.linkFrom("#share"))).met, true);
    await player.leaves();
  });

  test("a saved game that cannot be read is reported and left where it is, and a new one starts", async () => {
    const cases = [
      [fixture().slice(0, 500), /damaged/],
      [fixture().replace(/("game":"[^"]{200})[^"]{4}/, "$1"), /damaged/],
      [fixture().replace('"version":1', '"version":2'), /a later release/],
    ] as const;
    for (const [text, cause] of cases) {
      const player = await visitWith(stored(text), "");
      assert.match(await player.sees("#alert", /could not be opened/), cause);
      await player.seesThrows(0);
      assert.equal(await player.page.evaluate((key) => localStorage.getItem(key), KEY), text);
      await player.leaves();
    }
  });

  test("the oldest games make room for a new one, and the page's own data stays", async () => {
    const old = `localStorage.own = "data";
      for (let age = 0; age < 16; age += 1) localStorage["lockstep/game/old/" + age] = JSON.stringify({ savedAt: 100 - age });`;
    const player = await visitWith(old, "");
    const keys = await player.page.evaluate(() => Object.keys(localStorage));
    assert.deepEqual(["own", "lockstep/game/old/14", "lockstep/game/old/15"].map((key) => keys.includes(key)), [true, true, false]);
    assert.equal(keys.length, 17);
    await player.leaves();
  });
});
