import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";

const manifestPath = fileURLToPath(import.meta.resolve("lockstep3d/package.json"));

/** Where this package is installed. */
export const packageFolder: string = dirname(manifestPath);
export const manifest: { version: string } = JSON.parse(readFileSync(manifestPath, "utf8"));
