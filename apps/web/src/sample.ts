import type { Assets, Frame, Game, Hit, Host, Notice, Ray, RoomSettings, Router, Status, Types } from "lockstep-browser";
import type { Object3D } from "three";

import type { Screen, Stage } from "./scene/stage.ts";

/** One game on the page. It draws and takes input; the rules are in the wasm. */
export interface Sample<T extends Types> {
  name: string;
  title: string;
  hint: string;
  game: Game<T>;
  setup: T["setup"];
  /** Whether friends and bots can join it. */
  isShared: boolean;
  /** How a steered game predicts. Such a game is always played in a room. */
  predicting?: RoomSettings;
  /** The level of a large world. A save of one takes longer than a frame, so it is saved only as the page goes. */
  assets?: Assets;
  mount(mount: Mount<T>): Presenter<T>;
}

export function missingGame(name: string): Error {
  return new Error(`it is of the game “${name.slice(0, 60)}”, which this page does not have`);
}

/** A running game while it is on the page. */
export interface Showing<T extends Types> {
  sample: Sample<T>;
  host: Host<T>;
  screen: Screen;
  router: Router;
  /** Aborts when the game is taken off the page. */
  signal: AbortSignal;
}

/** What the page lends a game. */
export interface Mount<T extends Types> {
  stage: Stage;
  /** For instant replays and ghosts. */
  host: Pick<Host<T>, "keepRecent" | "instantReplay" | "stopInstantReplay" | "recordGhost" | "takeGhost" | "loadGhost" | "drawnStep">;
  /** For its score, and for its buttons. */
  board: HTMLElement;
  controls: HTMLElement;
  /** Aborts when the game is taken off the page. */
  signal: AbortSignal;
  isReplay: boolean;
  /** Sends an input. In a replay it does nothing. */
  send(input: T["input"]): void;
  castRay(ray: Ray): Hit | null;
  /** The state of the game that is drawn. */
  predictedState(): T["state"];
  redraw(): void;
  startNewGame(): void;
}

export interface Presenter<T extends Types> {
  /** What stands for a body, or null for one that is not seen. */
  model(look: NonNullable<T["look"]>): Object3D | null;
  /** Moves the camera and any decoration. True asks for another frame. */
  animate(frame: Frame): boolean;
  notice(notice: Notice<T>): void;
  update(state: T["state"], status: Status): void;
  /** What stands beside a player's name. */
  score(state: T["state"], player: number): string;
}
