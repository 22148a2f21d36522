//! Prediction, against a host that confirms each step some steps after it was predicted.

mod bounded;
mod forecasts;
mod rink;
mod rollback;
mod smoothing;
