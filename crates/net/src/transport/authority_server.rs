//! Runs authorities on threads, over WebSockets.

use std::fmt::Display;
use std::thread;
use std::time::Duration;

use lockstep_core::{Config, Game, Refusal};
use lockstep_physics_api::PhysicsBackend;

use super::running_match::{RoomLink, RunningMatch};
use super::seeker::Seeker;
use super::{Transport, TransportError, WebSocket, secret, timeouts};
use crate::{Authority, MatchResult, PeerSettings, Reason, Status};

/// How often it looks whether quick match has found it a room, for which players are then waiting.
const SEEKING_FRAME: Duration = Duration::from_millis(10);

/// Referees matches on a relay, each with an [`Authority`] on a thread of its own. It logs through `tracing`.
///
/// Given a room's address it runs that room's match. Given a quick match's, it takes every room under
/// that prefix which needs an authority and has none, for as long as it runs.
///
/// ```no_run
/// # use lockstep_core::{Config, Game};
/// # use lockstep_physics_api::PhysicsBackend;
/// use lockstep_net::transport::AuthorityServer;
///
/// # fn serve<G: Game<Setup = ()>, B: PhysicsBackend>(ticket: String) -> Result<(), Box<dyn std::error::Error>> {
/// let config = |_room: &str, seed| Config::<G>::new(()).seed(seed);
/// AuthorityServer::new("wss://relay.example/match/ranked-", || ticket.clone(), config).run::<B, String>(|result| {
///     println!("{}: {:?}", result.match_id, result.outcomes);
///     Ok(())
/// })?;
/// # Ok(())
/// # }
/// ```
#[must_use]
pub struct AuthorityServer<'a, G: Game> {
    url: String,
    ticket: Box<dyn Fn() -> String + Send + Sync + 'a>,
    config: Box<MakeConfig<'a, G>>,
    settings: PeerSettings,
    trusted: Vec<Vec<u8>>,
    max_matches: usize,
    should_stop: Box<dyn Fn() -> bool + Send + Sync + 'a>,
}

type MakeConfig<'a, G> = dyn Fn(&str, u64) -> Config<G> + Send + Sync + 'a;
type Hook<'a, G> = dyn Fn(&MatchResult<G>) -> Result<(), String> + Sync + 'a;

/// Why an [`AuthorityServer`] cannot go on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum AuthorityError {
    /// Its address or a certificate is wrong.
    #[error(transparent)]
    Transport(#[from] TransportError),
    /// The relay or the room has turned it away for good.
    #[error(transparent)]
    Refused(#[from] Reason),
    /// The rules refuse its config.
    #[error("the game cannot start: {0}")]
    Game(#[from] Refusal),
    /// It was stopped while its hook kept failing.
    #[error("the result of match {match_id} was not handed over: {cause}")]
    #[allow(missing_docs)]
    #[non_exhaustive]
    Hook { match_id: String, cause: String },
}

impl<'a, G: Game> AuthorityServer<'a, G> {
    /// `ticket` gives one with the role `authority`, and is asked again whenever a connection has ended.
    /// `config` is given a room's name and a random seed, and makes the config of that room's match.
    pub fn new(
        url: &str,
        ticket: impl Fn() -> String + Send + Sync + 'a,
        config: impl Fn(&str, u64) -> Config<G> + Send + Sync + 'a,
    ) -> Self {
        Self {
            url: url.to_owned(),
            ticket: Box::new(ticket),
            config: Box::new(config),
            settings: PeerSettings::new(),
            trusted: Vec::new(),
            max_matches: 64,
            should_stop: Box::new(|| false),
        }
    }

    /// Sets the assets, the turn's length and the listing of its matches.
    pub fn settings(self, settings: PeerSettings) -> Self {
        Self { settings, ..self }
    }

    /// As [`WebSocket::trust`].
    pub fn trust(mut self, pem: &[u8]) -> Self {
        self.trusted.push(pem.to_vec());
        self
    }

    /// Sets the most matches at one time, 64 by default. Further rooms wait, or go to another server.
    pub fn max_matches(self, max_matches: usize) -> Self {
        Self { max_matches: max_matches.max(1), ..self }
    }

    /// Has it leave its rooms and return once `should_stop` says so. Their matches go on, for another authority.
    pub fn until(self, should_stop: impl Fn() -> bool + Send + Sync + 'a) -> Self {
        Self { should_stop: Box::new(should_stop), ..self }
    }

    /// Blocks while it serves. `hook` is given each result, and is given it again, after a wait, until it succeeds.
    ///
    /// # Errors
    ///
    /// It waits out a relay that is down. Under a prefix, the failure of one match is only logged, and a
    /// refused ticket is an error once the matches that it has are over.
    pub fn run<B: PhysicsBackend, E: Display>(
        &self,
        hook: impl Fn(&MatchResult<G>) -> Result<(), E> + Sync,
    ) -> Result<(), AuthorityError> {
        let hook = |result: &MatchResult<G>| hook(result).map_err(|error| error.to_string());
        let link = self.link()?;
        match link.socket().room_name() {
            Some(room) => self.referee::<B>(&room, link, &hook),
            None => self.serve_prefix::<B>(&hook),
        }
    }

    fn link(&self) -> Result<RoomLink, TransportError> {
        let socket = self.trusted.iter().try_fold(WebSocket::new(&self.url)?, |socket, pem| socket.trust(pem))?;
        Ok(RoomLink::new(socket))
    }

    fn serve_prefix<B: PhysicsBackend>(&self, hook: &Hook<G>) -> Result<(), AuthorityError> {
        thread::scope(|scope| {
            let mut matches: Vec<thread::ScopedJoinHandle<()>> = Vec::new();
            while !(self.should_stop)() {
                // A panic in the rules has been reported by now, and ends only its own match.
                matches.extract_if(.., |thread| thread.is_finished()).for_each(|thread| _ = thread.join());
                if matches.len() >= self.max_matches {
                    thread::sleep(timeouts::AUTHORITY_FRAME);
                } else if let Some((room, link)) = self.seek::<B>()? {
                    matches.push(scope.spawn(move || {
                        if let Err(error) = self.referee::<B>(&room, link, hook) {
                            tracing::error!(?room, %error, "a match is given up");
                        }
                    }));
                }
            }
            Ok(())
        })
    }

    /// Waits for a room that lacks an authority, unless it is stopped first.
    fn seek<B: PhysicsBackend>(&self) -> Result<Option<(String, RoomLink)>, AuthorityError> {
        let (mut link, mut seeker) =
            (self.link()?, Seeker::new(G::declaration().id, B::identity().clone(), (self.ticket)()));
        while !(self.should_stop)() {
            seeker.on_frame(link.now());
            if link.exchange(&mut seeker) {
                seeker.set_ticket((self.ticket)());
            }
            if let Some(reason) = seeker.refusal() {
                // `run` gives this error only when the matches that it has are over.
                tracing::error!(%reason, "the relay refuses this authority, which takes no more matches");
                return Err(reason.clone().into());
            }
            if let Some(room) = link.socket().matched_room() {
                return Ok(Some((room.to_owned(), link)));
            }
            thread::sleep(SEEKING_FRAME);
        }
        Ok(None)
    }

    fn referee<B: PhysicsBackend>(&self, room: &str, link: RoomLink, hook: &Hook<G>) -> Result<(), AuthorityError> {
        let _span = tracing::info_span!("authority", ?room).entered();
        // Small enough for any reader of JSON.
        let seed = secret()[..6].iter().fold(0, |seed, byte| seed << 8 | u64::from(*byte));
        let settings = self.settings.clone().ticket(&(self.ticket)());
        let authority = Authority::<G, B>::new(&(self.config)(room, seed), settings, secret())?;
        let mut running = RunningMatch::new(authority, link, &*self.ticket);

        let mut players_seen_at = running.link.now();
        let ended = loop {
            running.frame();
            if let Some(result) = running.authority.result() {
                break self.hand_over(&result, &mut running, hook).map(|()| running.authority.leave());
            }
            let peer = running.authority.peer();
            if let Status::Closed(reason) = peer.status() {
                break Err(reason.clone().into());
            }
            if peer.simulation().players().next().is_some() || peer.waiting_for().is_some() {
                players_seen_at = running.link.now();
            }
            let is_idle = running.link.now() >= players_seen_at + timeouts::NO_PLAYERS;
            if (self.should_stop)() || (is_idle && running.link.socket().matched_room().is_some()) {
                break Ok(());
            }
        };
        running.leave();
        ended
    }

    /// The frames go on meanwhile, so that a slow hook does not lose the room.
    fn hand_over<B: PhysicsBackend>(
        &self,
        result: &MatchResult<G>,
        running: &mut RunningMatch<G, B>,
        hook: &Hook<G>,
    ) -> Result<(), AuthorityError> {
        let mut wait = timeouts::FIRST_HOOK_RETRY;
        loop {
            let handed = thread::scope(|scope| {
                let call = scope.spawn(|| hook(result));
                while !call.is_finished() {
                    running.frame();
                }
                call.join().unwrap_or_else(|_| Err("the hook panicked".into()))
            });
            let Err(cause) = handed else {
                tracing::info!(match_id = result.match_id, result.is_finished, "the result is handed over");
                return Ok(());
            };
            tracing::error!(match_id = result.match_id, cause, "the hook failed; trying again in {wait:?}");
            let retry_at = running.link.now() + wait;
            while running.link.now() < retry_at {
                if (self.should_stop)() {
                    return Err(AuthorityError::Hook { match_id: result.match_id.clone(), cause });
                }
                running.frame();
            }
            wait = (2 * wait).min(timeouts::MAX_HOOK_RETRY);
        }
    }
}
