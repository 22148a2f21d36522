import type { SessionStatus, Status } from "lockstep-browser";

import { byId, count, element, onChange } from "../dom.ts";
import { playerColour } from "../scene/palette.ts";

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

/** The card that says who is here, and how the checks stand. */
export function mountPeople(showsPlayers: boolean): (status: Status, score: (player: number) => string) => void {
  const [card, list, checks] = [byId("people", HTMLElement), byId("players", HTMLElement), byId("checks", HTMLElement)];
  const showRows = onChange((rows: { id: number; name: string; score: string }[]) => {
    const items = rows.map(({ id, name, score }) => {
      const item = element("li", {}, element("bdi", {}, name), element("b", {}, score));
      item.style.setProperty("--colour", playerColour(id));
      return item;
    });
    list.replaceChildren(...items);
  });
  const showLine = onChange(({ text, tone }: Line) => {
    checks.textContent = text;
    checks.dataset["tone"] = tone;
  });
  return (status, score) => {
    card.hidden = !showsPlayers && !status.replay;
    const rows = status.players.map(({ id, name }) => {
      const isMe = id === status.me;
      return { id, name: name ? `${name}${isMe ? " (you)" : ""}` : isMe ? "You" : `Player ${id + 1}`, score: score(id) };
    });
    showRows(rows);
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
  if (waiting && session.problem) return { text: `${waiting} (${session.problem})`, tone: "bad" };
  if (waiting && session.waitingFor) return { text: `${waiting} (waiting for ${session.waitingFor})`, tone: "plain" };
  if (waiting) return { text: waiting, tone: "plain" };
  if (session.disagreementStep !== null) return { text: "The players’ games differ", tone: "bad" };
  if (session.laggingByMs !== null) return { text: `${Math.round(session.laggingByMs / 1000)} s behind the others`, tone: "bad" };
  const agreed = `${count(session.checksAgreed, "check")} agreed`;
  if (session.checksFailed > 0) return { text: `${agreed}, ${session.checksFailed} failed`, tone: "bad" };
  return { text: agreed, tone: "good" };
}
