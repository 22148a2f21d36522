import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { createInterface } from "node:readline";
import { after, before, test } from "node:test";

import type { Page } from "puppeteer-core";

import { pixelsOf } from "./pixels.ts";
import { Site } from "./site.ts";
import { until } from "./visitor.ts";

const AWAKE = [0xff, 0xea, 0x00];
const NAME = "<img src=x onerror=alert(1)>";

const site = new Site();
before(() => site.start());
after(() => site.stop());

const ball = { id: 4, position: [0, 2, 0], colliders: [{ shape: { ball: { radius: 0.5 } }, report_collisions: true }] };
const floor = { id: 0, kind: "fixed", colliders: [{ shape: { cuboid: { half_extents: [5, 0.5, 5] } } }] };
const scene = { edition: 2, steps: 300, bodies: [floor, ball], inputs: [{ step: 93, input: { impulse: { body: 4, impulse: [0, 1, 0] } } }] };

async function view(...args: string[]): Promise<Page> {
  const [line] = await once(createInterface(site.spawn("view", ...args, "--json").stdout), "line");
  const page = await (await site.context()).newPage({ type: "window" });
  page.on("pageerror", (error) => assert.fail(String(error)));
  await page.setViewport({ width: 900, height: 560 });
  await page.goto(JSON.parse(line).url);
  return page;
}

function sees(page: Page, selector: string, pattern: RegExp): Promise<string> {
  const read = (): Promise<string> => page.$$eval(selector, ([found]) => found?.textContent ?? "");
  return until(`${selector} shows ${pattern}`, read, (text) => pattern.test(text));
}

test("a scene is drawn, played and stepped through, and a click on a body shows its state", async () => {
  writeFileSync(`${site.folder}/drop.json`, JSON.stringify(scene));
  const page = await view(`${site.folder}/drop.json`);
  await sees(page, "#happenings", /player 0 joins/);
  await page.$eval("#kinds", (legend) => Object.assign(legend, { hidden: true }));
  await until("the ball is drawn", () => pixelsOf(page, AWAKE), (pixels) => pixels > 50);

  await page.click("#world");
  await sees(page, "#body", /dynamic.*\[0\.0, 2\.0, 0\.0\].*ball/);
  await page.click("#next-events");
  await sees(page, "#happenings", /body 0 hits body 4/);
  await sees(page, "#body", /touches0/);
  await page.click("#next-checks");
  await sees(page, "#happenings", /is met/);
  await page.keyboard.press("ArrowLeft");
  await sees(page, "#clock", /0\.98 s/);

  await page.select("#speed", "16");
  await page.click("#play");
  await sees(page, "#clock", /5\.00 s/);
  await sees(page, "#body", /asleep/);
  assert.equal(await pixelsOf(page, AWAKE), 0);

  const [answer] = await once(get(`${page.url()}summary`, { headers: { host: "rebound.example" } }), "response");
  assert.equal(answer.resume().statusCode, 403);
});

test("two replays are overlaid, with a jump to where they part, and a player's name stays text", async () => {
  const [a, b] = [`${site.folder}/a.json`, `${site.folder}/b.json`];
  writeFileSync(b, JSON.stringify(scene));
  await site.lockstep("run", b, "--record", a);
  const replay = JSON.parse(readFileSync(a, "utf8"));
  replay.inputs[0].input.impulse.impulse[0] = 0.5;
  replay.joins[0].payload = NAME;
  writeFileSync(b, JSON.stringify(replay));
  await sees(await view(a, b), "#happenings", new RegExp(NAME.replace(/[()]/g, "\\$&")));

  delete replay.joins[0].payload;
  writeFileSync(b, JSON.stringify(replay));
  const page = await view(a, (await site.lockstep<{ link: string }>("link", b)).link);
  await sees(page, "#sides", /the link.*check at step 120 failed/);
  await page.click("#jump");
  await sees(page, "#body .other", /^\[0\.01/);
  assert.equal(await page.$eval("input#step", ({ value }) => value), "94");
  await page.click("#back");
  await sees(page, "#happenings", /\[0\.0,1\.0,0\.0\].*\[0\.5,1\.0,0\.0\]/);
});
