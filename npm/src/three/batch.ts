import { type BufferGeometry, type Color, DynamicDrawUsage, InstancedMesh, type Material, MathUtils, type Matrix4, type Object3D } from "three";

/** One collider of one body. */
export interface Instance {
  /** The body's index among the poses. */
  body: number;
  /** Its place and size on that body. */
  local: Matrix4;
  color: Color;
}

/** All the colliders that share a geometry, drawn in one call. */
export class Batch {
  instances: Instance[] = [];
  readonly #parent: Object3D;
  #mesh: InstancedMesh;

  constructor(parent: Object3D, geometry: BufferGeometry, material: Material) {
    this.#parent = parent;
    this.#mesh = this.#add(geometry, material, 1);
  }

  /** Follows a change to `instances`. */
  resize(): void {
    const count = this.instances.length;
    if (count > this.#mesh.instanceMatrix.count) {
      const { geometry, material } = this.#mesh;
      this.#mesh.removeFromParent().dispose();
      this.#mesh = this.#add(geometry, material, MathUtils.ceilPowerOfTwo(count));
    }
    this.#mesh.count = count;
    this.instances.forEach(({ color }, slot) => this.#mesh.setColorAt(slot, color));
    if (this.#mesh.instanceColor) this.#mesh.instanceColor.needsUpdate = true;
  }

  /** `matrixOf` gives a body's pose, in a matrix that this may change. */
  pose(matrixOf: (body: number) => Matrix4): void {
    this.instances.forEach(({ body, local }, slot) => this.#mesh.setMatrixAt(slot, matrixOf(body).multiply(local)));
    this.#mesh.instanceMatrix.needsUpdate = true;
    this.#mesh.boundingSphere = null;
  }

  dispose(): void {
    this.#mesh.geometry.dispose();
    this.#mesh.removeFromParent().dispose();
  }

  #add(geometry: BufferGeometry, material: Material | Material[], capacity: number): InstancedMesh {
    const mesh = new InstancedMesh(geometry, material, capacity);
    mesh.instanceMatrix.setUsage(DynamicDrawUsage);
    // Its bounds change in every frame, and cost more to find than they save.
    mesh.frustumCulled = false;
    mesh.castShadow = mesh.receiveShadow = true;
    this.#parent.add(mesh);
    return mesh;
  }
}
