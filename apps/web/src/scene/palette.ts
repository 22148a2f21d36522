const PLAYER_COLOURS = ["#ff5d73", "#38c6f4", "#ffc83d", "#6fe08a", "#b98cff", "#ff9548", "#ff8fd8", "#e8f0ff"];

export function playerColour(player: number): string {
  return PLAYER_COLOURS[player % PLAYER_COLOURS.length] ?? "white";
}
