//! Rapier as a Lockstep backend, built for cross-platform determinism.
//!
//! The manual's page on platforms lists where that has been verified.
//!
//! This is `lockstep-backend-rapier` with Rapier's `enhanced-determinism` switched on, which Cargo
//! then does for the whole binary.
//!
//! ```
//! use lockstep_backend_rapier_det::RapierDet32;
//! use lockstep_physics_api::PhysicsBackend;
//!
//! assert!(RapierDet32::identity().deterministic);
//! ```

/// Rapier's deterministic build in `f32`.
pub type RapierDet32 = lockstep_backend_rapier::Rapier32;

/// Rapier's deterministic build in `f64`.
#[cfg(feature = "f64")]
pub type RapierDet64 = lockstep_backend_rapier::Rapier64;
