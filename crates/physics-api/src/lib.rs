//! What Lockstep asks of a physics engine, in plain data: our ids, `f64` numbers, no engine type.
//!
//! A [`PhysicsBackend`] is built from a [`WorldDesc`], changed by [`Command`]s, stepped, and read
//! through [`WorldView`]. With the `testing` feature, this crate also has a conformance suite for
//! backends, and a small backend for fast tests.
//!
//! ```
//! use lockstep_physics_api::{testing::Marbles, *};
//!
//! let ball = BodyDesc::dynamic(1).position([0.0, 3.0, 0.0]).collider(ColliderDesc::ball(0.5));
//! let mut world = Marbles::build(&WorldDesc::new().body(ball), Rate::default(), &Assets::new())?;
//!
//! world.apply(&Command::impulse(1, [1.0, 0.0, 0.0]))?;
//! world.step(&mut Vec::new());
//! assert!(world.body(BodyId::from(1)).unwrap().position.x > 0.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod asset;
mod backend;
mod body;
mod character;
mod checksum;
mod collider;
mod command;
mod cost;
mod description;
mod edition;
mod event;
mod geometry;
mod id;
mod identity;
mod joint;
pub mod level;
pub mod limits;
mod query;
mod rate;
mod readings;
mod refusal;
mod shape;
mod snapshot;
#[cfg(feature = "testing")]
pub mod testing;
mod validate;
mod vehicle;
mod world;

pub use asset::{AssetId, Assets};
pub use backend::{PhysicsBackend, WorldView};
pub use body::{BodyDesc, BodyKind, BodyState, LockedAxes, MassProperties};
pub use character::{Bump, Character, Movement};
pub use checksum::{Checksum, Hasher};
pub use collider::{ColliderDesc, CombineRule, Groups};
pub use command::Command;
pub use cost::StepCost;
pub use event::{Contact, Event, EventKind};
pub use geometry::{Pose, Quat, Vec3};
pub use id::{BodyId, ColliderRef, JointId};
pub use identity::{Identity, Incompatible, Precision};
pub use joint::{JointAxis, JointDesc, JointKind, JointLimit, Motor};
pub use query::{Filter, Hit, Ray};
pub use rate::Rate;
pub use readings::{ColliderState, JointState, Touching};
pub use refusal::{Cause, PhysicsError};
pub use shape::{Heightfield, Shape, Trimesh};
pub use snapshot::{PendingSnapshot, Snapshot, SnapshotError};
pub use vehicle::{VehicleControls, VehicleState, WheelDesc, WheelState};
pub use world::WorldDesc;
