//! The settings that bound what prediction costs, and a watch on whether a peer keeps to them.

use std::collections::BTreeSet;

use lockstep_core::{Game, Step};
use lockstep_net::{Peer, PeerSettings};
use lockstep_physics_api::PhysicsBackend;

#[derive(Clone, Copy)]
pub struct Bounds {
    budget: Option<u32>,
    pub is_partial: bool,
    max_lead: Option<u32>,
}

pub struct Watch {
    bounds: Bounds,
    shown: Step,
    steps_run_again: u64,
    seen: BTreeSet<&'static str>,
}

impl Bounds {
    /// Any 24 numbers in a row give every mix.
    pub fn numbered(number: u64) -> Self {
        let budget = [None, Some(1), Some(3), Some(8)][number as usize % 4];
        Self { budget, is_partial: number / 4 % 2 == 1, max_lead: [None, Some(4), Some(12)][number as usize / 8 % 3] }
    }

    pub fn settings(self) -> PeerSettings {
        let settings = PeerSettings::new().partial_rollback(self.is_partial);
        let settings = self.budget.into_iter().fold(settings, PeerSettings::rollback_budget);
        self.max_lead.into_iter().fold(settings, PeerSettings::max_lead)
    }

    pub fn watch<G: Game, B: PhysicsBackend>(self, peer: &Peer<G, B>) -> Watch {
        Watch {
            bounds: self,
            shown: peer.view().step,
            steps_run_again: peer.stats().steps_run_again,
            seen: BTreeSet::new(),
        }
    }
}

impl Watch {
    /// It is called at least once for each of the peer's frames.
    pub fn check<G: Game, B: PhysicsBackend>(&mut self, peer: &Peer<G, B>) {
        let Some(shown) = peer.predicted().map(|predicted| predicted.step()) else {
            return self.shown = peer.view().step;
        };
        if shown == self.shown {
            return self.check_rollback(peer, 0);
        }
        let lead = shown - peer.simulation().step();
        assert!(self.bounds.max_lead.is_none_or(|most| lead <= most.into()), "a lead of {lead}");
        let advanced = shown.saturating_sub(std::mem::replace(&mut self.shown, shown));
        self.check_rollback(peer, advanced);
    }

    fn check_rollback<G: Game, B: PhysicsBackend>(&mut self, peer: &Peer<G, B>, advanced: Step) {
        let (stats, Bounds { budget, is_partial, .. }) = (peer.stats(), self.bounds);
        let again = stats.steps_run_again - std::mem::replace(&mut self.steps_run_again, stats.steps_run_again);
        assert!(budget.is_none_or(|budget| again <= (advanced + 1).max(budget.into())), "{again} steps were run again");
        self.seen.extend((again > 0 && is_partial).then_some("partial rollbacks"));
        self.seen.extend((again > 0 && stats.prediction_age > 0).then_some("rollbacks over several frames"));
        self.seen.extend((stats.input_delay > 9).then_some("input delays that followed the round trip"));
    }

    /// What it has seen happen.
    pub fn seen(&self) -> impl Iterator<Item = &'static str> {
        self.seen.iter().copied()
    }
}
