import { bodiesIn, type Body, type Drawable, Ghost, Poses } from "./bodies.ts";
import { Bots } from "./bots.ts";
import { messageOf } from "./errors.ts";
import { Keeper } from "./keeper.ts";
import { roomName } from "./links.ts";
import { isQuickMatch, matchedRoomUrl } from "./lobbies.ts";
import type { Shape } from "./physics.ts";
import { BudgetError, type Scout } from "./scout.ts";
import { Slot } from "./storage.ts";
import type { Assets, Control, DebugLines, Game, Listing, Member, Notice, Options, Raw, Room, RoomSettings, Status, Types } from "./types.ts";
import { World } from "./world.ts";

/** A peer that is far behind its room steps for about this long in each frame. */
const CATCH_UP_MS = 10;

export type { Body };

export interface WatchOptions {
  assets?: Assets;
  /** Whether it stops before a step that is estimated to cost too much. By default a link does, and a file does not. */
  budget?: boolean;
  /** Keeps it from taking any step that this has not taken first. */
  scout?: Scout;
}

/** A game as it is saved. It is a stored format: add to it, and change nothing. */
interface SavedGame {
  /** What the wasm saved of this page's player, and of each of its bots. */
  player: unknown;
  bots: unknown[];
  localRoom?: RoomSettings | undefined;
}

/** A running game: alone, in a room, or a replay. Each method throws an `Error` that says why it failed. */
export class Host<T extends Types> implements Drawable {
  /** The world that is drawn, as it was at its last step. */
  readonly world: World = new World((json) => this.#raw.query(json));
  /** Called when the game needs a frame that it did not need before. A `Loop` sets it. */
  onWake: (() => void) | undefined;
  readonly #game: Game<T>;
  readonly #assets: Assets | undefined;
  readonly #setup: T["setup"];
  readonly #raw: Raw;
  #room: Room | undefined;
  /** The settings of `#room`, if it is of this page alone. */
  #localRoom: RoomSettings | undefined;
  readonly #bots = new Bots((options) => this.#open({ setup: this.#setup, ...options }));
  #kept: { key: string; keeper: Keeper } | undefined;
  /** For the next frame to deliver. */
  #problems: Notice<T>[] = [];
  #scout: Scout | undefined;
  #isHidden = false;
  #isStepping = true;
  #isClosed = false;

  private constructor(game: Game<T>, { assets, ...options }: Partial<Options<T>> & WatchOptions, replay?: Uint8Array, saved?: SavedGame) {
    if (!replay) game.requirePlain?.(options.setup, "setup");
    this.#game = game;
    this.#assets = assets?.clone();
    this.#setup = options.setup;
    this.#localRoom = saved?.localRoom;
    this.#room = this.#localRoom ? newLocalRoom(this.#localRoom) : options.room;
    this.#raw = this.#open({ ...options, room: this.#room, saved: saved?.player }, replay);
    try {
      if (saved && this.#room) this.#bots.resume(saved.bots, this.#room);
    } catch (error) {
      // Each has a connection open.
      for (const raw of this.#all()) raw.free();
      throw error;
    }
  }

  /** Starts a live game. */
  static play<T extends Types>(game: Game<T>, options: Options<T>): Host<T> {
    return new Host(game, options);
  }

  /**
   * Starts a live game that outlasts a reload or a closed tab. It carries on the game that this browser
   * has saved under `key` and the room's address, and starts one from `options` if there is none.
   *
   * It saves as the page is hidden or closed, and now and then in case of a crash. A save of a large world takes
   * longer than a frame, so `savesInPlay: false` leaves out the last kind.
   */
  static async keep<T extends Types>(game: Game<T>, key: string, options: Options<T>, { savesInPlay = true } = {}): Promise<Host<T>> {
    const name = slotName(key, options.room);
    const slot = await Slot.find(name);
    const problems: Notice<T>[] = [];
    if (slot) {
      try {
        return new Host(game, options, undefined, slot.read() as SavedGame).#keepIn(key, slot, savesInPlay);
      } catch (error) {
        // It stays in storage, for a page that can read it.
        slot.release();
        const message = `your saved game could not be opened (${messageOf(error)}), so this is a new one`;
        problems.push({ kind: "problem", cause: "savedGame", message });
      }
    }
    const host = new Host(game, options);
    host.#problems = problems;
    return host.#keepIn(key, Slot.create(name), savesInPlay);
  }

  /** Starts a replay, from a link or from a file's bytes. */
  static watch<T extends Types>(game: Game<T>, replay: string | Uint8Array, { assets, budget, scout }: WatchOptions = {}): Host<T> {
    const host = new Host(game, { assets, budget }, typeof replay === "string" ? new TextEncoder().encode(replay) : replay);
    if (scout) host.#stayBehind(scout);
    return host;
  }

  /** Sends an input. The rules may still refuse it, in a notice. */
  input(input: T["input"]): void {
    this.#game.requirePlain?.(input, "input");
    this.#raw.input(JSON.stringify(input));
    this.#kept?.keeper.markPlayed();
    this.#wakeSoon();
  }

  control(control: Control): void {
    // A seek past where a scout gave up would wait for ever.
    const furthest = this.#scout?.failure ? this.#scout.reached : Infinity;
    this.#raw.control(JSON.stringify("seek" in control ? { seek: Math.min(control.seek, furthest) } : control));
    this.#wakeSoon();
  }

  /** The room that others can join, if it is in one. */
  room(): Room | undefined {
    return this.#localRoom ? undefined : this.#room;
  }

  /** Takes the game and its bots into a new room, where it stands. It waits until the room is reached. */
  share(room: Room): void {
    this.#moveTo(room, undefined);
  }

  /** The same, for a room of this page alone: for bots, or to try prediction and latency. */
  shareLocally(settings: RoomSettings = {}): void {
    this.#moveTo(newLocalRoom(settings), settings);
  }

  /** Leaves the room for good, and carries on alone: its game, or the one at this index of `status().session.displaced`. */
  playAlone(displaced?: number): void {
    this.#raw.playAlone(displaced);
    this.#bots.close();
    this.#onMoved(undefined, undefined);
  }

  /** Sets this player's `displayName`, for everyone. At most 256 bytes of UTF-8. */
  rename(name: string): void {
    this.#raw.rename(name);
    this.#wakeSoon();
  }

  /** Sends a chat message of up to 512 bytes to all in the room. It comes back as a `chat` notice. */
  chat(text: string): void {
    this.#callLobby({ chat: text });
  }

  /** Puts someone out of the room, and keeps them out. This, `lock` and `list` need `status().session.lobby.mayModerate`. */
  kick(member: Member): void {
    this.#callLobby({ kick: member });
  }

  /** Sets whether the room turns newcomers away. */
  lock(isLocked: boolean): void {
    this.#callLobby({ lock: isLocked });
  }

  /** Lists the room, or with null takes it off the list. */
  list(listing: Listing | null): void {
    this.#callLobby({ list: listing });
  }

  /** Gives it a later ticket, for its connections from now on. A seated player needs none, and a spectator does. */
  setTicket(ticket: string): void {
    this.#callLobby({ ticket });
  }

  /** Seats the game's bot beside this player. It runs in this page, and goes where the game goes. */
  addBot(): void {
    if (this.#room?.ticket) throw new Error("a bot cannot join a room that needs a ticket, as a ticket has one seat");
    if (!this.#room) this.shareLocally();
    this.#bots.add(this.status().players);
    this.#wakeSoon();
  }

  /** How many bots this page runs. */
  botCount(): number {
    return this.#bots.count;
  }

  /** Why a game from `keep` is not being saved, as when storage is blocked or full. */
  storageProblem(): string | null {
    return this.#kept?.keeper.problem ?? null;
  }

  /** Takes the steps that are due at `now`, in milliseconds, and says what happened. */
  frame(now: number): Notice<T>[] {
    if (this.#isPaused()) {
      this.stepOut(now);
      return [];
    }
    const deadline = performance.now() + CATCH_UP_MS;
    const frameOf = (raw: Raw): Notice<T>[] => {
      const frames: Notice<T>[][] = [];
      do frames.push(JSON.parse(raw.frame(now)));
      while (raw.isCatchingUp() && performance.now() < deadline);
      return frames.flat();
    };
    const notices = frameOf(this.#raw);
    this.#followQuickMatch();
    this.#startWaitingBots();
    for (const bot of this.#bots.running) frameOf(bot);
    this.#kept?.keeper.saveSoon();
    return [...this.#problems.splice(0), ...notices];
  }

  /** Every body, in ascending id, posed between the last two steps. */
  bodies(): Body[] {
    return bodiesIn(this.#raw.bodies());
  }

  /** The same in one buffer, which is the quicker. */
  poses(): Poses {
    return new Poses(this.#raw.bodies());
  }

  colliderRevisions(): Uint32Array {
    return this.#raw.colliderRevisions();
  }

  assetShape(id: string): Shape {
    return JSON.parse(this.#raw.assetShape(JSON.stringify(id)));
  }

  /** How far those bodies are between the last two steps, from 0 to 1, to interpolate the game's own state by. */
  blend(): number {
    return this.#raw.blend();
  }

  /** The step that those bodies are at, with that fraction. */
  drawnStep(): number {
    return this.#raw.drawnStep();
  }

  /** Keeps so much of the game from now on, for `instantReplay`. It holds two copies of the game for each second. */
  keepRecent(seconds: number): void {
    this.#callTool({ keepRecent: seconds });
  }

  /** Draws the last seconds again in the game's place, while the game goes on. It does nothing if none are kept. */
  instantReplay(seconds: number, speed = 1): void {
    this.#callTool({ instantReplay: { seconds, speed } });
  }

  /** Draws the game again, before an instant replay has ended. */
  stopInstantReplay(): void {
    this.#callTool("stopInstantReplay");
  }

  /** Follows these bodies from now on, for `takeGhost`, in place of any that it followed before. */
  recordGhost(bodies: number[]): void {
    this.#callTool({ recordGhost: bodies });
  }

  /** Stops following them, and gives their paths as a ghost file. */
  takeGhost(): Uint8Array {
    return this.#raw.takeGhost();
  }

  /** Reads a ghost file, of this game or any other. Free it when it is no longer drawn. */
  loadGhost(file: Uint8Array): Ghost {
    return new Ghost(this.#raw.loadGhost(file));
  }

  /** Turns on a trace of up to 64 MB, so that a desync's notice names its first step, or turns it off. */
  setTracing(isOn: boolean): void {
    this.#callTool({ tracing: isOn });
  }

  /** The trace as a file, for `lockstep diff`. */
  traceFile(): Uint8Array {
    return this.#raw.traceFile();
  }

  /** The colliders, joints, contacts and wheels as lines, posed as `bodies` are. A kind with no lines is left out. */
  debugLines(): DebugLines[] {
    return this.#raw.debugLines().map(([kind, color, positions]) => ({ kind, color, positions }));
  }

  /** What the game's `looks` function says of a body's tag. */
  look(tag: number): T["look"] | null {
    return JSON.parse(this.#raw.look(tag));
  }

  /** The game's confirmed state. */
  state(): T["state"] {
    return JSON.parse(this.#raw.state());
  }

  /** The state of the game that is drawn. Without prediction it is the confirmed one. */
  predictedState(): T["state"] {
    return JSON.parse(this.#raw.predictedState());
  }

  status(): Status {
    return JSON.parse(this.#raw.status());
  }

  /** The game so far, as `#replay=…`. */
  link(): string {
    return this.#raw.link();
  }

  /** The game so far, as a replay file with every check. */
  file(): Uint8Array {
    return this.#raw.file();
  }

  /** A game of `status().session.displaced`, as a replay file. */
  displacedFile(index: number): Uint8Array {
    return this.#raw.displacedFile(index);
  }

  /** Whether anything moves, or has changed since `bodies` or `poses` was last called. */
  wantsFrame(): boolean {
    return this.#raw.wantsFrame();
  }

  /** Whether it needs `frame` often, drawn or not: it moves, or is in a session. */
  needsTimer(): boolean {
    return !this.#isPaused() && this.#raw.needsTimer();
  }

  /** Says that frames will be rare, or are regular again. The others see this player as `hidden`, and another tab leads. */
  setHidden(isHidden: boolean): void {
    this.#isHidden = isHidden;
    for (const raw of this.#all()) raw.setHidden(isHidden);
  }

  /** Turns stepping off or on. While it is off a session still needs frames, to keep its seat and the room's turns. */
  setStepping(isStepping: boolean): void {
    this.#isStepping = isStepping;
    for (const raw of this.#all()) raw.setStepping(isStepping);
  }

  /** Says that no frames will come for a while. The next one steps back in. */
  stepOut(now: number): void {
    for (const raw of this.#all()) raw.stepOut(now);
  }

  /** Leaves the room for good, deletes any saved game, and frees the game. Stop its `Loop` first. */
  close(): void {
    this.onWake = undefined;
    this.#isClosed = true;
    this.#scout?.stop();
    this.#kept?.keeper.forget();
    this.#bots.close();
    this.#raw.close();
    this.#raw.free();
    this.#assets?.free();
  }

  #open(options: object, replay?: Uint8Array): Raw {
    const raw = this.#game(JSON.stringify(options), replay, () => this.onWake?.(), this.#assets?.clone());
    raw.setHidden(this.#isHidden);
    raw.setStepping(this.#isStepping);
    return raw;
  }

  /** Nobody else is in a local room, so its time can stand still as a solo game's does. */
  #isPaused(): boolean {
    return this.#localRoom !== undefined && !this.#isStepping;
  }

  #all(): Raw[] {
    return this.#isClosed ? [] : [this.#raw, ...this.#bots.running];
  }

  #keepIn(key: string, slot: Slot, savesInPlay: boolean): this {
    const save = (): SavedGame => ({
      player: JSON.parse(this.#raw.save()),
      bots: this.#bots.save(),
      localRoom: this.#localRoom,
    });
    const leave = (): void => this.#all().forEach((raw) => raw.close());
    this.#kept = { key, keeper: new Keeper(slot, { save, leave, savesInPlay }) };
    return this;
  }

  #moveTo(room: Room, localRoom: RoomSettings | undefined): void {
    if (isQuickMatch(room)) throw new Error("a game that is under way cannot go to a quick match; share it in a room of its own, and list that");
    if (room.ticket && this.#bots.count > 0) throw new Error("bots cannot go to a room that needs a ticket, as a ticket has one seat");
    this.#raw.share(JSON.stringify(room));
    this.#bots.moveTo(room);
    this.#onMoved(room, localRoom);
  }

  #onMoved(room: Room | undefined, localRoom: RoomSettings | undefined): void {
    this.#room = room;
    this.#localRoom = localRoom;
    this.#kept?.keeper.moveTo(slotName(this.#kept.key, this.room()));
    this.#wakeSoon();
  }

  #stayBehind(scout: Scout): void {
    this.#scout = scout;
    scout.onChange = () => {
      if (this.#isClosed) return;
      this.#raw.clearTo(scout.reached);
      if (!scout.failure) return;
      this.#problems.push({ kind: "problem", message: scout.failure.message, ...(scout.failure instanceof BudgetError && { cause: "budget" }) });
      this.control({ seek: this.status().step });
      this.control({ paused: true });
    };
    scout.onChange();
  }

  #callTool(call: object | string): void {
    this.#raw.callTool(JSON.stringify(call));
    this.#wakeSoon();
  }

  #callLobby(call: object): void {
    this.#raw.callLobby(JSON.stringify(call));
    this.#wakeSoon();
  }

  /** Once quick match has chosen, the game is kept under its room's address, and bots go there. */
  #followQuickMatch(): void {
    const room = this.#room;
    if (!room || !isQuickMatch(room)) return;
    const name = this.status().session?.matchedRoom;
    if (name) this.#onMoved({ ...room, url: matchedRoomUrl(room.url, name) }, undefined);
  }

  /** A bot that reached the room before this player would create it with a game of its own. */
  #startWaitingBots(): void {
    if (!this.#bots.isAnyWaiting || !this.#room || isQuickMatch(this.#room) || this.status().session?.phase !== "playing") return;
    try {
      this.#bots.startWaiting(this.#room);
    } catch (error) {
      this.#problems.push({ kind: "problem", message: messageOf(error) });
    }
  }

  /** Not at once: the caller may be one of the loop's own hooks. */
  #wakeSoon(): void {
    queueMicrotask(() => this.onWake?.());
  }
}

function slotName(key: string, room: Room | undefined): string {
  const { url, channel }: { url?: string; channel?: string } = room ?? {};
  return JSON.stringify({ key, url, channel });
}

function newLocalRoom(settings: RoomSettings): Room {
  return { ...settings, channel: roomName(), trustLoneSnapshots: true };
}
