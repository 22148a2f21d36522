//! Watches an authority's game for its end, and keeps what its result is made from.

use std::collections::BTreeMap;

use lockstep_core::{Action, Game, NoticeKind, PlayerId, Record, Step, Stepped};
use lockstep_physics_api::PhysicsBackend;

use crate::chain::{Change, Turn};

/// It is kept apart from the record, which players can fill to its limit.
pub(super) struct EndWatch<G: Game> {
    subjects: BTreeMap<PlayerId, String>,
    outcomes: Vec<(Step, G::Outcome)>,
    has_had_players: bool,
    ending: Option<Ending<G>>,
}

/// A game as it was after the step that ended it.
pub(crate) struct Ending<G: Game> {
    pub(crate) is_finished: bool,
    pub(crate) steps: Step,
    pub(crate) subjects: BTreeMap<PlayerId, String>,
    pub(crate) outcomes: Vec<(Step, G::Outcome)>,
    pub(crate) record: Option<Record<G>>,
}

impl<G: Game> EndWatch<G> {
    pub(super) fn new() -> Self {
        Self { subjects: BTreeMap::new(), outcomes: Vec::new(), has_had_players: false, ending: None }
    }

    pub(super) fn ending(&self) -> Option<&Ending<G>> {
        self.ending.as_ref()
    }

    pub(super) fn on_turn(&mut self, turn: &Turn) {
        for change in turn.changes.iter().filter(|_| self.ending.is_none()) {
            if let Change::Subject { player, subject } = change {
                self.subjects.insert(PlayerId::new(*player), subject.clone());
            }
        }
    }

    /// `record` has this step in it, unless the game has outgrown a record.
    pub(super) fn on_step<B: PhysicsBackend>(&mut self, stepped: &Stepped<G, B>, record: Option<&Record<G>>) {
        if self.ending.is_some() {
            return;
        }
        for notice in stepped.notices {
            if let NoticeKind::Outcome(outcome) = &notice.kind {
                self.outcomes.push((notice.step, outcome.clone()));
            }
        }
        for entry in stepped.entries.iter().filter(|entry| matches!(entry.action, Action::Join(_))) {
            if !stepped.notices.iter().any(|notice| notice.kind == NoticeKind::Joined(entry.player)) {
                self.subjects.remove(&entry.player);
            }
        }
        let game = stepped.simulation;
        let has_players = game.players().next().is_some();
        self.has_had_players |= has_players;
        if game.is_finished() || (self.has_had_players && !has_players) {
            let mut record = record.cloned();
            record.iter_mut().for_each(|record| record.close(game));
            self.ending = Some(Ending {
                is_finished: game.is_finished(),
                steps: game.step(),
                subjects: std::mem::take(&mut self.subjects),
                outcomes: std::mem::take(&mut self.outcomes),
                record,
            });
        }
    }
}
