import type { Frame, Notice, Status } from "lockstep-browser";
import { Fog, type Object3D, Vector3 } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

import { rally } from "../../pkg/games.js";
import { button, byId, element, onChange } from "../dom.ts";
import { cheer } from "../hud/messages.ts";
import type { Mount, Presenter, Sample } from "../sample.ts";
import { clock, headline, standing } from "./rally-board.ts";
import { ChaseCamera } from "./rally-camera.ts";
import { mountControls } from "./rally-controls.ts";
import { BestLap } from "./rally-ghost.ts";
import { loadLevel } from "./rally-level.ts";
import { animateBuggy, model } from "./rally-models.ts";
import { TrackModel } from "./rally-track.ts";

type Types = rally.Types;

const MODEL = new URL("../../../../samples/rally/track/track.glb", import.meta.url);
/** As the page's sky is at the horizon. */
const HAZE = "#cfe4f7";
/** How much an instant replay shows, and how fast. */
const REPLAY_SECONDS = 4;
const REPLAY_SPEED = 0.6;

/** Fetches the level, which the physics uses, and the model that it was baked from, which is drawn. */
export async function loadRallySample(): Promise<Sample<Types>> {
  const [{ id, assets }, gltf] = await Promise.all([loadLevel(), new GLTFLoader().loadAsync(MODEL.href)]);
  return {
    name: "rally",
    title: "Rally",
    hint: "Arrows, WASD or a gamepad to drive, Space to slide, R to recover. Or hold a finger down, and drag to steer.",
    game: rally,
    setup: { track: id, laps: 2 },
    isShared: true,
    predicting: { prediction: true, partialRollback: true, rollbackBudget: 3, maxLead: 12 },
    assets,
    mount: (lent) => mount(lent, new TrackModel(gltf.scene)),
  };
}

function mount(lent: Mount<Types>, track: TrackModel): Presenter<Types> {
  const { stage, board, signal, isReplay, predictedState, redraw } = lent;
  stage.scene.add(track).fog = new Fog(HAZE, 70, 380);
  signal.addEventListener("abort", () => track.release());
  const camera = new ChaseCamera(lent);
  const updateSeat = isReplay ? undefined : mountSeat(lent);
  const updateInstantReplay = isReplay ? undefined : mountInstantReplay(lent);
  const bestLap = new BestLap(lent);

  const [large, small] = [element("b"), element("span")];
  board.append(element("p", { className: "tally card" }, large, " ", small));
  const showHeadline = onChange((words: [string, string]) => ([large.textContent, small.textContent] = words));
  const showCountdown = onChange((words: string) => words && cheer(words));

  let drawn = predictedState();
  let status: Status | undefined;
  let followed: number | undefined;
  /** With no car of their own, a viewer taps to follow the next. */
  let taps = 0;
  stage.screen.canvas.addEventListener("click", () => (taps += 1), { signal });

  const animate = (frame: Frame): boolean => {
    track.place(frame.bodies);
    bestLap.animate();
    const find = (name: string): Object3D | undefined => stage.bodies.children.find((body) => body.name === name);
    let isMoving = false;
    for (const [player, { car }] of Object.entries(drawn.drivers)) {
      const [buggy, body] = [find(`chassis ${player}`), frame.bodies.findLast(({ id }) => id === car.body)];
      if (!buggy || !body) continue;
      const velocity = new Vector3().fromArray(body.velocity);
      animateBuggy(buggy, car, -velocity.dot(buggy.getWorldDirection(new Vector3())) * frame.seconds);
      if (player === `${followed}`) isMoving = camera.follow(buggy, find(`torso ${player}`) ?? buggy, velocity.length(), frame);
    }
    return isMoving;
  };
  const notice = (told: Notice<Types>): void => {
    if (told.kind === "outcome") {
      const winner = status?.players.find(({ id }) => id === told.outcome.standings[0]?.[0]);
      if (winner) cheer(winner.id === status?.me ? "You win!" : `${winner.displayName} wins!`);
    }
    // The sparks are those of whichever game is drawn.
    if (told.kind !== "effect" && told.kind !== "replayed") return;
    if (told.kind === "effect" && status?.instantReplay) return;
    const { effect } = told;
    if ("bump" in effect) stage.sparks.burst(effect.bump.point, 2);
    else if ("crash" in effect) stage.sparks.burst(effect.crash.point, 5);
    else if (effect.lap.player === followed) cheer(["Finished!", "Last lap!"][drawn.laps - effect.lap.laps] ?? "");
  };
  const update = (state: rally.Rally, now: Status): void => {
    [drawn, status] = [predictedState(), now];
    const drivers = Object.keys(state.drivers).map(Number);
    const next = drivers.find((player) => player === now.me) ?? drivers[taps % drivers.length];
    if (next !== followed) redraw();
    followed = next;
    bestLap.update(state, followed, now);
    const [place, progress] = headline(state, followed, now);
    const best = bestLap.seconds === undefined ? "" : ` · best ${clock(bestLap.seconds)}`;
    showHeadline(now.instantReplay ? ["Replay", "the race goes on"] : [place, progress + best]);
    const latest = now.instantReplay ? state : drawn;
    // The car is let go in the drawn game, which is ahead.
    const countdown = typeof state.phase === "object" && "countdown" in state.phase ? state.phase.countdown : undefined;
    const isOff = typeof latest.phase === "object" && "racing" in latest.phase;
    showCountdown(!countdown ? "" : isOff ? "Go!" : `${Math.ceil((countdown.until - now.step) / now.rate) || "Go!"}`);
    updateSeat?.(latest, now.me);
    updateInstantReplay?.(state, now);
  };
  return { model, animate, notice, update, score: standing };
}

/** A button shows the last seconds again, and so does crossing the line. Give the result each confirmed state. */
function mountInstantReplay({ host, stage, signal }: Mount<Types>): (state: rally.Rally, status: Status) => void {
  let isShown = false;
  const start = (): void => host.instantReplay(REPLAY_SECONDS, REPLAY_SPEED);
  const flip = (): void => {
    if (isShown) host.stopInstantReplay();
    else start();
    // Or Space, which is the handbrake, would press it.
    stage.screen.canvas.focus({ preventScroll: true });
  };
  const toggle = Object.assign(byId("instant-replay", HTMLButtonElement), { hidden: false });
  toggle.addEventListener("click", flip, { signal });
  signal.addEventListener("abort", () => (toggle.hidden = true));
  host.keepRecent(REPLAY_SECONDS);
  const showPressed = onChange((isPressed: boolean) => (toggle.ariaPressed = `${isPressed}`));
  let wasRacing = false;
  return ({ drivers, phase }, { me, instantReplay }) => {
    isShown = instantReplay !== null;
    showPressed(isShown);
    const time = drivers[me ?? ""]?.time;
    if (wasRacing && typeof time === "number") start();
    if (isShown && typeof phase === "object" && "countdown" in phase) host.stopInstantReplay();
    wasRacing = typeof phase === "object" && "racing" in phase && time === null;
  };
}

/** This page's own controls. Give the result each new state. */
function mountSeat({ stage, board, controls, signal, send }: Mount<Types>): (state: rally.Rally, me: number | null) => void {
  let seat: { me: number; isInLobby: boolean; isReady: boolean } | undefined;
  // A new seat knows nothing of what is held, and nor does one that has been absent.
  const sendHeld = onChange(({ drive, me }: { drive: rally.Controls; me: number | undefined }) => me !== undefined && send({ drive }));
  const ready = (): void => {
    if (seat?.isInLobby) send({ ready: !seat.isReady });
  };
  const recover = (): void => seat && send("recover");
  const poll = mountControls(stage.screen.canvas, board, { drive: (drive) => sendHeld({ drive, me: seat?.me }), ready, recover }, signal);

  const action = button("ready", "Ready", () => (seat?.isInLobby ? ready() : recover()), "primary");
  controls.append(action);
  const showAction = onChange((label: string) => {
    action.textContent = label;
    // Or Space, which is the handbrake, would press it.
    if (label === "Recover" && document.activeElement === action) stage.screen.canvas.focus({ preventScroll: true });
  });
  return ({ drivers, phase, absent }, me) => {
    const driver = drivers[me ?? ""];
    seat = driver && me !== null && !absent.includes(me) ? { me, isInLobby: phase === "lobby", isReady: driver.is_ready } : undefined;
    showAction(phase !== "lobby" ? "Recover" : driver?.is_ready ? "Wait" : "Ready");
    poll();
  };
}
