//! The rules that every game runs under, on the small test backend.

mod checks;
mod presence;
mod probe;
mod rest;
mod resume;
mod rules;
mod saved;
mod solo;
mod sync_test;
mod turning_away;
