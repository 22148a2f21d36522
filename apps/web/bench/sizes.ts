// What a visitor downloads, and what their browser stores.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

import { arena, initSync, tabletop } from "../pkg/games.js";

const DIST = fileURLToPath(new URL("../dist", import.meta.url));
const HOUR_MS = 3_600_000;

function report(name: string, figure: number, basis: string): void {
  console.log(`figure | ${name} | ${figure.toFixed(2)} | | ${basis}`);
}

const relay = spawn(process.argv[2] ?? "lockstep", ["relay", "--json", "--listen", "127.0.0.1:0", "--static", DIST]);
try {
  const [line] = await once(createInterface(relay.stdout), "line");
  const wasm = readdirSync(`${DIST}/assets`).find((name) => name.endsWith(".wasm"));
  for (const encoding of ["br", "gzip", "identity"]) {
    const { headers } = await fetch(`http://${JSON.parse(line).address}/assets/${wasm}`, { method: "HEAD", headers: { "accept-encoding": encoding } });
    assert.equal(headers.get("content-encoding") ?? "identity", encoding);
    report(`the page's wasm as the relay serves it, ${encoding}, MB`, Number(headers.get("content-length")) / 1e6, "four games");
  }
} finally {
  relay.kill();
}

initSync({ module: readFileSync(new URL("../pkg/games_bg.wasm", import.meta.url)) });
for (const [name, game, setup] of [["tabletop", tabletop, { floors: 7 }], ["arena", arena, { crates: 12 }]] as const) {
  const raw = game(JSON.stringify({ setup, bot: 1 }), undefined, () => undefined);
  for (let now = 0; now <= HOUR_MS; now += 50) raw.frame(now);
  report(`a saved hour of ${name}, millions of characters`, raw.save().length / 1e6, "played alone by its bot");
}
