import { replayUrl, saveFile, type SessionStatus, type Types } from "lockstep-browser";

import { byId } from "../dom.ts";
import type { Place } from "../rooms.ts";
import type { Showing } from "../sample.ts";
import { showAlert } from "./messages.ts";

const dialog = byId("dialog", HTMLDialogElement);
const [link, follow] = [byId("link", HTMLInputElement), byId("follow", HTMLAnchorElement)];
const [copy, save] = [byId("copy", HTMLButtonElement), byId("save", HTMLButtonElement)];
const text = byId("dialog-text", HTMLElement);
let onSave: (() => void) | undefined;
let onFollow: (() => void) | undefined;
/** Whether the link is to a room on the relay, and so works only while that is in reach. */
let isRelayInvitation = false;

copy.addEventListener("click", () => void copyLink());
save.addEventListener("click", () => onSave?.());
follow.addEventListener("click", (event) => {
  dialog.close();
  if (!onFollow || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  onFollow();
});
link.addEventListener("focus", () => link.select());

export function offerReplay<T extends Types>({ sample, host, router, signal }: Showing<T>): void {
  attempt(() => {
    offer("Replay this game", "The whole game is in this link, so it needs no server.", replayUrl(host), signal);
    Object.assign(follow, { textContent: "Watch it", target: "", hidden: host.status().replay !== null });
    onFollow = () => attempt(() => router.watch(link.value));
    save.hidden = false;
    onSave = () => attempt(() => saveFile(host, `${sample.name}.replay`));
  });
}

export function offerInvitation(address: string, via: Place["via"], signal: AbortSignal): void {
  offer("Invite a friend", "This game is not on a relay, so the link works only in another tab of this browser.", address, signal);
  Object.assign(follow, { textContent: "Open in a new tab", target: "_blank", hidden: false });
  onFollow = undefined;
  save.hidden = true;
  isRelayInvitation = via === "room";
}

/** Keeps an open invitation true to how the session stands. */
export function showInvitationStatus(session: SessionStatus | null): void {
  if (!dialog.open || !isRelayInvitation || !session) return;
  const words = invitationStatus(session);
  if (text.textContent !== words) text.textContent = words;
}

function invitationStatus({ phase, problem }: SessionStatus): string {
  if (phase === "closed") return "You are out of this room, so the link will not lead to your game.";
  if (phase !== "connecting" && phase !== "reconnecting") return "Whoever opens this link joins your game.";
  if (problem === null) return "Connecting to the relay. The link will work once that is done.";
  return "The relay cannot be reached, so this link does not work yet. The page keeps trying.";
}

function offer(title: string, words: string, address: string, signal: AbortSignal): void {
  byId("dialog-title", HTMLElement).textContent = title;
  text.textContent = words;
  link.value = follow.href = address;
  copy.textContent = "Copy";
  isRelayInvitation = false;
  dialog.showModal();
  signal.addEventListener("abort", () => dialog.close());
}

function attempt(makeReplay: () => void): void {
  try {
    makeReplay();
  } catch (error) {
    dialog.close();
    showAlert(error, "There is no replay yet");
  }
}

async function copyLink(): Promise<void> {
  try {
    await navigator.clipboard.writeText(link.value);
    copy.textContent = "Copied";
  } catch {
    // A page served over plain HTTP has no clipboard.
    link.select();
    copy.textContent = "Selected: copy it";
  }
}
