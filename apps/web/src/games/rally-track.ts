import type { Body } from "lockstep-browser";
import { type BufferGeometry, Group, InstancedMesh, Matrix4, Mesh, type Object3D, Quaternion, Vector3 } from "three";

const UNIT = new Vector3(1, 1, 1);

/** The level's model, with one draw call for all the copies of each mesh. */
export class TrackModel extends Group {
  /** By their bodies' tags, which the model gives them. */
  readonly #props = new Map<number, InstancedMesh>();
  readonly #batches: InstancedMesh[] = [];

  /** `model` is the scene of the glTF file that the level was baked from. */
  constructor(model: Object3D) {
    super();
    const copies = new Map<BufferGeometry, [Mesh, ...Mesh[]]>();
    for (const node of model.children) {
      if (node instanceof Mesh && !copies.get(node.geometry)?.push(node)) copies.set(node.geometry, [node]);
    }
    for (const nodes of copies.values()) {
      const [{ geometry, material, name, userData }] = nodes;
      const batch = new InstancedMesh(geometry, material, nodes.length);
      nodes.forEach((node, index) => batch.setMatrixAt(index, node.matrix));
      Object.assign(batch, { castShadow: !name.startsWith("Land"), receiveShadow: true, frustumCulled: false });
      if ("tag" in userData) this.#props.set(userData["tag"], batch);
      this.#batches.push(batch);
    }
    this.add(...this.#batches);
  }

  /** Puts each prop where its body is. */
  place(bodies: Body[]): void {
    const [matrix, position, rotation] = [new Matrix4(), new Vector3(), new Quaternion()];
    for (const batch of this.#props.values()) {
      batch.count = 0;
      batch.instanceMatrix.needsUpdate = true;
    }
    for (const body of bodies) {
      const batch = this.#props.get(body.tag);
      batch?.setMatrixAt(batch.count++, matrix.compose(position.fromArray(body.position), rotation.fromArray(body.rotation), UNIT));
    }
  }

  release(): void {
    for (const batch of this.#batches) batch.dispose();
  }
}
