import { readFileSync } from "node:fs";

import { Driver, type Report, Timeline, type WorldDesc } from "lockstep3d";
import { expect, test } from "vitest";

import { BALL, inRepository, native } from "./support.ts";

const WORLD: WorldDesc = {
  edition: 2,
  bodies: [
    { id: 0, kind: "fixed", colliders: [BALL] },
    { id: 1, position: [0.1, 2, 0], colliders: [{ ...BALL, report_collisions: true }] },
  ],
};

function framesOf(driver: Driver, frameMs: number, timeline?: Timeline): Report[] {
  const reports: Report[] = [];
  while (driver.wantsFrame(timeline)) reports.push(...(timeline ? driver.follow(timeline, frameMs) : driver.frame(frameMs)));
  return reports;
}

test("a world stops at its until, says so once after its events, and only then can be changed", () => {
  const driver = Driver.create(WORLD);
  driver.until = 30;
  expect(() => driver.apply({ wake: { body: 1 } })).toThrow("only while it waits");
  expect(framesOf(driver, 16)).toMatchObject([{ kind: "event", event: { kind: "collisionStarted" } }, { kind: "reached", run: 0, step: 30, checksum: driver.checksum() }]);
  expect(driver.frame(1000)).toEqual([]);
  driver.apply({ remove: { body: 1 } });
  expect(() => (driver.until = 29)).toThrow("already at step 30");
  expect(() => (driver.until = 30.5)).toThrow("expected a whole number");
});

test("a new run starts again from the description", () => {
  const driver = Driver.create(WORLD);
  driver.until = 40;
  const first = framesOf(driver, 16);
  driver.run = 5;
  expect(driver.step).toBe(0);
  expect(framesOf(driver, 400)).toEqual(first.map((report) => ({ ...report, run: 5 })));
});

test("with no until it keeps pace with time, but not under reduced motion", () => {
  const driver = Driver.create(WORLD, { rate: 50 });
  driver.frame(200);
  driver.setReducedMotion(true);
  driver.frame(200);
  expect([driver.step, driver.until, driver.poses().count]).toEqual([10, null, 2]);
});

function timeline(): Timeline {
  const made = new Timeline();
  made.insert(10, { impulse: { body: 1, impulse: [0, 1, 0] } });
  made.insert(50, { remove: { body: 9 } });
  made.advanceFrontier(90);
  return made;
}

test("a timeline gives the same reports at any frame rate, and by hand", () => {
  const [first, ...others] = [7, 16.7, 33, 400].map((frameMs) => framesOf(Driver.create(WORLD), frameMs, timeline()));
  for (const other of others) expect(other).toEqual(first);
  expect(first).toContainEqual({ kind: "refused", run: 0, step: 50, reason: expect.stringContaining("no body 9") });

  const [driver, byHand] = [Driver.create(WORLD), timeline()];
  driver.until = byHand.until;
  framesOf(driver, 16);
  byHand.reach(10);
  for (const command of byHand.due()) driver.apply(command);
  driver.until = byHand.until;
  expect(first).toContainEqual(framesOf(driver, 16).at(-1));
  expect(() => byHand.insert(89, { wake: { body: 1 } })).toThrow("too late");
});

test.each(["tower.json", "gallery.json", "derby.json"])("%s gives the native command's checksums", async (name) => {
  const path = inRepository(`samples/scenes/${name}`);
  const { checks }: { checks: { step: number; checksum: string }[] } = JSON.parse(await native("run", path, "--json"));
  const { driver, timeline, steps } = Driver.ofScene(readFileSync(path));
  const ours = checks.map(({ step }) => {
    timeline.advanceFrontier(step);
    return framesOf(driver, 1000, timeline).findLast(({ kind }) => kind === "reached");
  });
  expect(ours).toMatchObject(checks.map(({ step, checksum }) => ({ step, checksum })));
  expect(checks.length).toBeGreaterThanOrEqual(Math.floor(steps / 60));
});

test("a scene's mistake is named with its place", () => {
  expect(() => Driver.ofScene('{"steps": 1, "bodies": [{"id": 1, "position": "up"}]}')).toThrow("bodies[0].position");
});
