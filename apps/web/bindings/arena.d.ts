// Written by `export_game!`. Run `cargo test` to bring it up to date.
export function arena(options: string, replay: Uint8Array | undefined, wake: () => void): RawHost & { readonly types?: arena.Types };
export namespace arena {
  export interface Types {
    setup: Setup;
    input: Input;
    outcome: Goal;
    effect: Effect;
    state: Arena;
    look: Look;
  }
  export type Arena = { athletes: { [key: string]: Athlete }; score: Score; last_kicker: number | null; celebration: number | null; lingering: [[number, number, number], number] };
  export type Athlete = { body: number; place: number; stick: Stick; velocity: [number, number, number]; grounded: boolean; jump_wish: number; kick_wait: number };
  export type Effect =
    | { jump: { player: number } }
    | { kick: { player: number; point: [number, number, number] } }
    | { cheer: { team: Team } };
  export type Goal = { team: Team; scorer: number | null; score: Score };
  export type Input =
    | { steer: Stick }
    | "jump";
  export type Look = { piece: Piece; shape: Shape };
  export type Piece =
    | "floor"
    | "side_wall"
    | "end_wall"
    | "corner"
    | "ramp"
    | "kerb"
    | "ball"
    | "crate"
    | { goal: { team: Team } }
    | { athlete: { player: number; team: Team } };
  export type Score = { red: number; blue: number };
  export type Setup = { crates: number };
  export type Shape =
    | { ball: { radius: number } }
    | { cuboid: { half_extents: [number, number, number] } }
    | { capsule: { half_height: number; radius: number } }
    | { cylinder: { half_height: number; radius: number } }
    | { cone: { half_height: number; radius: number } }
    | { convex_hull: { points: Array<[number, number, number]> } }
    | { trimesh: { [key: string]: unknown } }
    | { heightfield: { [key: string]: unknown } }
    | { asset: string };
  export type Stick = { x: number; z: number };
  export type Team =
    | "red"
    | "blue";
}
