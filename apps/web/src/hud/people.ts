import type { Presence, SessionStatus, Status, Types } from "lockstep-browser";

import { button, byId, count, element, onChange } from "../dom.ts";
import type { Showing } from "../sample.ts";
import { playerColour } from "../scene/palette.ts";
import { askForName } from "./name.ts";

interface Line {
  text: string;
  tone: "plain" | "good" | "bad";
}

const WAITING: Record<SessionStatus["phase"], string | undefined> = {
  connecting: "Connecting…",
  joining: "Joining…",
  reconnecting: "Reconnecting…",
  healing: "Getting back in step…",
  closed: "Out of the room",
  playing: undefined,
};

interface Row {
  id: number;
  name: string;
  isMe: boolean;
  presence: Presence;
  score: string;
}

/** The card that says who is here, and how the checks stand. */
export function mountPeople<T extends Types>(showing: Showing<T>): (status: Status, score: (player: number) => string) => void {
  const { sample, host, router, signal } = showing;
  const [card, list, checks] = [byId("people", HTMLElement), byId("players", HTMLElement), byId("checks", HTMLElement)];
  const listRow = ({ id, name, isMe, presence }: Omit<Row, "score">): HTMLElement => {
    const label = [element("bdi", {}, name), element("small", {}, isMe ? " (you)" : presence === "here" ? "" : " (away)")];
    const who = isMe ? button("rename", "", () => askForName(host, router, signal)) : element("span");
    who.append(...label);
    who.title = isMe ? "Change your name" : name;
    const item = element("li", { className: isMe ? "" : presence }, who, element("b"));
    item.style.setProperty("--colour", playerColour(id));
    return item;
  };
  // Apart from the scores, so that a point does not take the focus or a press from the player's own name.
  const showNames = onChange((rows: Omit<Row, "score">[]) => {
    const hadFocus = list.contains(document.activeElement);
    list.replaceChildren(...rows.map(listRow));
    if (hadFocus) list.querySelector("button")?.focus();
  });
  const showScores = onChange((rows: Row[]) => {
    list.querySelectorAll("b").forEach((cell, index) => (cell.textContent = rows[index]?.score ?? ""));
  });
  const showLine = onChange(({ text, tone }: Line) => {
    checks.textContent = text;
    checks.dataset["tone"] = tone;
  });
  return (status, score) => {
    card.hidden = !sample.isShared && !status.replay;
    const rows = status.players.map(({ id, displayName, presence }) => ({ id, name: displayName, isMe: id === status.me, presence }));
    showNames(rows);
    showScores(rows.map((row) => ({ ...row, score: score(row.id) })));
    showLine(line(status));
    // For scripts and tests.
    card.dataset["status"] = JSON.stringify(status);
  };
}

function line({ session, replay }: Status): Line {
  if (replay?.failure) return { text: `Failed at step ${replay.failure.step}`, tone: "bad" };
  if (replay) return { text: `${replay.checksMet} of ${count(replay.checks, "check")} met`, tone: "good" };
  if (!session) return { text: "Playing alone", tone: "plain" };
  const waiting = WAITING[session.phase];
  if (waiting) return { text: waiting, tone: session.problem ? "bad" : "plain" };
  if (session.disagreementStep !== null) return { text: "The players’ games differ", tone: "bad" };
  if (session.laggingByMs !== null) return { text: `${Math.round(session.laggingByMs / 1000)} s behind the others`, tone: "bad" };
  const agreed = `${count(session.checksAgreed, "check")} agreed`;
  if (session.checksFailed > 0) return { text: `${agreed}, ${session.checksFailed} failed`, tone: "bad" };
  return { text: agreed, tone: "good" };
}
