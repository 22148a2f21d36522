export { type SimulatedPeer, type SimulatedPeerOptions, SimulatedSession, type SimulatedStatus } from "./simulated.ts";
export { type SyncTestEntry, type SyncTestOptions, type SyncTestResult, syncTest } from "./sync-test.ts";
