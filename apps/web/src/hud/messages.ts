import type { Notice, Types } from "lockstep-browser";

import { button, byId } from "../dom.ts";

const CHEER_MS = 1800;

const alertLine = byId("alert", HTMLElement);
const cheerLine = byId("cheer", HTMLElement);
let cheerTimer: ReturnType<typeof setTimeout> | undefined;

export function messageOf(cause: unknown): string {
  return cause instanceof Error ? cause.message : String(cause);
}

/** Says what went wrong, until it is dismissed. The cause may quote a link or a peer, so it stays text. */
export function showAlert(cause: unknown, heading: string, ...offers: HTMLButtonElement[]): void {
  const dismiss = Object.assign(button("dismiss", "", clearAlert), { ariaLabel: "Dismiss" });
  alertLine.replaceChildren(dismiss, `${heading}: ${messageOf(cause)}`, ...offers);
  alertLine.hidden = false;
}

export function showOverBudget(cause: unknown, playAnyway: () => void): void {
  showAlert(cause, "This link was stopped, as it could freeze the page", button("play-anyway", "Play it anyway", playAnyway));
}

/** Shows a notice, if it is of a problem. */
export function showProblem(notice: Notice<Types>): void {
  if (notice.kind === "failed") showAlert(notice.reason, "The game's rules failed");
  if (notice.kind === "problem") showAlert(notice.message, notice.cause === "seatLost" ? "Welcome back" : "Something went wrong");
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
