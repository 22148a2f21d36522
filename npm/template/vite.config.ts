import { defineConfig } from "vite";

export default defineConfig({
  // The built page then works from any folder of any static host.
  base: "./",
  build: { chunkSizeWarningLimit: 800 },
});
