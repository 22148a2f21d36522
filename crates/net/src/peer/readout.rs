//! Reads what a host shows off the peer's parts: the status, what it waits for, and its numbers.

use std::time::Duration;

use lockstep_core::Step;

use super::checks::Checks;
use super::connection::Connection;
use super::desyncs::Desyncs;
use super::lobby_view::LobbyView;
use super::membership::Membership;
use super::phase::{Phase, Purpose};
use super::recovery::Recovery;
use super::status::{PeerStats, Status, Wait};
use super::stepper::Stepper;
use crate::time::time_for;

pub(super) struct Readout<'a> {
    pub(super) now: Duration,
    pub(super) connection: &'a Connection,
    pub(super) room: &'a Membership,
    pub(super) recovery: &'a Recovery,
    pub(super) stepper: &'a Stepper,
    pub(super) checks: &'a Checks,
    pub(super) desyncs: &'a Desyncs,
    pub(super) lobby: &'a LobbyView,
}

impl Readout<'_> {
    pub(super) fn status(&self) -> Status {
        match (self.recovery.phase(), self.recovery.phase().purpose()) {
            (Phase::Closed(reason), _) => Status::Closed(reason.clone()),
            _ if !self.room.was_welcomed() => Status::Connecting,
            _ if !self.connection.is_welcomed() => Status::Reconnecting,
            (_, Some(Purpose::Join)) => Status::Joining,
            (_, Some(Purpose::Resync { .. })) => Status::Healing,
            (_, Some(Purpose::SkipAhead)) => Status::Lagging,
            (_, None) if self.recovery.is_lagging() => Status::Lagging,
            (_, None) => Status::Playing,
        }
    }

    pub(super) fn waiting_for(&self, step: Step) -> Option<Wait> {
        let hold = self.room.roster().longest_hold(self.now).filter(|_| self.recovery.is_stranded());
        Some(match (self.recovery.phase(), hold) {
            (Phase::Closed(_), _) => return None,
            _ if !self.connection.is_open() => Wait::Connection,
            _ if self.lobby.is_awaiting_authority() => Wait::Authority,
            _ if !self.connection.is_welcomed() => Wait::Welcome,
            (_, Some((player, at_most))) => Wait::AbsentPlayer { player, at_most },
            (Phase::AwaitingSetup { .. }, _) => Wait::Setup,
            (Phase::FetchingSnapshot(_), _) if !self.recovery.is_stranded() => Wait::Snapshot,
            (Phase::FetchingSnapshot(_) | Phase::FetchingHistory(_), _) => Wait::History,
            (Phase::Diagnosing { .. }, _) => Wait::Inspection,
            (Phase::CatchingUp(_), _) if self.stepper.is_near(step, self.room.known_frontier()) => Wait::Seat,
            (Phase::CatchingUp(_), _) => Wait::CatchUp { behind: self.time_behind(step) },
            (Phase::Outside | Phase::Live, _) => return None,
        })
    }

    fn time_behind(&self, step: Step) -> Duration {
        time_for(self.room.known_frontier().saturating_sub(step), self.room.config().rate.get())
    }

    /// The session in numbers, for a world at `step`, without those that only the game's part has.
    pub(super) fn stats(&self, step: Step) -> PeerStats {
        let inputs = self.room.inputs();
        let lane = self.connection.lane_in_use(self.now);
        PeerStats {
            round_trip: self.connection.round_trip(50),
            uses_datagrams: lane.is_some(),
            loss_down_percent: lane.map_or(0, |lane| lane.inbound().percent()),
            loss_up_percent: lane.map_or(0, |lane| lane.outbound().percent()),
            lag: inputs.lag(),
            steps_behind: self.room.frontier().saturating_sub(step),
            time_behind: self.time_behind(step),
            steps_predicted: self.stepper.predicted().map_or(0, |predicted| predicted.saturating_sub(step)),
            bytes_sent: self.connection.bytes_sent(),
            bytes_received: self.connection.bytes_received(),
            inputs_sent: inputs.given_count(),
            inputs_landed: inputs.applied_count(),
            inputs_lost: inputs.lost_count(),
            inputs_skipped: self.stepper.inputs_skipped(),
            checks_agreed: self.checks.agreed_count(),
            checks_failed: self.desyncs.count(),
            ..PeerStats::default()
        }
    }
}
