import { Host, Loop, replayIn, replayUrl, roomUrl } from "lockstep3d";
import { Bodies } from "lockstep3d/three";

import { game } from "./game.ts";
import { canvas, render, scene } from "./stage.ts";

const COLORS = [0xf2695c, 0x4fa3f7];
const element = (id: string): HTMLElement => document.getElementById(id) as HTMLElement;
// Names and reasons may be a stranger's text, so they go in as text and never as HTML.
const say = (text: string): void => void (element("news").textContent = text);
addEventListener("error", ({ message }) => say(message));

// The address names a replay, or else a room: on a relay if there is one, and else among this browser's tabs.
const link = replayIn();
const roomName = new URLSearchParams(location.search).get("room") ?? "lobby";
const relay: string | undefined = import.meta.env.VITE_RELAY;
const room = { ...(relay ? { url: roomUrl(roomName, relay) } : { channel: roomName }), prediction: true };
const host = link ? Host.watch(game, link) : Host.play(game, { setup: null, seed: Date.now(), room });

const bodies = new Bodies(host, { color: ({ kind, tag }) => (kind === "fixed" ? undefined : COLORS[tag % COLORS.length]) });
scene.add(bodies);

function nameOf(player: number): string {
  const { me, players } = host.status();
  return player === me ? "You" : (players.find(({ id }) => id === player)?.displayName ?? "Someone");
}

// A page that goes gives up its seat at once. This must come before the loop, whose own listener disconnects.
// `Host.keep`, in place of this and `Host.play`, would take the seat again after a reload.
addEventListener("pagehide", () => {
  loop.stop();
  host.close();
  addEventListener("pageshow", () => location.reload());
});

const loop = new Loop(host, {
  canvas,
  draw({ poses }) {
    bodies.update(poses);
    render();
    return false;
  },
  update() {
    element("scores").textContent = host.state().wrestlers.map(({ player, points }) => `${nameOf(player)}: ${points}`).join(" · ");
  },
  notice(notice) {
    if (notice.kind === "effect") say(`${nameOf(notice.effect.fell)} fell`);
    if (notice.kind === "outcome") say(`${nameOf(notice.outcome.winner)} won`);
    if (notice.kind === "failed" || (notice.kind === "refused" && notice.player === host.status().me)) say(notice.reason);
    if (notice.kind === "problem") say(notice.message);
  },
});
addEventListener("resize", () => loop.redraw());
addEventListener("hashchange", () => location.reload());

if (link) {
  element("actions").hidden = true;
} else {
  say("Push with the arrow keys. Open this page in another window for a rival.");
  steerByKeys();
  element("bot").addEventListener("click", () => {
    host.addBot();
    say("A bot is joining, if there is room.");
  });
  element("share").addEventListener("click", () => Object.assign(element("replay"), { href: replayUrl(host), hidden: false }));
}

/** Sends the heading only when it changes. */
function steerByKeys(): void {
  const held = new Set<string>();
  const axis = (plus: string, minus: string): number => Number(held.has(plus)) - Number(held.has(minus));
  let sent: number | null = null;
  const steer = (change: () => void): void => {
    change();
    const [right, ahead] = [axis("ArrowRight", "ArrowLeft"), axis("ArrowUp", "ArrowDown")];
    const heading = right === 0 && ahead === 0 ? null : Math.round((Math.atan2(right, ahead) * 180) / Math.PI);
    if (heading !== sent) host.input({ heading });
    sent = heading;
  };
  addEventListener("keydown", ({ code }) => steer(() => held.add(code)));
  addEventListener("keyup", ({ code }) => steer(() => held.delete(code)));
  addEventListener("blur", () => steer(() => held.clear()));
}
