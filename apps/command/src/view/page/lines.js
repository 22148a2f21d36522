/** @import { Camera } from "./camera.js" */
/** @import { Batch, Triple } from "./game.js" */

/** @type {Triple} As `--other` in the style sheet. */
export const OTHER_COLOR = [0xff, 0x6a, 0xd5];

// Lines hide nothing, so there is no depth test, and they fade with distance instead.
const VERTEX_SHADER = `
  attribute vec3 position;
  uniform vec3 eye;
  uniform mat3 axes;
  uniform vec2 reach;
  uniform float range;
  varying float depth;
  void main() {
    vec3 seen = (position - eye) * axes / range;
    depth = -seen.z;
    gl_Position = vec4(seen.xy / reach, depth - 0.002, depth);
  }`;
const FRAGMENT_SHADER = `
  precision mediump float;
  uniform vec4 color;
  varying float depth;
  void main() {
    gl_FragColor = color * clamp(1.3 / (0.3 + depth), 0.15, 1.0);
  }`;

/** Draws batches of lines on a canvas. */
export class Lines {
  #gl;
  #program;
  /** @type {Map<string, WebGLBuffer>} By the hash of a batch. */
  #buffers = new Map();

  /** @param {WebGLRenderingContext} gl */
  constructor(gl) {
    this.#gl = gl;
    this.#program = gl.createProgram();
    for (const [type, source] of /** @type {const} */ ([[gl.VERTEX_SHADER, VERTEX_SHADER], [gl.FRAGMENT_SHADER, FRAGMENT_SHADER]])) {
      const shader = gl.createShader(type);
      if (!shader) throw new Error("WebGL has stopped working.");
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(this.#program, shader);
    }
    gl.linkProgram(this.#program);
    gl.useProgram(this.#program);
    gl.enableVertexAttribArray(0);
    gl.enable(gl.BLEND);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
  }

  /** The second side is drawn beneath the first, so that it shows only where they differ. @param {Batch[]} batches @param {Camera} camera @returns {void} */
  draw(batches, camera) {
    const gl = this.#gl;
    const canvas = /** @type {HTMLCanvasElement} */ (gl.canvas);
    const [width, height] = [Math.round(canvas.clientWidth * devicePixelRatio), Math.round(canvas.clientHeight * devicePixelRatio)];
    if (width !== canvas.width || height !== canvas.height) Object.assign(canvas, { width, height });
    gl.viewport(0, 0, width, height);
    gl.clear(gl.COLOR_BUFFER_BIT);

    const { eye, right, up, back, across, upward } = camera.pose;
    gl.uniform3fv(this.#uniform("eye"), eye);
    gl.uniformMatrix3fv(this.#uniform("axes"), false, [...right, ...up, ...back]);
    gl.uniform2f(this.#uniform("reach"), across, upward);
    gl.uniform1f(this.#uniform("range"), camera.distance);
    const isInFirst = new Set(batches.filter(({ side }) => side === 0).map(({ hash }) => hash));
    for (const batch of batches.toSorted((a, b) => b.side - a.side)) {
      if (batch.side === 0 || !isInFirst.has(batch.hash)) this.#drawBatch(batch);
    }
    for (const [hash, buffer] of this.#buffers) {
      if (batches.some((batch) => batch.hash === hash)) continue;
      gl.deleteBuffer(buffer);
      this.#buffers.delete(hash);
    }
  }

  /** @param {Batch} batch @returns {void} */
  #drawBatch({ side, kind, color, hash, positions }) {
    const gl = this.#gl;
    const kept = this.#buffers.get(hash);
    const buffer = kept ?? gl.createBuffer();
    gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
    if (!kept) gl.bufferData(gl.ARRAY_BUFFER, positions, gl.STATIC_DRAW);
    this.#buffers.set(hash, buffer);
    gl.vertexAttribPointer(0, 3, gl.FLOAT, false, 0, 0);
    // A level has so many lines that at full strength it would hide what moves.
    const opacity = kind === "fixed" ? 0.35 : 1;
    gl.uniform4fv(this.#uniform("color"), [...(side === 0 ? color : OTHER_COLOR), 0xff].map((part) => (opacity * part) / 0xff));
    gl.drawArrays(gl.LINES, 0, positions.length / 3);
  }

  /** @param {string} name @returns {WebGLUniformLocation | null} */
  #uniform(name) {
    return this.#gl.getUniformLocation(this.#program, name);
  }
}
