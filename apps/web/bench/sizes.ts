// What a visitor downloads, and what their browser stores.

import { readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

import { arena, initSync, tabletop } from "../pkg/games.js";
import { servedMegabytes } from "./served.ts";

const DIST = fileURLToPath(new URL("../dist", import.meta.url));
const HOUR_MS = 3_600_000;

function report(name: string, figure: number, basis: string): void {
  console.log(`figure | ${name} | ${figure.toFixed(2)} | | ${basis}`);
}

const wasm = readdirSync(`${DIST}/assets`).find((name) => name.endsWith(".wasm"));
for (const [encoding, size] of Object.entries(await servedMegabytes(process.argv[2] ?? "lockstep", DIST, `assets/${wasm}`))) {
  report(`the page's wasm as the relay serves it, ${encoding}, MB`, size, "four games");
}

initSync({ module: readFileSync(new URL("../pkg/games_bg.wasm", import.meta.url)) });
for (const [name, game, setup] of [["tabletop", tabletop, { floors: 7 }], ["arena", arena, { crates: 12 }]] as const) {
  const raw = game(JSON.stringify({ setup, bot: 1 }), undefined, () => undefined);
  for (let now = 0; now <= HOUR_MS; now += 50) raw.frame(now);
  report(`a saved hour of ${name}, millions of characters`, raw.save().length / 1e6, "played alone by its bot");
}
