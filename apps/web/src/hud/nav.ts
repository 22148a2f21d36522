import type { Router } from "lockstep-browser";

import { byId } from "../dom.ts";
import { gameIn } from "../rooms.ts";

const STORAGE_PREFIX = "lockstep-samples/address/";

/** Has each game's link lead back to where this tab last played it, which may be a room. */
export function mountNav(router: Router): void {
  for (const link of document.querySelectorAll<HTMLAnchorElement>("nav a")) {
    link.addEventListener("click", (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      location.assign(lastAddress(router, gameIn(new URL(link.href))) ?? link.href);
    });
  }
  // Following these links would take a replay out of the address.
  for (const link of document.querySelectorAll<HTMLAnchorElement>("a[href^='#']")) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      const section = byId(link.hash.slice(1), HTMLElement);
      section.scrollIntoView();
      section.focus();
    });
  }
}

function lastAddress({ liveAddress }: Router, game: string): string | null {
  try {
    if (liveAddress) sessionStorage.setItem(STORAGE_PREFIX + gameIn(new URL(liveAddress)), liveAddress);
    return sessionStorage.getItem(STORAGE_PREFIX + game);
  } catch {
    // Storage is blocked or full.
    return null;
  }
}
