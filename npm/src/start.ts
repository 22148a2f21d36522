import type { Options, Types } from "./browser.ts";
import { requirePlain } from "./plain.ts";

/** What a game starts from. With its inputs, this decides every bit. */
export type Start<T extends Types> = Pick<Options<T>, "setup" | "seed" | "rate" | "assets">;

/** For `start.rs`. */
export function configOf({ setup, seed, rate }: Start<Types>): string {
  requirePlain(setup, "setup");
  return JSON.stringify({ setup, seed, rate });
}

export function bytesOf(file: string | Uint8Array): Uint8Array {
  return typeof file === "string" ? new TextEncoder().encode(file) : file;
}
