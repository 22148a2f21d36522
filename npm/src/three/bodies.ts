import { BackSide, Color, type ColorRepresentation, DoubleSide, Group, type Material, Matrix4, MeshStandardMaterial, type Object3D, Quaternion, Vector3 } from "three";

import type { BodyKind, Drawable, Poses } from "../browser.ts";
import { Batch } from "./batch.ts";
import { type Model, modelOf } from "./geometry.ts";

const FIXED_COLOR = 0x8a94a6;
const MOVING_COLOR = 0xe0a458;

export interface DrawnBody {
  id: number;
  tag: number;
  kind: BodyKind;
}

/** Both functions are asked when a body appears, and again when its tag, its kind or its colliders change. */
export interface BodiesOptions {
  /** Gives an object of your own to draw for a body, `null` for nothing, or `undefined` for its default mesh. */
  object?(body: DrawnBody): Object3D | null | undefined;
  /** The colour of its default mesh. */
  color?(body: DrawnBody): ColorRepresentation | undefined;
  /** Of all the default meshes. Keep it white, as each colour is multiplied by it. */
  material?: Material;
}

/** What is drawn for one body. */
interface Look {
  id: number;
  tag: number;
  revision: number;
  object?: Object3D;
  parts: { model: Model; local: Matrix4; color: Color }[];
}

const matrix = new Matrix4();
const position = new Vector3();
const rotation = new Quaternion();
const UNSCALED = new Vector3(1, 1, 1);

/**
 * A group that holds something for each body of a `Host` or a `Driver`. By default that is its colliders, but for sensors,
 * with all those of one shape in one instanced mesh. A body that is out of play is not drawn.
 */
export class Bodies extends Group {
  readonly #source: Drawable;
  readonly #options: BodiesOptions;
  /** A mesh's triangles may face either way. A front that cast shadows too would speckle itself. */
  readonly #defaultMaterial = new MeshStandardMaterial({ side: DoubleSide, shadowSide: BackSide });
  readonly #batches = new Map<string, Batch>();
  /** In the order of the poses. */
  #looks: Look[] = [];
  #poses: Poses | undefined;

  constructor(source: Drawable, options: BodiesOptions = {}) {
    super();
    this.#source = source;
    this.#options = options;
  }

  /** Brings it up to date. Call it before each render; in a `Loop`, with the frame's poses. */
  update(poses: Poses = this.#source.poses()): void {
    this.#poses = poses;
    const revisions = this.#source.colliderRevisions();
    const isCurrent = (look: Look, index: number): boolean => look.revision === revisions[index] && look.tag === poses.tag(index);
    if (poses.count !== this.#looks.length || !this.#looks.every(isCurrent)) {
      const former = new Map(this.#looks.map((look) => [look.id, look]));
      this.#setLooks(
        Array.from(revisions, (revision, index) => {
          const look = former.get(poses.id(index));
          return look && isCurrent(look, index) ? look : this.#lookOf(poses.id(index), poses.tag(index), revision);
        }),
      );
    }
    this.#looks.forEach(({ object }, index) => object && copyPose(poses, index, object.position, object.quaternion));
    for (const batch of this.#batches.values()) {
      batch.pose((index) => {
        copyPose(poses, index, position, rotation);
        return matrix.compose(position, rotation, UNSCALED);
      });
    }
  }

  /** Puts any object where a body was at the last `update`, as for a camera's target. It says whether there is such a body. */
  place(body: number, object: Object3D): boolean {
    const index = this.#poses?.indexOf(body) ?? -1;
    if (this.#poses && index >= 0) copyPose(this.#poses, index, object.position, object.quaternion);
    return index >= 0;
  }

  /** Frees the default meshes. Objects of your own are only removed, here and when their body goes. */
  override dispose(): void {
    this.#setLooks([]);
    this.#defaultMaterial.dispose();
  }

  #lookOf(id: number, tag: number, revision: number): Look {
    const { world } = this.#source;
    const look: Look = { id, tag, revision, parts: [] };
    if (!world.isEnabled(id)) return look;
    const body: DrawnBody = { id, tag, kind: world.kind(id) ?? "dynamic" };
    const object = this.#options.object?.(body);
    if (object !== undefined) return object ? { ...look, object } : look;
    const color = new Color(this.#options.color?.(body) ?? (body.kind === "fixed" ? FIXED_COLOR : MOVING_COLOR));
    for (const { desc } of world.colliders(id)) {
      if (desc.sensor) continue;
      const model = modelOf(desc.shape, this.#source);
      const turn = new Quaternion(...(desc.rotation ?? [])).normalize();
      const local = new Matrix4().compose(new Vector3(...(desc.position ?? [])), turn, new Vector3(...model.scale));
      look.parts.push({ model, local, color });
    }
    return look;
  }

  #setLooks(looks: Look[]): void {
    const objects = new Set(looks.map(({ object }) => object));
    for (const { object } of this.#looks) if (object && !objects.has(object)) this.remove(object);
    for (const object of objects) if (object && object.parent !== this) this.add(object);
    this.#looks = looks;

    for (const batch of this.#batches.values()) batch.instances = [];
    looks.forEach(({ parts }, body) => {
      for (const { model, local, color } of parts) this.#batchOf(model).instances.push({ body, local, color });
    });
    for (const [key, batch] of this.#batches) {
      if (batch.instances.length > 0) {
        batch.resize();
      } else {
        batch.dispose();
        this.#batches.delete(key);
      }
    }
  }

  #batchOf(model: Model): Batch {
    const batch = this.#batches.get(model.key) ?? new Batch(this, model.build(), this.#options.material ?? this.#defaultMaterial);
    this.#batches.set(model.key, batch);
    return batch;
  }
}

function copyPose(poses: Poses, index: number, toPosition: Vector3, toRotation: Quaternion): void {
  toPosition.fromArray(poses.numbers, poses.positionOffset(index));
  toRotation.fromArray(poses.numbers, poses.rotationOffset(index));
}
