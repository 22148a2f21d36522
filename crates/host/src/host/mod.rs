mod moves;

use std::collections::BTreeMap;
use std::time::Duration;

use lockstep_core::{
    Bot, DebugLine, DebugLines, Forecast, Game, Notice, PlayerId, Presence, Record, Simulation, Solo, Trace, View,
};
use lockstep_net::transport::{Session, Transport, TransportError};
use lockstep_net::{InputError, Peer, Reason, RecordError, SessionEvent, Status, Wait};
use lockstep_physics_api::{BodyState, PhysicsBackend};
use lockstep_replay::Playback;

pub use self::moves::ShareError;
use crate::InstantReplay;
use crate::feed::Feed;
use crate::recent::RecentPlay;
use crate::solo::SoloGame;

/// A game that is being played alone, in a room, or as a replay.
///
/// `T` is the transport to a room. The host is `Send` and `Sync` if `T` is, so for an engine that
/// needs that, use `Box<dyn Transport + Send + Sync>`.
///
/// Dropping it in a room leaves the seat held until it times out. [`close`](Self::close) gives it up.
pub struct Host<G: Game, B, T = Box<dyn Transport>> {
    mode: Mode<G, B, T>,
    feed: Feed<G>,
    /// The status outside a room. In a room it is the peer's.
    local_status: Status,
    /// The time of the last frame, unless the host has stepped out since.
    last_frame: Option<Duration>,
    /// Whether the last frame left nothing to do, so that the time since then does not count.
    is_resting: bool,
    /// Kept for the room that a solo game may be shared in.
    is_hidden: bool,
    is_stepping: bool,
    trace_bytes: Option<usize>,
    recent: Option<RecentPlay<G, B>>,
    /// What is drawn in the live game's place.
    shown_replay: Option<Box<InstantReplay<G, B>>>,
}

enum Mode<G: Game, B, T> {
    Solo(Box<SoloGame<G, B>>),
    Room(Box<Session<G, B, T>>),
    Replay(Box<Playback<G, B>>),
}

/// Starting and stopping.
impl<G: Game, B: PhysicsBackend, T: Transport> Host<G, B, T> {
    fn new(mode: Mode<G, B, T>) -> Self {
        Self {
            mode,
            feed: Feed::new(),
            local_status: Status::Playing,
            last_frame: None,
            is_resting: false,
            is_hidden: false,
            is_stepping: true,
            trace_bytes: None,
            recent: None,
            shown_replay: None,
        }
    }

    /// Plays alone.
    pub fn solo(solo: Solo<G, B>) -> Self {
        Self::new(Mode::Solo(Box::new(SoloGame::new(solo))))
    }

    /// Plays in the room that `transport` reaches. The first frame starts to connect.
    pub fn room(peer: Peer<G, B>, transport: T) -> Self {
        Self::new(Mode::Room(Box::new(Session::new(peer, transport))))
    }

    /// Shows a replay.
    pub fn replay(playback: Playback<G, B>) -> Self {
        Self::new(Mode::Replay(Box::new(playback)))
    }

    /// Stops for good. The world and the record can still be read.
    ///
    /// In a room the player leaves, and a native program waits up to a second for the relay to hear so.
    pub fn close(&mut self) {
        match &mut self.mode {
            Mode::Room(session) => session.close(),
            _ => self.stop_locally(Reason::Left),
        }
    }

    fn stop_locally(&mut self, reason: Reason) {
        if !self.is_closed() {
            self.local_status = Status::Closed(reason);
        }
    }
}

/// Frames and inputs.
impl<G: Game, B: PhysicsBackend, T: Transport> Host<G, B, T> {
    /// Takes the steps that are due at `now`, and returns the confirmed notices. `now` is the time
    /// since any fixed moment, such as the program's start.
    ///
    /// Outside a room, time stands still while [`wants_frame`](Self::wants_frame) is false, so a loop
    /// may sleep through a rest and the game does not jump when it wakes. A room needs a frame at
    /// least every two seconds, drawn or not.
    pub fn frame_at(&mut self, now: Duration) -> &[Notice<G>] {
        let elapsed = match self.last_frame {
            Some(last) if !self.is_resting => now.saturating_sub(last),
            _ => Duration::ZERO,
        };
        self.frame_with(now, elapsed)
    }

    /// The same, for an engine with a game clock that can be paused or scaled. A solo game or a
    /// replay advances by `elapsed`. A room does not pause for one player, and follows the real time `now`.
    pub fn frame_with(&mut self, now: Duration, elapsed: Duration) -> &[Notice<G>] {
        self.feed.start_frame();
        let is_closed = self.is_closed();
        match &mut self.mode {
            Mode::Room(session) => {
                session.frame_at(now);
                self.feed.add_from_peer(session.notices(), session.forecasts());
            }
            _ if is_closed || !self.is_stepping => {}
            Mode::Solo(solo) => self.feed.add_confirmed(solo.frame(elapsed)),
            Mode::Replay(playback) => self.feed.add_confirmed(playback.frame(elapsed)),
        }
        self.follow_recent_play();
        self.shown_replay.take_if(|replay| replay.steps_left() == 0);
        if let Some(replay) = self.shown_replay.as_mut().filter(|_| self.is_stepping) {
            replay.frame(elapsed);
        }
        self.last_frame = Some(now);
        self.is_resting = !self.wants_frame();
        self.feed.notices()
    }

    /// Whether another frame has anything to do or to show. If not, a solo game or a replay needs
    /// none until the next input or seek, and a room's frames need not be drawn.
    pub fn wants_frame(&self) -> bool {
        let is_moving = match &self.mode {
            Mode::Solo(solo) => solo.wants_frame(),
            Mode::Room(session) => session.wants_frame(),
            Mode::Replay(playback) => playback.wants_frame(),
        };
        let has_motion = (is_moving && self.is_playing()) || self.shown_replay.is_some();
        (has_motion && self.is_stepping) || self.feed.has_held()
    }

    /// Sends the local player's input. The rules may still refuse it, in a notice.
    ///
    /// # Errors
    ///
    /// [`InputError::Spectator`] in a replay, and [`InputError::Closed`] once the host has stopped.
    /// A room also refuses what [`Peer::input`] does.
    pub fn input(&mut self, input: G::Input) -> Result<(), InputError> {
        if let Status::Closed(reason) = &self.local_status {
            return Err(InputError::Closed(reason.clone()));
        }
        match &mut self.mode {
            Mode::Solo(solo) => solo.input(input),
            Mode::Room(session) => session.input(input)?,
            Mode::Replay(_) => return Err(InputError::Spectator),
        }
        Ok(())
    }

    /// Gives `bot` its turn as the local player. Call it after every frame: the bot acts at most once
    /// a step, and only while its player is in the game.
    ///
    /// A bot may be waiting for a later step, so this keeps a solo game's time running through a rest.
    pub fn consult(&mut self, bot: &mut dyn Bot<G>) {
        let is_closed = self.is_closed();
        match &mut self.mode {
            Mode::Solo(solo) if !is_closed && self.is_stepping => {
                if !solo.simulation().is_finished() {
                    self.is_resting = false;
                }
                solo.consult(bot);
            }
            Mode::Room(session) => {
                session.consult(bot);
                session.flush();
            }
            _ => {}
        }
    }

    /// Says that frames will be rare, as a hidden page's are, or are regular again. A room's other
    /// players see this as [`Presence::Hidden`].
    pub fn set_hidden(&mut self, is_hidden: bool) {
        self.is_hidden = is_hidden;
        if let Mode::Room(session) = &mut self.mode {
            session.set_hidden(is_hidden);
        }
    }

    /// Turns stepping off or on, as when nobody is looking. While it is off, time stands still in a
    /// solo game or a replay. A room still needs frames, as [`Peer::set_stepping`] says.
    #[doc(alias = "pause", alias = "background")]
    pub fn set_stepping(&mut self, is_stepping: bool) {
        self.is_resting |= is_stepping != self.is_stepping;
        self.is_stepping = is_stepping;
        if let Mode::Room(session) = &mut self.mode {
            session.set_stepping(is_stepping);
        }
    }

    /// Says that no frames will come for a while, as when a page is frozen. A solo game or a replay
    /// does not make up that time, and a leading tab hands over at once. The next frame steps back in.
    pub fn step_out(&mut self, now: Duration) {
        self.last_frame = None;
        if let Mode::Room(session) = &mut self.mode {
            session.step_out(now);
        }
    }
}

/// What happened.
impl<G: Game, B: PhysicsBackend, T: Transport> Host<G, B, T> {
    /// The last frame's confirmed notices.
    pub fn notices(&self) -> &[Notice<G>] {
        self.feed.notices()
    }

    /// What the last frame predicted, confirmed and withdrew. Without prediction these are its
    /// notices, all confirmed. The host never gives one id to two things.
    pub fn forecasts(&self) -> &[Forecast<G>] {
        self.feed.forecasts()
    }

    /// The next thing that has happened to the session. There are none outside a room.
    pub fn poll_event(&mut self) -> Option<SessionEvent> {
        self.peer_mut()?.poll_event()
    }
}

/// The game as it stands.
impl<G: Game, B: PhysicsBackend, T: Transport> Host<G, B, T> {
    /// The confirmed game, which is never predicted.
    pub fn simulation(&self) -> &Simulation<G, B> {
        match &self.mode {
            Mode::Solo(solo) => solo.simulation(),
            Mode::Room(session) => session.simulation(),
            Mode::Replay(playback) => playback.simulation(),
        }
    }

    /// The game that is drawn: an instant replay while one is shown, or else the predicted one, or else the confirmed.
    pub fn drawn_simulation(&self) -> &Simulation<G, B> {
        let replayed = self.shown_replay().map(InstantReplay::simulation);
        replayed.or(self.peer().and_then(Peer::predicted)).unwrap_or_else(|| self.simulation())
    }

    /// The step, the game's state and the world, as they are drawn.
    pub fn view(&self) -> View<'_, G> {
        self.drawn_simulation().view()
    }

    /// Every body, in ascending id, posed between the last two steps, with corrections smoothed.
    pub fn drawn_bodies(&self) -> impl Iterator<Item = BodyState> {
        let bodies: Box<dyn Iterator<Item = BodyState>> = match (&self.shown_replay, &self.mode) {
            (Some(replay), _) => Box::new(replay.drawn_bodies()),
            (None, Mode::Solo(solo)) => Box::new(solo.drawn_bodies()),
            (None, Mode::Room(session)) => Box::new(session.drawn_bodies()),
            (None, Mode::Replay(playback)) => Box::new(playback.drawn_bodies()),
        };
        bodies
    }

    /// The colliders, joints, contacts and wheels as lines, posed as [`drawn_bodies`](Self::drawn_bodies)
    /// are. Pass the same `lines` in every frame, as it keeps the shapes' outlines.
    #[doc(alias = "debug_render", alias = "debug_draw")]
    pub fn debug_lines<'a>(&self, lines: &'a mut DebugLines) -> &'a [DebugLine] {
        let simulation = self.drawn_simulation();
        lines.update(simulation.world(), simulation.assets(), self.drawn_bodies())
    }

    /// How far the bodies are drawn between the last two steps, from 0 to 1. Use it to interpolate
    /// what the game's own state holds.
    #[doc(alias = "alpha", alias = "interpolation")]
    pub fn blend(&self) -> f64 {
        match (&self.shown_replay, &self.mode) {
            (Some(replay), _) => replay.blend(),
            (None, Mode::Solo(solo)) => solo.blend(),
            (None, Mode::Room(session)) => session.blend(),
            (None, Mode::Replay(playback)) => playback.blend(),
        }
    }

    /// The local player. There is none in a replay, for a spectator, or before a seat is taken.
    pub fn player(&self) -> Option<PlayerId> {
        match &self.mode {
            Mode::Solo(solo) => Some(solo.player()),
            Mode::Room(session) => session.player(),
            Mode::Replay(_) => None,
        }
    }

    /// Whether `player` is here, hidden or away, or `None` if they are not in the game.
    ///
    /// A room reports this for any game. A replay has it only if [`Game::HEARS_PRESENCE`] is set.
    pub fn presence(&self, player: PlayerId) -> Option<Presence> {
        let recorded = self.simulation().presence(player)?;
        Some(self.peer().map_or(recorded, |peer| peer.presence(player)))
    }

    /// Where the session stands. A solo game or a replay is [`Status::Playing`] until it is closed.
    pub fn status(&self) -> &Status {
        self.peer().map_or(&self.local_status, Peer::status)
    }

    /// Whether the game is running and should be drawn, lagging or not. It is not while a peer
    /// connects, joins or resyncs.
    pub fn is_playing(&self) -> bool {
        matches!(self.status(), Status::Playing | Status::Lagging)
    }

    /// How far the game is behind its room, while the status is [`Status::Lagging`].
    pub fn lagging_by(&self) -> Option<Duration> {
        let peer = self.peer()?;
        (*peer.status() == Status::Lagging).then(|| peer.stats().time_behind)
    }

    /// What a peer that is not playing yet waits for.
    pub fn waiting_for(&self) -> Option<Wait> {
        self.peer()?.waiting_for()
    }

    /// Whether it has stopped for good.
    pub fn is_closed(&self) -> bool {
        matches!(self.status(), Status::Closed(_))
    }
}

/// The record.
impl<G: Game, B: PhysicsBackend, T: Transport> Host<G, B, T> {
    /// The game so far, from step 0. No check covers its last steps, so save a
    /// [`closed_record`](Self::closed_record) instead.
    ///
    /// # Errors
    ///
    /// Only in a room: while a late joiner fetches the history, or if the game has outgrown a record.
    pub fn record(&self) -> Result<&Record<G>, RecordError> {
        match &self.mode {
            Mode::Solo(solo) => Ok(solo.record()),
            Mode::Room(session) => session.record(),
            Mode::Replay(playback) => Ok(playback.record()),
        }
    }

    /// A copy of the record to save or share, with a check of its last step. A replay gives its record unchanged.
    ///
    /// # Errors
    ///
    /// As for [`record`](Self::record).
    pub fn closed_record(&self) -> Result<Record<G>, RecordError> {
        match &self.mode {
            Mode::Solo(solo) => Ok(solo.closed_record()),
            Mode::Room(session) => session.closed_record(),
            Mode::Replay(playback) => Ok(playback.record().clone()),
        }
    }

    /// The record's metadata, to fill in. A replay's cannot be changed.
    pub fn metadata_mut(&mut self) -> Option<&mut BTreeMap<String, String>> {
        match &mut self.mode {
            Mode::Solo(solo) => Some(solo.metadata_mut()),
            Mode::Room(session) => Some(session.metadata_mut()),
            Mode::Replay(_) => None,
        }
    }
}

/// Tracing and instant replay.
impl<G: Game, B: PhysicsBackend, T: Transport> Host<G, B, T> {
    /// Keeps a [`Trace`] of at most `max_bytes` from the next step on, or with none stops. It starts again if the game is shared.
    pub fn set_tracing(&mut self, max_bytes: Option<usize>) {
        self.trace_bytes = max_bytes;
        match &mut self.mode {
            Mode::Solo(solo) => solo.set_tracing(max_bytes),
            Mode::Room(session) => session.set_tracing(max_bytes),
            Mode::Replay(playback) => playback.set_tracing(max_bytes),
        }
    }

    /// The trace to save, while it is tracing. In a room it is [`Peer::trace`].
    pub fn trace(&self) -> Option<&Trace> {
        self.peer().map_or(self.simulation().trace(), Peer::trace)
    }

    /// Keeps so much of the confirmed game from now on, for an [`instant_replay`](Self::instant_replay). Zero keeps none.
    ///
    /// It holds two copies of the game for each second, and starts again after a seek or a resync.
    pub fn keep_recent(&mut self, length: Duration) {
        self.recent = (!length.is_zero()).then(|| RecentPlay::new(length));
        self.follow_recent_play();
    }

    fn follow_recent_play(&mut self) {
        let Some(recent) = &mut self.recent else { return };
        match &self.mode {
            Mode::Solo(solo) => recent.follow(solo.simulation(), &solo.record().entries, 0),
            Mode::Replay(playback) => recent.follow(playback.simulation(), &playback.record().entries, 0),
            Mode::Room(session) => {
                recent.follow(session.simulation(), session.frame_entries(), session.world_replacements())
            }
        }
    }

    /// The `last` seconds to play again, and up to half a second more, or all that is [kept](Self::keep_recent)
    /// if that is less. It costs one copy of the game. There is none until a step has been kept.
    #[doc(alias = "kill_cam", alias = "killcam")]
    pub fn instant_replay(&self, last: Duration) -> Option<InstantReplay<G, B>> {
        self.recent.as_ref()?.rewound_by(last).map(InstantReplay::new)
    }

    /// Draws `replay` in the live game's place until it ends, or with none goes back to the live game now.
    ///
    /// The host's frames advance it, and `view`, `drawn_bodies`, `debug_lines` and `blend` are its own. The live game
    /// goes on, with its inputs and its notices.
    pub fn show_replay(&mut self, replay: Option<InstantReplay<G, B>>) {
        self.shown_replay = replay.map(Box::new);
    }

    /// The instant replay that is being shown, for its notices.
    pub fn shown_replay(&self) -> Option<&InstantReplay<G, B>> {
        self.shown_replay.as_deref()
    }

    /// The same, to set its speed.
    pub fn shown_replay_mut(&mut self) -> Option<&mut InstantReplay<G, B>> {
        self.shown_replay.as_deref_mut()
    }
}

/// What only one mode has.
impl<G: Game, B: PhysicsBackend, T: Transport> Host<G, B, T> {
    /// In a room: the peer, for its statistics, checks and desync reports.
    pub fn peer(&self) -> Option<&Peer<G, B>> {
        match &self.mode {
            Mode::Room(session) => Some(session),
            _ => None,
        }
    }

    /// In a room: the peer, to change its settings. Give frames and inputs to the host, not to the peer.
    pub fn peer_mut(&mut self) -> Option<&mut Peer<G, B>> {
        match &mut self.mode {
            Mode::Room(session) => Some(session),
            _ => None,
        }
    }

    /// In a room: the transport.
    pub fn transport(&self) -> Option<&T> {
        match &self.mode {
            Mode::Room(session) => Some(session.transport()),
            _ => None,
        }
    }

    /// In a room: why the connection is down, while it is.
    pub fn transport_error(&self) -> Option<&TransportError> {
        self.transport()?.error()
    }

    /// In a replay: the playback, for its length and its verdict.
    pub fn playback(&self) -> Option<&Playback<G, B>> {
        match &self.mode {
            Mode::Replay(playback) => Some(playback),
            _ => None,
        }
    }

    /// In a replay: the playback, to seek, pause and set the speed.
    pub fn playback_mut(&mut self) -> Option<&mut Playback<G, B>> {
        match &mut self.mode {
            Mode::Replay(playback) => Some(playback),
            _ => None,
        }
    }
}
