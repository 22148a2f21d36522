import type { Notice, Types } from "lockstep-browser";

import { button, byId } from "../dom.ts";

const CHEER_MS = 1800;

const alertLine = byId("alert", HTMLElement);
const cheerLine = byId("cheer", HTMLElement);
let cheerTimer: ReturnType<typeof setTimeout> | undefined;

alertLine.addEventListener("click", clearAlert);

/** Says what went wrong, until it is tapped. The cause may quote a link or a peer, so it stays text. */
export function showAlert(cause: unknown, heading: string): void {
  alertLine.textContent = `${heading}: ${cause instanceof Error ? cause.message : String(cause)}`;
  alertLine.hidden = false;
}

/** Shows a notice, if it is of a problem. `watchDisplaced` opens the game that the room did not go on with. */
export function showProblem(notice: Notice<Types>, watchDisplaced?: () => void): void {
  if (notice.kind === "failed") showAlert(notice.reason, "The game's rules failed");
  if (notice.kind !== "problem") return;
  showAlert(notice.message, notice.cause === "seatLost" ? "Welcome back" : "Something went wrong");
  if (notice.cause !== "displaced" || !watchDisplaced) return;
  const watch = (): void => {
    try {
      watchDisplaced();
    } catch (error) {
      // After the tap on the alert has cleared it.
      setTimeout(() => showAlert(error, "There is no replay of it"));
    }
  };
  alertLine.append(" ", button("watch-displaced", "Watch yours", watch));
}

export function clearAlert(): void {
  alertLine.hidden = true;
}

/** Shows a few large words for a moment. */
export function cheer(words: string): void {
  cheerLine.textContent = words;
  clearTimeout(cheerTimer);
  cheerTimer = setTimeout(() => cheerLine.replaceChildren(), CHEER_MS);
}
