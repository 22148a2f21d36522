export type { Body, Ghost } from "./bodies.ts";
export { Host, type WatchOptions } from "./host.ts";
export { relayAnswers, replayIn, replayUrl, roomName, roomUrl, saveFile } from "./links.ts";
export { listRooms, quickMatchUrl, type RoomSearch } from "./lobbies.ts";
export { type Frame, Loop, type LoopHooks } from "./loop.ts";
export { Router, type RouterHooks, type View } from "./router.ts";
export { BudgetError, runScout, Scout } from "./scout.ts";
export type * from "./types.ts";
