use std::fmt;

use serde::{Deserialize, Serialize};

use crate::PhysicsError;
use crate::limits::MAX_RATE;

/// Steps in a second: from 1 to [`MAX_RATE`], and 60 by default.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
pub struct Rate(u32);

impl Rate {
    /// Refuses a rate outside the limits.
    pub fn new(steps_per_second: u32) -> Result<Self, PhysicsError> {
        if (1..=MAX_RATE).contains(&steps_per_second) {
            return Ok(Self(steps_per_second));
        }
        Err(PhysicsError::invalid(format!(
            "a rate must be from 1 to {MAX_RATE} steps a second, not {steps_per_second}"
        )))
    }

    /// Steps in a second.
    pub const fn get(self) -> u32 {
        self.0
    }

    /// The length of a step in seconds.
    pub fn step_seconds(self) -> f64 {
        1.0 / f64::from(self.0)
    }
}

impl Default for Rate {
    fn default() -> Self {
        Self(60)
    }
}

impl TryFrom<u32> for Rate {
    type Error = PhysicsError;
    fn try_from(steps_per_second: u32) -> Result<Self, PhysicsError> {
        Self::new(steps_per_second)
    }
}

impl From<Rate> for u32 {
    fn from(rate: Rate) -> Self {
        rate.0
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}
