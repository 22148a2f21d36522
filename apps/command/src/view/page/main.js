/** @import { Frame, Summary } from "./game.js" */

import { Camera } from "./camera.js";
import { fetchBodyOnRay, fetchFrame, fetchSummary } from "./game.js";
import { Lines } from "./lines.js";
import { byId, Kinds, showAlert, showFrame, showSummary } from "./panels.js";
import { Timeline } from "./timeline.js";

/** A slow frame is not made up beyond this. */
const LONGEST_FRAME_SECONDS = 0.5;

class Page {
  #summary;
  #steps;
  #timeline;
  #camera;
  #lines;
  #kinds = new Kinds();
  #stepField = byId("step", HTMLInputElement);
  #bodyField = byId("body-id", HTMLInputElement);
  /** The step that is wanted, with a fraction while it plays. */
  #step = 0;
  /** @type {string | null} */
  #body = null;
  /** @type {Frame | undefined} */
  #frame;
  #isPlaying = false;
  #isUpdating = false;
  #isFitted = false;

  /** @param {Summary} summary */
  constructor(summary) {
    this.#summary = summary;
    this.#steps = Math.max(...summary.sides.map(({ steps }) => steps));
    this.#timeline = new Timeline(summary, this.#steps, (step) => this.#goTo(step));
    const canvas = byId("world", HTMLCanvasElement);
    this.#camera = new Camera(canvas, {
      moved: () => this.#draw(),
      clicked: (ray) => void fetchBodyOnRay(this.#frame?.step ?? 0, ray).then((body) => this.#select(body), showAlert),
    });
    const gl = canvas.getContext("webgl");
    this.#lines = gl && new Lines(gl);
    if (!gl) showAlert("This browser has no WebGL, so the world is not drawn. The rest works.");
    new ResizeObserver(() => this.#draw()).observe(canvas);
    showSummary(summary);
    this.#mountControls();
    this.#update();
  }

  /** @returns {void} */
  #mountControls() {
    /** @type {Record<string, () => void>} */
    const buttons = {
      play: () => this.#togglePlay(),
      back: () => this.#goTo(Math.floor(this.#step) - 1),
      forward: () => this.#goTo(Math.floor(this.#step) + 1),
      fit: () => this.#fit(true),
      jump: () => {
        this.#goTo(this.#summary.parting?.step ?? 0);
        this.#select(this.#summary.parting?.body ?? null);
      },
    };
    for (const [id, act] of Object.entries(buttons)) byId(id, HTMLButtonElement).addEventListener("click", act);
    addEventListener("keydown", (event) => {
      const id = { " ": "play", ArrowLeft: "back", ArrowRight: "forward" }[event.key];
      // These keys have their own meaning in a field, and Space on a button.
      const isTaken = event.target instanceof Element && event.target.matches(id === "play" ? "input, select, button" : "input, select");
      if (id === undefined || isTaken || event.altKey || event.metaKey) return;
      event.preventDefault();
      buttons[id]?.();
    });
    this.#stepField.addEventListener("change", () => this.#goTo(Math.floor(this.#stepField.valueAsNumber) || 0));
    this.#bodyField.addEventListener("change", () => this.#select(/^\s*(\d{1,19})\s*$/.exec(this.#bodyField.value)?.[1] ?? null));
    this.#stepField.addEventListener("focus", () => this.#goTo(this.#step));
    for (const id of ["kinds", "follow"]) byId(id, HTMLElement).addEventListener("change", () => this.#draw());
  }

  /** @param {number} step @returns {void} */
  #goTo(step) {
    this.#step = Math.max(0, Math.min(step, this.#steps));
    this.#isPlaying = false;
    this.#update();
  }

  /** @returns {void} */
  #togglePlay() {
    this.#isPlaying = !this.#isPlaying;
    if (this.#isPlaying && this.#step >= this.#steps) this.#step = 0;
    this.#update();
  }

  /** @param {string | null} body @returns {void} */
  #select(body) {
    this.#body = body;
    this.#bodyField.value = body ?? "";
    this.#update();
  }

  /** @returns {void} */
  #update() {
    if (this.#isUpdating) return;
    this.#isUpdating = true;
    void this.#followWishes().catch((error) => {
      this.#isUpdating = false;
      showAlert(error);
    });
  }

  /** Fetches one frame at a time, until it shows what is wanted and is not playing. @returns {Promise<void>} */
  async #followWishes() {
    const isShown = () => this.#frame?.step === Math.floor(this.#step) && this.#frame.body === this.#body;
    for (let last = performance.now(); this.#isPlaying || !isShown(); ) {
      if (!isShown()) this.#show(await fetchFrame(Math.floor(this.#step), this.#body, this.#frame));
      byId("play", HTMLElement).textContent = this.#isPlaying ? "Pause" : "Play";
      if (!this.#isPlaying) continue;
      await new Promise(requestAnimationFrame);
      const seconds = Math.min((performance.now() - last) / 1000, LONGEST_FRAME_SECONDS);
      last = performance.now();
      if (this.#isPlaying) this.#step = Math.min(this.#step + seconds * this.#summary.rate * Number(byId("speed", HTMLSelectElement).value), this.#steps);
      this.#isPlaying &&= this.#step < this.#steps;
    }
    byId("play", HTMLElement).textContent = "Play";
    this.#isUpdating = false;
  }

  /** @param {Frame} frame @returns {void} */
  #show(frame) {
    this.#frame = frame;
    showFrame(frame, this.#summary);
    this.#timeline.show(frame, frame.step === Math.floor(this.#step));
    this.#stepField.value = `${frame.step}`;
    byId("clock", HTMLElement).textContent = `of ${this.#steps} · ${(frame.step / this.#summary.rate).toFixed(2)} s`;
    if (!this.#isFitted) this.#fit(false);
    this.#draw();
  }

  /** A floor is often far larger than the game on it, so at first it is left out. @param {boolean} hasFixed @returns {void} */
  #fit(hasFixed) {
    const batches = this.#frame?.batches.filter(({ positions }) => positions.length > 0) ?? [];
    const loose = batches.filter(({ kind }) => kind !== "fixed");
    this.#camera.fit((hasFixed || loose.length === 0 ? batches : loose).map(({ positions }) => positions));
    this.#isFitted = batches.length > 0;
    this.#draw();
  }

  /** @returns {void} */
  #draw() {
    const followed = this.#frame?.sides.find(({ body }) => body)?.body;
    if (followed && byId("follow", HTMLInputElement).checked) this.#camera.target = followed.position;
    this.#lines?.draw(this.#kinds.filter(this.#frame?.batches ?? []), this.#camera);
  }
}

fetchSummary().then((summary) => new Page(summary)).catch(showAlert);
