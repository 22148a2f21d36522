use std::time::Duration;

/// What a step costs, as estimated or measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct StepCost {
    /// The time that it takes. An estimate is for one core of a desktop.
    pub time: Duration,
    /// The bytes that the whole world then holds.
    pub memory: u64,
}

impl StepCost {
    /// A cost from its parts.
    pub fn new(time: Duration, memory: u64) -> Self {
        Self { time, memory }
    }
}
