//! The bounds on a world. They are the same for every backend and precision, so that what one
//! build refuses, all refuse.

/// Bodies in a world at one time.
pub const MAX_BODIES: usize = 100_000;
/// Colliders in a world at one time.
pub const MAX_COLLIDERS: usize = 200_000;
/// Joints in a world at one time.
pub const MAX_JOINTS: usize = 100_000;
/// Wheels on a body.
pub const MAX_WHEELS: usize = 32;
/// Points that a convex hull is made from. From edition 2, a point that is repeated counts once.
pub const MAX_HULL_POINTS: usize = 4_096;
/// Vertices or triangles of a mesh, and heights of a heightfield.
pub const MAX_MESH_ITEMS: usize = 2_000_000;
/// The largest coordinate or length.
pub const MAX_LENGTH: f64 = 1e9;
/// How far a dynamic body may reach from its origin. Sweeping a longer one can take minutes.
pub const MAX_REACH: f64 = 1e5;
/// The smallest size of a shape.
pub const MIN_LENGTH: f64 = 1e-6;
/// The largest magnitude of any other number: a velocity, a force, a density and so on.
pub const MAX_NUMBER: f64 = 1e15;
/// Steps in a second.
pub const MAX_RATE: u32 = 10_000;
/// Solver iterations, or CCD substeps, in a step.
pub const MAX_ITERATIONS: u32 = 256;
