import { BoxGeometry, BufferGeometry, CapsuleGeometry, ConeGeometry, CylinderGeometry, Float32BufferAttribute, SphereGeometry, Vector3 } from "three";
import { ConvexGeometry } from "three/addons/geometries/ConvexGeometry.js";

import type { Drawable, Heightfield, Shape, Trimesh, Vec3 } from "../browser.ts";

const SEGMENTS = 32;

/** How to draw a shape. Shapes with one `key` share a geometry, each at its own scale. */
export interface Model {
  key: string;
  scale: Vec3;
  build(): BufferGeometry;
}

export function modelOf(shape: Shape, source: Drawable): Model {
  if ("ball" in shape) {
    const { radius } = shape.ball;
    return { key: "ball", scale: [radius, radius, radius], build: () => new SphereGeometry(1, SEGMENTS, SEGMENTS / 2) };
  }
  if ("cuboid" in shape) return { key: "cuboid", scale: shape.cuboid.half_extents, build: () => new BoxGeometry(2, 2, 2) };
  if ("cylinder" in shape) {
    const { radius, half_height } = shape.cylinder;
    return { key: "cylinder", scale: [radius, half_height, radius], build: () => new CylinderGeometry(1, 1, 2, SEGMENTS) };
  }
  if ("cone" in shape) {
    const { radius, half_height } = shape.cone;
    return { key: "cone", scale: [radius, half_height, radius], build: () => new ConeGeometry(1, 2, SEGMENTS) };
  }
  return { key: JSON.stringify(shape), scale: [1, 1, 1], build: () => atFullSize(shape, source) };
}

function atFullSize(shape: Shape, source: Drawable): BufferGeometry {
  if ("capsule" in shape) return new CapsuleGeometry(shape.capsule.radius, 2 * shape.capsule.half_height, SEGMENTS / 4, SEGMENTS);
  if ("convex_hull" in shape) return new ConvexGeometry(shape.convex_hull.points.map((point) => new Vector3(...point)));
  if ("trimesh" in shape) return faceted(shape.trimesh);
  if ("heightfield" in shape) return faceted(meshOf(shape.heightfield));
  const { scale, build } = modelOf("asset" in shape ? source.assetShape(shape.asset) : shape, source);
  return build().scale(...scale);
}

function faceted({ vertices, triangles }: Trimesh): BufferGeometry {
  const corners = triangles.flat().flatMap((index) => vertices[index] ?? []);
  const geometry = new BufferGeometry().setAttribute("position", new Float32BufferAttribute(corners, 3));
  geometry.computeVertexNormals();
  return geometry;
}

/** Each cell is split along the diagonal that the physics uses. */
function meshOf({ heights, scale: [width, height, depth] }: Heightfield): Trimesh {
  const [rows, columns] = [heights.length, heights[0]?.length ?? 0];
  const vertices = heights.flatMap((line, row) => line.map((y, column): Vec3 => [(column / (columns - 1) - 0.5) * width, y * height, (row / (rows - 1) - 0.5) * depth]));
  const triangles: Trimesh["triangles"] = [];
  for (let row = 0; row < rows - 1; row += 1) {
    for (let corner = row * columns; corner < (row + 1) * columns - 1; corner += 1) {
      triangles.push([corner, corner + columns, corner + 1], [corner + columns, corner + columns + 1, corner + 1]);
    }
  }
  return { vertices, triangles };
}
