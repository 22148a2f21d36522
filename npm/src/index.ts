export { RuntimeAssets } from "./assets.ts";
export { BudgetError, Host, listRooms, Loop, quickMatchUrl, relayAnswers, replayIn, replayUrl, roomName, roomUrl, Router, runScout, saveFile, Scout } from "./browser.ts";
export type {
  Assets, Body, BodyDesc, BodyKind, BodyState, Character, ColliderDesc, ColliderRef, CombineRule, Command, Contact, Control,
  DebugLineKind, DebugLines, Drawable, Filter, Frame, Game, Ghost, Groups, Heightfield, Hit, JointAxis, JointDesc, JointKind,
  JointLimit, JointState, ListedRoom, Listing, Lobby, LockedAxes, LoopHooks, MassProperties, Member, Motor, Notice, Options,
  Player, Pose, Poses, Presence, Quat, Ray, ReplayStatus, Room, RoomSearch, RoomSettings, RouterHooks, SessionStatus, Shape,
  Status, Touching, Trimesh, Types, Vec3, VehicleControls, VehicleState, View, WatchOptions, WheelDesc, World, WorldDesc,
} from "./browser.ts";
export { Driver, type Report, Timeline } from "./driver.ts";
export * as math from "./math.ts";
export { referee, type RefereeOptions, ReplayError, type Ruling, type Verdict, verify, type VerifyOptions } from "./replays.ts";
export type { Context, Movement } from "./rules/context.ts";
export { defineGame } from "./rules/define.ts";
export type { Extras, Level, LevelNode } from "./rules/level.ts";
export type { Random } from "./rules/random.ts";
export type * from "./rules/types.ts";
export type { Start } from "./start.ts";
