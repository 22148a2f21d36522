import { type Room, roomName, roomUrl, type Types } from "lockstep-browser";

import type { Sample } from "./sample.ts";

/** A build for a static host names its relay. Otherwise the relay is what served the page. */
const RELAY: string = import.meta.env.VITE_RELAY ?? location.origin;
const PROBE_MS = 5000;
const MAX_NAME_LETTERS = 24;
const NAMES = ["Otter", "Heron", "Lynx", "Gecko", "Puffin", "Badger", "Koala", "Walrus", "Marten", "Ibis", "Tapir"];

/** Where a shared game is: `?room=NAME` on the relay, or `?tabs=NAME` in this browser. */
export interface Place {
  via: "room" | "tabs";
  name: string;
}

export function placeInAddress(): Place | undefined {
  const query = new URLSearchParams(location.search);
  const via = (["room", "tabs"] as const).find((key) => query.get(key));
  return via && { via, name: query.get(via) ?? "" };
}

export function addressOf(game: string, place?: Place): string {
  const query = new URLSearchParams({ game, ...(place && { [place.via]: place.name }) });
  return new URL(`?${query}`, location.href).href;
}

export function tabsRoom(): Place {
  return { via: "tabs", name: roomName() };
}

/** A new room on the relay, if one answers. */
export async function relayRoom(): Promise<Place | undefined> {
  const health = `${RELAY.replace(/^ws/, "http").replace(/\/$/, "")}/health`;
  const answer = await fetch(health, { mode: "no-cors", signal: AbortSignal.timeout(PROBE_MS) }).catch(() => undefined);
  // A static host may answer any path with the page. Another origin's answer cannot be read.
  const isRelay = answer?.type === "opaque" || (answer?.ok && !answer.headers.get("content-type")?.includes("html"));
  return isRelay ? { via: "room", name: roomName() } : undefined;
}

export function roomAt<T extends Types>({ via, name }: Place, sample: Sample<T>): Room {
  const query = new URLSearchParams(location.search);
  const playerName = query.get("name") ?? NAMES[Math.floor(Math.random() * NAMES.length)] ?? "";
  return {
    ...(via === "room" ? { url: roomUrl(name, RELAY) } : { channel: name }),
    playerName: Array.from(playerName).slice(0, MAX_NAME_LETTERS).join(""),
    // A browser's own tabs are no strangers.
    trustLoneSnapshots: via === "tabs" || query.has("trust"),
    prediction: sample.isSteered ?? false,
  };
}
