import type { Body, Frame } from "lockstep-browser";
import {
  DirectionalLight,
  Group,
  HemisphereLight,
  MathUtils,
  Mesh,
  NeutralToneMapping,
  type Object3D,
  PerspectiveCamera,
  type Ray,
  Raycaster,
  Scene,
  Vector2,
  type Vector3,
  WebGLRenderer,
} from "three";

import { Sparks } from "./sparks.ts";
import { Wireframe } from "./wireframe.ts";

const MAX_PIXEL_RATIO = 2;

/** In degrees. */
interface FieldOfView {
  across: number;
  up: number;
}

/** The canvas and its renderer, which outlive any one game. With no WebGL it draws nothing. */
export class Screen {
  readonly canvas: HTMLCanvasElement;
  /** Called when what was drawn has been lost. */
  onChange: (() => void) | undefined;
  readonly #clear: Element;
  readonly #renderer: WebGLRenderer | undefined;

  /** `clear` marks the part of the canvas that no card covers. */
  constructor(canvas: HTMLCanvasElement, clear: Element) {
    this.canvas = canvas;
    this.#clear = clear;
    const context = canvas.getContext("webgl2", { alpha: true, antialias: true });
    if (context) {
      this.#renderer = new WebGLRenderer({ canvas, context, alpha: true });
      this.#renderer.shadowMap.enabled = true;
      this.#renderer.toneMapping = NeutralToneMapping;
    }
    const observer = new ResizeObserver(() => this.onChange?.());
    for (const box of [canvas, clear]) observer.observe(box);
    canvas.addEventListener("webglcontextrestored", () => this.onChange?.());
  }

  get canDraw(): boolean {
    return this.#renderer !== undefined;
  }

  get aspect(): number {
    return this.canvas.clientWidth / Math.max(this.canvas.clientHeight, 1);
  }

  /** Centres the camera's picture on the clear part, and zooms it so that `view` just fits there. */
  frame(camera: PerspectiveCamera, view: FieldOfView): void {
    const [whole, clear] = [this.canvas.getBoundingClientRect(), this.#clear.getBoundingClientRect()];
    const span = (degrees: number): number => 2 * Math.tan(MathUtils.degToRad(degrees / 2));
    const focalLength = Math.max(Math.min(clear.width / span(view.across), clear.height / span(view.up)), 1);
    camera.fov = MathUtils.radToDeg(2 * Math.atan(whole.height / 2 / focalLength));
    const offsetX = whole.left + whole.width / 2 - (clear.left + clear.width / 2);
    const offsetY = whole.top + whole.height / 2 - (clear.top + clear.height / 2);
    camera.setViewOffset(whole.width, whole.height, offsetX, offsetY, whole.width, whole.height);
  }

  render(scene: Scene, camera: PerspectiveCamera): void {
    const ratio = Math.min(devicePixelRatio, MAX_PIXEL_RATIO);
    const [width, height] = [Math.round(this.canvas.clientWidth * ratio), Math.round(this.canvas.clientHeight * ratio)];
    if (width !== this.canvas.width || height !== this.canvas.height) this.#renderer?.setSize(width, height, false);
    this.#renderer?.render(scene, camera);
  }
}

/** One game's scene: its lights, its camera, and a model for each body. */
export class Stage {
  readonly screen: Screen;
  readonly scene = new Scene();
  readonly camera = new PerspectiveCamera(40, 1, 0.1, 120);
  readonly sparks = new Sparks();
  readonly wireframe = new Wireframe();
  /** The models of the bodies. */
  readonly bodies = new Group();
  /** The least that must be seen, whatever the shape of the screen. */
  view: FieldOfView = { across: 44, up: 40 };
  readonly #sun = new DirectionalLight("#fff0dc", 2.2);
  readonly #placed = new Map<number, { tag: number; model: Object3D | undefined }>();
  /** A body's model is a clone of its tag's, and shares its geometry. */
  readonly #originals = new Map<number, Object3D | null>();

  constructor(screen: Screen) {
    this.screen = screen;
    this.#sun.castShadow = true;
    // As fine as the screen can show.
    const pixels = Math.max(screen.canvas.clientWidth, screen.canvas.clientHeight) * devicePixelRatio;
    this.#sun.shadow.mapSize.setScalar(MathUtils.clamp(MathUtils.ceilPowerOfTwo(pixels), 256, 2048));
    this.#sun.shadow.radius = 2.5;
    const sky = new HemisphereLight("#f1f0ff", "#b79fc4", 1.9);
    this.scene.add(sky, this.#sun, this.#sun.target, this.bodies, this.sparks, this.wireframe);
  }

  /** Casts shadows within `reach` of `centre`. */
  light(centre: Vector3, reach: number): void {
    this.#sun.target.position.copy(centre);
    this.#sun.position.set(-0.9, 1.7, 0.8).multiplyScalar(reach).add(centre);
    this.#sun.shadow.normalBias = reach / 250;
    const { camera } = this.#sun.shadow;
    Object.assign(camera, { left: -reach, right: reach, bottom: -reach, top: reach, near: 0.1, far: 4 * reach });
    camera.updateProjectionMatrix();
  }

  /** Makes, moves and removes models to match `bodies`. */
  place(bodies: Body[], modelFor: (tag: number) => Object3D | null): void {
    const tags = new Map(bodies.map(({ id, tag }) => [id, tag]));
    for (const [id, { tag, model }] of this.#placed) {
      // A new run may give an id to another kind of body.
      if (tags.get(id) !== tag) {
        model?.removeFromParent();
        this.#placed.delete(id);
      }
    }
    for (const { id, tag, position, rotation } of bodies) {
      if (!this.#originals.has(tag)) this.#originals.set(tag, modelFor(tag));
      if (!this.#placed.has(id)) this.#placed.set(id, { tag, model: this.#originals.get(tag)?.clone() });
      const model = this.#placed.get(id)?.model;
      if (!model) continue;
      if (!model.parent) this.bodies.add(model);
      model.position.fromArray(position);
      model.quaternion.fromArray(rotation);
    }
  }

  /** The ray from the camera through a pointer. */
  rayThrough({ clientX, clientY }: MouseEvent): Ray {
    const { left, top, width, height } = this.screen.canvas.getBoundingClientRect();
    const point = new Vector2(((clientX - left) / width) * 2 - 1, 1 - ((clientY - top) / height) * 2);
    const caster = new Raycaster();
    this.camera.updateMatrixWorld();
    caster.setFromCamera(point, this.camera);
    return caster.ray;
  }

  /** Whether the decoration wants another frame. */
  draw(frame: Frame): boolean {
    this.screen.frame(this.camera, this.view);
    const hasSparks = this.sparks.animate(frame);
    this.screen.render(this.scene, this.camera);
    return hasSparks;
  }

  dispose(): void {
    this.#sun.dispose();
    this.wireframe.release();
    for (const root of [this.scene, ...this.#originals.values()]) {
      root?.traverse((object) => {
        if (!(object instanceof Mesh)) return;
        object.geometry.dispose();
        object.material.map?.dispose();
        object.material.emissiveMap?.dispose();
        object.material.dispose();
      });
    }
  }
}

/** How much of the way to its goal a camera goes in a frame. Under reduced motion it cuts. */
export function easing({ seconds, reducedMotion }: Frame, perSecond: number): number {
  return reducedMotion ? 1 : 1 - Math.exp(-perSecond * seconds);
}
