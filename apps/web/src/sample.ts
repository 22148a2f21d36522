import type { Frame, Game, Hit, Host, Notice, Ray, Router, Status, Types } from "lockstep-browser";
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
  /** Whether it is steered, and so is always played in a room, with prediction. */
  isSteered?: boolean;
  mount(mount: Mount<T>): Presenter<T>;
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
  /** For its score, and for its buttons. */
  board: HTMLElement;
  controls: HTMLElement;
  /** Aborts when the game is taken off the page. */
  signal: AbortSignal;
  isReplay: boolean;
  /** Sends an input. In a replay it does nothing. */
  send(input: T["input"]): void;
  castRay(ray: Ray): Hit | null;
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
