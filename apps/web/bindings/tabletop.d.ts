// Written by `export_game!`. Run `cargo test` to bring it up to date.
export function tabletop(options: string, replay: Uint8Array | undefined, wake: () => void): RawHost & { readonly types?: tabletop.Types };
export namespace tabletop {
  export interface Types {
    setup: Setup;
    input: Input;
    outcome: Round;
    effect: Impact;
    state: Tabletop;
    look: Look;
  }
  export type Impact = { point: [number, number, number]; impulse: number };
  export type Input =
    | { throw: { bearing: number; target: [number, number, number] } }
    | "rebuild";
  export type Look = { piece: Piece; shape: Shape };
  export type Piece =
    | "table"
    | { block: { floor: number } }
    | { ball: { player: number } };
  export type Round = { throws: number; fallen: number };
  export type Setup = { floors: number };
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
  export type Tabletop = { floors: number; round: Round; scores: { [key: string]: number }; last_thrower: number | null; balls: Array<number> };
}
