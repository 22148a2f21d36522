import { ESLint } from "eslint";
import type { Rules } from "lockstep3d";
import preset from "lockstep3d/eslint";
import { syncTest } from "lockstep3d/testing";
import { expect, test } from "vitest";

import { ballGame } from "./support.ts";

interface Counter {
  state: { count: number };
  input: number;
}

function testOf(rules: Partial<Rules<Counter>>) {
  const entries = [{ step: 30, player: 0, input: 1 }, { step: 70, player: 0, input: 0 }];
  return () => syncTest(ballGame<Counter>({ count: 0 }, rules), { setup: null, steps: 120, entries });
}

test("a game with no bug passes, and may log", () => {
  const input = (state: Counter["state"], _player: number, by: number) => {
    state.count += by;
    if (by === 0) console.debug("a rule's log reaches the console");
  };
  expect(testOf({ input })().state).toEqual({ count: 1 });
});

test("a counter outside the state is caught, though start resets it", () => {
  let outside = 0;
  const start = () => ({ count: (outside = 0) });
  expect(testOf({ start, input: (state) => void (state.count = outside += 1) })).toThrow(/first differ at step 31:\n {2}state.count: 1 against 2\n.*outside their state/);
});

test("a list of players outside the state is caught, though start empties it", () => {
  let joined: number[] = [];
  const start = () => ({ count: (joined = []).length });
  expect(testOf({ start, join: (state, player) => void (state.count = joined.push(player)) })).toThrow("first differ at step 1:");
});

test("a held key outside the state is caught, though it ends as it began", () => {
  let held = 0;
  const rules: Partial<Rules<Counter>> = {
    input: (_state, _player, key) => void (held = key),
    step: (_state, _events, cx) => cx.apply({ force_for_step: { body: 1, force: [held, 0, 0] } }),
  };
  expect(testOf(rules)).toThrow(/first differ at step 21:\n {2}body 1, position.x/);
});

test.each([
  ["Math.random", () => Math.random()],
  ["Date.now", () => Date.now()],
  ["new Date", () => new Date().getDay()],
  ["performance.now", () => performance.now()],
  ["Math.sin", () => Math.sin(1)],
])("%s is caught, in an input too", (name, read) => {
  expect(testOf({ input: (state) => void (state.count = read()) })).toThrow(`at step 30, input failed: the rules must not call ${name}`);
  expect(read).not.toThrow();
});

test("randomness that the guard cannot see is caught by its result", () => {
  const { random } = Math;
  expect(testOf({ input: (state) => void (state.count = random()) })).toThrow(/first differ at step 31/);
});

test("a crash is thrown with its cause, and a refusal is only counted", () => {
  const crash = testOf({ input: (state) => void (state.count = (null as unknown as string).length) });
  expect(crash).toThrow(expect.objectContaining({ cause: expect.any(TypeError) }));
  const refuse = () => {
    throw new Error("no");
  };
  expect(testOf({ input: refuse })().verdict).toMatchObject({ refused: 2, firstRefusal: { step: 30, message: "no" } });
  expect(testOf({ step: refuse })).toThrow("at step 0, step failed: no");
});

test("a test that would cover less than it says is refused, and a misspelt command fails it", () => {
  const game = ballGame<Counter>({ count: 0 }, {});
  expect(() => syncTest(game, { setup: null, steps: 9, bots: 1 })).toThrow("no bot");
  expect(() => syncTest(game, { setup: null, steps: 9, entries: [{ step: 9, player: 0, input: 1 }] })).toThrow("step 9 needs more than 9 steps");
  expect(testOf({ input: (_state, _player, _input, cx) => cx.apply({ setVelocity: {} } as never) })).toThrow("unknown variant `setVelocity`");
});

async function complaints(code: string): Promise<string[]> {
  const [result] = await new ESLint({ overrideConfigFile: true, baseConfig: preset }).lintText(code);
  return result?.messages.map(({ message }) => message) ?? [];
}

test.each([
  ["Math.sin(1)", "use math.sin"],
  ["const { cos } = Math", "use math.cos"],
  ["2 ** 0.5", "use math.pow"],
  ["(x) => { x **= 2 }", "use math.pow"],
  ["Math.random()", "use cx.random"],
  ["Date.now()", "count steps"],
  ["async () => {}", "before they return"],
  ["export let score = 0", "keep whatever changes"],
  ["const bodies = new Map()", "keep whatever changes"],
  ["const bodies = []", "keep whatever changes"],
  ["'a'.localeCompare('b')", "differs from peer to peer"],
])("the lint catches %s", async (code, advice) => {
  expect(await complaints(code)).toEqual([expect.stringContaining(advice)]);
});

test("the lint lets constants, exact maths and local variables be", async () => {
  expect(await complaints("const UP = [0, 1, 0]; export function f(x) { let y = []; return Math.sqrt(x) * Math.PI + y.length; }")).toEqual([]);
});
