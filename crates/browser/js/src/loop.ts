import { type Body, bodiesIn, type Poses } from "./bodies.ts";
import type { Host } from "./host.ts";
import type { Notice, Types } from "./types.ts";

/** How often a game that is not being drawn is stepped. A turn of a session is 50 ms by default. */
const TIMER_MS = 20;
/** A longer frame would make a decoration jump. */
const LONGEST_FRAME_SECONDS = 0.1;

export interface Frame {
  /** Every body, as an object of its own. They are made only if this is read. */
  bodies: Body[];
  /** The same in one buffer. */
  poses: Poses;
  /** The time since the last frame, for decoration. */
  seconds: number;
  /** The user asks for less motion: leave out decoration. The world moves all the same. */
  reducedMotion: boolean;
}

export interface LoopHooks<T extends Types> {
  /** Nothing is drawn while this is off screen. With none, as for a bot, nothing is ever drawn. */
  canvas?: Element;
  /** Runs the game as in a hidden page, whether or not the page is: for one that waits behind another. */
  isBackground?: boolean;
  /** Draws a frame. Return true to get another even if the world is at rest. */
  draw?(frame: Frame): boolean;
  notice?(notice: Notice<T>): void;
  /** The game may have stepped: the time to read its state and status. */
  update?(): void;
}

/**
 * Steps and draws a game, and no more often than it needs.
 *
 * A resting world asks for no frames. While the canvas is off screen a timer steps the game, so it
 * is up to date when seen. A hidden page neither steps nor draws. In a session it keeps its seat and
 * the room's turns, which it can hand to a newcomer, and it catches up when it is shown.
 */
export class Loop<T extends Types> {
  readonly #host: Host<T>;
  readonly #hooks: LoopHooks<T>;
  readonly #stopped = new AbortController();
  readonly #reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");
  readonly #observer: IntersectionObserver;
  #isOnScreen = false;
  #isOut = false;
  #owesDrawing = true;
  #lastDrawn: number | undefined;
  #frameRequest: number | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(host: Host<T>, hooks: LoopHooks<T>) {
    this.#host = host;
    this.#hooks = hooks;
    this.#observer = new IntersectionObserver((entries) => {
      this.#isOnScreen = entries.at(-1)?.isIntersecting ?? false;
      this.redraw();
    });
    if (hooks.canvas) this.#observer.observe(hooks.canvas);
    const { signal } = this.#stopped;
    document.addEventListener("visibilitychange", () => this.#followVisibility(), { signal });
    document.addEventListener("freeze", () => this.#stepOut(), { signal });
    document.addEventListener("resume", () => this.#stepIn(), { signal });
    addEventListener("pagehide", () => this.#stepOut(), { signal });
    host.onWake = () => this.#tick();
    queueMicrotask(() => signal.aborted || this.#followVisibility());
  }

  /** Asks for a frame, as when the camera has moved. */
  redraw(): void {
    this.#owesDrawing = true;
    if (this.#isRunning()) this.#schedule();
  }

  /** Stops for good. The host stays open. */
  stop(): void {
    if (this.#stopped.signal.aborted) return;
    this.#host.setStepping(true);
    this.#stopped.abort();
    this.#observer.disconnect();
    this.#host.onWake = undefined;
    this.#cancel();
  }

  #isRunning(): boolean {
    return !this.#isOut && !this.#stopped.signal.aborted;
  }

  #isHidden(): boolean {
    return document.hidden || this.#hooks.isBackground === true;
  }

  #followVisibility(): void {
    this.#host.setHidden(this.#isHidden());
    this.#host.setStepping(!this.#isHidden());
    this.#owesDrawing = true;
    this.#isOut &&= document.hidden;
    this.#tick();
  }

  #stepOut(): void {
    this.#isOut = true;
    this.#cancel();
    this.#host.stepOut(performance.now());
  }

  #stepIn(): void {
    this.#isOut = false;
    this.#followVisibility();
  }

  #tick(): void {
    if (!this.#isRunning()) return;
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const notices = this.#host.frame(performance.now());
    // Before the hooks, so that one that throws does not end the session.
    this.#schedule();
    for (const notice of notices) {
      if (this.#isRunning()) this.#hooks.notice?.(notice);
    }
    if (this.#isRunning()) this.#hooks.update?.();
  }

  #draw(now: number): void {
    this.#tick();
    this.#frameRequest = undefined;
    if (!this.#isRunning() || !this.#isOnScreen) return;
    const seconds = Math.min((now - (this.#lastDrawn ?? now)) / 1000, LONGEST_FRAME_SECONDS);
    const frame = frameOf(this.#host.poses(), seconds, this.#reducedMotion.matches);
    this.#owesDrawing = this.#hooks.draw?.(frame) ?? false;
    if (this.#isRunning()) this.#schedule();
    this.#lastDrawn = this.#frameRequest === undefined ? undefined : now;
  }

  #schedule(): void {
    if (this.#isOnScreen && !this.#isHidden() && (this.#owesDrawing || this.#host.wantsFrame())) {
      this.#frameRequest ??= requestAnimationFrame((now) => this.#draw(now));
    }
    // Beside the frames too, as a slow screen must not slow a session.
    if (this.#host.needsTimer()) this.#timer ??= setTimeout(() => this.#tick(), TIMER_MS);
  }

  #cancel(): void {
    if (this.#frameRequest !== undefined) cancelAnimationFrame(this.#frameRequest);
    clearTimeout(this.#timer);
    this.#frameRequest = this.#timer = this.#lastDrawn = undefined;
  }
}

function frameOf(poses: Poses, seconds: number, reducedMotion: boolean): Frame {
  let bodies: Body[] | undefined;
  return {
    get bodies() {
      return (bodies ??= bodiesIn(poses.numbers));
    },
    set bodies(others) {
      bodies = others;
    },
    poses,
    seconds,
    reducedMotion,
  };
}
