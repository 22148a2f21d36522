//! The snapshots that a peer votes for, and keeps for whoever asked. A large one is written over several frames.

use std::collections::VecDeque;
use std::time::Duration;

use lockstep_core::{PendingSave, SaveError, SavedState};

use crate::timeouts::{SNAPSHOT_RETENTION, SNAPSHOT_WRITING};
use crate::wire::Up;

const SNAPSHOTS_KEPT: usize = 2;

#[derive(Default)]
pub(super) struct Snapshots {
    /// The one that it has yet to vote for, with its turn.
    writing: Option<(u64, PendingSave)>,
    kept: VecDeque<KeptSnapshot>,
}

struct KeptSnapshot {
    turn: u64,
    taken_at: Duration,
    state: SavedState,
}

impl Snapshots {
    /// Takes up the state at the start of `turn`, and gives the vote if that is ready at once.
    pub(super) fn start(
        &mut self,
        now: Duration,
        turn: u64,
        save: Result<PendingSave, SaveError>,
    ) -> Option<Up<'static>> {
        match save {
            Ok(save) => self.writing = Some((turn, save)),
            Err(error) => return Some(self.vote(now, turn, Err(error))),
        }
        self.on_frame(now, Duration::ZERO)
    }

    /// Does the work of a frame that lasted `elapsed`, and gives the vote if that completes it.
    pub(super) fn on_frame(&mut self, now: Duration, elapsed: Duration) -> Option<Up<'static>> {
        self.kept.retain(|kept| now - kept.taken_at < SNAPSHOT_RETENTION);
        let state = self.writing.as_mut()?.1.advance(elapsed.div_duration_f64(SNAPSHOT_WRITING))?;
        let (turn, _) = self.writing.take()?;
        Some(self.vote(now, turn, state))
    }

    /// The vote ended with the connection.
    pub(super) fn on_disconnected(&mut self) {
        self.writing = None;
    }

    /// With no state it abstains.
    fn vote(&mut self, now: Duration, turn: u64, state: Result<SavedState, SaveError>) -> Up<'static> {
        let state = state.inspect_err(|error| tracing::warn!(%error, "the game cannot be saved")).ok();
        let digest = state.as_ref().map(SavedState::digest);
        // After a rewind, a turn's number may come again.
        self.kept.retain(|kept| kept.turn != turn);
        if self.kept.len() == SNAPSHOTS_KEPT {
            self.kept.pop_front();
        }
        self.kept.extend(state.map(|state| KeptSnapshot { turn, taken_at: now, state }));
        Up::SnapshotVote { turn, digest }
    }

    pub(super) fn bytes_of(&self, turn: u64) -> Option<Vec<u8>> {
        self.kept.iter().find(|kept| kept.turn == turn).map(|kept| kept.state.as_bytes().to_vec())
    }
}
