// The package as Vite's server and Vitest resolve it, by the export condition "development".

import { guard } from "./rules/guard.ts";

guard.isOn = true;

export * from "./index.ts";
