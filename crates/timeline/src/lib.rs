//! A schedule as data: inputs stamped with their step, and a frontier that says how far a world
//! may go.
//!
//! ```
//! use lockstep_timeline::Timeline;
//!
//! let mut timeline = Timeline::new();
//! timeline.insert(30, "throw")?;
//! timeline.advance_frontier(60);
//!
//! assert_eq!(timeline.until(), 30); // where the world stops next
//! timeline.reach(30)?; // it has arrived
//! assert_eq!(timeline.due(), ["throw"]); // what is applied there
//! assert_eq!(timeline.until(), 60);
//! # Ok::<(), lockstep_timeline::TimelineError>(())
//! ```

mod timeline;

pub use timeline::{Timeline, TimelineError};

/// A moment in a simulation: the number of steps taken so far.
pub type Step = u64;
