import type { Notice, Status, Types } from "lockstep-browser";

import { byId, element, onChange } from "../dom.ts";
import type { Showing } from "../sample.ts";
import { playerColour } from "../scene/palette.ts";
import { messageOf } from "./messages.ts";

const MAX_LINES = 50;
/** How long a line shows while the chat is closed. */
const FRESH_MS = 8000;

export interface Chat {
  notice(notice: Notice<Types>): void;
  show(status: Status): void;
}

/** The chat of a room that others can join. */
export function mountChat<T extends Types>({ host, signal }: Showing<T>): Chat {
  const [panel, log, toggle] = [byId("chat", HTMLElement), byId("chat-log", HTMLElement), byId("show-chat", HTMLButtonElement)];
  const [form, field] = [byId("chat-form", HTMLFormElement), byId("chat-text", HTMLInputElement)];
  const setOpen = (isOpen: boolean): void => {
    panel.classList.toggle("open", isOpen);
    toggle.ariaExpanded = `${isOpen}`;
    form.hidden = !isOpen;
    log.scrollTop = log.scrollHeight;
    if (isOpen) field.focus();
  };
  const addLine = (line: HTMLElement): void => {
    log.append(line);
    if (log.childElementCount > MAX_LINES) log.firstElementChild?.remove();
    log.scrollTop = log.scrollHeight;
    setTimeout(() => line.classList.add("old"), FRESH_MS);
  };
  const attempt = (act: () => void): void => {
    try {
      act();
    } catch (error) {
      addLine(element("p", { className: "failed" }, `Not sent: ${messageOf(error)}`));
    }
  };
  const send = (event: Event): void => {
    event.preventDefault();
    attempt(() => {
      if (field.value.trim() !== "") host.chat(field.value.trim());
      field.value = "";
    });
  };
  const closeOnEscape = ({ key }: KeyboardEvent): void => {
    if (key !== "Escape") return;
    setOpen(false);
    byId("view", HTMLElement).focus({ preventScroll: true });
  };
  const showIfAvailable = onChange((isAvailable: boolean) => {
    panel.hidden = toggle.hidden = !isAvailable;
    setOpen(false);
  });

  toggle.addEventListener("click", () => setOpen(form.hidden === true), { signal });
  form.addEventListener("submit", send, { signal });
  form.addEventListener("keydown", closeOnEscape, { signal });
  signal.addEventListener("abort", () => log.replaceChildren());
  return {
    notice: (notice) => {
      if (notice.kind !== "chat") return;
      const { from, nickname, text } = notice;
      const player = "player" in from ? host.status().players.find(({ id }) => id === from.player) : undefined;
      // The label comes first, so that a spectator cannot pass for a player.
      const name = player?.displayName ?? ("player" in from ? "A newcomer" : `Spectator ${nickname ?? from.spectator}`);
      const speaker = element("bdi", { className: "speaker" }, name);
      if (player) speaker.style.setProperty("--colour", playerColour(player.id));
      const line = element("p", {}, speaker, " ", element("bdi", {}, text));
      // Spectators are listed nowhere else.
      if ("spectator" in from && host.status().session?.lobby?.mayModerate) line.append(element("button", { onclick: () => attempt(() => host.kick(from)) }, "Kick"));
      addLine(line);
    },
    show: ({ session }) => showIfAvailable(host.room() !== undefined && Boolean(session?.lobby) && session?.phase !== "closed"),
  };
}
