import { byId } from "../dom.ts";

/** The switch for debug lines, which stays as it is from one game to the next. It gives a way to read it. */
export function mountLinesSwitch(onSwitch: () => void, signal: AbortSignal): () => boolean {
  const button = byId("lines", HTMLButtonElement);
  const isOn = (): boolean => button.ariaPressed === "true";
  const flip = (): void => {
    button.ariaPressed = `${!isOn()}`;
    onSwitch();
  };
  button.hidden = false;
  button.addEventListener("click", flip, { signal });
  return isOn;
}
