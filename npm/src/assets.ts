import type { Assets } from "./browser.ts";
import { RuntimeAssets as RawAssets } from "./engine.ts";

/** Levels and large shapes, which a replay or a room only names. Give it as the `assets` option. */
export interface RuntimeAssets extends Assets {
  /** Adds a baked level, or a file that has one `Shape` as JSON. It gives the id, for `level` or `{ asset: id }`. */
  add(file: Uint8Array): string;
}

export const RuntimeAssets: new () => RuntimeAssets = RawAssets;
