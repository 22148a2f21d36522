//! What the relay's benchmarks share.

pub mod peers;
pub mod relay;
#[path = "../../tests/relay/tally.rs"]
mod tally;
