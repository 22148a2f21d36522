import { type Host, replayUrl, saveFile, type Types } from "lockstep-browser";

import { byId } from "../dom.ts";
import type { Place } from "../rooms.ts";
import { showAlert } from "./messages.ts";

const dialog = byId("dialog", HTMLDialogElement);
const [link, follow] = [byId("link", HTMLInputElement), byId("follow", HTMLAnchorElement)];
const [copy, save] = [byId("copy", HTMLButtonElement), byId("save", HTMLButtonElement)];
let onSave: (() => void) | undefined;

copy.addEventListener("click", () => void copyLink());
save.addEventListener("click", () => onSave?.());
follow.addEventListener("click", () => dialog.close());
link.addEventListener("focus", () => link.select());

export function offerReplay<T extends Types>(host: Host<T>, game: string, signal: AbortSignal): void {
  attempt(() => {
    offer("Replay this game", "The whole game is in this link. Nothing is stored on a server.", replayUrl(host));
    // With only the fragment, it plays with no new page load.
    Object.assign(follow, { textContent: "Watch it", target: "", href: new URL(link.value).hash });
    save.hidden = false;
    onSave = () => attempt(() => saveFile(host, `${game}.replay`));
    signal.addEventListener("abort", () => dialog.close());
  });
}

export function offerInvitation(address: string, via: Place["via"]): void {
  const text =
    via === "room"
      ? "Whoever opens this link joins your game."
      : "No relay answers, so this link works only in another window of this browser.";
  offer("Invite a friend", text, address);
  Object.assign(follow, { textContent: "Open in a new tab", target: "_blank" });
  save.hidden = true;
}

function offer(title: string, text: string, address: string): void {
  byId("dialog-title", HTMLElement).textContent = title;
  byId("dialog-text", HTMLElement).textContent = text;
  link.value = follow.href = address;
  copy.textContent = "Copy";
  dialog.showModal();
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
