import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { referee, verify } from "lockstep3d";
import { syncTest } from "lockstep3d/testing";
import { expect, onTestFinished, test, vi } from "vitest";

import { advance, ballGame, cannons, fixture, inRepository, native, run, solo, temporaryFolder } from "./support.ts";

const LINK = fixture("cannons.link").toString().trim();
const START = { setup: { steps: 600 }, seed: 7 };
const GAME = ["--game", inRepository("npm/tests/page/cannons.js")];

const command = (args: string[], input?: string) => run(process.execPath, [inRepository("npm/dist/cli.js"), ...args], { input });

test("compatibility: the stored link meets every check and outcome, and is what is written today", () => {
  expect(verify(LINK, { game: cannons })).toMatchObject({ isMet: true, checksMet: 11, outcomesMet: 2, steps: 660 });
  expect(syncTest(cannons, { ...START, bots: 2, steps: 660 }).link).toBe(LINK);
});

test("the referee works out the outcomes, and takes only the game that it expects", () => {
  const ruling = referee(cannons, LINK, { ...START, maxSteps: 660 });
  expect(ruling).toMatchObject({ isFinished: true, players: 2, outcomes: [{ step: 299 }, { step: 599, outcome: { note: "é" } }], verdict: { isMet: true } });
  expect(ruling.state.hits).toBeGreaterThan(0);
  expect(() => referee(cannons, LINK, { ...START, seed: 8, maxSteps: 660 })).toThrow("seed");
  expect(() => referee(cannons, LINK, { ...START, maxSteps: 659 })).toThrow(expect.objectContaining({ code: "invalid", message: expect.stringContaining("659") }));
  expect(() => referee(cannons, LINK, { ...START, maxSteps: 660, maxBytes: 100 })).toThrow("100");
});

test("verify takes a link, a file or its input, with the game's module", async () => {
  const expected = { status: 0, out: "met 11 checks and 2 outcomes, in 660 steps\n", errors: "" };
  expect(await command(["verify", `https://example.com/${LINK}`, ...GAME])).toEqual(expected);
  expect(await command(["verify", inRepository("samples/fixtures/cannons.link"), ...GAME])).toEqual(expected);
  expect(await command(["verify", "-", ...GAME], `\ufeff${LINK}\r\n`)).toEqual(expected);
});

test.each(["gallery.replay", "derby.replay"])("the scene's replay %s verifies as the native command says", async (name) => {
  const file = inRepository(`samples/fixtures/${name}`);
  const { status, out } = await command(["verify", file, "--json"]);
  expect([status, JSON.parse(out).met]).toEqual([0, true]);
  expect(JSON.parse(await native("verify", file, "--json"))).toMatchObject(JSON.parse(out));
});

test("other rules under the same version are a desync, and another version is incompatible", async () => {
  const rules = readFileSync(inRepository("npm/tests/page/cannons.js"), "utf8");
  // With a copy of the package that is not the command's.
  const project = temporaryFolder();
  for (const part of ["dist", "package.json"]) cpSync(inRepository(`npm/${part}`), join(project, "node_modules/lockstep3d", part), { recursive: true });
  const withRules = (from: string, to: string) => {
    const file = join(project, "game.ts");
    writeFileSync(file, `import "lockstep3d/testing";\nexport const typed: number = 1;\n${rules.replace(from, to)}`);
    return command(["verify", LINK, "--game", file]);
  };
  expect(await withRules("density: 5", "density: 6")).toMatchObject({ status: 1, out: expect.stringMatching(/^DESYNC: the check at step 60 failed.*\n.*rules have changed/) });
  expect(await withRules("version: 1", "version: 2")).toMatchObject({ status: 3, errors: expect.stringContaining("cannons version 1") });
});

test.each([
  [["verify", LINK], "give the module that exports that game with --game FILE"],
  [["verify", LINK.slice(0, -20), ...GAME], "cut short"],
  [["verify", "no-such.replay"], "no-such.replay: ENOENT"],
  [["verify", "/dev/zero"], "larger than the limit of 128 MiB"],
  [["verify", LINK, "--game", inRepository("npm/dist/eslint.js")], "exports no game"],
  [["verify", LINK, ...GAME, "--level", inRepository("README.md")], "README.md: bad asset"],
  [["verify", LINK, "--gaem"], "Unknown option '--gaem'"],
  [["new", inRepository("npm")], "exists, and is not empty"],
  [["new", "a b"], "cannot name a project"],
  [["\u001b[2J"], "there is no command \ufffd[2J"],
])("bad input is named, with status 2: %#", async (args, message) => {
  expect(await command(args)).toMatchObject({ status: 2, errors: expect.stringContaining(message) });
});

test("a replay that would take minutes is refused before its costly step", async () => {
  const file = join(temporaryFolder(), "crowd.json");
  await native("convert", inRepository("samples/fixtures/gallery.replay"), file);
  const gallery = JSON.parse(readFileSync(file, "utf8"));
  const colliders = Array.from({ length: 2000 }, () => ({ shape: { ball: { radius: 1 } } }));
  const setup = { bodies: [0, 1].map((id) => ({ id, colliders })) };
  writeFileSync(file, JSON.stringify({ ...gallery, setup }));
  expect(await command(["verify", file])).toMatchObject({ status: 2, errors: expect.stringMatching(/over its budget.*--no-budget/) });
});

test("slow rules are given up within the step that has too many inputs", () => {
  let [calls, now] = [0, 0];
  const game = ballGame<{ state: object; input: null }>({}, { input: () => void (calls += 1) });
  const host = solo(game);
  for (let count = 0; count < 1000; count += 1) host.input(null);
  advance(host, 2);
  // Each call takes a tenth of a second, on a clock that is made up.
  const clock = vi.spyOn(Date, "now").mockImplementation(() => (now += 100));
  onTestFinished(() => clock.mockRestore());
  for (const judge of [() => verify(host.link(), { game }), () => referee(game, host.link(), { setup: null, maxSteps: 9 })]) {
    calls = 0;
    expect(judge).toThrow(expect.objectContaining({ code: "budget", message: expect.stringContaining("step 0 takes more than 2s") }));
    expect(calls).toBeLessThan(25);
  }
});

test("the referee takes ten minutes with an input in every step", () => {
  const game = ballGame<{ state: object; input: object }>({}, { step() {} });
  const host = solo(game);
  for (let step = 0; step < 36_000; step += 1) {
    host.input({ x: step % 7, z: 1, jump: false, fire: true });
    host.frame((step * 1000) / 60);
  }
  expect(referee(game, host.file(), { setup: null, maxSteps: 36_000 }).verdict.isMet).toBe(true);
});
