// Written by `export_game!`. Run `cargo test` to bring it up to date.
export function rally(options: string, replay: Uint8Array | undefined, wake: () => void): RawHost & { readonly types?: rally.Types };
export namespace rally {
  export interface Types {
    setup: Setup;
    input: Input;
    outcome: Results;
    effect: Effect;
    state: Rally;
    look: Look;
  }
  export type Car = { body: number; controls: Controls; wheel: number; velocity: [number, number, number]; ragdoll: Array<number>; stranded_for: number };
  export type Controls = { steering: number; throttle: number; handbrake: boolean };
  export type Driver = { car: Car; slot: number; is_ready: boolean; gates_passed: number; time: number | null; points: number };
  export type Effect =
    | { bump: { player: number; point: [number, number, number] } }
    | { crash: { player: number; point: [number, number, number] } }
    | { lap: { player: number; laps: number } };
  export type Input =
    | { drive: Controls }
    | { ready: boolean }
    | "recover";
  export type Look = { piece: Piece; shape: Shape };
  export type Part =
    | "chassis"
    | "torso"
    | "head"
    | "arm"
    | "leg";
  export type Phase =
    | "lobby"
    | "clearing"
    | { countdown: { until: number } }
    | { racing: { since: number; until: number | null } };
  export type Piece = { player: number; part: Part };
  export type Rally = { track: Track; laps: number; phase: Phase; round: number; drivers: { [key: string]: Driver }; absent: Array<number> };
  export type Results = { round: number; standings: Array<[number, number | null]> };
  export type Setup = { track: string; laps: number };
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
  export type Track = { level: string; gates: Array<number> };
}
