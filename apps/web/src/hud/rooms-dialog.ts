import { type ListedRoom, listRooms, type Player, type Status, type Types } from "lockstep-browser";

import { byId, element, onChange } from "../dom.ts";
import { addressOf, placeIn, quickMatchAddress, RELAY, SEATS } from "../rooms.ts";
import type { Showing } from "../sample.ts";
import { messageOf } from "./messages.ts";

const REFRESH_MS = 3000;

/** The list of open rooms, quick match, and what a room's owner can do. */
export function mountRoomsDialog<T extends Types>({ sample, host, router, signal }: Showing<T>): (status: Status) => void {
  const [dialog, opener, note] = [byId("rooms-dialog", HTMLDialogElement), byId("show-rooms", HTMLButtonElement), byId("rooms-note", HTMLElement)];
  const [isListed, isLocked] = [byId("is-listed", HTMLInputElement), byId("is-locked", HTMLInputElement)];
  const quickMatch = Object.assign(byId("quick-match", HTMLAnchorElement), { href: quickMatchAddress(sample.name) });
  const ownRoom = (): string | undefined => placeIn(new URL(router.liveAddress ?? location.href))?.name;

  const showRooms = onChange(({ rooms, own }: { rooms: ListedRoom[]; own: string | undefined }) => {
    byId("rooms", HTMLElement).replaceChildren(...rooms.map((room) => roomRow(sample.name, room, room.name === own)));
  });
  const refresh = async (): Promise<void> => {
    if (!dialog.open) return;
    const rooms = await listRooms({ game: sample.name, relay: RELAY }).catch(() => undefined);
    if (signal.aborted) return;
    showRooms({ rooms: rooms ?? [], own: ownRoom() });
    if (!rooms) note.textContent = "The relay cannot be reached, so no rooms can be shown.";
    else note.textContent = rooms.length === 0 ? "No room is open. Quick match starts one that others can find." : "";
  };
  const moderate = (act: () => void): void => {
    try {
      act();
    } catch (error) {
      note.textContent = `That was not done: ${messageOf(error)}.`;
    }
  };
  const list = (): void => {
    const { me, players } = host.status();
    const title = `${players.find(({ id }) => id === me)?.displayName ?? "Somebody"}’s room`;
    host.list(isListed.checked ? { seats: SEATS, metadata: { title } } : null);
  };
  const guestRow = ({ id, displayName }: Pick<Player, "id" | "displayName">): HTMLElement => {
    const kick = element("button", { ariaLabel: `Kick ${displayName}` }, "Kick");
    kick.addEventListener("click", () => moderate(() => host.kick({ player: id })));
    return element("li", {}, element("bdi", {}, displayName), kick);
  };
  const showGuests = onChange((guests: Pick<Player, "id" | "displayName">[]) => byId("guests", HTMLElement).replaceChildren(...guests.map(guestRow)));
  const showAccess = onChange((access: { isListed: boolean; isLocked: boolean; isOwner: boolean }) => {
    isListed.checked = access.isListed;
    isLocked.checked = access.isLocked;
    byId("own-room", HTMLElement).hidden = !access.isOwner;
    // It would find the room that this page is in.
    quickMatch.hidden = access.isListed;
  });

  opener.hidden = !sample.isShared || host.status().replay !== null;
  const open = (): void => {
    note.textContent = "Looking for rooms…";
    dialog.showModal();
    void refresh();
  };
  opener.addEventListener("click", open, { signal });
  isListed.addEventListener("change", () => moderate(list), { signal });
  isLocked.addEventListener("change", () => moderate(() => host.lock(isLocked.checked)), { signal });
  const timer = setInterval(() => void refresh(), REFRESH_MS);
  signal.addEventListener("abort", () => {
    clearInterval(timer);
    dialog.close();
  });

  const followQuickMatch = onChange((name: string | null) => name && router.moveLive(addressOf(sample.name, { via: "room", name })));
  return ({ session, me, players }) => {
    const room = host.room();
    const lobby = room && "url" in room && session?.phase !== "closed" ? session?.lobby : null;
    followQuickMatch(session?.matchedRoom ?? null);
    showAccess({ isListed: Boolean(lobby?.listing), isLocked: lobby?.isLocked === true, isOwner: lobby?.mayModerate === true });
    showGuests(players.filter(({ id }) => id !== me).map(({ id, displayName }) => ({ id, displayName })));
  };
}

function roomRow(game: string, { name, players, seats, open, locked, metadata }: ListedRoom, isOwn: boolean): HTMLElement {
  const obstacle = locked ? "Locked" : players >= seats ? "Full" : "Under way";
  const join = element("a", { className: "button", href: addressOf(game, { via: "room", name }) }, "Join");
  const action = open && !isOwn ? join : element("small", {}, isOwn ? "You are here" : obstacle);
  return element("li", {}, element("bdi", {}, metadata["title"] || name), element("small", {}, `${players} of ${seats}`), action);
}
