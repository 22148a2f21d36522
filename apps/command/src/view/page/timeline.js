/** @import { Frame, Summary } from "./game.js" */

import { OTHER_COLOR } from "./lines.js";
import { byId, element } from "./panels.js";

const MARK_COLOR = "#8fb4ff";
const FAILED_COLOR = "#ff4d4d";

/** The scrub bar, and under it a lane of marks for each kind of thing that happens. */
export class Timeline {
  #summary;
  #steps;
  #scrub = byId("scrub", HTMLInputElement);
  #lanes = byId("lanes", HTMLElement);
  /** @type {{ button: HTMLButtonElement, lane: number, way: "previous" | "next" }[]} */
  #jumps = [];

  /** @param {Summary} summary @param {number} steps @param {(step: number) => void} goTo */
  constructor(summary, steps, goTo) {
    this.#summary = summary;
    this.#steps = Math.max(steps, 1);
    this.#scrub.max = `${steps}`;
    this.#scrub.addEventListener("input", () => goTo(this.#scrub.valueAsNumber));
    for (const [lane, { name, count }] of (summary.sides[0]?.lanes ?? []).entries()) {
      const buttons = /** @type {const} */ (["previous", "next"]).map((way) => {
        const button = element("button", { id: `${way}-${name}`, ariaLabel: `The ${way} step with ${name}` }, way === "next" ? "›" : "‹");
        button.addEventListener("click", () => goTo(Number(button.value)));
        this.#jumps.push({ button, lane, way });
        return button;
      });
      const canvas = element("canvas", {});
      canvas.addEventListener("click", ({ offsetX }) => goTo(Math.round((offsetX / canvas.clientWidth) * steps)));
      new ResizeObserver(() => this.#drawMarks(canvas, lane)).observe(canvas);
      this.#lanes.append(element("span", {}, `${name} (${count})`), ...buttons, element("div", { className: "lane" }, canvas));
    }
  }

  /** @param {Frame} frame @param {boolean} isLatest Whether no other step has been asked for since. @returns {void} */
  show({ step, sides }, isLatest) {
    if (isLatest) this.#scrub.value = `${step}`;
    this.#lanes.style.setProperty("--at", `${(100 * step) / this.#steps}%`);
    for (const { button, lane, way } of this.#jumps) {
      const steps = sides.flatMap((side) => side.lanes[lane]?.[way] ?? []);
      button.disabled = steps.length === 0;
      button.value = `${way === "next" ? Math.min(...steps) : Math.max(...steps)}`;
    }
  }

  /** @param {HTMLCanvasElement} canvas @param {number} lane @returns {void} */
  #drawMarks(canvas, lane) {
    Object.assign(canvas, { width: canvas.clientWidth, height: canvas.clientHeight });
    const pen = canvas.getContext("2d");
    if (!pen) return;
    const height = canvas.height / this.#summary.sides.length;
    for (const [side, { lanes, failedStep }] of this.#summary.sides.entries()) {
      for (const step of lanes[lane]?.marks ?? []) {
        const isPastFailure = lanes[lane]?.name === "checks" && step >= (failedStep ?? Infinity);
        pen.fillStyle = isPastFailure ? FAILED_COLOR : side === 0 ? MARK_COLOR : `rgb(${OTHER_COLOR.join(" ")})`;
        pen.fillRect(Math.floor((step / this.#steps) * (canvas.width - 2)), side * height + 1, 2, height - 2);
      }
    }
  }
}
