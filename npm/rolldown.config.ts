import { copyFileSync } from "node:fs";

import { defineConfig } from "rolldown";

const COPIES = { "pkg/engine_bg.wasm": "dist/engine_bg.wasm", "../LICENSE-MIT": "dist/LICENSE-MIT", "../LICENSE-APACHE": "dist/LICENSE-APACHE" };

export default defineConfig({
  input: ["index", "development", "testing", "three", "node", "eslint", "cli"].map((entry) => `src/${entry}.ts`),
  external: [/^node:/, /^three($|\/)/, "jiti", "ws"],
  platform: "neutral",
  output: { dir: "dist", cleanDir: true, chunkFileNames: "shared-[hash].js" },
  plugins: [{ name: "copy", writeBundle: () => Object.entries(COPIES).forEach(([from, to]) => copyFileSync(from, to)) }],
});
