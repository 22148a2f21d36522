import type { Status } from "lockstep-browser";

import type { rally } from "../../pkg/games.js";

const ORDINALS = ["1st", "2nd", "3rd", "4th", "5th", "6th", "7th", "8th"];

/** The board's large words and its small ones, for the car that the camera follows. */
export function headline(state: rally.Rally, player: number | undefined, { step, rate }: Status): [string, string] {
  const { phase, laps, track } = state;
  const driver = state.drivers[player ?? ""];
  if (phase === "lobby" || !driver) {
    const here = Object.entries(state.drivers).flatMap(([id, each]) => (state.absent.includes(Number(id)) ? [] : [each]));
    return [`${here.filter(({ is_ready }) => is_ready).length}/${here.length}`, `ready for round ${state.round + 1}`];
  }
  if (phase === "clearing" || "countdown" in phase) return [place(state, driver), "on the grid"];
  if (driver.time !== null) return [place(state, driver), `in ${clock(driver.time / rate)}`];
  const { since, until } = phase.racing;
  const lap = Math.max(Math.ceil(driver.gates_passed / track.gates.length), 1);
  const time = until === null ? clock((step - since) / rate) : `${Math.ceil((until - step) / rate)} s left`;
  return [place(state, driver), `lap ${lap}/${laps} · ${time}`];
}

/** What stands beside a player's name. */
export function standing(state: rally.Rally, player: number): string {
  const driver = state.drivers[player];
  if (!driver) return "waiting";
  if (state.phase !== "lobby") return place(state, driver);
  return driver.is_ready ? "ready" : `${driver.points}`;
}

/** Between two gates, the one who started ahead counts as ahead. */
function place({ drivers }: rally.Rally, driver: rally.Driver): string {
  const time = (each: rally.Driver): number => each.time ?? Number.MAX_SAFE_INTEGER;
  const order = Object.values(drivers).toSorted((a, b) => time(a) - time(b) || b.gates_passed - a.gates_passed || a.slot - b.slot);
  return ORDINALS[order.indexOf(driver)] ?? "";
}

export function clock(seconds: number): string {
  const tenths = Math.floor(seconds * 10);
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}
