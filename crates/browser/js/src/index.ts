export { type Body, Host } from "./host.ts";
export { replayIn, replayUrl, roomName, roomUrl, saveFile } from "./links.ts";
export { type Frame, Loop, type LoopHooks } from "./loop.ts";
export type * from "./types.ts";
