//! A peer that runs a room's game on a trusted machine.

use std::collections::BTreeMap;
use std::time::Duration;

use lockstep_core::{Config, Game, PlayerId, Record, Refusal, Step};
use lockstep_physics_api::PhysicsBackend;

use crate::{Endpoint, Link, Peer, PeerSettings};

/// A peer with no seat whose check is the room's verdict, whose snapshot needs no vote, and whose
/// record is the result. Its ticket must have the role `authority`.
///
/// It does no I/O, and is driven as a [`Peer`] is. `AuthorityServer`, in [`transport`](crate::transport), runs
/// one for each match. It restores no snapshot, so one that comes late replays the game from step 0.
#[doc(alias = "server", alias = "referee")]
pub struct Authority<G: Game, B> {
    peer: Peer<G, B>,
    config: Config<G>,
    settings: PeerSettings,
    secret: [u8; 32],
}

/// How a match ended. Keep the first that is given for a match.
#[non_exhaustive]
pub struct MatchResult<G: Game> {
    /// The room's [`match_id`](Peer::match_id). A result may be handed over more than once, so key it by this.
    pub match_id: String,
    /// Whether the rules [finished](lockstep_core::Context::finish) the game. If not, every player left.
    pub is_finished: bool,
    /// The step that it ended at.
    pub steps: Step,
    /// Each player who joined, with the subject of their ticket.
    pub players: BTreeMap<PlayerId, String>,
    /// The outcomes with their steps, in the order in which they were emitted.
    pub outcomes: Vec<(Step, G::Outcome)>,
    /// The replay, unless the game outgrew [`Limits::record_bytes`](crate::Limits::record_bytes).
    pub record: Option<Record<G>>,
}

impl<G: Game, B: PhysicsBackend> Authority<G, B> {
    /// One that is not connected yet. If it creates its room, the game starts from `config`.
    ///
    /// Of `settings` it takes the ticket, the assets, the turn's length and the listing. `secret` must be random.
    pub fn new(config: &Config<G>, settings: PeerSettings, secret: [u8; 32]) -> Result<Self, Refusal> {
        let settings = settings.for_authority();
        Ok(Self { peer: Peer::new(config, settings.clone(), secret)?, config: config.clone(), settings, secret })
    }

    /// Takes the steps that are due at `now`, as [`Peer::frame_at`] does.
    pub fn frame_at(&mut self, now: Duration) {
        self.peer.frame_at(now);
    }

    /// Its status, its world and its lobby.
    pub fn peer(&self) -> &Peer<G, B> {
        &self.peer
    }

    /// The same, to kick, lock and chat.
    pub fn peer_mut(&mut self) -> &mut Peer<G, B> {
        &mut self.peer
    }

    /// Gives it a later ticket, for its connections from now on.
    pub fn set_ticket(&mut self, ticket: &str) {
        self.settings = self.settings.clone().ticket(ticket);
        self.peer.set_ticket(ticket);
    }

    /// The result, once the game has finished or all its players have left.
    ///
    /// There is none for a room that a player created, as its seed, setup and past may be made up.
    pub fn result(&self) -> Option<MatchResult<G>> {
        let ending = self.peer.vouched_ending()?;
        Some(MatchResult {
            match_id: self.peer.match_id()?,
            is_finished: ending.is_finished,
            steps: ending.steps,
            players: ending.subjects.clone(),
            outcomes: ending.outcomes.clone(),
            record: ending.record.clone(),
        })
    }

    /// Leaves. If it has a result, the room takes that as handed over, and asks for no other authority.
    pub fn leave(&mut self) {
        if let Some(is_finished) = self.peer.vouched_ending().map(|ending| ending.is_finished) {
            self.peer.report_match_over(is_finished);
        }
        self.peer.leave();
    }

    /// The room may be empty, and whatever an authority then offers is vouched for. So it brings only a
    /// game that is vouched for already, and never a config that it has adopted from a player.
    fn forget_unvouched_game(&mut self) {
        if self.peer.link() == Link::Finished || !self.peer.has_unvouched_past() {
            return;
        }
        match Peer::new(&self.config, self.settings.clone(), self.secret) {
            Ok(peer) => self.peer = peer,
            Err(refusal) => {
                tracing::error!(%refusal, "the game has started once, and now does not");
                self.peer.leave();
            }
        }
    }
}

impl<G: Game, B: PhysicsBackend> Endpoint for Authority<G, B> {
    fn connected(&mut self, now: Duration) {
        self.forget_unvouched_game();
        self.peer.connected(now);
    }

    fn receive(&mut self, now: Duration, message: &[u8]) {
        self.peer.receive(now, message);
    }

    fn disconnected(&mut self, now: Duration) {
        self.peer.disconnected(now);
    }

    fn poll_transmit(&mut self) -> Option<Vec<u8>> {
        self.peer.poll_transmit()
    }

    fn link(&self) -> Link {
        self.peer.link()
    }
}
