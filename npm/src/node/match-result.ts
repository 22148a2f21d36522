import type { Types } from "../browser.ts";

/** How a match ended. */
export interface MatchResult<T extends Types> {
  /** Players have it too, in `status().session.matchId`. */
  matchId: string;
  /** Whether the rules called `cx.finish`. If not, every player left. */
  isFinished: boolean;
  steps: number;
  /** Each who joined, with the subject of their ticket. */
  players: { player: number; subject: string }[];
  outcomes: { step: number; outcome: T["outcome"] }[];
  /** A replay file, unless the game outgrew a record's limit. */
  replay: Uint8Array | null;
}
