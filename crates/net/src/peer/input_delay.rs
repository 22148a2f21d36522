//! How long an input waits, and so how far ahead the predicted world must be.

use lockstep_core::Step;

use super::settings::PeerSettings;

/// The lead is aimed this far under its limit, as the world would have to wait for a turn that came late.
const LEAD_MARGIN: Step = 1;

#[derive(Default)]
pub(super) struct InputDelay {
    /// What keeps the lead within [`PeerSettings::max_lead`].
    needed: Step,
}

impl InputDelay {
    pub(super) fn steps(&self, settings: &PeerSettings) -> Step {
        self.needed.max(settings.input_delay.into())
    }

    /// A player feels each change, so it does not follow the round trip down by a single step.
    pub(super) fn follow(&mut self, round_trip: Step, turn_steps: Step, settings: &PeerSettings) {
        let Some(max_lead) = settings.max_lead else { return };
        let needed = (round_trip + turn_steps + LEAD_MARGIN).saturating_sub(max_lead.into());
        if needed + 1 != self.needed {
            self.needed = needed;
        }
    }

    /// Where the predicted world should be as a turn comes, for an input given then to reach the
    /// sequencer before the turn of its step closes.
    pub(super) fn wanted_step(
        &self,
        frontier: Step,
        round_trip: Step,
        turn_steps: Step,
        settings: &PeerSettings,
    ) -> Step {
        let delay = self.steps(settings);
        let (ahead, behind) = (round_trip.saturating_sub(delay), delay.saturating_sub(round_trip).min(turn_steps));
        (frontier + ahead).saturating_sub(behind)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_rises_with_the_round_trip_at_once_and_ignores_a_fall_of_one_step() {
        let (settings, mut delay) = (PeerSettings::new().max_lead(10).input_delay(1), InputDelay::default());
        let delays = [3, 9, 10, 9, 10, 8, 2].map(|round_trip| {
            delay.follow(round_trip, 3, &settings);
            delay.steps(&settings)
        });
        assert_eq!(delays, [1, 3, 4, 4, 4, 2, 1]);
    }
}
