import type { Host, Router, Types } from "lockstep-browser";

import { byId } from "../dom.ts";

const MAX_LETTERS = 24;
const STORAGE_KEY = "lockstep-samples/name";
const ANIMALS = (
  "Otter Heron Lynx Gecko Puffin Badger Koala Walrus Marten Ibis Tapir Bison Crane Dingo Egret Ferret " +
  "Gibbon Hare Iguana Jackal Kiwi Lemur Moose Newt Okapi Panda Quail Raven Stoat Toucan Vole Wombat"
).split(" ");

/** The name that an address asks for. */
export function nameIn(address: URL): string | undefined {
  return shortened(address.searchParams.get("name") ?? "") || undefined;
}

/** The name that the player last chose, or else one at random. */
export function usualName(): string {
  const random = ANIMALS[Math.floor(Math.random() * ANIMALS.length)] ?? "";
  try {
    return shortened(localStorage.getItem(STORAGE_KEY) ?? random);
  } catch {
    return random;
  }
}

export function askForName<T extends Types>(host: Host<T>, router: Router, signal: AbortSignal): void {
  const [dialog, field] = [byId("name-dialog", HTMLDialogElement), byId("name", HTMLInputElement)];
  const { me, players } = host.status();
  field.value = players.find(({ id }) => id === me)?.displayName ?? "";
  const closed = new AbortController();
  const rename = (): void => {
    const name = shortened(field.value);
    if (name === "") return;
    host.rename(name);
    // Or a reload would bring the address's name back.
    const address = new URL(router.liveAddress ?? location.href);
    address.searchParams.delete("name");
    router.moveLive(address.href);
    try {
      localStorage.setItem(STORAGE_KEY, name);
    } catch {
      // Storage is blocked or full, so the name is for this game only.
    }
  };
  dialog.addEventListener("submit", rename, { signal: closed.signal });
  dialog.addEventListener("close", () => closed.abort(), { signal: closed.signal });
  byId("keep-name", HTMLButtonElement).addEventListener("click", () => dialog.close(), { signal: closed.signal });
  signal.addEventListener("abort", () => dialog.close(), { signal: closed.signal });
  dialog.showModal();
  field.select();
}

function shortened(name: string): string {
  return Array.from(name.trim()).slice(0, MAX_LETTERS).join("");
}
