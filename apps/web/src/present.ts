import { Loop, type Types } from "lockstep-browser";

import { byId } from "./dom.ts";
import { mountActions } from "./hud/actions.ts";
import { mountChat } from "./hud/chat.ts";
import { mountConnection } from "./hud/connection.ts";
import { mountLagControls } from "./hud/lag.ts";
import { mountLinesSwitch } from "./hud/lines-switch.ts";
import { cheer, showAlert, showOverBudget, showProblem } from "./hud/messages.ts";
import { mountPeople } from "./hud/people.ts";
import { mountReplayBar } from "./hud/replay-bar.ts";
import { mountRoomsDialog } from "./hud/rooms-dialog.ts";
import type { Sample, Showing } from "./sample.ts";
import { Stage } from "./scene/stage.ts";

let hasShownGame = false;

/** Puts a running game on the page, until `signal` aborts. */
export function present<T extends Types>(showing: Showing<T>): void {
  const { sample, host, screen, signal } = showing;
  const isReplay = host.status().replay !== null;
  const [board, controls] = [byId("board", HTMLElement), byId("controls", HTMLElement)];
  controls.hidden = isReplay;
  label(sample, isReplay);

  const stage = new Stage(screen);
  const presenter = sample.mount({
    stage,
    host,
    board,
    controls,
    signal,
    isReplay,
    send: (input) => {
      try {
        if (!isReplay) host.input(input);
      } catch (error) {
        showAlert(error, "That was not sent");
      }
    },
    castRay: (ray) => host.world.castRay(ray),
    predictedState: () => host.predictedState(),
    redraw: () => loop.redraw(),
    startNewGame: () => byId("new-game", HTMLButtonElement).click(),
  });
  const showPeople = mountPeople(showing);
  const chat = mountChat(showing);
  const showers = [mountActions(showing), mountConnection(showing), mountRoomsDialog(showing), chat.show, mountReplayBar(host, signal)];
  if (sample.predicting && !isReplay) mountLagControls(host, controls, signal);
  const showsLines = mountLinesSwitch(() => loop.redraw(), signal);

  const loop = new Loop(host, {
    canvas: screen.canvas,
    draw: (frame) => {
      stage.place(frame.bodies, (tag) => {
        const look = host.look(tag);
        return look ? presenter.model(look) : null;
      });
      stage.wireframe.show(showsLines() ? host.debugLines() : []);
      const wantsMore = presenter.animate(frame);
      return stage.draw(frame) || wantsMore;
    },
    notice: (notice) => {
      if (notice.kind === "problem" && notice.cause === "budget") showOverBudget(notice.message, () => showing.router.watch(host.file()));
      else showProblem(notice);
      chat.notice(notice);
      presenter.notice(notice);
    },
    update: () => {
      const [state, status] = [host.state(), host.status()];
      presenter.update(state, status);
      showPeople(status, (player) => presenter.score(state, player));
      for (const show of showers) show(status);
    },
  });
  // The control that led here has gone with the game before.
  if (hasShownGame && !document.querySelector(":focus")?.checkVisibility?.()) {
    document.querySelector<HTMLElement>(isReplay ? "#pause" : "#controls .primary")?.focus({ preventScroll: true });
  }
  hasShownGame = true;
  screen.onChange = () => loop.redraw();
  signal.addEventListener("abort", () => {
    loop.stop();
    stage.dispose();
    board.replaceChildren();
    controls.replaceChildren();
    cheer("");
  });
}

function label<T extends Types>(sample: Sample<T>, isReplay: boolean): void {
  document.title = `${sample.title}${isReplay ? " replay" : ""} · Lockstep`;
  document.body.dataset["game"] = sample.name;
  byId("hint", HTMLElement).textContent = isReplay ? "" : sample.hint;
  for (const link of document.querySelectorAll<HTMLAnchorElement>("nav a")) {
    link.ariaCurrent = link.search === `?game=${sample.name}` ? "page" : null;
  }
}
