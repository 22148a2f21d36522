import {
  BoxGeometry,
  type BufferGeometry,
  CanvasTexture,
  CapsuleGeometry,
  type ColorRepresentation,
  Mesh,
  MeshStandardMaterial,
  type MeshStandardMaterialParameters,
  SphereGeometry,
  SRGBColorSpace,
  type Texture,
} from "three";
import { RoundedBoxGeometry } from "three/addons/geometries/RoundedBoxGeometry.js";

import type { tabletop } from "../../pkg/games.js";

/** Every game's copy of this type is the same. */
export type Shape = tabletop.Shape;

/** The geometry of a collider. A cuboid's edges are rounded by `bevel`, to catch the light. */
export function geometryOf(shape: Shape, bevel = 0): BufferGeometry {
  if ("ball" in shape) return new SphereGeometry(shape.ball.radius, 28, 18);
  if ("capsule" in shape) return new CapsuleGeometry(shape.capsule.radius, 2 * shape.capsule.half_height, 8, 20);
  const [x, y, z] = sizeOf(shape);
  return bevel > 0 ? new RoundedBoxGeometry(x, y, z, 1, bevel) : new BoxGeometry(x, y, z);
}

/** A cuboid's width, height and depth. */
export function sizeOf(shape: Shape): [number, number, number] {
  if (!("cuboid" in shape)) throw new Error(`the page cannot draw a ${Object.keys(shape).join()}`);
  const [x, y, z] = shape.cuboid.half_extents;
  return [2 * x, 2 * y, 2 * z];
}

/** A mesh that casts and takes shadows. */
export function solid(
  geometry: BufferGeometry,
  color: ColorRepresentation,
  finish: MeshStandardMaterialParameters = {},
): Mesh {
  const mesh = new Mesh(geometry, new MeshStandardMaterial({ color, roughness: 0.6, ...finish }));
  mesh.castShadow = mesh.receiveShadow = true;
  return mesh;
}

/** A texture that `paint` draws, so that the page needs no image files. */
export function painted(width: number, height: number, paint: (pen: CanvasRenderingContext2D) => void): Texture {
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  const pen = canvas.getContext("2d");
  if (pen) paint(pen);
  return Object.assign(new CanvasTexture(canvas), { colorSpace: SRGBColorSpace, anisotropy: 4 });
}

/** Wooden boards that run down the texture, each a little lighter or darker. */
export function paintBoards(pen: CanvasRenderingContext2D, boards: number, lightness: number): void {
  const { width, height } = pen.canvas;
  for (let board = 0; board < boards; board += 1) {
    pen.fillStyle = `hsl(${31 + ((board * 3) % 4)} 58% ${lightness + ((board * 7) % 5) * 1.3}%)`;
    pen.fillRect((board * width) / boards, 0, width / boards + 1, height);
    pen.fillStyle = "rgb(70 35 10 / 0.16)";
    pen.fillRect((board * width) / boards, 0, 1, height);
  }
}
