import type { DebugLines } from "lockstep-browser";
import { BufferAttribute, BufferGeometry, DynamicDrawUsage, Group, LineBasicMaterial, LineSegments } from "three";

type Segments = LineSegments<BufferGeometry, LineBasicMaterial>;

/** What the physics sees, drawn through the models so that none hides its collider. */
export class Wireframe extends Group {
  readonly #byKind = new Map<string, Segments>();

  show(batches: DebugLines[]): void {
    for (const segments of this.#byKind.values()) segments.visible = false;
    for (const [order, { kind, color, positions }] of batches.entries()) {
      const segments = this.#byKind.get(kind) ?? this.#addKind(kind, color);
      fill(segments, positions);
      segments.visible = true;
      segments.renderOrder = 1 + order;
    }
  }

  /** Frees what the GPU holds of it. */
  release(): void {
    for (const { geometry, material } of this.#byKind.values()) {
      geometry.dispose();
      material.dispose();
    }
  }

  #addKind(kind: string, color: number): Segments {
    // Transparent things are drawn last, and so must these be.
    const material = new LineBasicMaterial({ color, depthTest: false, transparent: true, toneMapped: false, fog: false });
    const segments = new LineSegments(new BufferGeometry(), material);
    // Its bounds would have to be found again in every frame.
    segments.frustumCulled = false;
    this.#byKind.set(kind, segments);
    this.add(segments);
    return segments;
  }
}

function fill(segments: Segments, positions: Float32Array): void {
  const buffer = segments.geometry.attributes["position"];
  if (buffer && buffer.array.length >= positions.length) {
    buffer.array.set(positions);
    buffer.needsUpdate = true;
  } else {
    // A buffer on the GPU cannot grow.
    segments.geometry.dispose();
    segments.geometry = new BufferGeometry().setAttribute("position", new BufferAttribute(positions, 3).setUsage(DynamicDrawUsage));
  }
  segments.geometry.setDrawRange(0, positions.length / 3);
}
