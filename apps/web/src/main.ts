import { Host, replayIn, type Types } from "lockstep-browser";

import init, { gameOfReplay } from "../pkg/games.js";
import { byId } from "./dom.ts";
import { arenaSample } from "./games/arena.ts";
import { bowlingSample } from "./games/bowling.ts";
import { tabletopSample } from "./games/tabletop.ts";
import { cheer, clearAlert, showAlert } from "./hud/messages.ts";
import { present } from "./present.ts";
import { addressOf, type Place, placeInAddress, roomAt, tabsRoom } from "./rooms.ts";
import type { Sample } from "./sample.ts";
import { Screen } from "./scene/stage.ts";

/** The most that a replay may have, so that a wrong file is not read whole. */
const MAX_FILE_BYTES = 128 << 20;

interface Entry {
  name: string;
  play(place: Place | undefined): void;
  watch(replay: Uint8Array): void;
}

const screen = new Screen(byId("view", HTMLCanvasElement));
let shown = new AbortController();

function entry<T extends Types>(sample: Sample<T>): Entry {
  const show = (host: Host<T>, place: Place | undefined): void => {
    shown.abort();
    shown = new AbortController();
    present({ sample, host, screen, place, moveTo, signal: shown.signal });
  };
  const play = (asked: Place | undefined): void => {
    const place = asked ?? (sample.isSteered ? tabsRoom() : undefined);
    show(Host.play(sample.game, { setup: sample.setup, room: place && roomAt(place, sample) }), place);
  };
  const moveTo = (place: Place): void => {
    history.replaceState(null, "", addressOf(sample.name, place));
    play(place);
  };
  return { name: sample.name, play, watch: (replay) => show(Host.watch(sample.game, replay), undefined) };
}

const entries = [entry(tabletopSample), entry(bowlingSample), entry(arenaSample)] as const;

function playLive(): void {
  const asked = new URLSearchParams(location.search).get("game");
  (entries.find(({ name }) => name === asked) ?? entries[0]).play(placeInAddress());
}

/** Whether it could be played. If not, the page says why and stays as it was. */
function watch(replay: Uint8Array, source: string): boolean {
  try {
    const game = gameOfReplay(replay);
    const found = entries.find(({ name }) => name === game);
    if (!found) throw new Error(`it is of the game “${game.slice(0, 60)}”, which this page does not have`);
    clearAlert();
    found.watch(replay);
    return true;
  } catch (error) {
    showAlert(error, `This ${source} cannot be played`);
    return false;
  }
}

let linkShown: string | undefined;

function followAddress(): void {
  linkShown = replayIn();
  if (linkShown === undefined) clearAlert();
  if (linkShown === undefined || !watch(new TextEncoder().encode(linkShown), "link")) playLive();
}

async function openFile(picker: HTMLInputElement): Promise<void> {
  const file = picker.files?.[0];
  if (!file) return;
  try {
    if (file.size > MAX_FILE_BYTES) throw new Error(`a replay has at most ${MAX_FILE_BYTES >> 20} MiB`);
    watch(new Uint8Array(await file.arrayBuffer()), "file");
  } catch (error) {
    showAlert(error, "This file cannot be played");
  }
  // Or the same file could not be chosen twice running.
  picker.value = "";
}

async function start(): Promise<void> {
  await init();
  cheer("");
  const picker = byId("file", HTMLInputElement);
  picker.addEventListener("change", () => void openFile(picker));
  byId("open", HTMLButtonElement).addEventListener("click", () => picker.click());
  addEventListener("hashchange", () => {
    const isSection = document.getElementById(location.hash.slice(1)) !== null;
    if (!isSection && replayIn() !== linkShown) followAddress();
  });
  // A page that is closed leaves its room. One that is kept for the back button only steps out.
  addEventListener("pagehide", (event) => event.persisted || shown.abort());
  followAddress();
}

byId("no-webgl", HTMLElement).hidden = screen.canDraw;
start().catch((error: unknown) => showAlert(error, "The game could not start"));
