import { byId } from "../dom.ts";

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

export function clearAlert(): void {
  alertLine.hidden = true;
}

/** Shows a few large words for a moment. */
export function cheer(words: string): void {
  cheerLine.textContent = words;
  clearTimeout(cheerTimer);
  cheerTimer = setTimeout(() => cheerLine.replaceChildren(), CHEER_MS);
}
