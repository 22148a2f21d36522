import { Group, Mesh, MeshBasicMaterial, Plane, PlaneGeometry, Vector3 } from "three";

import { bowling } from "../../pkg/games.js";
import { button, count, element, onChange, slider } from "../dom.ts";
import { cheer } from "../hud/messages.ts";
import type { Mount, Presenter, Sample } from "../sample.ts";
import { easing } from "../scene/stage.ts";
import { ball, hood, model } from "./bowling-models.ts";
import { sheet, total } from "./bowling-sheet.ts";

type Types = bowling.Types;

const HEAD_PIN_Z = -12;
const BALL_RADIUS = 0.108;
/** The camera follows this far behind the ball, and stops this far short of the pins. */
const CAMERA = { behind: 4.2, short: 3.6, height: 0.95 };

export const bowlingSample: Sample<Types> = {
  name: "bowling",
  title: "Bowling",
  hint: "Drag on the lane to aim, and let go to roll.",
  game: bowling,
  setup: null,
  isShared: false,
  mount,
};

function mount({ stage, board, controls, signal, isReplay, send, redraw, startNewGame }: Mount<Types>): Presenter<Types> {
  const [start, line, speed] = [slider("start", -450, 450, 180), slider("line", -800, 800, -95), slider("power", 400, 1100, 850)];
  let canRoll = false;
  let isRolling = false;
  let isOver = false;
  const roll = (): void => {
    if (canRoll) send({ start: start.valueAsNumber, line: line.valueAsNumber, speed: speed.valueAsNumber });
  };
  // One button that is never disabled, so that it keeps the keyboard's focus through the whole game.
  const rollButton = button("roll", "Roll", () => (isOver ? startNewGame() : roll()), "primary");
  const labels = Object.entries({ Start: start, Line: line, Speed: speed });
  controls.append(...labels.map(([name, input]) => element("label", {}, name, input)), rollButton);
  controls.addEventListener("input", redraw, { signal });

  const { canvas } = stage.screen;
  const aim = (event: PointerEvent): void => {
    if (!canvas.hasPointerCapture(event.pointerId)) return;
    const ray = stage.rayThrough(event);
    const onLane = ray.intersectPlane(new Plane(new Vector3(0, 1, 0)), new Vector3());
    const atPins = ray.intersectPlane(new Plane(new Vector3(0, 0, 1), -HEAD_PIN_Z), new Vector3());
    const point = onLane && onLane.z > HEAD_PIN_Z ? onLane : atPins;
    if (point) line.valueAsNumber = Math.atan2(point.x - start.valueAsNumber / 1000, Math.max(-point.z, 2)) * 10_000;
    redraw();
  };
  const onDown = (event: PointerEvent): void => {
    if (event.button === 0 && canRoll) canvas.setPointerCapture(event.pointerId);
    aim(event);
  };
  canvas.addEventListener("pointerdown", onDown, { signal });
  canvas.addEventListener("pointermove", aim, { signal });
  canvas.addEventListener("pointerup", (event) => canvas.hasPointerCapture(event.pointerId) && roll(), { signal });

  const guide = aimingGuide();
  stage.scene.add(guide, hood(HEAD_PIN_Z));
  stage.view = { across: 19, up: 15 };
  let cameraZ = CAMERA.behind;
  const showSheet = onChange(({ scores, isFinished }: { scores: bowling.Sheet; isFinished: boolean }) => {
    board.replaceChildren(sheet(scores, isFinished));
    if (isFinished) board.append(element("p", { id: "ending", className: "card", role: "status" }, `Game over: ${count(total(scores), "point")}`));
    rollButton.textContent = isFinished ? "New game" : "Roll";
  });

  return {
    model: (look) => {
      const made = model(look);
      return made && Object.assign(made, { name: look.piece === "ball" ? "ball" : "" });
    },
    animate: (frame) => {
      guide.visible = !isReplay && !isRolling;
      guide.position.x = start.valueAsNumber / 1000;
      guide.rotation.y = -line.valueAsNumber / 10_000;

      const ballZ = frame.reducedMotion ? -Infinity : (stage.bodies.getObjectByName("ball")?.position.z ?? -Infinity);
      const goal = isRolling ? Math.max(ballZ + CAMERA.behind - 1.5, HEAD_PIN_Z + CAMERA.short) : CAMERA.behind;
      cameraZ += (Math.min(goal, CAMERA.behind) - cameraZ) * easing(frame, 4);
      stage.camera.position.set(0, CAMERA.height, cameraZ);
      stage.camera.lookAt(0, 0.1, Math.max(cameraZ - 6.4, HEAD_PIN_Z - 1));
      stage.light(new Vector3(0, 0, cameraZ - 4), 3);
      return Math.abs(Math.min(goal, CAMERA.behind) - cameraZ) > 0.005;
    },
    notice: (notice) => {
      if (notice.kind === "outcome") cheer(notice.outcome.pins === 0 ? "Missed" : count(notice.outcome.pins, "pin"));
      if (notice.kind !== "effect") return;
      if (typeof notice.effect === "string") cheer(notice.effect === "strike" ? "Strike!" : "Spare!");
      else if (notice.effect.hit.force > 400) stage.sparks.burst(notice.effect.hit.point, 0.3);
    },
    update: (state, { takesInput, isFinished }) => {
      canRoll = takesInput && !isReplay;
      isRolling = state.rolling !== null || isFinished;
      isOver = isFinished;
      rollButton.ariaDisabled = `${!canRoll && !isOver}`;
      showSheet({ scores: state.sheet, isFinished });
    },
    score: (state) => `${total(state.sheet)}`,
  };
}

/** The ball in hand, and a line of dashes where it will go. */
function aimingGuide(): Group {
  const inHand = ball({ ball: { radius: BALL_RADIUS } });
  inHand.position.y = BALL_RADIUS;
  const [dash, paint] = [new PlaneGeometry(0.018, 0.22).rotateX(-Math.PI / 2), new MeshBasicMaterial({ color: "#ff5d73" })];
  const dashes = Array.from({ length: 18 }, (_, index) => {
    const mesh = new Mesh(dash, paint);
    mesh.position.set(0, 0.004, -0.4 - index * 0.45);
    return mesh;
  });
  return new Group().add(inHand, ...dashes);
}
