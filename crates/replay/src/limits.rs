//! The bounds on a replay. Writing refuses what reading would.

pub use lockstep_core::limits::MAX_STEPS;

/// Levels of nesting in a setup, an input or an outcome.
pub const MAX_DEPTH: u32 = lockstep_core::limits::MAX_DEPTH;
/// Bytes in a file or a link, and in its content once that is decompressed.
pub const MAX_BYTES: usize = 128 << 20;
/// Entries in a replay, and likewise its checks and its outcomes.
pub const MAX_ITEMS: usize = 4_000_000;
/// The checks that a link keeps, from the end.
pub const LINK_CHECKS: usize = 30;
/// The bytes of keyframes that a [`Playback`](crate::Playback) keeps by default.
pub const KEYFRAME_BUDGET: usize = 256_000_000;
/// The bytes that a [`Referee`](crate::Referee) takes by default.
pub const CLAIM_BYTES: usize = 1 << 20;

/// Bytes in a trace file, compressed or not.
pub const MAX_TRACE_BYTES: usize = 512 << 20;
/// Bytes in a ghost file, compressed or not: about ten hours of one body.
pub const MAX_GHOST_BYTES: usize = 16 << 20;

/// What reading may allocate for the items of lists, for each byte that a replay may have.
pub(crate) const MEMORY_PER_BYTE: usize = lockstep_core::limits::MAX_DATA_MEMORY / MAX_BYTES;
