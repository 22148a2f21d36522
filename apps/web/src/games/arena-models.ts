import { Group, Mesh, MeshBasicMaterial, type Object3D, SphereGeometry, TorusGeometry } from "three";

import type { arena } from "../../pkg/games.js";
import { geometryOf, paintBoards, painted, sizeOf, solid } from "../scene/models.ts";
import { playerColour } from "../scene/palette.ts";

export const TEAM_COLOURS: Record<arena.Team, string> = { red: "#ff5d73", blue: "#38c6f4" };

export function model({ piece, shape }: arena.Look): Object3D {
  switch (piece) {
    case "floor":
      return solid(geometryOf(shape), "white", { map: painted(1000, 640, paintPitch), roughness: 0.9 });
    case "side_wall":
    case "end_wall":
    case "corner":
      return glass(shape, "#b9b4ff", 0.16);
    case "ramp":
    case "kerb":
      return solid(geometryOf(shape, 0.04), "#8f86d8");
    case "crate":
      return solid(geometryOf(shape, 0.05), "white", { map: painted(64, 64, paintCrate) });
    case "ball":
      return solid(geometryOf(shape), "white", { map: painted(256, 128, paintBall), roughness: 0.35 });
    default:
      return "goal" in piece ? glass(shape, TEAM_COLOURS[piece.goal.team], 0.75) : athlete(shape, piece.athlete);
  }
}

function glass(shape: arena.Shape, color: string, opacity: number): Object3D {
  const pane = new Mesh(geometryOf(shape), new MeshBasicMaterial({ color, opacity, transparent: true, depthWrite: false }));
  const [width, height, depth] = sizeOf(shape);
  const rim = solid(geometryOf({ cuboid: { half_extents: [width / 2, 0.04, depth / 2] } }), color);
  rim.position.y = height / 2;
  rim.castShadow = false;
  return pane.add(rim);
}

/** The team's colour, with a headband in the player's own. Its `figure` is turned to face its way. */
function athlete(shape: arena.Shape, { player, team }: { player: number; team: arena.Team }): Object3D {
  const band = solid(new TorusGeometry(0.33, 0.08, 8, 20).rotateX(Math.PI / 2), playerColour(player));
  band.position.y = 0.68;
  const figure = solid(geometryOf(shape), TEAM_COLOURS[team], { roughness: 0.4 }).add(band);
  for (const x of [-0.15, 0.15]) {
    const [eye, pupil] = [solid(new SphereGeometry(0.13, 12, 8), "white"), solid(new SphereGeometry(0.07, 8, 6), "#191a33")];
    eye.position.set(x, 0.42, 0.33);
    pupil.position.z = 0.09;
    figure.add(eye.add(pupil));
  }
  figure.name = "figure";
  return Object.assign(new Group().add(figure), { name: `athlete ${player}` });
}

function paintPitch(pen: CanvasRenderingContext2D): void {
  for (let stripe = 0; stripe < 10; stripe += 1) {
    Object.assign(pen, { fillStyle: stripe % 2 ? "#2f9e7a" : "#36ab85" }).fillRect(stripe * 100, 0, 100, 640);
  }
  Object.assign(pen, { strokeStyle: "#ffffffb0", lineWidth: 5 }).strokeRect(20, 20, 480, 600);
  pen.strokeRect(500, 20, 480, 600);
  for (const [x, radius] of [[0, 150], [500, 90], [1000, 150]] as const) {
    pen.beginPath();
    pen.arc(x, 320, radius, 0, 2 * Math.PI);
    pen.stroke();
  }
}

function paintCrate(pen: CanvasRenderingContext2D): void {
  paintBoards(pen, 4, 62);
  Object.assign(pen, { strokeStyle: "#9c6536", lineWidth: 14 }).strokeRect(0, 0, 64, 64);
}

function paintBall(pen: CanvasRenderingContext2D): void {
  ["white", "#ffc83d", "white", "#7c5cff", "white", "#ff9548"].forEach((fillStyle, panel) => {
    Object.assign(pen, { fillStyle }).fillRect((panel * 256) / 6, 0, 43, 128);
  });
}
