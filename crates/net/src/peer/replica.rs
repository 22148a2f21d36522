//! The peer's copy of the game, as the protocol sees it. Only what implements this knows the game's
//! types, so the rest of the peer is compiled once for every game.

use std::ops::Range;

use lockstep_core::{Check, Inspection, PendingSave, PlayerId, SaveError, SavedState, Step, Trace};
use lockstep_physics_api::Assets;

use super::log::TurnLog;
use super::suspended::SuspendedSession;
use crate::Reason;
use crate::chain::Turn;
use crate::wire::RoomConfig;

pub(super) trait Replica {
    fn step(&self) -> Step;
    /// The postcard form of the setup.
    fn setup(&self) -> Vec<u8>;
    /// Starts the room's game, with the setup that it has unless it is given one.
    fn adopt(&mut self, config: &RoomConfig, setup: Option<&[u8]>, assets: &Assets) -> Result<(), Reason>;
    /// Goes back to step 0, with an empty record.
    fn restart(&mut self) -> Result<(), Reason>;
    /// Makes these the entries that the next steps take, and gives how many it could not decode.
    fn load(&mut self, turn: &Turn, steps: Range<Step>) -> u64;
    fn advance(&mut self, options: StepOptions);
    fn check(&self) -> Check;
    fn inspect(&self) -> Inspection;
    fn trace(&self) -> Option<&Trace>;
    fn start_save(&self) -> Result<PendingSave, SaveError>;
    fn restore(&mut self, saved: &SavedState) -> bool;
    fn takes_joins(&self) -> bool;
    fn turned_away(&self) -> Vec<(PlayerId, &str)>;

    /// Keeps a copy of the record as it is, if it is whole, for a desync's report.
    fn keep_desynced_record(&mut self, is_whole: bool);
    /// Keeps a copy of the trace as it is, unless it has one of an earlier desync.
    fn keep_desynced_trace(&mut self);
    /// Drops all of the record that came after arriving at `step`.
    fn truncate_record(&mut self, step: Step);
    /// The checks and the outcomes of `steps`.
    fn results(&self, steps: &Range<Step>) -> Vec<u8>;
    /// Puts `steps` into the record, from the log and another peer's results.
    fn fill_record(&mut self, steps: &Range<Step>, results: &[u8], log: &TurnLog, config: &RoomConfig) -> bool;

    /// Keeps the game as it is now, because the room has gone on with another.
    fn keep_displaced(&mut self, session: SuspendedSession);
    /// Holds the game as it is now, until it is known whether the room went on from it. If it holds
    /// one already, that one stays.
    fn hold(&mut self, session: SuspendedSession);
    /// Drops the game that it holds, or keeps it as displaced and gives its steps.
    fn release_held(&mut self, is_displaced: bool) -> Option<Step>;
}

/// What to do with a step besides taking it.
#[derive(Clone, Copy)]
pub(super) struct StepOptions {
    pub(super) is_drawn: bool,
    /// Whether its notices are delivered. Those of the past are not, and none is delivered twice.
    pub(super) is_notified: bool,
    pub(super) is_recorded: bool,
    /// Whether a predicted world may have been through it.
    pub(super) is_predicted: bool,
}
