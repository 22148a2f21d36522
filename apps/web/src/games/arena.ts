import { ConeGeometry, Mesh, MeshBasicMaterial, type Object3D, Vector2, Vector3 } from "three";

import { arena } from "../../pkg/games.js";
import { button, element, onChange } from "../dom.ts";
import { cheer } from "../hud/messages.ts";
import type { Mount, Presenter, Sample } from "../sample.ts";
import { model, TEAM_COLOURS } from "./arena-models.ts";
import { mountStick } from "./arena-stick.ts";

type Types = arena.Types;

const FULL_PUSH = 127;

export const arenaSample: Sample<Types> = {
  name: "arena",
  title: "Arena",
  hint: "Arrows, WASD or drag to run. Space to jump. Add latency, then switch prediction off.",
  game: arena,
  setup: { crates: 12 },
  isShared: true,
  predicting: { prediction: true },
  mount,
};

function mount({ stage, board, controls, signal, isReplay, send, redraw }: Mount<Types>): Presenter<Types> {
  stage.light(new Vector3(), 15);
  // On an upright screen the pitch is seen from one end.
  const isUpright = (): boolean => stage.screen.aspect < 0.9;

  let me: number | null = null;
  let stick: arena.Stick = { x: 0, z: 0 };
  const sendStick = onChange((held: { stick: arena.Stick; me: number | null }) => {
    if (held.me !== null) send({ steer: held.stick });
  });
  const steer = (push: Vector2): void => {
    const { x, y } = push.clone().rotateAround(new Vector2(), isUpright() ? Math.PI / 2 : 0).multiplyScalar(FULL_PUSH);
    stick = { x: Math.round(x), z: Math.round(y) };
    sendStick({ stick, me });
  };
  const jump = (): void => send("jump");
  const goals = element("p", { className: "goals card" });
  board.append(goals);
  if (!isReplay) mountStick(stage.screen.canvas, board, { steer, jump }, signal);

  // A second finger makes no click while the first is steering. A click with no count is a key's.
  const jumpButton = button("jump", "Jump", () => undefined, "primary");
  jumpButton.addEventListener("pointerdown", jump);
  jumpButton.addEventListener("click", ({ detail }) => detail === 0 && jump());
  controls.append(jumpButton);

  const marker = new Mesh(new ConeGeometry(0.24, 0.4, 12).rotateX(Math.PI), new MeshBasicMaterial());
  stage.scene.add(marker);
  const showGoals = onChange((score: arena.Score) => {
    const [red, blue] = (["red", "blue"] as const).map((team) => {
      const number = element("b", { ariaLabel: `${team} ${score[team]}` }, `${score[team]}`);
      number.style.color = TEAM_COLOURS[team];
      return number;
    });
    goals.replaceChildren(red ?? "", "–", blue ?? "");
  });

  return {
    model,
    animate: () => {
      stage.view = isUpright() ? { across: 35, up: 39 } : { across: 56, up: 28 };
      stage.camera.position.fromArray(isUpright() ? [-21, 27, 0] : [0, 21, 21]);
      stage.camera.lookAt(isUpright() ? -2.4 : 0, 0, isUpright() ? 0 : 0.4);
      for (const body of stage.bodies.children) face(body);
      const mine = stage.bodies.getObjectByName(`athlete ${me}`);
      marker.visible = mine !== undefined;
      if (mine) marker.position.copy(mine.position).y += 1.45;
      return false;
    },
    notice: (notice) => {
      if (notice.kind === "effect" && "kick" in notice.effect) stage.sparks.burst(notice.effect.kick.point, 1.4);
      // An outcome is never a guess, so a goal is never taken back.
      if (notice.kind === "outcome") cheer(`${notice.outcome.team === "red" ? "Red" : "Blue"} scores!`);
    },
    update: ({ score }, status) => {
      showGoals(score);
      if (me !== status.me) redraw();
      me = status.me;
      // A new seat knows nothing of the stick.
      sendStick({ stick, me });
    },
    score: ({ athletes }, player) => {
      const place = athletes[player]?.place;
      return place === undefined ? "waiting" : place % 2 === 0 ? "Red" : "Blue";
    },
  };
}

const lastSeenAt = new WeakMap<Object3D, Vector3>();

/** Turns an athlete's figure the way that it has moved. The body itself never turns. */
function face(body: Object3D): void {
  const [figure] = body.children;
  if (figure?.name !== "figure") return;
  const { x, z } = body.position.clone().sub(lastSeenAt.get(body) ?? body.position);
  if (Math.hypot(x, z) > 0.02) figure.rotation.y = Math.atan2(x, z);
  lastSeenAt.set(body, body.position.clone());
}
