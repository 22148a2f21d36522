import type { bowling } from "../../pkg/games.js";
import { element } from "../dom.ts";

const FRAMES = 10;
const PINS = 10;

/** The score sheet. The totals are the rules' own. */
export function sheet({ frames }: bowling.Sheet): HTMLElement {
  const boxes = Array.from({ length: FRAMES }, (_, index) => {
    const { rolls, total } = frames[index] ?? { rolls: [], total: null };
    return element(
      "li",
      { ariaCurrent: index === Math.max(frames.length - 1, 0) ? "step" : null },
      element("small", {}, `${index + 1}`),
      element("span", {}, marks(rolls).join(" ")),
      element("b", {}, `${total ?? ""}`),
    );
  });
  return element("ol", { className: "sheet card", ariaLabel: "Score sheet" }, ...boxes);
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
