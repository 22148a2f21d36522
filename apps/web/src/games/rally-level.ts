import { RuntimeAssets } from "../../pkg/games.js";

const LEVEL = new URL("../../../../samples/rally/track/track.level", import.meta.url);

/** Fetches the level that the physics uses. */
export async function loadLevel(): Promise<{ id: string; assets: RuntimeAssets }> {
  const level = await fetch(LEVEL);
  if (!level.ok) throw new Error(`the rally's level did not load: HTTP ${level.status}`);
  const assets = new RuntimeAssets();
  return { id: assets.add(new Uint8Array(await level.arrayBuffer())), assets };
}
