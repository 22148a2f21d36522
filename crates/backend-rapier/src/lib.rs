//! Rapier as a Lockstep backend: one adapter, built for `f32` and, with the `f64` feature, for `f64`.
//!
//! Alone, this crate uses Rapier's standard build, in which only the same binary is sure to agree
//! with itself. `lockstep-backend-rapier-det` switches on the cross-platform build. Cargo unifies
//! features, so one binary has one flavour, and [`identity`] says which.
//!
//! [`identity`]: lockstep_physics_api::PhysicsBackend::identity
//!
//! ```
//! use lockstep_backend_rapier::Rapier32;
//! use lockstep_physics_api::*;
//!
//! let ball = BodyDesc::dynamic(1).collider(ColliderDesc::ball(0.5));
//! let mut world = Rapier32::build(&WorldDesc::new().body(ball), Rate::default(), &Assets::new())?;
//! world.step(&mut Vec::new());
//! assert!(world.body(BodyId::new(1)).unwrap().position.y < 0.0);
//! # Ok::<(), PhysicsError>(())
//! ```

mod canary;
mod columns;
mod mesh;

#[path = "."]
mod single {
    use glamx::SymmetricEigen3 as Eigen;
    use rapier3d as rapier;

    pub mod adapter;
}

#[cfg(feature = "f64")]
#[path = "."]
#[allow(clippy::duplicate_mod, clippy::unnecessary_cast, clippy::useless_conversion)]
mod double {
    use glamx::DSymmetricEigen3 as Eigen;
    use rapier3d_f64 as rapier;

    pub mod adapter;
}

#[cfg(feature = "f64")]
pub use double::adapter::Rapier as Rapier64;
pub use single::adapter::Rapier as Rapier32;
