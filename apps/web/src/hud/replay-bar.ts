import type { Host, Status, Types } from "lockstep-browser";

import { byId, onChange } from "../dom.ts";
import { showAlert } from "./messages.ts";

/** Pause, speed and the scrub bar. It is hidden in a live game. */
export function mountReplayBar<T extends Types>(host: Host<T>, signal: AbortSignal): (status: Status) => void {
  const [pause, scrub] = [byId("pause", HTMLButtonElement), byId("scrub", HTMLInputElement)];
  const [speed, clock] = [byId("speed", HTMLSelectElement), byId("clock", HTMLElement)];
  byId("replay-bar", HTMLElement).hidden = host.status().replay === null;
  speed.value = "1";

  let isHeld = false;
  scrub.addEventListener("pointerdown", () => (isHeld = true), { signal });
  for (const type of ["pointerup", "pointercancel"]) addEventListener(type, () => (isHeld = false), { signal });
  scrub.addEventListener("input", () => host.control({ seek: scrub.valueAsNumber }), { signal });
  speed.addEventListener("change", () => host.control({ speed: Number(speed.value) }), { signal });
  const toggle = (): void => {
    const { step, replay } = host.status();
    const isAtEnd = step === replay?.steps;
    if (isAtEnd) host.control({ seek: 0 });
    host.control({ paused: !isAtEnd && !replay?.isPaused });
  };
  pause.addEventListener("click", toggle, { signal });

  const showLabel = onChange((label: string) => (pause.textContent = label));
  const showClock = onChange((text: string) => (clock.textContent = text));
  const showFailure = onChange((message: string | undefined) => {
    if (message) showAlert(message, "This replay does not match its record");
  });
  return ({ step, rate, replay }) => {
    if (!replay) return;
    scrub.max = `${replay.steps}`;
    if (!isHeld) scrub.value = `${replay.seeking ?? step}`;
    showLabel(step === replay.steps ? "Again" : replay.isPaused ? "Play" : "Pause");
    showClock(`${minutes(step / rate)} / ${minutes(replay.steps / rate)}`);
    showFailure(replay.failure?.message);
  };
}

function minutes(seconds: number): string {
  return `${Math.floor(seconds / 60)}:${`${Math.floor(seconds % 60)}`.padStart(2, "0")}`;
}
