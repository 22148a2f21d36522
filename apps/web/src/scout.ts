// The worker that plays a link ahead of the page.

import { type Game, runScout, type Types } from "lockstep-browser";

import init, { arena, bowling, gameOfReplay, rally, tabletop } from "../pkg/games.js";
import { loadLevel } from "./games/rally-level.ts";
import { missingGame } from "./sample.ts";

const GAMES = new Map<string, Game<Types>>(Object.entries({ arena, bowling, rally, tabletop }));

runScout(async (replay) => {
  await init();
  const name = gameOfReplay(replay);
  const game = GAMES.get(name);
  if (!game) throw missingGame(name);
  return game === rally ? { game, assets: (await loadLevel()).assets } : { game };
});
