import { type Context, defineGame, Host, math, verify } from "lockstep3d";
import { SimulatedSession, syncTest } from "lockstep3d/testing";
import { beforeEach, expect, test, vi } from "vitest";

import { advance, ballGame, cannons, solo } from "./support.ts";

interface Loose {
  state: Record<string, unknown>;
  input: unknown;
  outcome: unknown;
  effect: unknown;
}

const logged = vi.spyOn(console, "error").mockImplementation(() => {});
beforeEach(() => void logged.mockClear());

/** The notice of an input that runs `rule`, and the state after it. */
function afterInput(rule: (state: Loose["state"], cx: Context<Loose>) => unknown) {
  const host = solo(ballGame<Loose>({ count: 0 }, { input: (state, _player, _input, cx) => rule(state, cx) as undefined }));
  host.input(null);
  const notice = advance(host, 2).find(({ kind }) => kind === "refused");
  return { reason: notice && "reason" in notice ? notice.reason : undefined, state: host.state() };
}

test("each hook is called at its step, with its arguments", () => {
  const note = (hook: string) => (state: { log: string[] }, ...values: unknown[]) => {
    const cx = values.pop() as Context<{ state: object }>;
    state.log.push(`${cx.step} ${hook} ${JSON.stringify(values)} among ${cx.players()}`);
  };
  const hooks = { join: note("join"), identify: note("identify"), input: note("input"), presence: note("presence"), leave: note("leave") };
  const game = ballGame<{ state: { log: string[] }; input: object }>({ log: [] }, hooks);
  const entries = [{ join: "Zoë" }, { subject: "u7" }, { input: { z: 1, a: 2 } }, { presence: "away" as const }, { leave: true as const }];
  const { state } = syncTest(game, { setup: null, steps: 9, entries: entries.map((entry, step) => ({ step, player: 1, ...entry })) });
  expect(state.log).toEqual([
    '0 join [0,""] among 0',
    '0 join [1,"Zoë"] among 0,1',
    '1 identify [1,"u7"] among 0,1',
    '2 input [1,{"z":1,"a":2}] among 0,1',
    '3 presence [1,"away"] among 0,1',
    "4 leave [1] among 0",
  ]);
});

test("outcomes, effects, a restart and the finish reach the page, and the link verifies", () => {
  const game = ballGame<Loose>({}, {
    input(state, _player, _input, cx) {
      cx.effect({ spark: 0.1 });
      cx.outcome(["won", 3]);
      cx.newWorld({ edition: 2 });
      Object.assign(state, { run: cx.run, rate: cx.rate });
      cx.finish();
    },
  });
  const host = solo(game, { rate: 30 });
  host.input(null);
  expect(advance(host, 1).slice(1)).toMatchObject([{ effect: { spark: 0.1 } }, { outcome: ["won", 3] }, { kind: "restarted" }, { kind: "finished" }]);
  expect(host.state()).toEqual({ run: 1, rate: 30 });
  expect(verify(host.link(), { game })).toMatchObject({ isMet: true, checksMet: 1, outcomesMet: 1 });
});

test("an error refuses the input in its own words, is not logged, and undoes nothing", () => {
  const refuse = (state: Loose["state"]) => {
    state["count"] = 1;
    throw new Error("not your turn");
  };
  expect(afterInput(refuse)).toEqual({ reason: "not your turn", state: { count: 1 } });
  expect(logged).not.toHaveBeenCalled();
});

test("an error in the browser's words is reported without them, and logged once with them", () => {
  const crash = (state: Loose["state"]) => (state["missing"] as string[]).length;
  expect([afterInput(crash).reason, afterInput(crash).reason]).toEqual(Array(2).fill("input threw a TypeError; the console has its message"));
  expect(logged).toHaveBeenCalledOnce();
  expect(logged.mock.calls[0]?.[1]).toMatch(/at step 0, input failed: .*length/);
});

test.each([Object.assign(new Error(), { message: 5 }), Object.create(null), undefined])("a thrown value with no message does no harm: %#", (thrown) => {
  const fail = () => {
    throw thrown;
  };
  const host = solo(ballGame<Loose>({}, { step: fail }));
  expect(advance(host, 1)[0]).toEqual({ kind: "failed", step: 0, reason: "something that has no message" });
});

test("half a character becomes U+FFFD as it leaves the rules", () => {
  const host = solo(ballGame<Loose>({}, { join: (_state, _player, name, cx) => cx.outcome([name.slice(0, 3), name, "\\ud83d"]) }), { playerName: "ab😀" });
  expect(advance(host, 1).at(-1)).toMatchObject({ outcome: ["ab\ufffd", "ab😀", "\\ud83d"] });
});

class Sword {
  readonly sharpness = 1;
}
const circle: Record<string, unknown> = {};
circle["again"] = circle;

test.each([
  [{ players: [{ onHit: () => {} }] }, "state.players[0].onHit cannot be stored, as it is a function"],
  [{ bag: { "left hand": new Sword() } }, 'state.bag["left hand"] cannot be stored, as it is an instance of a class'],
  [{ seen: new Map() }, "state.seen cannot be stored, as it is an instance of Map"],
  [{ grid: new Float32Array(1) }, "state.grid cannot be stored, as it is an instance of Float32Array"],
  [{ speed: [0 / 0] }, "state.speed[0] cannot be stored, as it is NaN"],
  [{ best: Infinity }, "state.best cannot be stored, as it is Infinity"],
  [{ list: [undefined] }, "state.list[0] cannot be stored, as it is undefined"],
  [{ big: 1n }, "state.big cannot be stored, as it is a bigint"],
  [{ circle }, "again cannot be stored, as it is more than 32 levels deep, or holds itself"],
])("state that cannot be stored is named by its path, and the last good state stays: %#", (fields, message) => {
  const { reason, state } = afterInput((state) => Object.assign(state, { count: 1 }, fields));
  expect(reason).toContain(message);
  expect(state).toEqual({ count: 0 });
  expect(() => Host.play(defineGame({ name: "bad", version: 1, start: () => fields }), { setup: null })).toThrow(message);
});

test("a setup, an input, a command and an outcome are held to the same", () => {
  const game = ballGame<Loose & { setup: unknown }>({}, {});
  expect(() => Host.play(game, { setup: { when: new Date() } })).toThrow("setup.when cannot be stored, as it is an instance of Date");
  expect(() => solo(game).input({ x: NaN })).toThrow("input.x cannot be stored, as it is NaN");
  expect(afterInput((_, cx) => cx.apply({ set_mass: { body: 1, mass: NaN } })).reason).toContain("command.set_mass.mass cannot be stored");
  expect(afterInput((_, cx) => cx.outcome(new Set())).reason).toContain("outcome cannot be stored");
});

test("the deepest data that is allowed, and half an emoji in the state, survive a replay", () => {
  const deepest = Array.from({ length: 31 }).reduce<object>((inner) => ({ inner }), {});
  const game = ballGame<Loose>({ name: "😀".slice(0, 1) }, { input: (_state, _player, input, cx) => cx.outcome(input) });
  const { outcomes, state } = syncTest(game, { setup: null, steps: 2, entries: [{ step: 0, player: 0, input: deepest }] });
  expect([outcomes[0]?.outcome, state]).toEqual([deepest, { name: "\ud83d" }]);
});

test("a command that is refused or misspelt throws, with its place", () => {
  expect(afterInput((_, cx) => cx.apply({ remove: { body: 9 } })).reason).toContain("there is no body 9");
  const misspelt = afterInput((_, cx) => cx.apply({ spawn: { id: 5, colliders: [{ shape: { ball: { radios: 1 } } as never }] } }));
  expect(misspelt.reason).toBe("spawn.colliders[0].shape.ball.radios: unknown field `radios`, expected `radius`");
});

test("a mistake is worded for JavaScript, and has the rule in its stack", () => {
  const halfAnId = (_: unknown, cx: Context<Loose>) => cx.spawn({ id: 1.5 });
  expect(afterInput(halfAnId).reason).toBe("spawn.id: invalid type: floating point `1.5`, expected a whole number that is not negative");
  expect(logged.mock.calls[0]?.[2].stack).toContain("halfAnId");
  expect(() => ballGame({}, { update() {} } as object)).toThrow("have no update");
});

test("rules cannot be async, or keep their context", () => {
  expect(afterInput(async () => {}).reason).toContain("rules must not be async");
  let kept: Context<Loose> | undefined;
  afterInput((_, cx) => (kept = cx));
  expect(() => kept?.finish()).toThrow("only until the function that was given it returns");
});

test("in development the platform's maths throws within the rules, and only there", () => {
  expect(afterInput(() => Math.sin(1)).reason).toBe("the rules must not call Math.sin: it differs between browsers; use math.sin from lockstep3d");
  expect(afterInput((state) => (state["count"] = Math.max(Math.sqrt(4), Math.PI))).state).toEqual({ count: Math.PI });
  expect(Math.sin(1)).toBeCloseTo(math.sin(1), 14);
});

test("a game with a step runs on in a sleeping world, unless it says that it rests", () => {
  const wantsFrames = (rules: object) => {
    const host = solo(ballGame<Loose>({}, rules));
    for (let now = 0; now < 10_000; now += 50) host.frame(now);
    return host.needsTimer();
  };
  const step = () => {};
  expect([{}, { step }, { step, isAtRest: () => true }, { step, inputsAtRest: true }].map(wantsFrames)).toEqual([false, true, false, false]);
});

test("two games in one wasm keep their own rules and names", () => {
  const counter = (name: string, by: number) => ballGame<{ state: { count: number } }>({ count: 0 }, { name, step: (state) => void (state.count += by) });
  const [ones, tens] = [counter("ones", 1), counter("tens", 10)] as const;
  const hosts = [solo(ones), solo(tens)];
  for (let round = 0; round < 3; round += 1) for (const host of hosts) advance(host, 1);
  expect(hosts.map((host) => host.state().count)).toEqual([3, 30]);
  expect(() => verify(hosts[0]?.link() ?? "", { game: tens })).toThrow(expect.objectContaining({ code: "incompatible", message: expect.stringContaining("ones version 1") }));
});

test("a bot may call into another game", () => {
  const other = solo(ballGame<Loose>({}, { name: "other" }));
  const game = ballGame<{ state: { steps: number } }>({ steps: 0 }, { step: (state) => void (state.steps += 1), bot: () => () => void other.status() });
  expect(syncTest(game, { setup: null, bots: 1, steps: 5 }).state.steps).toBe(5);
});

test("the rules turn a newcomer away, with their reason", () => {
  const session = new SimulatedSession(ballGame<Loose>({}, { takesJoins: (state) => !state["isTaken"] || "one is enough", join: (state) => void (state["isTaken"] = true) }), { setup: null });
  const first = session.addPeer();
  session.runFor(1000);
  const second = session.addPeer();
  session.runFor(5000);
  expect([first.status().closedBecause, second.status().closedBecause]).toEqual([null, expect.stringContaining("one is enough")]);
});

test("a corrupted peer is named and healed, and one that was cut off returns", () => {
  const session = new SimulatedSession(cannons, { setup: { steps: null }, seed: 3 });
  const peers = [1, 2, 3].map((bot) => session.addPeer({ bot, latencyMs: 30, loss: 0.02, datagrams: true, prediction: bot === 1 }));
  session.runFor(3000);
  peers[1]?.corrupt({ set_gravity: { gravity: [0, -3, 0] } });
  session.runFor(6000);
  peers[2]?.cut(2000);
  session.runFor(6000);
  expect(session.settle()).not.toBeNull();
  expect(peers.map((peer) => peer.status().desyncs.length)).toEqual([0, 1, 0]);
  expect(peers[0]?.status().rollbacks).toBeGreaterThan(0);
  expect(new Set(peers.map((peer) => JSON.stringify(peer.state()))).size).toBe(1);
  expect(verify(peers[1]?.link() ?? "", { game: cannons }).isMet).toBe(true);
});

test("the turn helpers agree with the right-hand rule", () => {
  const [x, y, z] = math.rotate(math.axisAngle([0, 2, 0], Math.PI / 2), [1, 0, 0]);
  expect([x, y, z]).toEqual([expect.closeTo(0), 0, expect.closeTo(-1)]);
});
