import type { Host } from "./host.ts";
import type { Types } from "./types.ts";

export const RELAY_PATIENCE_MS = 5000;

/** The replay that an address carries, for `Host.watch`, if it has one. */
export function replayIn(address: string = location.href): string | undefined {
  const { hash } = new URL(address);
  return /^#replay(=|%3d)/i.test(hash) ? hash : undefined;
}

/** A link that replays the game so far. It leaves out the page's query, which may name a private room. */
export function replayUrl<T extends Types>(host: Host<T>, page: string = location.href): string {
  const url = new URL(page);
  url.search = "";
  url.hash = host.link();
  return url.href;
}

/** A name for a new room, which nobody can guess. */
export function roomName(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => (byte % 32).toString(32)).join("");
}

/** A room's address on a relay. By default the relay is whatever served the page. */
export function roomUrl(name: string, relay: string = location.origin): string {
  return socketUrl(relay, `/rooms/${encodeURIComponent(name)}`).href;
}

export function socketUrl(relay: string, path: string): URL {
  const url = new URL(relay);
  url.protocol = url.protocol.replace("http", "ws");
  url.pathname = url.pathname.replace(/\/$/, "") + path;
  return url;
}

export function httpUrl(relay: string, path: string): string {
  return relay.replace(/^ws/, "http").replace(/\/$/, "") + path;
}

/** Whether a relay seems to be there, to ask before `host.share`. By default it is whatever served the page. */
export async function relayAnswers(relay: string = location.origin): Promise<boolean> {
  const options = { mode: "no-cors", cache: "no-store", signal: AbortSignal.timeout(RELAY_PATIENCE_MS) } as const;
  const answer = await fetch(httpUrl(relay, "/health"), options).catch(() => undefined);
  // Another origin's answer cannot be read, and a static host may answer any path with the page.
  return answer?.type === "opaque" || (answer?.ok === true && !answer.headers.get("content-type")?.includes("html"));
}

/** Downloads the game so far as a replay file. */
export function saveFile<T extends Types>(host: Host<T>, fileName: string): void {
  const anchor = document.createElement("a");
  anchor.href = URL.createObjectURL(new Blob([new Uint8Array(host.file())]));
  anchor.download = fileName;
  anchor.click();
  // The download has yet to read it.
  setTimeout(() => URL.revokeObjectURL(anchor.href), 60_000);
}
