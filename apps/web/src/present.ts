import { Host, Loop, type Types } from "lockstep-browser";

import { byId } from "./dom.ts";
import { mountLagControls } from "./hud/lag.ts";
import { cheer, showAlert } from "./hud/messages.ts";
import { mountPeople } from "./hud/people.ts";
import { mountReplayBar } from "./hud/replay-bar.ts";
import { offerInvitation, offerReplay } from "./hud/share.ts";
import { addressOf, type Place, relayRoom, roomAt, tabsRoom } from "./rooms.ts";
import type { Sample } from "./sample.ts";
import { type Screen, Stage } from "./scene/stage.ts";

/** Each bot is a whole peer, with a world of its own. */
const MAX_BOTS = 3;

export interface Showing<T extends Types> {
  sample: Sample<T>;
  host: Host<T>;
  screen: Screen;
  place: Place | undefined;
  /** Starts the game again in a room. */
  moveTo(place: Place): void;
  signal: AbortSignal;
}

/** Puts a running game on the page, until `signal` aborts. */
export function present<T extends Types>(showing: Showing<T>): void {
  const { sample, host, screen, signal } = showing;
  let status = host.status();
  const isReplay = status.replay !== null;
  const [board, controls] = [byId("board", HTMLElement), byId("controls", HTMLElement)];
  const stage = new Stage(screen);
  const presenter = sample.mount({
    stage,
    board,
    controls,
    signal,
    isReplay,
    send: (input) => {
      if (isReplay || (status.session && status.me === null)) return;
      try {
        host.input(input);
      } catch (error) {
        showAlert(error, "That was not sent");
      }
    },
    redraw: () => loop.redraw(),
  });
  const showPeople = mountPeople(sample.isShared);
  const showReplay = mountReplayBar(host, signal);
  if (sample.isSteered && status.session) mountLagControls(host, controls);

  const loop = new Loop(host, {
    canvas: screen.canvas,
    draw: (frame) => {
      stage.place(frame.bodies, (tag) => {
        const look = host.look(tag);
        return look ? presenter.model(look) : null;
      });
      const wantsMore = presenter.animate(frame);
      return stage.draw(frame) || wantsMore;
    },
    notice: (notice) => {
      if (notice.kind === "problem") showAlert(notice.message, "Something went wrong");
      if (notice.kind === "failed") showAlert(notice.reason, "The game's rules failed");
      presenter.notice(notice);
    },
    update: () => {
      const state = host.state();
      status = host.status();
      presenter.update(state, status);
      showPeople(status, (player) => presenter.score(state, player));
      showReplay(status);
    },
  });
  screen.onChange = () => loop.redraw();
  signal.addEventListener("abort", () => {
    leave(loop, host);
    stage.dispose();
    board.replaceChildren();
    controls.replaceChildren();
    cheer("");
  });

  controls.hidden = isReplay;
  label(sample, isReplay);
  mountActions(showing, isReplay);
}

function leave<T extends Types>(loop: Loop<T>, host: Host<T>): void {
  loop.stop();
  host.close();
}

function label<T extends Types>(sample: Sample<T>, isReplay: boolean): void {
  document.title = `${sample.title}${isReplay ? " replay" : ""} · Lockstep`;
  document.body.dataset["game"] = sample.name;
  byId("hint", HTMLElement).textContent = isReplay ? "" : sample.hint;
  for (const link of document.querySelectorAll<HTMLAnchorElement>("nav a")) {
    link.ariaCurrent = link.search === `?game=${sample.name}` ? "page" : null;
  }
}

function mountActions<T extends Types>(showing: Showing<T>, isReplay: boolean): void {
  const { sample, host, place, moveTo, signal } = showing;
  const action = (id: string, isShown: boolean, act: () => void): HTMLButtonElement => {
    const button = Object.assign(byId(id, HTMLButtonElement), { hidden: !isShown, disabled: false });
    button.addEventListener("click", act, { signal });
    return button;
  };
  Object.assign(byId("play-live", HTMLAnchorElement), { hidden: !isReplay, href: addressOf(sample.name) });
  action("share", true, () => offerReplay(host, sample.name, signal)).textContent = isReplay ? "Share" : "Replay this game";

  const invite = async (): Promise<void> => {
    const next = place?.via === "room" ? place : ((await relayRoom()) ?? place ?? tabsRoom());
    if (signal.aborted) return;
    if (next.name !== place?.name) moveTo(next);
    offerInvitation(addressOf(sample.name, next), next.via);
  };
  action("invite", sample.isShared && !isReplay, () => void invite());

  let bots = 0;
  const addBot = (): void => {
    if (!place) {
      // A bot needs a room. The game that starts there takes this button over.
      moveTo(tabsRoom());
      setTimeout(() => botButton.click());
      return;
    }
    bots += 1;
    botButton.disabled = bots === MAX_BOTS;
    const room = { ...roomAt(place, sample), playerName: `Bot ${bots}`, prediction: false };
    const bot = Host.play(sample.game, { setup: sample.setup, bot: Math.floor(Math.random() * 2 ** 32), room });
    const loop = new Loop(bot, {});
    signal.addEventListener("abort", () => leave(loop, bot));
  };
  const botButton = action("add-bot", sample.isShared && !isReplay, addBot);
}
