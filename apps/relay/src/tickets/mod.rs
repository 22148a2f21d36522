//! Tickets: JWTs that a game's own backend signs, and that the relay checks without calling anyone.

mod crypto;
mod key;
mod ticket;

pub(crate) use key::verify;
pub use key::{TicketKey, TicketKeyError};
pub use ticket::Ticket;
