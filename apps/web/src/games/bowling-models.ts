import { BoxGeometry, Group, LatheGeometry, type Object3D, SplineCurve, Vector2 } from "three";

import type { bowling } from "../../pkg/games.js";
import { geometryOf, paintBoards, painted, solid } from "../scene/models.ts";
import { playerColour } from "../scene/palette.ts";

/** A pin's radius at each height. The physics uses its convex outline. */
const PIN: [number, number][] = [
  [0.028, 0],
  [0.047, 0.04],
  [0.06, 0.115],
  [0.048, 0.18],
  [0.024, 0.25],
  [0.027, 0.3],
  [0.032, 0.345],
  [0.02, 0.374],
  [0, 0.38],
];

export function model({ piece, shape }: bowling.Look): Object3D | null {
  switch (piece) {
    case "sensor":
      return null;
    case "lane":
      return solid(geometryOf(shape), "white", { map: painted(256, 2048, paintLane), roughness: 0.35 });
    case "gutter":
      return solid(geometryOf(shape), "#262447");
    case "rail":
      return solid(geometryOf(shape), "#38c6f4", { emissive: "#1178a8" });
    case "kickback":
      return solid(geometryOf(shape), "#3a3470");
    case "ball":
      return ball(shape);
    default:
      return pin();
  }
}

export function ball(shape: bowling.Shape): Object3D {
  const map = painted(128, 64, (pen) => {
    pen.fillStyle = playerColour(0);
    pen.fillRect(0, 0, 128, 64);
    pen.fillStyle = "#2a1020";
    for (const [x, y] of [[28, 16], [38, 16], [33, 28]] as const) {
      pen.beginPath();
      pen.ellipse(x, y, 2.8, 2.4, 0, 0, 2 * Math.PI);
      pen.fill();
    }
  });
  return solid(geometryOf(shape), "white", { map, roughness: 0.2 });
}

/** The hood over the pins, and the dark behind them. `z` is the head pin's. */
export function hood(z: number): Object3D {
  const map = painted(512, 160, (pen) => {
    const glow = pen.createLinearGradient(0, 0, 512, 0);
    ["#ff5d73", "#b98cff", "#38c6f4"].forEach((colour, index) => glow.addColorStop(index / 2, colour));
    Object.assign(pen, { fillStyle: glow }).fillRect(0, 0, 512, 160);
    Object.assign(pen, { fillStyle: "white", font: "800 68px system-ui, sans-serif", textAlign: "center" });
    pen.fillText("LOCKSTEP", 256, 104);
  });
  const sign = solid(new BoxGeometry(1.78, 0.55, 0.06), "black", { emissive: "white", emissiveMap: map });
  sign.position.set(0, 0.93, z - 0.6);
  const curtain = solid(new BoxGeometry(1.78, 1.4, 0.06), "#0c0b1c");
  curtain.position.set(0, 0, z - 1.35);
  sign.castShadow = curtain.castShadow = false;
  return new Group().add(sign, curtain);
}

function pin(): Object3D {
  const outline = new SplineCurve(PIN.map(([radius, height]) => new Vector2(radius, height))).getPoints(24);
  const map = painted(1, 64, (pen) => {
    Object.assign(pen, { fillStyle: "#fffaf2" }).fillRect(0, 0, 1, 64);
    pen.fillStyle = "#e5304c";
    for (const y of [27, 32]) pen.fillRect(0, y, 1, 3);
  });
  return solid(new LatheGeometry([new Vector2(), ...outline], 18), "white", { map, roughness: 0.3 });
}

function paintLane(pen: CanvasRenderingContext2D): void {
  paintBoards(pen, 21, 66);
  pen.fillStyle = "#7a3b22";
  for (let arrow = -3; arrow <= 3; arrow += 1) {
    const [x, y] = [128 + arrow * 32, 1400 + Math.abs(arrow) * 34];
    pen.beginPath();
    pen.moveTo(x, y);
    pen.lineTo(x + 5, y + 44);
    pen.lineTo(x - 5, y + 44);
    pen.fill();
  }
}
