import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

import { defineGame, type Game, type GameTypes, Host, type Notice, type Rules, type Types, type TypesOf } from "lockstep3d";
import { onTestFinished } from "vitest";

// @ts-expect-error It is JavaScript, as a page with no bundler needs.
import { cannons as untyped } from "./page/cannons.js";

export const cannons: Game<Types & { state: { subjects: object; hits: number } }> = untyped;

export const BALL = { shape: { ball: { radius: 0.5 } } };

export function inRepository(path: string): string {
  return fileURLToPath(new URL(`../../${path}`, import.meta.url));
}

export function fixture(name: string): Buffer {
  return readFileSync(inRepository(`samples/fixtures/${name}`));
}

export function temporaryFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "lockstep-npm-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** A game with a floor, body 0, and a ball above it, body 1. */
export function ballGame<T extends GameTypes>(state: T["state"], rules: Partial<Rules<T>>): Game<TypesOf<T>> {
  return defineGame<T>({
    name: "ball",
    version: 1,
    start(_, cx) {
      const floor = { shape: { cuboid: { half_extents: [20, 0.5, 20] as [number, number, number] } } };
      cx.newWorld({ edition: 2, bodies: [{ id: 0, kind: "fixed", position: [0, -0.5, 0], colliders: [floor] }, { id: 1, position: [0, 2, 0], colliders: [BALL] }] });
      return structuredClone(state);
    },
    ...rules,
  });
}

const clocks = new WeakMap<object, number>();

/** Takes frames on virtual time, until it is so many steps further or has come to rest. */
export function advance<T extends Types>(host: Host<T>, steps: number): Notice<T>[] {
  const notices: Notice<T>[] = [];
  for (const goal = host.status().step + steps; host.status().step < goal && host.needsTimer(); ) {
    clocks.set(host, (clocks.get(host) ?? 0) + 10);
    notices.push(...host.frame(clocks.get(host) ?? 0));
  }
  return notices;
}

export function solo<T extends Types>(game: Game<T>, options: object = {}): Host<T> {
  const host = Host.play(game, { setup: null, ...options });
  onTestFinished(() => host.close());
  return host;
}

export async function run(program: string, args: string[], { cwd, env, input = "" }: { cwd?: string; env?: NodeJS.ProcessEnv; input?: string } = {}) {
  const child = spawn(program, args, { cwd, env });
  child.stdin.end(input);
  const [[status], out, errors] = await Promise.all([once(child, "exit"), text(child.stdout), text(child.stderr)]);
  return { status, out, errors };
}

/** What the native command prints. */
export async function native(...args: string[]): Promise<string> {
  const { status, out, errors } = await run(process.env["LOCKSTEP"] ?? "lockstep", args);
  if (status !== 0) throw new Error(errors);
  return out;
}
