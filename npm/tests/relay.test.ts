import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { Host, quickMatchUrl, type Room, type Status, type Types, verify } from "lockstep3d";
import { type MatchResult, runAuthority, TimerLoop } from "lockstep3d/node";
import { expect, onTestFinished, test, vi } from "vitest";

import { until } from "../../apps/web/tests/visitor.ts";
import { browserPage, startRelay } from "./site.ts";
import { cannons, inRepository, native, temporaryFolder } from "./support.ts";

const SECRET = "a secret that is only for these tests";

function nodeBot(bot: number, room: Room) {
  const host = Host.play(cannons, { setup: { steps: null }, bot, room });
  const refusals: object[] = [];
  const loop = new TimerLoop(host, { notice: (notice) => notice.kind === "refused" && refusals.push(notice) });
  onTestFinished(() => {
    loop.stop();
    host.close();
  });
  return { host, refusals, status: async () => host.status() };
}

/** The package as a page with no bundler has it. A worker has no import map. */
function plainSite(): string {
  const folder = temporaryFolder();
  cpSync(inRepository("npm/tests/page"), folder, { recursive: true });
  cpSync(inRepository("npm/dist"), join(folder, "dist"), { recursive: true });
  const rules = readFileSync(join(folder, "cannons.js"), "utf8").replace('"lockstep3d"', '"./dist/index.js"');
  writeFileSync(join(folder, "scout.js"), `${rules}\nimport { runScout } from "./dist/index.js";\nrunScout(async () => ({ game: cannons }));`);
  return folder;
}

test("Chromium, Firefox and Node agree on a game of sines, with a late joiner, a prediction and a reload", async () => {
  const address = await startRelay("--static", plainSite());
  const url = `ws://${address}/rooms/sines`;
  const open = async (browser: "Chromium" | "Firefox", bot: number, prediction: boolean) => {
    const page = await browserPage(browser);
    const load = async () => {
      await page.goto(`http://${address}/`);
      await page.waitForFunction("globalThis.join");
    };
    const join = () => page.evaluate(`join(${JSON.stringify({ setup: { steps: null }, bot, room: { url, prediction } })})`);
    await load();
    await join();
    return { page, load, join, status: () => page.evaluate("host.status()") as Promise<Status> };
  };
  const agrees = async ({ status }: { status(): Promise<Status> }, checks: number) => {
    const { session } = await until("checks agree", status, (now) => now.session && (now.session.checksAgreed >= checks || now.session.checksFailed));
    expect(session?.checksFailed).toBe(0);
    return session;
  };

  const node = nodeBot(1, { url });
  const chromium = await open("Chromium", 2, true);
  await agrees(chromium, 8);
  const firefox = await open("Firefox", 3, false);
  expect((await agrees(firefox, 5))?.snapshotsRestored).toBe(1);
  expect((await agrees(chromium, 13))?.rollbacks).toBeGreaterThan(0);

  // Each browser has its own words for what this input does to the rules.
  vi.spyOn(console, "error").mockImplementation(() => {});
  node.host.input({ aim: null });
  const heardBy = ({ page }: typeof firefox) => until("the input is refused", () => page.evaluate("refusals") as Promise<object[]>, (heard) => heard.length > 0);
  expect(await heardBy(firefox)).toEqual(await heardBy(chromium));
  expect(await until("Node has heard", async () => node.refusals, (heard) => heard.length > 0)).toEqual(await heardBy(firefox));

  const { me } = await chromium.status();
  await chromium.load();
  await chromium.join();
  await agrees(chromium, 3);
  expect((await chromium.status()).me).toBe(me);
  await Promise.all([agrees(node, 16), agrees(firefox, 8)]);

  const links = [node.host.link(), await firefox.page.evaluate("host.link()"), await chromium.page.evaluate("host.link()")] as string[];
  for (const link of links) expect(verify(link, { game: cannons })).toMatchObject({ isMet: true, refused: 1 });
  for (const { page, load, status } of [chromium, firefox]) {
    await load();
    await page.evaluate(`watch(${JSON.stringify(links[0])})`);
    const { replay } = await until("the replay ends", status, ({ step, replay }) => step === replay?.steps);
    expect(replay).toMatchObject({ failure: null, checksMet: replay?.checks });
  }
});

const ticket = async (room: string, sub: string, ...options: string[]) => (await native("ticket", "--ticket-secret", SECRET, "--room", room, "--sub", sub, ...options)).trim();

test.each(["a room", "quick match"])("an authority referees %s among ticket holders, and hands its result over until it is taken", async (where) => {
  const address = await startRelay("--ticket-secret", SECRET);
  const url = where === "a room" ? `ws://${address}/rooms/ranked-1` : quickMatchUrl({ relay: `http://${address}`, prefix: "ranked-", seats: 2 });
  const [results, warnings, rooms, stop] = [[] as MatchResult<Types>[], [] as string[], [] as string[], new AbortController()];
  const serving = runAuthority(cannons, {
    url,
    ticket: () => (warnings.length === 0 ? Promise.reject(new Error("the signer is down")) : ticket("ranked-*", "referee", "--role", "authority")),
    start: (room) => (rooms.push(room), { setup: { steps: 360 } }),
    onResult(result) {
      if (results.push(result) === 1) throw new Error("the database is down");
    },
    warn: (message) => warnings.push(message),
    signal: stop.signal,
  });
  const tickets = await Promise.all(["ada", "bo"].map((name) => ticket("ranked-*", name, "--needs-authority")));
  const [first] = tickets.map((ticket, index) => nodeBot(index, { url, ticket }));

  await until("the result is given again", async () => results.length, (count) => count === 2);
  stop.abort();
  await serving;
  expect(results[1]).toEqual(results[0]);
  expect(results[0]).toMatchObject({ matchId: first?.host.status().session?.matchId, isFinished: true, outcomes: [{ step: 299 }] });
  expect(results[0]?.players.map(({ subject }) => subject).toSorted()).toEqual(["ada", "bo"]);
  expect(Object.values(first?.host.state().subjects ?? {}).toSorted()).toEqual(["ada", "bo"]);
  expect(verify(results[0]?.replay ?? "", { game: cannons }).isMet).toBe(true);
  expect([rooms, warnings]).toEqual([[expect.stringMatching(/^ranked-/)], [expect.stringContaining("the signer is down"), expect.stringContaining("the database is down")]]);
});

test("an authority with a bad ticket is refused, and one with no relay waits", async () => {
  const options = { ticket: () => "forged", start: () => ({ setup: { steps: 1 } }), onResult() {} };
  const address = await startRelay("--ticket-secret", SECRET);
  for (const path of ["rooms/one", "match/"]) await expect(runAuthority(cannons, { ...options, url: `ws://${address}/${path}` })).rejects.toThrow(/refuses this authority: .*ticket/);

  const stop = new AbortController();
  await runAuthority(cannons, { ...options, url: `ws://${address}/nowhere/one`, signal: stop.signal, warn: (message) => stop.abort(message) });
  expect(stop.signal.reason).toContain("trying again");
});
