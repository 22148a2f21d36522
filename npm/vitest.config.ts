import { defineConfig } from "vitest/config";

// Nothing takes this long unless it has failed, however loaded the machine is.
const PATIENCE_MS = 600_000;

export default defineConfig({
  test: { include: ["tests/*.test.ts"], testTimeout: PATIENCE_MS, hookTimeout: PATIENCE_MS, maxWorkers: 2 },
});
