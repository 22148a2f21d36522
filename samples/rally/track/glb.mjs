// Writes nodes and triangle meshes as one binary glTF file.

const COMPONENT_TYPES = new Map([
  [Uint8Array, 5121],
  [Uint16Array, 5123],
  [Float32Array, 5126],
]);
const [VERTICES, INDICES] = [34962, 34963];

export class Glb {
  #json = { asset: { version: "2.0" }, scene: 0, nodes: [], meshes: [], materials: [], accessors: [], bufferViews: [] };
  #chunks = [];
  #length = 0;

  /**
   * Adds a mesh, and gives its index. With no normals, it is drawn with flat faces.
   * @param {{ points: number[][], triangles: number[][], colours: number[][] }} mesh Colours are sRGB, from 0 to 255.
   * @returns {number}
   */
  addMesh({ points, triangles, colours }) {
    const positions = Float32Array.from(points.flat());
    const [min, max] = [Math.min, Math.max].map((pick) =>
      [0, 1, 2].map((axis) => Math.fround(points.reduce((best, point) => pick(best, point[axis]), points[0][axis]))),
    );
    const linear = colours.flatMap((colour) => [...colour.map((part) => Math.round(255 * (part / 255) ** 2.2)), 255]);
    const attributes = {
      POSITION: this.#addAccessor(positions, VERTICES, { type: "VEC3", count: points.length, min, max }),
      COLOR_0: this.#addAccessor(Uint8Array.from(linear), VERTICES, { type: "VEC4", count: points.length, normalized: true }),
    };
    const indices = this.#addAccessor(Uint16Array.from(triangles.flat()), INDICES, { type: "SCALAR", count: 3 * triangles.length });
    this.#json.materials[0] = { pbrMetallicRoughness: { metallicFactor: 0, roughnessFactor: 0.95 } };
    return this.#json.meshes.push({ primitives: [{ attributes, indices, material: 0 }] }) - 1;
  }

  /** @param {object} node As glTF has it. */
  addNode(node) {
    this.#json.nodes.push(node);
  }

  /** @returns {Buffer} */
  toBytes() {
    const scenes = [{ nodes: [...this.#json.nodes.keys()] }];
    const text = JSON.stringify({ ...this.#json, scenes, buffers: [{ byteLength: this.#length }] });
    const json = Buffer.from(text.padEnd(Math.ceil(text.length / 4) * 4));
    const words = (...numbers) => Buffer.from(Uint32Array.from(numbers).buffer);
    const body = [words(json.length), Buffer.from("JSON"), json, words(this.#length), Buffer.from("BIN\0"), ...this.#chunks];
    return Buffer.concat([Buffer.from("glTF"), words(2, 28 + json.length + this.#length), ...body]);
  }

  #addAccessor(values, target, accessor) {
    const view = { buffer: 0, byteOffset: this.#length, byteLength: values.byteLength, target };
    const chunk = Buffer.concat([Buffer.from(values.buffer)], Math.ceil(values.byteLength / 4) * 4);
    this.#chunks.push(chunk);
    this.#length += chunk.length;
    const bufferView = this.#json.bufferViews.push(view) - 1;
    return this.#json.accessors.push({ bufferView, componentType: COMPONENT_TYPES.get(values.constructor), ...accessor }) - 1;
  }
}
