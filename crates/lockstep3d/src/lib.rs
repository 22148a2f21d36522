//! Deterministic, shared 3D physics: one Rapier world that players share to the bit, and
//! any game as a small, checked replay link.
//!
//! Write a [`Game`]. Play it alone with [`Solo`], share it through [`net`], and keep it with
//! [`replay`]. A [`Host`] runs it in any of those ways, behind one set of methods. For a bare world
//! with no rules, use a [`Driver`].
//!
//! ```
//! use lockstep3d::prelude::*;
//!
//! let floor = BodyDesc::fixed(0).collider(ColliderDesc::cuboid([9.0, 0.5, 9.0]));
//! let ball = BodyDesc::dynamic(1).position([0.0, 3.0, 0.0]).collider(ColliderDesc::ball(0.5));
//! let config = Config::<SceneGame>::new(WorldDesc::new().edition(2).body(floor).body(ball));
//!
//! let mut solo = Solo::<_, DefaultBackend>::new(&config)?;
//! solo.input(Command::impulse(1, [0.5, 0.0, 0.0]));
//! solo.advance(120);
//! assert_eq!(solo.record().checks.len(), 2);
//! # Ok::<(), Refusal>(())
//! ```
//!
//! # Features
//!
//! | Feature | What it does |
//! | --- | --- |
//! | `rapier-det` (default) | Adds `RapierDet32`, Rapier's cross-platform build |
//! | `rapier` | Adds `Rapier32`, the standard build. With `rapier-det` on too, it is deterministic |
//! | `f64` | Adds `RapierDet64` or `Rapier64`, and makes it the `DefaultBackend` |
//! | `parallel` | Steps on several threads, with the same bits |
//! | `bake` | Adds `bake`, which makes a [`level`] from a glTF file |
//! | `websocket` | Adds a native WebSocket client to [`net`] |
//! | `browser` | Adds a page's WebSocket and `BroadcastChannel` to [`net`], on wasm32 |
//! | `testing` | Adds a conformance suite for backends, and a small backend for fast tests |
//!
//! `RapierDet32` is verified to give the same bits on x86-64 Linux, on arm64 Linux under qemu, and in
//! wasm. Windows, macOS, iOS, Android and Safari have not been tested.
//!
//! Any crate in a build can switch on `f64`, so a shipped game should name its backend.

#[cfg(feature = "rapier")]
pub use lockstep_backend_rapier::*;
#[cfg(feature = "rapier-det")]
pub use lockstep_backend_rapier_det::*;
#[cfg(feature = "bake")]
pub use lockstep_bake as bake;
pub use lockstep_core::{limits, *};
pub use lockstep_host::{Host, InstantReplay, ShareError};
pub use lockstep_net as net;
pub use lockstep_physics_api::*;
pub use lockstep_replay as replay;

/// The backend that the cargo features choose.
#[cfg(all(feature = "rapier-det", not(feature = "f64")))]
pub type DefaultBackend = RapierDet32;
/// The backend that the cargo features choose.
#[cfg(all(feature = "rapier-det", feature = "f64"))]
pub type DefaultBackend = RapierDet64;
/// The backend that the cargo features choose.
#[cfg(all(feature = "rapier", not(feature = "rapier-det"), not(feature = "f64")))]
pub type DefaultBackend = Rapier32;
/// The backend that the cargo features choose.
#[cfg(all(feature = "rapier", not(feature = "rapier-det"), feature = "f64"))]
pub type DefaultBackend = Rapier64;

/// What a game's rules and its host usually need.
pub mod prelude {
    #[cfg(any(feature = "rapier", feature = "rapier-det"))]
    pub use crate::DefaultBackend;
    #[cfg(feature = "rapier-det")]
    pub use crate::RapierDet32;
    pub use crate::{
        Assets, BodyDesc, BodyId, BodyKind, BodyState, Bot, Character, ColliderDesc, ColliderRef, Command, Config,
        Context, Driver, Event, EventKind, Filter, Game, GameId, Groups, JointAxis, JointDesc, JointId, JointKind,
        LockedAxes, Motor, Notice, NoticeKind, PhysicsBackend, PlayerId, Pose, Quat, Random, Rate, Ray, Record,
        Refusal, Report, SceneGame, Shape, Simulation, Solo, Step, SyncTest, Vec3, VehicleControls, View, WheelDesc,
        WorldDesc, WorldView, math,
    };
}

#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
struct Readme;

#[cfg(all(doctest, feature = "websocket"))]
#[doc = include_str!("../../../docs/authority.md")]
#[doc = include_str!("../../../docs/compatibility.md")]
#[doc = include_str!("../../../docs/games.md")]
#[doc = include_str!("../../../docs/hosts.md")]
#[doc = include_str!("../../../docs/multiplayer.md")]
#[doc = include_str!("../../../docs/physics.md")]
#[doc = include_str!("../../../docs/store.md")]
#[doc = include_str!("../../../docs/vehicles.md")]
struct Manual;

#[cfg(all(doctest, feature = "bake"))]
#[doc = include_str!("../../../docs/levels.md")]
struct Levels;
