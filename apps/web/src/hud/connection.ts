import type { SessionStatus, Status, Types } from "lockstep-browser";

import { button, byId, count, onChange } from "../dom.ts";
import { addressOf } from "../rooms.ts";
import type { Showing } from "../sample.ts";
import { clearAlert, showAlert } from "./messages.ts";

/** A room's game never stands still for this long, and a dead connection takes longer to be given up. */
const STALLED_MS = 1500;

/** The notes that say that the player is cut off, has an earlier game, or has one that is not being saved. */
export function mountConnection<T extends Types>({ sample, host, router, signal }: Showing<T>): (status: Status) => void {
  const [banner, text, alone] = [byId("connection", HTMLElement), byId("connection-text", HTMLElement), byId("play-alone", HTMLButtonElement)];
  const playAlone = (displaced?: number): void => {
    clearAlert();
    try {
      host.playAlone(displaced);
      if (sample.predicting) host.shareLocally(sample.predicting);
      router.moveLive(addressOf(sample.name));
    } catch (error) {
      showAlert(error, "This game cannot go on alone");
    }
  };
  const watch = (displaced: number): void => {
    try {
      router.watch(host.displacedFile(displaced));
    } catch (error) {
      showAlert(error, "There is no replay of it");
    }
  };
  alone.addEventListener("click", () => playAlone(), { signal });

  const showBanner = onChange(({ words, canPlayAlone }: { words: string; canPlayAlone: boolean }) => {
    text.textContent = words;
    banner.hidden = words === "";
    alone.hidden = !canPlayAlone;
  });
  const offerDisplaced = onChange((lengths: number[]) => {
    if (lengths.length === 0) return;
    const longest = lengths.indexOf(Math.max(...lengths));
    const offers = [button("play-displaced", "Play it on", () => playAlone(longest)), button("watch-displaced", "Watch it", () => watch(longest))];
    showAlert("this room went on with another one while you were away.", "Your earlier game is kept", ...offers);
  });
  const showUnsaved = onChange((isUnsaved: boolean) => (byId("unsaved", HTMLElement).hidden = !isUnsaved));
  let lastStep = { step: -1, at: 0 };
  document.addEventListener("visibilitychange", () => (lastStep.at = performance.now()), { signal });
  return ({ step, session, me, players }) => {
    if (step !== lastStep.step || document.hidden) lastStep = { step, at: performance.now() };
    showBanner({
      words: session ? describe(session, performance.now() - lastStep.at > STALLED_MS) : "",
      canPlayAlone: host.room() !== undefined && players.some(({ id }) => id === me),
    });
    offerDisplaced(session?.displaced.map(({ steps }) => steps) ?? []);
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
