import { type BotView, type Context, defineGame, math, type Vec3 } from "lockstep3d";

const RING_RADIUS = 5;
const PUSH = 5;
const POINTS_TO_WIN = 3;

interface Wrestler {
  player: number;
  body: number;
  /** The way that they push, in degrees clockwise from straight ahead, or null for no push. */
  heading: number | null;
  points: number;
}

interface Sumo {
  state: { wrestlers: Wrestler[] };
  input: { heading: number | null };
  outcome: { winner: number };
  effect: { fell: number };
}

export const game = defineGame<Sumo>({
  name: "starter",
  version: 1,

  start(_setup, cx) {
    cx.newWorld({ edition: 2 });
    const ring = { cylinder: { half_height: 0.5, radius: RING_RADIUS } };
    cx.spawn({ kind: "fixed", position: [0, -0.5, 0], colliders: [{ shape: ring }] });
    return { wrestlers: [] };
  },

  takesJoins: (state) => state.wrestlers.length < 2 || "the ring has its two wrestlers",

  join(state, player, _name, cx) {
    const ball = { shape: { ball: { radius: 0.6 } }, restitution: 0.9, friction: 1 };
    const body = cx.spawn({ position: dropPoint(cx), colliders: [ball], angular_damping: 2, tag: player });
    state.wrestlers.push({ player, body, heading: null, points: 0 });
  },

  leave(state, player, cx) {
    cx.apply({ remove: { body: wrestlerOf(state, player).body } });
    state.wrestlers = state.wrestlers.filter((wrestler) => wrestler.player !== player);
  },

  presence(state, player) {
    wrestlerOf(state, player).heading = null;
  },

  input(state, player, input) {
    const heading = input?.heading;
    if (heading !== null && !Number.isInteger(heading)) throw new Error("a heading is a whole number of degrees");
    wrestlerOf(state, player).heading = heading === null ? null : heading % 360;
  },

  step(state, _events, cx) {
    for (const wrestler of state.wrestlers) {
      const { body, heading } = wrestler;
      if (heading !== null) {
        const radians = (heading * Math.PI) / 180;
        cx.apply({ force_for_step: { body, force: [PUSH * math.sin(radians), 0, -PUSH * math.cos(radians)] } });
      }
      const height = cx.world.body(body)?.position[1] ?? 0;
      if (height < -4) fall(state, wrestler, cx);
    }
  },

  bot: () => chase,
});

function wrestlerOf(state: Sumo["state"], player: number): Wrestler {
  const found = state.wrestlers.find((wrestler) => wrestler.player === player);
  if (!found) throw new Error(`player ${player} is not in the ring`);
  return found;
}

function dropPoint(cx: Context<Sumo>): Vec3 {
  return [cx.random.between(-2, 2), 2, cx.random.between(-2, 2)];
}

function fall(state: Sumo["state"], fallen: Wrestler, cx: Context<Sumo>): void {
  cx.effect({ fell: fallen.player });
  cx.apply({ teleport: { body: fallen.body, position: dropPoint(cx) } });
  cx.apply({ set_velocity: { body: fallen.body, velocity: [0, 0, 0], spin: [0, 0, 0] } });
  const rival = state.wrestlers.find((wrestler) => wrestler !== fallen);
  if (!rival) return;
  rival.points += 1;
  if (rival.points === POINTS_TO_WIN) {
    cx.outcome({ winner: rival.player });
    rival.points = fallen.points = 0;
  }
}

/** Now and then, it turns toward its rival. */
function chase({ me, state, world, random, send }: BotView<Sumo>): void {
  const positionOf = (wrestler?: Wrestler): Vec3 | undefined => wrestler && world.body(wrestler.body)?.position;
  const from = positionOf(state.wrestlers.find(({ player }) => player === me));
  const to = positionOf(state.wrestlers.find(({ player }) => player !== me));
  if (!from || !to || !random.chance(0.03)) return;
  send({ heading: Math.round((math.atan2(to[0] - from[0], from[2] - to[2]) * 180) / Math.PI) });
}
