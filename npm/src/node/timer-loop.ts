import type { Host, LoopHooks, Types } from "../browser.ts";

/** A turn of a session is 50 ms by default. */
const FRAME_MS = 16;

/** Steps a game where there is no page, as for a bot. It keeps the process alive until it is stopped. */
export class TimerLoop<T extends Types> {
  #timer: ReturnType<typeof setInterval> | undefined;

  constructor(host: Host<T>, hooks: Pick<LoopHooks<T>, "notice" | "update"> = {}) {
    this.#timer = setInterval(() => {
      for (const notice of host.frame(performance.now())) {
        if (this.#timer) hooks.notice?.(notice);
      }
      if (this.#timer) hooks.update?.();
    }, FRAME_MS);
  }

  /** Stops for good. The host stays open. */
  stop(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
  }
}
