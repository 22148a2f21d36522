// Written by `export_game!`. Run `cargo test` to bring it up to date.
export function bowling(options: string, replay: Uint8Array | undefined, wake: () => void): RawHost & { readonly types?: bowling.Types };
export namespace bowling {
  export interface Types {
    setup: null;
    input: Roll;
    outcome: Rolled;
    effect: Effect;
    state: Bowling;
    look: Look;
  }
  export type Bowling = { sheet: Sheet; standing: Array<number>; rolling: Rolling | null };
  export type Effect =
    | { hit: { point: [number, number, number]; force: number } }
    | "strike"
    | "spare";
  export type Frame = { rolls: Array<number>; total: number | null };
  export type Look = { piece: Piece; shape: Shape };
  export type Piece =
    | "lane"
    | "gutter"
    | "rail"
    | "kickback"
    | "sensor"
    | "ball"
    | { pin: { number: number } };
  export type Roll = { start: number; line: number; speed: number };
  export type Rolled = { pins: number; hardest_force: number };
  export type Rolling = { standing_before: Array<number>; steps: number; hardest_force: number };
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
  export type Sheet = { frames: Array<Frame> };
}
