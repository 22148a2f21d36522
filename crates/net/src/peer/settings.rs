use std::fmt;

use lockstep_core::{Smoothing, Step};
use lockstep_physics_api::Assets;

use crate::abilities::Abilities;
use crate::{Listing, Role};

/// How a peer gets a world that is under way, when it joins late or resyncs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum JoinBy {
    /// From a snapshot that two or more players vouch for, or else by replaying the record.
    #[default]
    Snapshot,
    /// The same, but one player's word is enough if no other contradicts it. An engine trusts a
    /// snapshot, so a forged one can crash the game: choose this only among friends.
    AnySnapshot,
    /// Always by replaying the record from step 0, which trusts nobody.
    Replay,
}

/// How a [`Peer`](crate::Peer) joins and plays.
#[derive(Clone)]
pub struct PeerSettings {
    pub(super) role: Role,
    pub(super) payload: Vec<u8>,
    pub(super) password: String,
    pub(super) listing: Option<Listing>,
    pub(super) is_authority: bool,
    pub(super) assets: Assets,
    pub(super) turn_steps: u8,
    pub(super) join_by: JoinBy,
    pub(super) prediction: bool,
    pub(super) prediction_limit: u32,
    pub(super) input_delay: u32,
    pub(super) max_lead: Option<u32>,
    pub(super) rollback_budget: Option<u32>,
    pub(super) partial_rollback: bool,
    pub(super) smoothing: Smoothing,
    pub(super) frame_cap: Option<u32>,
    pub(super) trace_bytes: Option<usize>,
}

impl Default for PeerSettings {
    fn default() -> Self {
        Self {
            role: Role::Player,
            payload: Vec::new(),
            password: String::new(),
            listing: None,
            is_authority: false,
            assets: Assets::new(),
            turn_steps: 3,
            join_by: JoinBy::Snapshot,
            prediction: false,
            prediction_limit: 30,
            input_delay: 0,
            max_lead: None,
            rollback_budget: None,
            partial_rollback: false,
            smoothing: Smoothing::default(),
            frame_cap: None,
            trace_bytes: None,
        }
    }
}

impl PeerSettings {
    /// A player in plain lockstep, with turns of three steps.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets whether it plays or watches.
    #[must_use]
    pub fn role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    /// Sets what [`Game::join`](lockstep_core::Game::join) is given, such as a name: 256 bytes at most.
    #[must_use]
    pub fn payload(self, payload: impl Into<Vec<u8>>) -> Self {
        Self { payload: payload.into(), ..self }
    }

    /// Sets the room's password.
    #[must_use]
    pub fn password(self, password: &str) -> Self {
        Self { password: password.to_owned(), ..self }
    }

    /// Sets the ticket, for a relay that checks them. It travels as the password, and takes its place.
    #[must_use]
    #[doc(alias = "jwt", alias = "token")]
    pub fn ticket(self, ticket: &str) -> Self {
        self.password(ticket)
    }

    /// Lists the room, if this peer comes to own it before anyone has listed or locked it. This takes the place of
    /// a listing that the relay or quick match gave the room.
    #[must_use]
    pub fn listing(self, listing: Listing) -> Self {
        Self { listing: Some(listing), ..self }
    }

    /// Supplies assets. It must have all of the room's, and any others are left out.
    #[must_use]
    pub fn assets(self, assets: Assets) -> Self {
        Self { assets, ..self }
    }

    /// Sets the steps in a turn of a room that this peer creates. It is kept within 1 to 255.
    #[must_use]
    pub fn turn_steps(self, steps: u32) -> Self {
        Self { turn_steps: u8::try_from(steps.max(1)).unwrap_or(u8::MAX), ..self }
    }

    /// Sets how it gets a world that is under way.
    #[must_use]
    pub fn join_by(self, join_by: JoinBy) -> Self {
        Self { join_by, ..self }
    }

    /// Sets whether it predicts, so that its own inputs show at once.
    #[must_use]
    pub fn prediction(self, prediction: bool) -> Self {
        Self { prediction, ..self }
    }

    /// Sets the most steps that it predicts past the confirmed world, 30 by default. There it waits.
    #[must_use]
    pub fn prediction_limit(self, steps: u32) -> Self {
        Self { prediction_limit: steps, ..self }
    }

    /// Sets the steps that an input waits while predicting. Each is a step less to predict.
    #[must_use]
    pub fn input_delay(self, steps: u32) -> Self {
        Self { input_delay: steps, ..self }
    }

    /// Keeps the predicted world within this many steps of the confirmed one, by an input delay that
    /// follows the round trip. The delay is never less than [`input_delay`](Self::input_delay).
    #[must_use]
    #[doc(alias("adaptive_input_delay", "auto_input_delay"))]
    pub fn max_lead(self, steps: u32) -> Self {
        Self { max_lead: Some(steps), ..self }
    }

    /// Sets the [most steps that a frame runs again](lockstep_core::Prediction::set_rollback_budget) while
    /// predicting. The confirmed world's steps are then spread over frames too, and not taken a turn at a time.
    #[must_use]
    #[doc(alias = "frame_budget")]
    pub fn rollback_budget(self, steps: u32) -> Self {
        Self { rollback_budget: Some(steps), ..self }
    }

    /// Sets whether a rollback [copies only the bodies that may differ](lockstep_core::Prediction::set_partial_rollback).
    #[must_use]
    pub fn partial_rollback(self, partial_rollback: bool) -> Self {
        Self { partial_rollback, ..self }
    }

    /// Sets how corrections are drawn while predicting.
    #[must_use]
    pub fn smoothing(self, smoothing: Smoothing) -> Self {
        Self { smoothing, ..self }
    }

    /// Sets the most confirmed steps that one frame may take; a second's by default.
    #[must_use]
    pub fn frame_cap(self, steps: u32) -> Self {
        Self { frame_cap: Some(steps.max(1)), ..self }
    }

    /// Keeps a [`Trace`](lockstep_core::Trace) of at most `max_bytes`, and from the first desync a copy of it too.
    /// If another peer in the room has one, a desync's report then names the step at which it began.
    #[must_use]
    pub fn tracing(self, max_bytes: usize) -> Self {
        Self { trace_bytes: Some(max_bytes), ..self }
    }

    pub(crate) fn for_authority(self) -> Self {
        Self { is_authority: true, role: Role::Spectator, join_by: JoinBy::Replay, prediction: false, ..self }
    }

    /// What the turns of a room that it creates need. An authority's result names the players' subjects.
    pub(super) fn needs(&self, game_needs: Abilities) -> Abilities {
        if self.is_authority { game_needs.union(Abilities::SUBJECTS) } else { game_needs }
    }

    /// The most steps that the predicted world may be ahead.
    pub(super) fn lead_limit(&self) -> Step {
        self.prediction_limit.min(self.max_lead.unwrap_or(u32::MAX)).into()
    }
}

impl fmt::Debug for PeerSettings {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("PeerSettings")
            .field("role", &self.role)
            .field("turn_steps", &self.turn_steps)
            .field("join_by", &self.join_by)
            .field("prediction", &self.prediction)
            .field("max_lead", &self.max_lead)
            .field("rollback_budget", &self.rollback_budget)
            .field("partial_rollback", &self.partial_rollback)
            .finish_non_exhaustive()
    }
}
