// Runs the probe's wasm build on the request in standard input.
import { readFileSync } from "node:fs";
import process from "node:process";
import { buffer as readAll } from "node:stream/consumers";

const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]));
const { buffer, respond, memory } = instance.exports;

/** @param {number} length */
function view(length) {
  // The memory may grow, and so move, in this call.
  const address = buffer(length);
  return new Uint8Array(memory.buffer, address, length);
}

const request = await readAll(process.stdin);
view(request.length).set(request);
process.stdout.write(view(respond()));
