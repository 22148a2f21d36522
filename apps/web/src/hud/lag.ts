import type { Host, Types } from "lockstep-browser";

import { element, slider } from "../dom.ts";

const MAX_ADDED_MS = 400;

// Made once, so that they keep their values while a replay is watched.
const prediction = element("input", { id: "prediction", type: "checkbox", role: "switch", checked: true });
const latency = Object.assign(slider("latency", 0, MAX_ADDED_MS, 0), { step: "10" });

/** A switch for prediction and a slider for added latency, so that a player can feel what each does. */
export function mountLagControls<T extends Types>(host: Host<T>, controls: HTMLElement, signal: AbortSignal): void {
  const caption = element("span");
  const apply = (): void => {
    caption.textContent = `Added latency: ${latency.value} ms`;
    host.control({ addedLatencyMs: latency.valueAsNumber });
    host.control({ prediction: prediction.checked });
  };
  for (const input of [prediction, latency]) input.addEventListener("input", apply, { signal });
  apply();
  controls.prepend(element("label", {}, "Prediction", prediction), element("label", { className: "wide" }, caption, latency));
}
