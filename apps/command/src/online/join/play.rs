//! The frame loop of one stay in a room.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use lockstep3d::net::transport::TransportError;
use lockstep3d::net::{Peer, Reason, RecordError, SessionEvent, Status, Wait};
use lockstep3d::{Bot, Check, Game, PhysicsBackend, Step};

use super::files::Files;
use super::lags::Lags;
use super::report::name;
use super::waiting::Waiting;
use super::{Args, RoomHost, matched_room, peer_of, say};
use crate::failure::Failure;
use crate::online::turned_away;

const FRAME: Duration = Duration::from_millis(8);
const TIMEOUT_IN_PLAY: Duration = Duration::from_secs(30);
/// While joining, and once the user has asked it to stop.
const SHORT_TIMEOUT: Duration = Duration::from_secs(10);

/// Every time is since the start of play.
pub struct Player<'a> {
    args: &'a Args,
    joined_at: Option<Duration>,
    /// The peer itself keeps only the last thirty.
    checks: BTreeMap<Step, Check>,
    snapshots_restored: u64,
    transport_error: Option<TransportError>,
    is_lagging: bool,
    waiting: Waiting,
    lags: Lags,
}

impl<'a> Player<'a> {
    pub fn new(args: &'a Args) -> Self {
        Self {
            args,
            joined_at: None,
            checks: BTreeMap::new(),
            snapshots_restored: 0,
            transport_error: None,
            is_lagging: false,
            waiting: Waiting::default(),
            lags: Lags::default(),
        }
    }

    pub fn has_joined(&self) -> bool {
        self.joined_at.is_some()
    }

    pub fn checks(&self) -> Vec<Check> {
        self.checks.values().copied().collect()
    }

    pub fn snapshots_restored(&self) -> u64 {
        self.snapshots_restored
    }

    pub fn lags(&self) -> &Lags {
        &self.lags
    }

    /// Plays until the time is up, a signal comes, or it cannot go on.
    pub fn play<G: Game, B: PhysicsBackend>(
        &mut self,
        host: &mut RoomHost<G, B>,
        bot: &mut dyn Bot<G>,
        files: &mut Files<G>,
    ) -> Result<(), Failure> {
        let (runtime, stop) = crate::online::runtime(tokio::runtime::Builder::new_current_thread())?;
        let hangup = runtime
            .block_on(async { hangup() })
            .map_err(|error| Failure::bad_input(format!("cannot start: {error}")))?;
        let signals = [runtime.spawn(stop), runtime.spawn(hangup)];
        let start = Instant::now();
        let mut last_progress = None;
        loop {
            let now = start.elapsed();
            host.frame_at(now);
            self.observe(host, files, now);
            let is_interrupted = signals.iter().any(|signal| signal.is_finished());
            match host.status() {
                Status::Closed(Reason::OutOfStep) => return Ok(()),
                Status::Closed(reason) => return Err(turned_away(reason)),
                _ if is_interrupted && !self.has_joined() => return Err(self.giving_up(host, now)),
                _ => {}
            }
            let is_time_up = self.joined_at.zip(self.args.seconds).is_some_and(|(at, limit)| now - at >= limit);
            let is_ending = is_time_up || is_interrupted;
            if !is_ending {
                host.consult(bot);
            }
            self.lags.on_frame(now, &peer_of(host).stats());
            if is_ending && self.can_end(host) {
                return Ok(());
            }

            // Once it is ending, the steps go on whether or not what it waits for comes.
            let step = (!is_ending).then(|| host.simulation().step());
            let progress = Some((step, peer_of(host).stats().inputs_landed));
            if progress != last_progress {
                last_progress = progress;
                self.waiting.on_progress(now);
            }
            if self.is_hopeless() || self.has_timed_out(is_interrupted, now) {
                // A suspended game keeps the inputs that are on their way.
                let loses_inputs = peer_of(host).has_inputs_on_their_way() && self.args.suspend.is_none();
                return if is_ending && !loses_inputs { Ok(()) } else { Err(self.giving_up(host, now)) };
            }
            // A frame takes only a second of steps, so a pause would slow a long catch-up.
            let is_behind = matches!(peer_of(host).waiting_for(), Some(Wait::CatchUp { .. }));
            let pause = if is_behind { Duration::ZERO } else { FRAME };
            runtime.block_on(async { tokio::time::sleep(pause).await });
        }
    }

    /// Whether there is nothing more to wait for before the game is saved.
    fn can_end<G: Game, B: PhysicsBackend>(&self, host: &RoomHost<G, B>) -> bool {
        let is_suspending = self.args.suspend.is_some();
        if is_suspending && *host.status() == Status::Reconnecting {
            return true;
        }
        let needs_history = is_suspending || self.args.record.is_some();
        let awaits_history = needs_history && host.record().err() == Some(RecordError::Incomplete);
        !awaits_history && !peer_of(host).has_inputs_on_their_way()
    }

    fn has_timed_out(&self, is_interrupted: bool, now: Duration) -> bool {
        match self.args.timeout {
            Some(timeout) => self.waiting.stalled_for(now) > timeout,
            None if is_interrupted => self.waiting.stalled_for(now) > SHORT_TIMEOUT,
            None if self.has_joined() => self.waiting.overdue_for(now) > TIMEOUT_IN_PLAY,
            None => self.waiting.overdue_for(now) > SHORT_TIMEOUT,
        }
    }

    /// Keeps the checks and the files up to date, and reports what has happened.
    fn observe<G: Game, B: PhysicsBackend>(&mut self, host: &mut RoomHost<G, B>, files: &mut Files<G>, now: Duration) {
        let mut displacements = 0;
        while let Some(event) = host.poll_event() {
            displacements += usize::from(matches!(event, SessionEvent::Displaced { .. }));
            self.on_event(event, files);
        }
        while let Some(message) = host.peer_mut().and_then(Peer::poll_chat) {
            say(format_args!("{} says {:?}", message.from, message.text));
        }
        let peer = peer_of(host);
        // The peer keeps only so many games, and the newest are last.
        for game in &peer.displaced()[peer.displaced().len().saturating_sub(displacements)..] {
            files.on_displaced(game);
        }
        self.checks.extend(peer.checks().map(|check| (check.step, check)));
        let is_lagging = *peer.status() == Status::Lagging;
        if !self.has_joined() && (is_lagging || *peer.status() == Status::Playing) {
            self.joined_at = Some(now);
            let room = matched_room(host).map(|room| format!(", in the room {room:?}")).unwrap_or_default();
            say(format_args!("joined as {} at step {}{room}", name(peer.player()), peer.simulation().step()));
        }
        if is_lagging && !self.is_lagging {
            say(format_args!("lagging: {:.1} s behind the room", peer.stats().time_behind.as_secs_f64()));
        } else if self.is_lagging && *peer.status() == Status::Playing {
            say(format_args!("caught up with the room"));
        }
        self.is_lagging = is_lagging;
        if self.transport_error.as_ref() != host.transport_error() {
            self.transport_error = host.transport_error().cloned();
            if let Some(error) = self.transport_error.as_ref().filter(|_| !self.is_hopeless()) {
                say(format_args!("{error}; trying again"));
            }
        }
        if let Some(reminder) = self.waiting.on_frame(peer.waiting_for(), now) {
            say(format_args!("{reminder}"));
        }
        if self.has_joined() {
            files.update(host);
        }
    }

    fn on_event<G: Game>(&mut self, event: SessionEvent, files: &mut Files<G>) {
        match event {
            SessionEvent::Restored { .. } => {
                self.snapshots_restored += 1;
                files.restart_record();
            }
            SessionEvent::Healed { step, .. } => {
                say(format_args!("resynced at step {step}"));
                files.restart_record();
            }
            SessionEvent::Rewound { from, to, .. } => {
                self.checks.retain(|step, _| *step <= to);
                say(format_args!("rewound from step {from} to step {to}"));
                files.on_rewound(to);
            }
            SessionEvent::Resumed => say(format_args!("back in the room")),
            SessionEvent::SeatLost(player) => say(format_args!("the room has given up player {player}'s seat")),
            SessionEvent::Presence { player, presence, .. } => say(format_args!("player {player} is {presence}")),
            SessionEvent::Diverged(divergence) => say(format_args!("{divergence}")),
            SessionEvent::PeerDiverged { player, step, .. } => {
                say(format_args!("player {player} desynced at step {step}"))
            }
            SessionEvent::Disagreement { step, .. } => {
                say(format_args!(
                    "this machine and another disagree from step {step}, and each replays to its own result"
                ));
            }
            _ => {}
        }
    }

    /// Whether the address has never worked, and fails in a way that waiting will not mend. Status 429 is a limit that passes.
    fn is_hopeless(&self) -> bool {
        !self.has_joined()
            && matches!(self.transport_error, Some(TransportError::Tls(_) | TransportError::Http(..=428 | 430..500)))
    }

    fn giving_up<G: Game, B: PhysicsBackend>(&self, host: &RoomHost<G, B>, now: Duration) -> Failure {
        let wait = self.waiting.describe(now).unwrap_or_else(|| {
            let seconds = self.waiting.stalled_for(now).as_secs_f64();
            format!("waiting for the room's next turn, while {} ({seconds:.0} s so far)", host.status())
        });
        Failure::bad_input(match &self.transport_error {
            Some(error) if self.is_hopeless() => error.to_string(),
            Some(error) => format!("gave up {wait}: {error}"),
            None => format!("gave up {wait}"),
        })
    }
}

/// Completes when the terminal is closed.
fn hangup() -> std::io::Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    let mut signal = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::hangup())?;
    #[cfg(windows)]
    let mut signal = tokio::signal::windows::ctrl_close()?;
    Ok(async move {
        signal.recv().await;
    })
}
