// What this package uses of `lockstep-browser`. The build copies its code in, so users install one package.

export * from "../../crates/browser/js/src/index.ts";
export { Poses } from "../../crates/browser/js/src/bodies.ts";
export { messageOf } from "../../crates/browser/js/src/errors.ts";
export { isQuickMatch } from "../../crates/browser/js/src/lobbies.ts";
export { World } from "../../crates/browser/js/src/world.ts";
