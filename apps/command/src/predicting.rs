//! The options of `simulate` and `join` that say how a peer predicts.

use clap::value_parser;
use lockstep3d::net::PeerSettings;

#[derive(clap::Args)]
#[command(next_help_heading = "Prediction")]
pub struct Predicting {
    /// Predict, and roll back when that proves wrong
    #[arg(long)]
    pub predict: bool,
    /// Steps that an input waits while predicting
    #[arg(long, value_name = "N", default_value_t = 0, requires = "predict", value_parser = value_parser!(u32).range(..=60))]
    input_delay: u32,
    /// Predict no further than this, by an input delay that follows the round trip
    #[arg(long, value_name = "STEPS", requires = "predict", value_parser = value_parser!(u32).range(1..))]
    max_lead: Option<u32>,
    /// The most steps that a frame runs again; a longer rollback takes several frames
    #[arg(long, value_name = "STEPS", requires = "predict", value_parser = value_parser!(u32).range(1..))]
    rollback_budget: Option<u32>,
    /// Roll back only the bodies that may differ, and not the whole world
    #[arg(long, requires = "predict")]
    partial_rollback: bool,
}

impl Predicting {
    pub fn settings(&self) -> PeerSettings {
        let mut settings = PeerSettings::new()
            .prediction(self.predict)
            .input_delay(self.input_delay)
            .partial_rollback(self.partial_rollback);
        if let Some(steps) = self.max_lead {
            settings = settings.max_lead(steps);
        }
        if let Some(steps) = self.rollback_budget {
            settings = settings.rollback_budget(steps);
        }
        settings
    }

    pub fn limits_frame_cost(&self) -> bool {
        self.rollback_budget.is_some() || self.partial_rollback
    }
}
