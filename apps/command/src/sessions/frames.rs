//! What a simulated peer's frames cost, and what its rollbacks did to what it showed.

use std::time::Duration;

use lockstep3d::net::{Peer, Status};
use lockstep3d::{Game, PhysicsBackend, Step};
use serde::Serialize;

/// The frames of one peer while it was playing.
#[derive(Default)]
pub struct Frames {
    costs_ms: Vec<f32>,
    /// For each rollback that moved anything, the furthest that it moved a body.
    corrections: Vec<f32>,
    steps_run_again: u64,
    most: Most,
    was_playing: bool,
}

/// The highest that these were after any frame.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Most {
    pub steps_run_again: u64,
    pub lead: Step,
    pub age: Step,
    pub input_delay: Step,
}

/// All are 0 if there was nothing to measure.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Spread {
    pub mean: f64,
    pub p99: f64,
    pub worst: f64,
}

impl Frames {
    pub fn add<G: Game, B: PhysicsBackend>(&mut self, peer: &Peer<G, B>, cost: Duration) {
        let stats = peer.stats();
        let earlier = std::mem::replace(&mut self.steps_run_again, stats.steps_run_again);
        // The frames that catch up, or take a world's very first step, belong with loading it.
        let is_playing = *peer.status() == Status::Playing && peer.simulation().step() > 0;
        if !std::mem::replace(&mut self.was_playing, is_playing) || !is_playing {
            return;
        }
        self.costs_ms.push(cost.as_secs_f32() * 1e3);
        self.corrections.extend(peer.corrections().iter().map(|moved| moved.distance as f32).reduce(f32::max));
        self.most = Most {
            steps_run_again: self.most.steps_run_again.max(stats.steps_run_again - earlier),
            lead: self.most.lead.max(stats.steps_predicted),
            age: self.most.age.max(stats.prediction_age),
            input_delay: self.most.input_delay.max(stats.input_delay),
        };
    }

    pub fn costs_ms(&self) -> Spread {
        Spread::of(&self.costs_ms)
    }

    pub fn corrections(&self) -> Spread {
        Spread::of(&self.corrections)
    }

    pub fn most(&self) -> Most {
        self.most
    }
}

impl Spread {
    fn of(values: &[f32]) -> Self {
        let mut sorted: Vec<f64> = values.iter().copied().map(f64::from).collect();
        sorted.sort_by(f64::total_cmp);
        let Some(&worst) = sorted.last() else { return Self::default() };
        let (mean, p99) = (sorted.iter().sum::<f64>() / sorted.len() as f64, sorted[sorted.len() * 99 / 100]);
        let [mean, p99, worst] = [mean, p99, worst].map(|value| (value * 1e4).round() / 1e4);
        Self { mean, p99, worst }
    }
}
