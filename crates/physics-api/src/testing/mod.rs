//! For tests: a conformance suite that any backend can run on itself, and a small, fast backend.

pub mod conformance;
mod marbles;

pub use marbles::Marbles;
