//! A seeded network on virtual time, for tests of a game under latency, loss and faults.

mod link;
mod network;
mod path;
mod session;
mod store;

pub use link::LinkModel;
pub use network::SimulatedNetwork;
pub use session::SimulatedSession;
