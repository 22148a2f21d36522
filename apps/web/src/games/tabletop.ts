import { Color, CylinderGeometry, Fog, MathUtils, type Object3D, Plane, Vector3 } from "three";

import { tabletop } from "../../pkg/games.js";
import { button, count, element, onChange } from "../dom.ts";
import { cheer } from "../hud/messages.ts";
import type { Mount, Presenter, Sample } from "../sample.ts";
import { geometryOf, paintBoards, painted, sizeOf, solid } from "../scene/models.ts";
import { playerColour } from "../scene/palette.ts";

type Types = tabletop.Types;

const BLOCKS_IN_A_FLOOR = 8;
const REACH_CM = 800;
const CENTRE = new Vector3(0, 0.45, 0);
const CAMERA = { distance: 10, height: 4.4 };
/** A pointer that moves further than this is turning the table, not throwing. */
const TAP_PIXELS = 8;
const RULE = "A block that falls scores for whoever threw last.";

export const tabletopSample: Sample<Types> = {
  name: "tabletop",
  title: "Tabletop",
  hint: "Tap to throw. Drag to walk round the table. Knock every block off.",
  game: tabletop,
  setup: { floors: 7 },
  isShared: true,
  mount,
};

function mount({ stage, board, controls, signal, send, castRay, redraw }: Mount<Types>): Presenter<Types> {
  let bearing = 0.5;
  let seat: number | null = null;
  stage.view = { across: 42, up: 30 };
  stage.light(CENTRE, 4.6);
  stage.scene.fog = new Fog("#2c2857", 11, 19);

  const turn = (radians: number): void => {
    bearing += radians;
    redraw();
  };
  const throwAt = ({ x, y, z }: Vector3): void => {
    const centimetres = (metres: number): number => MathUtils.clamp(Math.round(metres * 100), -REACH_CM, REACH_CM);
    const turns = Math.round((bearing / (2 * Math.PI)) * 256);
    send({ throw: { bearing: turns & 255, target: [centimetres(x), centimetres(y), centimetres(z)] } });
  };
  const throwAtABlock = (): void => {
    const blocks = stage.bodies.children.filter(({ name, position }) => name === "block" && position.y > 0);
    throwAt(blocks[Math.floor(Math.random() * blocks.length)]?.position ?? CENTRE);
  };
  const throwThrough = (event: PointerEvent): void => {
    const ray = stage.rayThrough(event);
    const hit = castRay({ origin: ray.origin.toArray(), direction: ray.direction.toArray() });
    const backdrop = new Plane(new Vector3(Math.sin(bearing), 0, Math.cos(bearing)));
    throwAt(hit ? new Vector3(...hit.point) : (ray.intersectPlane(backdrop, new Vector3()) ?? CENTRE));
  };

  const { canvas } = stage.screen;
  let drag: { x: number; distance: number } | undefined;
  const onDown = (event: PointerEvent): void => {
    if (event.button !== 0 || !event.isPrimary) return;
    drag = { x: event.clientX, distance: 0 };
    canvas.setPointerCapture(event.pointerId);
  };
  const onMove = (event: PointerEvent): void => {
    if (!drag || !event.isPrimary) return;
    const moved = event.clientX - drag.x;
    drag = { x: event.clientX, distance: drag.distance + Math.abs(moved) };
    if (drag.distance > TAP_PIXELS) turn(-moved / 160);
  };
  const onUp = (event: PointerEvent): void => {
    if (drag && drag.distance <= TAP_PIXELS) throwThrough(event);
    drag = undefined;
  };
  const onKey = ({ key }: KeyboardEvent): void => {
    if (key === "ArrowLeft" || key === "ArrowRight") turn(key === "ArrowLeft" ? -0.15 : 0.15);
    if (key === "Enter") throwAtABlock();
  };
  canvas.addEventListener("pointerdown", onDown, { signal });
  canvas.addEventListener("pointermove", onMove, { signal });
  canvas.addEventListener("pointerup", onUp, { signal });
  canvas.addEventListener("pointercancel", () => (drag = undefined), { signal });
  canvas.addEventListener("keydown", onKey, { signal });
  controls.append(
    button("throw", "Throw", throwAtABlock, "primary"),
    button("rebuild", "Rebuild", () => send("rebuild")),
  );

  const tally = element("p", { className: "tally" });
  board.append(element("div", { className: "card" }, tally, element("p", { className: "rule" }, RULE)));
  let leftBefore = 0;
  const showTally = onChange(({ left, throws }: { left: number; throws: number }) => {
    const rest = [`${left === 1 ? "block" : "blocks"} left `, element("span", {}, `· ${count(throws, "throw")}`)];
    tally.replaceChildren(element("b", {}, `${left}`), ...rest);
    if (left === 0 && leftBefore > 0) cheer(`Cleared in ${count(throws, "throw")}!`);
    leftBefore = left;
  });

  return {
    model,
    animate: () => {
      const { distance, height } = CAMERA;
      stage.camera.position.set(Math.sin(bearing) * distance, height, Math.cos(bearing) * distance);
      stage.camera.lookAt(CENTRE);
      // What has left the table dwindles until the rules remove it.
      for (const { scale, position } of stage.bodies.children) scale.setScalar(MathUtils.smoothstep(position.y, -4, -2));
      return false;
    },
    notice: (notice) => {
      if (notice.kind === "effect" && notice.effect.impulse > 5) stage.sparks.burst(notice.effect.point, 1);
    },
    update: ({ floors, round }, { me }) => {
      showTally({ left: floors * BLOCKS_IN_A_FLOOR - round.fallen, throws: round.throws });
      // Each player starts at a side of their own.
      if (seat === null && me !== null) turn(me * 2.4);
      seat ??= me;
    },
    score: ({ scores }, player) => `${scores[player] ?? 0}`,
  };
}

function model({ piece, shape }: tabletop.Look): Object3D {
  if (piece === "table") return table(shape);
  if ("ball" in piece) return solid(geometryOf(shape), playerColour(piece.ball.player), { roughness: 0.25 });
  const colour = new Color().setHSL((0.5 + piece.block.floor * 0.085) % 1, 0.72, 0.7, "srgb");
  return Object.assign(solid(geometryOf(shape, 0.03), colour), { name: "block" });
}

function table(shape: tabletop.Shape): Object3D {
  const map = painted(512, 4, (pen) => paintBoards(pen, 11, 60));
  const top = solid(geometryOf(shape, 0.06), "white", { map });
  const inset = sizeOf(shape)[0] / 2 - 0.5;
  for (const x of [-inset, inset]) {
    for (const z of [-inset, inset]) {
      const leg = solid(new CylinderGeometry(0.2, 0.1, 2.4, 16), "#8a5a3c");
      leg.position.set(x, -1.3, z);
      top.add(leg);
    }
  }
  return top;
}
