// The wasm. It is loaded before any module that imports this runs, so nobody has to call an `init`.

import load from "../pkg/engine.js";

const url = new URL("./engine_bg.wasm", import.meta.url);
// Node's `fetch` reads no files. An import of `node:fs` would trouble a bundler.
const files = url.protocol === "file:" ? globalThis.process?.getBuiltinModule("node:fs") : undefined;
await load({ module_or_path: files ? files.readFileSync(url) : url });

export * from "../pkg/engine.js";
