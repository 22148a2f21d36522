//! The host as a page uses it, on the small test backend and on virtual time.

mod hosting;
mod typescript;
