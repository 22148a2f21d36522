import { quickMatchUrl, relayAnswers, type Room, roomName, roomUrl, type Types } from "lockstep-browser";

import type { Sample } from "./sample.ts";

/** A build for a static host names its relay. Otherwise the relay is what served the page. */
export const RELAY: string = import.meta.env.VITE_RELAY ?? location.origin;
/** In a room that strangers can find. */
export const SEATS = 8;

/** Where a shared game is: `?room=NAME` on the relay, or `?tabs=NAME` in this browser. */
export interface Place {
  via: "room" | "tabs";
  name: string;
  /** Whether to join from a snapshot that only one peer vouches for. */
  isTrusted?: boolean;
}

export function gameIn({ searchParams: query }: URL): string {
  return query.get("game") ?? "tabletop";
}

export function placeIn({ searchParams: query }: URL): Place | undefined {
  const via = (["room", "tabs"] as const).find((key) => query.get(key));
  return via && { via, name: query.get(via) ?? "", isTrusted: query.has("trust") };
}

export function addressOf(game: string, place?: Place): string {
  const query = new URLSearchParams({ game, ...(place && { [place.via]: place.name }) });
  return new URL(`?${query}${place?.isTrusted ? "&trust" : ""}`, location.href).href;
}

/** A new room on the relay if one answers, and else among this browser's tabs. */
export async function newPlace(): Promise<Place> {
  // A friend takes the host's word for the world, and so need not replay a long game.
  return (await relayAnswers(RELAY)) ? { via: "room", name: roomName(), isTrusted: true } : { via: "tabs", name: roomName() };
}

export function roomAt<T extends Types>({ via, name, isTrusted = false }: Place, sample: Sample<T>): Room {
  return {
    ...(via === "room" ? { url: roomUrl(name, RELAY) } : { channel: name }),
    // A browser's own tabs are no strangers.
    trustLoneSnapshots: via === "tabs" || isTrusted,
    ...sample.predicting,
  };
}

export function quickMatchAddress(game: string): string {
  return `${addressOf(game)}&match`;
}

/** The room that an address names, or asks quick match for. */
export function roomIn<T extends Types>(address: URL, sample: Sample<T>): Room | undefined {
  const place = placeIn(address);
  if (place) return roomAt(place, sample);
  if (!address.searchParams.has("match")) return undefined;
  return { url: quickMatchUrl({ prefix: `${sample.name}-`, seats: SEATS, relay: RELAY }), ...sample.predicting };
}
