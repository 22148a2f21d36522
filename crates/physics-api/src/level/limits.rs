//! The bounds on a level, beside [those on a world](crate::limits).

/// Bytes in its file.
pub const MAX_BYTES: usize = 64 << 20;
/// Nodes, markers included.
pub const MAX_NODES: usize = 200_000;
/// Points and triangles of all its meshes and hulls. A mesh counts once for each scale that it has.
pub const MAX_GEOMETRY: usize = 8_000_000;
/// Extras of all its nodes. Nodes whose extras are the same count once.
pub const MAX_EXTRAS: usize = 1_000_000;
