import type { bowling } from "../../pkg/games.js";
import { element } from "../dom.ts";

const FRAMES = 10;
const PINS = 10;

/** The score sheet. The totals are the rules' own. */
export function sheet({ frames }: bowling.Sheet, isFinished: boolean): HTMLElement {
  const current = isFinished ? undefined : nextRollsFrame(frames);
  const boxes = Array.from({ length: FRAMES }, (_, index) => {
    const frame = frames[index];
    return element(
      "li",
      { ariaCurrent: index === current ? "step" : null },
      element("small", {}, `${index + 1}`),
      element("span", {}, marks(frame?.rolls ?? []).join(" ")),
      element("b", {}, `${frame?.total ?? ""}`),
    );
  });
  return element("ol", { className: "sheet card", ariaLabel: "Score sheet" }, ...boxes);
}

export function total({ frames }: bowling.Sheet): number {
  return frames.findLast((frame) => frame.total !== null)?.total ?? 0;
}

function nextRollsFrame(frames: bowling.Frame[]): number {
  const rolls = frames.at(-1)?.rolls;
  const isOpen = frames.length === FRAMES || (rolls?.length === 1 && rolls[0] !== PINS);
  return isOpen ? frames.length - 1 : frames.length;
}

function marks(rolls: number[]): string[] {
  let firstAtRack: number | undefined;
  return rolls.map((pins) => {
    const isSecond = firstAtRack !== undefined;
    const isCleared = (firstAtRack ?? 0) + pins === PINS;
    firstAtRack = isSecond || isCleared ? undefined : pins;
    if (isCleared) return isSecond ? "/" : "X";
    return pins === 0 ? "–" : `${pins}`;
  });
}
