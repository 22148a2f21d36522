import { type Assets, type Command, type Drawable, Poses, type Shape, World, type WorldDesc } from "./browser.ts";
import { RawDriver, RawScene, RawTimeline } from "./engine.ts";
import { toJson } from "./plain.ts";
import { copyOf } from "./rules/define.ts";
import type { PhysicsEvent } from "./rules/types.ts";
import { bytesOf } from "./start.ts";

/** What a frame did, in order. Each has the run that it belongs to. A later release may add kinds. */
export type Report = { run: number; step: number } & (
  | { kind: "event"; event: PhysicsEvent }
  /** The world arrived at a stop. The checksum is from before that step's commands. */
  | { kind: "reached"; checksum: string }
  /** A timeline's command was refused, and changed nothing. */
  | { kind: "refused"; reason: string }
);

/** Commands by step. Steps before its frontier are final: they take no more commands, so a world may pass them. */
export class Timeline {
  /** @internal */
  raw = new RawTimeline();

  /** Schedules a command, after those that the step has already. It throws if the step is final. */
  insert(step: number, command: Command): void {
    this.raw.insert(toJson(step, "step"), toJson(command, "command"));
  }

  get frontier(): number {
    return this.raw.frontier();
  }

  /** It never moves back. */
  advanceFrontier(step: number): void {
    this.raw.advanceFrontier(toJson(step, "step"));
  }

  /** Where the world must stop next. This, `reach` and `due` are for a loop of your own, in place of `driver.follow`. */
  get until(): number {
    return this.raw.until();
  }

  /** Notes that the world is at `step`. */
  reach(step: number): void {
    this.raw.reach(toJson(step, "step"));
  }

  /** Hands out, once, the commands of the step reached. */
  due(): Command[] {
    return JSON.parse(this.raw.due());
  }

  free(): void {
    this.raw.free();
  }
}

/**
 * The clock of a world that has no rules. With no `until` the world keeps pace with time. With one it goes to that step,
 * reports it and waits. Only then can it be changed, so worlds whose frames fall differently stay identical.
 */
export class Driver implements Drawable {
  readonly world: World = new World((json) => this.#raw.query(json));
  readonly #raw: RawDriver;

  private constructor(raw: RawDriver) {
    this.#raw = raw;
  }

  /** Run 0 of a world, at step 0. `rate` is the steps in a second. */
  static create(world: WorldDesc, { rate = 60, assets }: { rate?: number; assets?: Assets } = {}): Driver {
    return new Driver(new RawDriver(toJson(world, "world"), toJson(rate, "rate"), copyOf(assets)));
  }

  /** Reads a scene file, with the file of its level if it names one. The timeline has its inputs, and a frontier at step 0. */
  static ofScene(file: string | Uint8Array, { level }: { level?: Uint8Array } = {}): { driver: Driver; timeline: Timeline; steps: number } {
    const scene = new RawScene(bytesOf(file), level);
    try {
      const [driver, timeline] = [new Driver(scene.driver()), new Timeline()];
      timeline.raw.free();
      timeline.raw = scene.timeline();
      return { driver, timeline, steps: scene.steps() };
    } finally {
      scene.free();
    }
  }

  /** The steps taken in this run. */
  get step(): number {
    return this.#raw.step();
  }

  /** The step to go to and report. Setting one in the past throws, and setting the same again does nothing. */
  get until(): number | null {
    return this.#raw.until() ?? null;
  }

  set until(step: number | null) {
    this.#raw.setUntil(toJson(step, "until"));
  }

  /** A new number starts the world again at step 0, from its description. */
  get run(): number {
    return this.#raw.run();
  }

  set run(run: number) {
    this.#raw.setRun(toJson(run, "run"));
  }

  /** Under reduced motion a world with no `until` stands still. One that has one goes on, as others may be waiting for it. */
  setReducedMotion(reducedMotion: boolean): void {
    this.#raw.setReducedMotion(reducedMotion);
  }

  /** Changes the world, which must be at its `until`. A command that is refused throws, and changes nothing. */
  apply(command: Command): void {
    this.#raw.apply(toJson(command, "command"));
  }

  /** Takes the steps of a frame that lasted so long: a second's at most. */
  frame(elapsedMs: number): Report[] {
    return JSON.parse(this.#raw.frame(elapsedMs));
  }

  /** Takes a frame toward a timeline's frontier. It reports each stop on the way, and applies its commands. */
  follow(timeline: Timeline, elapsedMs: number): Report[] {
    return JSON.parse(this.#raw.follow(timeline.raw, elapsedMs));
  }

  /** Whether another `frame`, or another `follow` of this timeline, has anything to do or to show. */
  wantsFrame(timeline?: Timeline): boolean {
    return timeline ? this.#raw.wantsFrameOn(timeline.raw) : this.#raw.wantsFrame();
  }

  /** The hash of every pose, as 16 hex digits. */
  checksum(): string {
    return this.#raw.checksum();
  }

  /** Every body, posed between the last two steps. */
  poses(): Poses {
    return new Poses(this.#raw.bodies());
  }

  colliderRevisions(): Uint32Array {
    return this.#raw.colliderRevisions();
  }

  assetShape(id: string): Shape {
    return JSON.parse(this.#raw.assetShape(JSON.stringify(id)));
  }

  free(): void {
    this.#raw.free();
  }
}
