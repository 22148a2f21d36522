import { cpSync, rmSync } from "node:fs";

import { defineConfig } from "rolldown";

function copyFiles(): void {
  cpSync("pkg/engine_bg.wasm", "dist/engine_bg.wasm");
  for (const licence of ["LICENSE-MIT", "LICENSE-APACHE"]) cpSync(`../${licence}`, `dist/${licence}`);
  rmSync("docs", { recursive: true, force: true });
  cpSync("../docs", "docs", { recursive: true, filter: (path) => !path.endsWith(".png") });
}

export default defineConfig({
  input: ["index", "development", "testing", "three", "node", "eslint", "cli"].map((entry) => `src/${entry}.ts`),
  external: [/^node:/, /^three($|\/)/, "jiti", "ws"],
  platform: "neutral",
  output: { dir: "dist", cleanDir: true, chunkFileNames: "shared-[hash].js" },
  plugins: [{ name: "copy", writeBundle: copyFiles }],
});
