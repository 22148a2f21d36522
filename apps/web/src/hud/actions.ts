import type { Status, Types } from "lockstep-browser";

import { byId, onChange } from "../dom.ts";
import { addressOf, newPlace, type Place, placeIn, roomAt } from "../rooms.ts";
import type { Showing } from "../sample.ts";
import { clearAlert, showAlert } from "./messages.ts";
import { offerInvitation, offerReplay, showInvitationStatus } from "./share.ts";

/** Each bot is a whole peer, with a world of its own. */
const MAX_BOTS = 3;

// The words of the button that ends the live game, and of its dialog, by their elements' ids.
const STARTING_AGAIN = {
  "new-game-label": "New",
  "new-game-rest": " game",
  "new-game-title": "Start a new game?",
  "new-game-text": "This one will be deleted. To keep it, take its replay first.",
  "confirm-new-game": "New game",
};
const LEAVING: typeof STARTING_AGAIN = {
  "new-game-label": "Leave",
  "new-game-rest": " the room",
  "new-game-title": "Leave this room?",
  "new-game-text": "You will give up your seat, and play alone. The others play on.",
  "confirm-new-game": "Leave",
};

/** The buttons that every game has. */
export function mountActions<T extends Types>(showing: Showing<T>): (status: Status) => void {
  const { sample, host, router, signal } = showing;
  const isReplay = host.status().replay !== null;
  const action = (id: string, isShown: boolean, act: () => void): HTMLButtonElement => {
    const button = Object.assign(byId(id, HTMLButtonElement), { hidden: !isShown });
    button.addEventListener("click", () => button.ariaDisabled === "true" || act(), { signal });
    return button;
  };

  const playLive = action("play-live", isReplay, () => {
    clearAlert();
    router.play(addressOf(sample.name));
  });
  playLive.textContent = router.liveAddress ? "Back to my game" : "Play it yourself";
  action("share", true, () => offerReplay(showing));
  byId("share-label", HTMLElement).textContent = isReplay ? "Share" : "Replay";
  byId("share-rest", HTMLElement).hidden = isReplay;
  const addBot = action("add-bot", sample.isShared && !isReplay, () => host.addBot());
  const inviteButton = action("invite", sample.isShared && !isReplay, () => {
    inviteButton.ariaDisabled = "true";
    invite(showing)
      .catch((error: unknown) => showAlert(error, "This game cannot be shared"))
      .finally(() => (inviteButton.ariaDisabled = null));
  });

  const confirmation = byId("new-game-dialog", HTMLDialogElement);
  const startNewGame = (): void => {
    clearAlert();
    router.replaceLive(addressOf(sample.name));
  };
  action("new-game", !isReplay, () => confirmation.showModal());
  action("confirm-new-game", true, startNewGame);
  signal.addEventListener("abort", () => confirmation.close());

  const showBotLimit = onChange((isAtLimit: boolean) => (addBot.ariaDisabled = `${isAtLimit}`));
  const showEnding = onChange((isInRoom: boolean) => {
    const words = isInRoom ? LEAVING : STARTING_AGAIN;
    for (const [id, text] of Object.entries(words)) byId(id, HTMLElement).textContent = text;
  });
  return (status) => {
    showEnding(host.room() !== undefined);
    showBotLimit(host.botCount() >= MAX_BOTS);
    showInvitationStatus(status.session);
  };
}

async function invite<T extends Types>({ sample, host, router, signal }: Showing<T>): Promise<void> {
  let place: Place | undefined = host.room() && placeIn(new URL(location.href));
  // A game that moved to the relay would leave the other tabs behind.
  const isOnlyPage = host.status().players.filter(({ presence }) => presence !== "away").length <= 1 + host.botCount();
  if (!place || (place.via === "tabs" && isOnlyPage)) {
    const next = await newPlace();
    if (signal.aborted) return;
    if (!place || next.via === "room") {
      host.share(roomAt(next, sample));
      router.moveLive(addressOf(sample.name, next));
      place = next;
    }
  }
  offerInvitation(addressOf(sample.name, place), place.via, signal);
  showInvitationStatus(host.status().session);
}
