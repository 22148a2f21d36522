import type { RawGhost } from "./bodies.ts";

/** A game's types, as JSON has them. `export_game!` declares them as `NAME.Types`. */
export interface Types {
  setup: unknown;
  input: unknown;
  outcome: unknown;
  effect: unknown;
  state: unknown;
  look: unknown;
}

/** What the wasm gives for a running game. Use it through `Host`. */
export interface Raw {
  frame(now: number): string;
  input(json: string): void;
  control(json: string): void;
  rename(name: string): void;
  callLobby(json: string): void;
  callTool(json: string): void;
  takeGhost(): Uint8Array;
  loadGhost(file: Uint8Array): RawGhost;
  traceFile(): Uint8Array;
  scout(): number;
  clearTo(step: number): void;
  share(room: string): void;
  playAlone(displaced: number | undefined): void;
  save(): string;
  setHidden(isHidden: boolean): void;
  setStepping(isStepping: boolean): void;
  isCatchingUp(): boolean;
  stepOut(now: number): void;
  close(): void;
  wantsFrame(): boolean;
  needsTimer(): boolean;
  bodies(): Float64Array;
  blend(): number;
  drawnStep(): number;
  debugLines(): [kind: DebugLineKind, color: number, positions: Float32Array][];
  look(tag: number): string;
  state(): string;
  predictedState(): string;
  query(json: string): unknown;
  colliderRevisions(): Uint32Array;
  assetShape(id: string): string;
  status(): string;
  link(): string;
  file(): Uint8Array;
  displacedFile(index: number): Uint8Array;
  free(): void;
}

/** What `export_game!` or `defineGame` makes. */
export interface Game<T extends Types> {
  (options: string, replay: Uint8Array | undefined, wake: () => void, assets?: Assets): Raw & { readonly types?: T };
  /** @internal Throws unless a setup or an input can be stored. Rust's types do this for a game of Rust. */
  requirePlain?(value: unknown, name: string): void;
}

/** A `RuntimeAssets`, which the game's wasm exports. */
export interface Assets {
  clone(): Assets;
  free(): void;
}

/** How a live game starts. In a room that is there already, the room's setup, seed and rate win. */
export interface Options<T extends Types> {
  setup: T["setup"];
  /** A whole number; 0 by default. */
  seed?: number;
  /** Steps in a second; 60 by default. */
  rate?: number;
  /** Lets the game's bot play this seat, from this seed. */
  bot?: number;
  /** What the player joins with, unless the room has a name of its own. At most 256 bytes of UTF-8. */
  playerName?: string;
  /** Assets beside those that the game was exported with. */
  assets?: Assets;
  /** With none, the game is played alone. */
  room?: Room;
}

/** A room on a relay, by its `url` or that of a quick match, or among this browser's tabs, by a `channel` name. */
export type Room = ({ url: string } | { channel: string }) & RoomSettings;

export type RoomSettings = {
  /** At most 256 bytes of UTF-8. */
  playerName?: string;
  password?: string;
  /** A JWT, for a relay that checks tickets. It takes the password's place, and is never saved. */
  ticket?: string;
  /** Lists the room, if this page comes to own it before anyone has listed or locked it. */
  listing?: Listing;
  spectate?: boolean;
  /** Joins from a snapshot that no second peer confirms, where it would replay the whole game. */
  trustLoneSnapshots?: boolean;
  prediction?: boolean;
  /** Keeps the prediction within this many steps of the confirmed game, by an input delay that follows the round trip. */
  maxLead?: number;
  /** The most steps that a frame runs again. A longer rollback takes several frames. */
  rollbackBudget?: number;
  /** Whether a rollback copies only the bodies that may differ. */
  partialRollback?: boolean;
  /** Steps in a turn, if this peer creates the room; 3 by default. */
  turnSteps?: number;
};

/** How a room appears in its relay's list. */
export interface Listing {
  seats: number;
  /** At most 512 bytes of UTF-8 in all. */
  metadata?: Record<string, string>;
}

/** A room in a relay's list. Its name, its game and its metadata are a stranger's text. */
export interface ListedRoom {
  name: string;
  game: { name: string; version: number };
  /** The seats that are taken, of `seats`. */
  players: number;
  seats: number;
  spectators: number;
  /** Whether a new player could join now. */
  open: boolean;
  locked: boolean;
  /** Whether its game is refereed by an authority, and will have a result. */
  authority: boolean;
  metadata: Record<string, string>;
}

/** Someone in a room. A spectator's number lasts as long as their connection. */
export type Member = { player: number } | { spectator: number };

/** How a room is run. */
export interface Lobby {
  /** The player who has had a seat the longest. A room that an authority has created has none. */
  owner: number | null;
  /** Whether this page may `kick`, `lock` and `list`. */
  mayModerate: boolean;
  isLocked: boolean;
  listing: Listing | null;
  hasAuthority: boolean;
  /** Whether an authority created the room, so that its game will have a result. */
  isVouched: boolean;
}

/** A setting that may change during play. The first three are a replay's, and the rest a session's. */
export type Control =
  | { paused: boolean }
  | { speed: number }
  | { seek: number }
  | { prediction: boolean }
  | { inputDelay: number }
  | { addedLatencyMs: number };

/** What a debug line shows. The first six are colliders. A later release may add kinds. */
export type DebugLineKind = "fixed" | "kinematic" | "awake" | "asleep" | "disabled" | "sensor" | "joint" | "contact" | "wheel";

/** All the debug lines of one kind. */
export interface DebugLines {
  kind: DebugLineKind;
  /** A colour to draw them in: `0xRRGGBB`, in sRGB. */
  color: number;
  /** Six numbers for each line: the x, y and z of both its ends, in world space. The array is yours to keep. */
  positions: Float32Array;
}

/** Something that happened in a frame. `replayed` is an effect of an instant replay. A later release may add kinds. */
export type Notice<T extends Types> =
  | { kind: "outcome"; step: number; outcome: T["outcome"] }
  | { kind: "effect"; step: number; effect: T["effect"]; isPredicted: boolean }
  | { kind: "withdrawn"; step: number; effect: T["effect"] }
  | { kind: "replayed"; step: number; effect: T["effect"] }
  | { kind: "refused"; step: number; player: number; reason: string }
  | { kind: "failed"; step: number; reason: string }
  | { kind: "joined" | "left"; step: number; player: number }
  | { kind: "presence"; step: number; player: number; presence: Presence }
  | { kind: "restarted" | "finished"; step: number }
  | { kind: "chat"; from: Member; nickname: string | null; text: string }
  | { kind: "problem"; message: string; cause?: "desync" | "disagreement" | "displaced" | "seatLost" | "savedGame" | "closed" | "budget" };

/** A player is `hidden` while their page is, and `away` while they have no connection and their seat is held. */
export type Presence = "here" | "hidden" | "away";

export interface Player {
  id: number;
  /** What they joined with. It is a stranger's text: put it in `textContent`, never in HTML. */
  name: string;
  /** Their latest name, never empty, and numbered if another player has it too. It is a stranger's text too. */
  displayName: string;
  presence: Presence;
}

export interface Status {
  step: number;
  run: number;
  rate: number;
  takesInput: boolean;
  isFinished: boolean;
  /** This page's player, once it has a seat. */
  me: number | null;
  players: Player[];
  session: SessionStatus | null;
  replay: ReplayStatus | null;
  /** The instant replay that is drawn in the game's place. */
  instantReplay: { stepsLeft: number } | null;
}

export interface SessionStatus {
  phase: "connecting" | "joining" | "playing" | "reconnecting" | "healing" | "closed";
  /** Why the connection is down or the session has closed. */
  problem: string | null;
  /** What it needs before it can play, as words to follow "waiting for ". */
  waitingFor: string | null;
  /** How far it is behind the room, while that is over two seconds. The phase stays `playing`. */
  laggingByMs: number | null;
  /** Inputs that have been given, and not yet applied. They wait while the connection is down. */
  inputsWaiting: number;
  /** The step at which two machines were found to compute different results. Both play on. */
  disagreementStep: number | null;
  /** The games that this page was playing when the room went on with another, oldest first. */
  displaced: { steps: number }[];
  checksAgreed: number;
  checksFailed: number;
  roundTripMs: number;
  /** Whether datagrams are arriving from the relay. If not, the WebSocket alone carries the game. */
  usesDatagrams: boolean;
  /** The recent loss among those datagrams, from the relay and to it. Both are 0 without them. */
  lossDownPercent: number;
  lossUpPercent: number;
  rollbacks: number;
  /** The steps that an input waits now, while predicting. */
  inputDelay: number;
  /** The steps that the prediction has advanced since it proved wrong, while a rollback is still to replace it. */
  predictionAge: number;
  snapshotsRestored: number;
  /** The id of the room's game, as an authority's result has it. */
  matchId: string | null;
  /** The name of the room that quick match chose, once this page is in it. */
  matchedRoom: string | null;
  /** Null until the room has said, and on a relay of the first release. */
  lobby: Lobby | null;
}

export interface ReplayStatus {
  steps: number;
  checks: number;
  checksMet: number;
  /** The first check or outcome that replaying did not meet. */
  failure: { step: number; message: string } | null;
  isPaused: boolean;
  speed: number;
  /** The step that a seek is on its way to. */
  seeking: number | null;
}
