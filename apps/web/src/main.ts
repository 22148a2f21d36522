import { BudgetError, Host, Router, Scout, type Types, type View } from "lockstep-browser";

import init, { gameOfReplay } from "../pkg/games.js";
import { byId } from "./dom.ts";
import { arenaSample } from "./games/arena.ts";
import { bowlingSample } from "./games/bowling.ts";
import { tabletopSample } from "./games/tabletop.ts";
import { cheer, clearAlert, showAlert, showOverBudget, showProblem } from "./hud/messages.ts";
import { nameIn, usualName } from "./hud/name.ts";
import { mountNav } from "./hud/nav.ts";
import { present } from "./present.ts";
import { gameIn, roomIn } from "./rooms.ts";
import { missingGame, type Sample } from "./sample.ts";
import { Screen } from "./scene/stage.ts";

/** The most that a replay may have, so that a wrong file is not read whole. */
const MAX_FILE_BYTES = 128 << 20;

interface Entry {
  play(address: URL): Promise<View>;
  watch(replay: Uint8Array, scout: Scout | undefined): View;
}

const screen = new Screen(byId("view", HTMLCanvasElement), byId("clear", HTMLElement));
const entries = new Map([entry(tabletopSample), entry(bowlingSample), entry(arenaSample)]);
let router: Router;

function entry<T extends Types>(sample: Sample<T>): [name: string, Entry] {
  const { assets } = sample;
  const view = (host: Host<T>): View => ({ host, show: (signal) => present({ sample, host, screen, router, signal }) });
  const play = async (address: URL): Promise<View> => {
    const askedName = nameIn(address);
    const playerName = askedName ?? (sample.isShared ? usualName() : "");
    const options = { setup: sample.setup, room: roomIn(address, sample), playerName, assets };
    const host = await Host.keep(sample.game, sample.name, options, { savesInPlay: !assets });
    if (askedName) host.rename(askedName);
    if (sample.predicting && !host.status().session) host.shareLocally(sample.predicting);
    return view(host);
  };
  // With no scout, it is a file that the user chose, or a link that they asked for all the same.
  return [sample.name, { play, watch: (replay, scout) => view(Host.watch(sample.game, replay, { assets, scout, budget: scout !== undefined })) }];
}

/** The rally's level and models are as large as the rest of the page, so they are fetched only for the rally. */
async function prepare(game: string): Promise<void> {
  if (game !== "rally" || entries.has(game)) return;
  const { loadRallySample } = await import("./games/rally.ts");
  entries.set(...entry(await loadRallySample()));
}

async function playAt(address: URL): Promise<View> {
  await prepare(gameIn(address));
  const found = entries.get(gameIn(address)) ?? entry(tabletopSample)[1];
  return found.play(address);
}

/** A link may be a stranger's, so a worker opens it first. */
async function prepareLink(replay: Uint8Array): Promise<Scout> {
  const scout = await Scout.start(new Worker(new URL("./scout.ts", import.meta.url), { type: "module" }), replay);
  await prepare(gameOfReplay(replay));
  return scout;
}

async function openTrusted(replay: Uint8Array): Promise<void> {
  await prepare(gameOfReplay(replay));
  router.watch(replay);
}

function showFailure(error: unknown, source: "game" | "link"): void {
  if (!(error instanceof BudgetError)) return showAlert(error, source === "link" ? "This link cannot be played" : "The game could not start");
  const replay = new TextEncoder().encode(location.hash);
  showOverBudget(error, () => void openTrusted(replay).catch((cause: unknown) => showFailure(cause, source)));
}

function watch(replay: Uint8Array, scout?: Scout): View {
  const game = gameOfReplay(replay);
  const found = entries.get(game);
  if (!found) throw missingGame(game);
  const view = found.watch(replay, scout);
  clearAlert();
  return view;
}

async function openFile(picker: HTMLInputElement): Promise<void> {
  const file = picker.files?.[0];
  if (!file) return;
  try {
    if (file.size > MAX_FILE_BYTES) throw new Error(`a replay has at most ${MAX_FILE_BYTES >> 20} MiB`);
    await openTrusted(new Uint8Array(await file.arrayBuffer()));
  } catch (error) {
    showAlert(error, "This file cannot be played");
  }
  // Or the same file could not be chosen twice running.
  picker.value = "";
}

async function start(): Promise<void> {
  await init();
  cheer("");
  router = new Router({ play: playAt, prepare: prepareLink, watch, error: showFailure, notice: showProblem });
  mountNav(router);
  const picker = byId("file", HTMLInputElement);
  picker.addEventListener("change", () => void openFile(picker));
  byId("open", HTMLButtonElement).addEventListener("click", () => picker.click());
}

byId("no-webgl", HTMLElement).hidden = screen.canDraw;
start().catch((error: unknown) => showAlert(error, "The game could not start"));
