import type { Frame } from "lockstep-browser";
import { Group, Mesh, MeshBasicMaterial, OctahedronGeometry, Vector3 } from "three";

const MAX_SPARKS = 60;
const SPARKS_IN_A_BURST = 10;
const LIFE_SECONDS = 0.45;

interface Spark {
  mesh: Mesh;
  velocity: Vector3;
  size: number;
  born: number;
}

/** Decoration at an impact. It is no part of the world. */
export class Sparks extends Group {
  readonly #geometry = new OctahedronGeometry();
  readonly #material = new MeshBasicMaterial({ color: "#ffe9a8" });
  #sparks: Spark[] = [];

  /** `size` is about how far they fly. */
  burst(point: readonly number[], size: number): void {
    for (let made = 0; made < SPARKS_IN_A_BURST && this.#sparks.length < MAX_SPARKS; made += 1) {
      const mesh = new Mesh(this.#geometry, this.#material);
      mesh.position.fromArray(point);
      const velocity = new Vector3().randomDirection().multiplyScalar((size / LIFE_SECONDS) * (0.5 + Math.random()));
      this.#sparks.push({ mesh, velocity, size, born: performance.now() });
    }
  }

  /** Whether any are left. */
  animate({ seconds, reducedMotion }: Frame): boolean {
    const age = (spark: Spark): number => (performance.now() - spark.born) / 1000 / LIFE_SECONDS;
    this.#sparks = this.#sparks.filter((spark) => !reducedMotion && age(spark) < 1);
    this.clear();
    for (const spark of this.#sparks) {
      spark.mesh.position.addScaledVector(spark.velocity, seconds);
      spark.mesh.scale.setScalar(spark.size * 0.07 * (1 - age(spark)));
      this.add(spark.mesh);
    }
    return this.#sparks.length > 0;
  }
}
