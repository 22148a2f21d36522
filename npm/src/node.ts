// Importing this also lets a `Host` join a relay's rooms from Node 20, which has no WebSocket.

import { NodeSocket } from "./node/socket.ts";

globalThis.WebSocket ??= NodeSocket as unknown as typeof WebSocket;

export { type AuthorityOptions, runAuthority } from "./node/authority.ts";
export type { MatchResult } from "./node/match-result.ts";
export { TimerLoop } from "./node/timer-loop.ts";
