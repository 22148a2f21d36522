import assert from "node:assert/strict";
import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { after, before, test } from "node:test";

import type { Page } from "puppeteer-core";

import { DIST, launchFirefox, Site } from "./site.ts";
import { until, Visitor } from "./visitor.ts";

const site = new Site();
before(() => site.start());
after(() => site.stop());

/** Counts the page's dials and health checks. It is text, as the loader would rewrite a function. */
const countRequests = (blocksHealth: boolean): string => `{
  globalThis.requests = { dials: 0, checks: 0 };
  globalThis.WebSocket = new Proxy(WebSocket, { construct: (real, args) => (requests.dials++, new real(...args)) });
  const realFetch = fetch;
  globalThis.fetch = (url, options) => {
    if (!String(url).endsWith("/health")) return realFetch(url, options);
    if (options?.mode === "cors") requests.checks++;
    return ${blocksHealth} ? Promise.reject(new TypeError("blocked")) : realFetch(url, options);
  };
}`;

type Requests = { dials: number; checks: number };

async function startRelay(listen: string): Promise<{ relay: ChildProcess; address: string }> {
  const relay = site.spawn("relay", "--json", "--listen", listen, "--static", DIST);
  const [line] = await once(createInterface(relay.stdout), "line");
  return { relay, address: String(JSON.parse(line).address) };
}

/** Kills the page's relay, and starts it again once `isLongEnough`. Gives the page's requests until then. */
async function playThroughOutage(page: Page, blocksHealth: boolean, isLongEnough: (requests: Requests) => boolean): Promise<Requests> {
  const { relay, address } = await startRelay("127.0.0.1:0");
  await page.evaluateOnNewDocument(countRequests(blocksHealth));
  const player = await Visitor.open(page, `http://${address}/?room=outage`);
  const { me } = await player.playsWith(1);
  await player.agreesOn(2);

  // Firefox reports each failed dial and request as an error of the page.
  page.removeAllListeners("pageerror");
  relay.kill("SIGKILL");
  const count = (): Promise<Requests> => page.evaluate(() => Reflect.get(globalThis, "requests"));
  const requests = await until("the outage has lasted", count, isLongEnough);
  await startRelay(address);

  await player.agreesOn(2);
  assert.equal((await player.playsWith(1)).me, me);
  return requests;
}

test("during an outage the page polls /health in place of dialling, and then plays on", async () => {
  const firefox = await launchFirefox();
  try {
    const { dials, checks } = await playThroughOutage(await firefox.newPage(), false, (so) => so.checks + so.dials >= 14);
    assert.ok(dials < checks, `${dials} dials, ${checks} checks`);
  } finally {
    await firefox.close();
  }
});

test("a page that cannot reach /health still comes back", async () => {
  const page = await (await site.context()).newPage({ type: "window" });
  await playThroughOutage(page, true, ({ dials }) => dials >= 5);
});
