import { RELAY_PATIENCE_MS, httpUrl, socketUrl } from "./links.ts";
import type { ListedRoom, Room } from "./types.ts";

/** The end of a quick match's path. A room may be named "match" too. */
const QUICK_MATCH = /\/match(\/[^/]*)?\/?$/;
const ROOM = /\/rooms\/[^/]+\/?$/;

/** Which rooms to look among. By default the relay is whatever served the page. */
export interface RoomSearch {
  /** Only rooms whose names start so. */
  prefix?: string;
  relay?: string;
}

/** The `url` of a room that the relay chooses: an open one of this game and build, or a new one of so many `seats`. */
export function quickMatchUrl({ prefix = "", seats, relay = location.origin }: RoomSearch & { seats?: number } = {}): string {
  const url = socketUrl(relay, `/match/${encodeURIComponent(prefix)}`);
  if (seats !== undefined) url.searchParams.set("seats", `${seats}`);
  return url.href;
}

export function isQuickMatch(room: Room): room is Room & { url: string } {
  const path = "url" in room ? (room.url.split("?")[0] ?? "") : "";
  return QUICK_MATCH.test(path.replace(/^\w+:\/\/[^/]*/, "")) && !ROOM.test(path);
}

/** The address of `room`, on the relay whose quick match chose it. */
export function matchedRoomUrl(matchUrl: string, room: string): string {
  const url = new URL(matchUrl, globalThis.location?.href);
  url.pathname = url.pathname.replace(QUICK_MATCH, `/rooms/${encodeURIComponent(room)}`);
  url.searchParams.delete("seats");
  return url.href;
}

/** Up to 200 listed rooms, of one game if it is named. Those that are open come first, and then the fullest. */
export async function listRooms({ game, prefix = "", relay = location.origin }: RoomSearch & { game?: string } = {}): Promise<ListedRoom[]> {
  const query = new URLSearchParams({ prefix, ...(game !== undefined && { game }) });
  const answer = await fetch(httpUrl(relay, `/rooms?${query}`), { signal: AbortSignal.timeout(RELAY_PATIENCE_MS) });
  if (!answer.ok || !answer.headers.get("content-type")?.includes("json")) throw new Error("this is no relay, or one with no list of rooms");
  const { rooms }: { rooms: ListedRoom[] } = await answer.json();
  return rooms;
}
