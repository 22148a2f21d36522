import { defineConfig } from "vitest/config";

export default defineConfig({
  // The built page then works from any folder of any static host.
  base: "./",
  build: { chunkSizeWarningLimit: 800 },
  // A sync test saves and restores the world at every step, so a minute of play takes some seconds.
  test: { testTimeout: 120_000 },
});
