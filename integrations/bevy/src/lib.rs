//! Runs a Lockstep [`Game`](lockstep3d::Game) in Bevy: alone, in a room, or as a replay.
//!
//! Add a [`LockstepPlugin`], and insert a [`Lockstep`] resource to start. Each body is then mirrored
//! by an entity with a [`Body`] and a `Transform`. Systems write [`SendInput`], and read
//! [`GameNotice`], the resource itself, and [`LockstepStatus`]. Nothing else that they do can
//! change the game. With the feature `gizmos`, `LockstepGizmosPlugin` draws what the physics sees.
//!
//! ```
//! use bevy_app::prelude::*;
//! use bevy_ecs::prelude::*;
//! use bevy_lockstep3d::prelude::*;
//! use lockstep_tabletop::{Input, Setup, Tabletop};
//!
//! fn throw(mut inputs: MessageWriter<SendInput<Tabletop>>) {
//!     inputs.write(SendInput(Input::Throw { bearing: 0, target: [0, 50, 0] }));
//! }
//!
//! let mut app = App::new();
//! app.add_plugins((bevy_time::TimePlugin, LockstepPlugin::<Tabletop>::default()))
//!     .insert_resource(Lockstep::<Tabletop>::solo(&Config::new(Setup { floors: 1 }))?)
//!     .add_systems(Update, throw.run_if(run_once));
//! app.update();
//!
//! let world = app.world_mut();
//! assert_eq!(world.query::<&Body>().iter(world).count(), 9);
//! # Ok::<(), StartError>(())
//! ```

#[cfg(feature = "gizmos")]
mod gizmos;
mod messages;
mod mirror;
mod plugin;
mod resource;
mod status;

#[cfg(feature = "gizmos")]
pub use gizmos::{LockstepGizmos, LockstepGizmosPlugin};
pub use lockstep3d;
pub use messages::{GameForecast, GameNotice, InputDropped, RoomEvent, SendInput};
pub use mirror::{Body, BodyEntities};
pub use plugin::{LockstepPlugin, LockstepSystems};
pub use resource::{Lockstep, StartError};
pub use status::LockstepStatus;

/// What most apps need. It leaves out Lockstep's `Vec3`, `Quat` and `Command`, as Bevy has its own.
pub mod prelude {
    pub use lockstep3d::net::{PeerSettings, SessionEvent};
    pub use lockstep3d::{Config, NoticeKind};

    pub use crate::{
        Body, BodyEntities, GameForecast, GameNotice, InputDropped, Lockstep, LockstepPlugin, LockstepStatus,
        LockstepSystems, RoomEvent, SendInput, StartError,
    };
}
