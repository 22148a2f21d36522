import type { SessionStatus, Status, Types } from "lockstep-browser";

import { byId, count, onChange } from "../dom.ts";
import { addressOf } from "../rooms.ts";
import type { Showing } from "../sample.ts";
import { showAlert } from "./messages.ts";

/** A room's game never stands still for this long, and a dead connection takes longer to be given up. */
const STALLED_MS = 1500;

/** The notes that say that the player is cut off, and that the game is not being saved. */
export function mountConnection<T extends Types>({ sample, host, router, signal }: Showing<T>): (status: Status) => void {
  const [banner, text, alone] = [byId("connection", HTMLElement), byId("connection-text", HTMLElement), byId("play-alone", HTMLButtonElement)];
  const playAlone = (): void => {
    try {
      host.playAlone();
      if (sample.isSteered) host.shareLocally({ prediction: true });
      router.moveLive(addressOf(sample.name));
    } catch (error) {
      showAlert(error, "This game cannot go on alone");
    }
  };
  alone.addEventListener("click", playAlone, { signal });

  const showBanner = onChange((words: string) => {
    text.textContent = words;
    banner.hidden = words === "";
    alone.hidden = host.room() === undefined;
  });
  const showUnsaved = onChange((isUnsaved: boolean) => (byId("unsaved", HTMLElement).hidden = !isUnsaved));
  let lastStep = { step: -1, at: 0 };
  return ({ step, session }) => {
    if (step !== lastStep.step || document.hidden) lastStep = { step, at: performance.now() };
    showBanner(session ? describe(session, performance.now() - lastStep.at > STALLED_MS) : "");
    showUnsaved(host.storageProblem() !== null);
  };
}

function describe({ phase, problem, waitingFor, inputsWaiting }: SessionStatus, isStalled: boolean): string {
  if (phase === "closed") return `You are out of the room: ${problem}.`;
  const isCutOff = (phase === "connecting" || phase === "reconnecting") && problem !== null;
  if (!isCutOff && !isStalled) return "";
  const state = isCutOff ? `No connection (${problem}). Trying again…` : `Waiting for ${waitingFor ?? "the connection"}…`;
  return inputsWaiting === 0 ? state : `${state} Your ${count(inputsWaiting, "move")} will be played when the game goes on.`;
}
