// A game that leans on all that browsers could disagree about. `samples/fixtures/cannons.link` is a replay of it, so its
// rules must not change.

import { defineGame, math } from "lockstep3d";

const MAX_BALLS = 12;

export const cannons = defineGame({
  name: "cannons",
  version: 1,

  start({ steps }, cx) {
    cx.newWorld({ edition: 2, bodies: [{ id: 0, kind: "fixed", colliders: [{ shape: { cuboid: { half_extents: [30, 0.5, 30] } } }] }] });
    for (let crate = 0; crate < 6; crate += 1) {
      const rotation = math.axisAngle([0, 1, 0], cx.random.between(0, 3));
      cx.spawn({ position: [0, 1 + crate, 0], rotation, colliders: [{ shape: { cuboid: { half_extents: [0.5, 0.5, 0.5] } } }] });
    }
    // The order of the winds decides the sum, and is not that of their names.
    return { steps, winds: { west: 0.1, east: 1e-9, north: -0.3 }, drift: 0, balls: [], subjects: {}, hits: 0 };
  },

  identify(state, player, subject) {
    state.subjects[player] = subject;
  },

  input(state, player, { aim }, cx) {
    const bearing = player + aim.turn;
    const position = [8 * math.sin(bearing), 1.5, 8 * math.cos(bearing)];
    const velocity = [-12 * math.sin(bearing) * math.cos(aim.lift), 12 * math.sin(aim.lift), -12 * math.cos(bearing) * math.cos(aim.lift)];
    state.balls.push(cx.spawn({ position, velocity, colliders: [{ shape: { ball: { radius: 0.3 } }, density: 5, report_collisions: true }] }));
    if (state.balls.length > MAX_BALLS) cx.apply({ remove: { body: state.balls.shift() } });
    cx.effect({ fired: player });
  },

  step(state, events, cx) {
    for (const wind of Object.values(state.winds)) state.drift = math.tanh(state.drift + wind) * math.exp(math.sin(cx.step) / 3);
    state.sample = math.pow(cx.random.between(0, 1), 40);
    for (const body of state.balls) cx.apply({ force_for_step: { body, force: [state.drift, 0, 0] } });
    state.hits += events.filter((event) => event.kind === "collisionStarted" && event.a.body !== 0).length;
    if (cx.step % 300 === 299) cx.outcome({ hits: state.hits, drift: state.drift, note: "é", more: [null, true, false, -7] });
    if (cx.step === state.steps) cx.finish();
  },

  bot: () => (view) => {
    if (view.random.chance(0.04)) view.send({ aim: { turn: view.random.between(-1, 1), lift: view.random.between(0.1, 0.5) } });
  },
});
