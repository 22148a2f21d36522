//! The one implementation of [`PageGame`].

use std::mem::discriminant;
use std::time::Duration;

use lockstep_core::{Bot, Data, DebugLines, Game, Step};
use lockstep_host::{Host, InstantReplay};
use lockstep_net::{MAX_NICKNAME_BYTES, Peer, SessionEvent, Suspended};
use lockstep_physics_api::{Assets, Checksum, PhysicsBackend, WorldView};
use lockstep_replay::Playback;

use super::latency::Delayed;
use super::notices::{self, PageNotice};
use super::saved::{Saved, Seat};
use super::start::Connect;
use super::status::SessionHistory;
use super::tools::{ToolCall, Tools};
use super::watching::Watching;
use super::{
    ColliderRevisions, Control, Error, LineBatch, LobbyCall, PageGame, RoomOptions, lines, pose_numbers, status,
};

pub(super) struct TypedGame<G: Game, B, L> {
    host: Host<G, B, Delayed>,
    seat: Seat,
    bot: Option<Box<dyn Bot<G>>>,
    looks: fn(u64) -> Option<L>,
    connect: Connect,
    /// A game that was displaced before this host began, by a reload or a move.
    earlier_displaced: Option<Suspended<G>>,
    /// The last of each control of a session, to apply again in another room.
    session_controls: Vec<Control>,
    is_hidden: bool,
    is_stepping: bool,
    is_catching_up: bool,
    /// The steps before this one were played while the page was not stepping.
    unseen_until: Step,
    /// In a replay.
    watching: Option<Watching>,
    tools: Tools,
    /// The poses that were last drawn, if they were at rest.
    drawn: Option<Checksum>,
    snapshots_restored: u32,
    debug_lines: DebugLines,
    collider_revisions: ColliderRevisions,
}

impl<G: Game, B: PhysicsBackend, L: Data> TypedGame<G, B, L> {
    pub(super) fn new(
        host: Host<G, B, Delayed>,
        seat: Seat,
        bot: Option<Box<dyn Bot<G>>>,
        looks: fn(u64) -> Option<L>,
        connect: Connect,
    ) -> Result<Self, Error> {
        let mut game = Self {
            host,
            seat,
            bot,
            looks,
            connect,
            earlier_displaced: None,
            session_controls: Vec::new(),
            is_hidden: false,
            is_stepping: true,
            is_catching_up: false,
            unseen_until: 0,
            watching: None,
            tools: Tools::default(),
            drawn: None,
            snapshots_restored: 0,
            debug_lines: DebugLines::new(),
            collider_revisions: ColliderRevisions::default(),
        };
        game.apply_settings()?;
        Ok(game)
    }

    pub(super) fn with_displaced(self, earlier_displaced: Option<Suspended<G>>) -> Self {
        Self { earlier_displaced, ..self }
    }

    pub(super) fn with_watching(self, watching: Watching) -> Self {
        Self { watching: Some(watching), ..self }
    }

    fn displaced(&self) -> impl Iterator<Item = &Suspended<G>> {
        self.earlier_displaced.iter().chain(self.host.displaced())
    }

    fn displaced_at(&self, index: usize) -> Result<&Suspended<G>, Error> {
        self.displaced().nth(index).ok_or(Error::NoDisplacedGame(index))
    }

    /// The one that outlasts this host.
    fn longest_displaced(&self) -> Option<&Suspended<G>> {
        self.displaced().max_by_key(|game| game.steps())
    }

    /// Tells a host that has just started or moved all that the page has set.
    fn apply_settings(&mut self) -> Result<(), Error> {
        self.host.set_hidden(self.is_hidden);
        self.host.set_stepping(self.is_stepping);
        let Some(peer) = self.host.peer_mut() else { return Ok(()) };
        if let Some(nickname) = &self.seat.nickname {
            peer.set_nickname(nickname)?;
        }
        self.session_controls.clone().into_iter().try_for_each(|control| self.control(control))
    }

    fn require_live(&self) -> Result<(), Error> {
        if self.host.playback().is_some() { Err(Error::NOT_LIVE) } else { Ok(()) }
    }

    fn is_moving(&self) -> bool {
        (self.seeking().is_some() && self.is_stepping) || self.host.wants_frame()
    }

    fn playback(&mut self) -> Result<&mut Playback<G, B>, Error> {
        self.host.playback_mut().ok_or(Error::NOT_A_REPLAY)
    }

    fn peer(&mut self) -> Result<&mut Peer<G, B>, Error> {
        self.host.peer_mut().ok_or(Error::NOT_SHARED)
    }

    fn play_frame(&mut self, now: Duration) -> Vec<PageNotice<G>> {
        let step_before = self.host.simulation().step();
        self.host.frame_at(now);
        let (step, rate) = (self.host.simulation().step(), self.host.simulation().config().rate);
        let is_far_behind = self.host.peer().is_some_and(|peer| peer.frontier() > step + Step::from(rate.get()));
        self.is_catching_up = is_far_behind && step > step_before;
        let notices = self.take_notices();
        if let Some(bot) = &mut self.bot {
            self.host.consult(bot.as_mut());
        }
        notices
    }

    /// What happened in the host's last frame.
    fn take_notices(&mut self) -> Vec<PageNotice<G>> {
        self.tools.on_frame(&self.host);
        let mut notices: Vec<_> = self.host.forecasts().iter().filter_map(PageNotice::from_forecast).collect();
        notices.retain(|notice| match notice {
            // A room reports presence for every game, in its events, and these would repeat those.
            PageNotice::Presence { .. } => self.host.peer().is_none(),
            // Minutes of sounds and sparks would all come at once.
            PageNotice::Effect { step, .. } => *step >= self.unseen_until,
            _ => true,
        });
        let events: Vec<_> = std::iter::from_fn(|| self.host.poll_event()).collect();
        for event in &events {
            match event {
                SessionEvent::Restored { .. } => self.snapshots_restored += 1,
                SessionEvent::Rewound { to, .. } => self.unseen_until = self.unseen_until.min(*to),
                _ => {}
            }
        }
        notices.extend(PageNotice::from_events(events, self.host.simulation().step()));
        notices.extend(std::iter::from_fn(|| self.host.peer_mut()?.poll_chat()).map(PageNotice::from_chat));
        let replayed = self.host.shown_replay().filter(|_| self.is_stepping).map_or(&[][..], InstantReplay::notices);
        notices.extend(replayed.iter().filter_map(PageNotice::from_replayed));
        notices
    }

    fn watch_frame(&mut self, now: Duration) -> Vec<PageNotice<G>> {
        let mut notices = Vec::new();
        let (Some(watching), Some(playback)) = (&mut self.watching, self.host.playback_mut()) else { return notices };
        let was_within_budget = playback.over_budget().is_none();
        if watching.seeking.is_some() && self.is_stepping {
            match watching.seek_frame(playback) {
                Ok(()) => {}
                Err(lockstep_replay::Error::OverBudget(_)) if was_within_budget => {}
                Err(error) => notices.push(PageNotice::problem(error)),
            }
        } else {
            let (mut slices, mut goes_on) = (watching.start_frame(now, playback), true);
            while goes_on && let (Some(watching), Some(playback)) = (&self.watching, self.host.playback()) {
                let slice;
                (slice, goes_on) = watching.next_slice(&mut slices, playback);
                self.host.frame_with(now, slice);
                notices.extend(self.take_notices());
            }
            if !self.host.wants_frame() {
                self.stop_time();
            }
        }
        let over_budget = self.host.playback().and_then(Playback::over_budget).filter(|_| was_within_budget);
        notices.extend(over_budget.map(PageNotice::over_budget));
        notices
    }

    /// The time until the next frame of a replay is not made up.
    fn stop_time(&mut self) {
        if let Some(watching) = &mut self.watching {
            watching.last_frame = None;
        }
    }

    fn seeking(&self) -> Option<Step> {
        self.watching.as_ref()?.seeking
    }

    /// Goes on with another host, and gives the one that it had.
    fn replace_host(&mut self, host: Host<G, B, Delayed>) -> Host<G, B, Delayed> {
        let former = std::mem::replace(&mut self.host, host);
        self.tools.on_new_host(&mut self.host);
        former
    }
}

impl<G: Game, B: PhysicsBackend, L: Data> PageGame for TypedGame<G, B, L> {
    fn frame(&mut self, now: Duration) -> String {
        let notices = if self.watching.is_some() { self.watch_frame(now) } else { self.play_frame(now) };
        notices::to_json(&notices)
    }

    fn input(&mut self, json: &str) -> Result<(), Error> {
        let input = serde_json::from_str(json).map_err(Error::json("input"))?;
        self.require_live()?;
        Ok(self.host.input(input)?)
    }

    fn control(&mut self, control: Control) -> Result<(), Error> {
        match control {
            Control::Paused(paused) => self.playback()?.set_paused(paused),
            Control::Speed(speed) => self.playback()?.set_speed(speed),
            Control::Seek(step) => self.watching.as_mut().ok_or(Error::NOT_A_REPLAY)?.seeking = Some(step),
            Control::Prediction(is_on) => self.peer()?.set_prediction(is_on),
            Control::InputDelay(steps) => self.peer()?.set_input_delay(steps),
            Control::AddedLatencyMs(ms) => {
                let transport = self.host.transport().ok_or(Error::NOT_SHARED)?;
                transport.set_round_trip(Duration::from_millis(ms.into()));
            }
        }
        if self.host.peer().is_some() {
            self.session_controls.retain(|earlier| discriminant(earlier) != discriminant(&control));
            self.session_controls.push(control);
        }
        Ok(())
    }

    fn rename(&mut self, nickname: &str) -> Result<(), Error> {
        self.require_live()?;
        if nickname.len() > MAX_NICKNAME_BYTES {
            return Err(Error::LongName);
        }
        self.seat.nickname = Some(nickname.to_owned());
        self.apply_settings()
    }

    fn call_lobby(&mut self, call: LobbyCall) -> Result<(), Error> {
        Ok(call.make(self.peer()?)?)
    }

    fn call_tool(&mut self, call: ToolCall) {
        self.tools.call(call, &mut self.host);
    }

    fn take_ghost(&mut self) -> Result<Vec<u8>, Error> {
        self.tools.take_ghost()
    }

    fn trace_file(&self) -> Result<Vec<u8>, Error> {
        Ok(lockstep_replay::trace_to_bytes(self.host.trace().ok_or(Error::NotStarted("setTracing"))?)?)
    }

    fn scout(&mut self, memory: u64) -> Result<Step, Error> {
        let (watching, playback) = self.watching.as_mut().zip(self.host.playback_mut()).ok_or(Error::NOT_A_REPLAY)?;
        Ok(watching.scout(playback, memory)?)
    }

    fn clear_to(&mut self, step: Step) {
        if let Some(watching) = &mut self.watching {
            watching.cleared_to = step;
        }
    }

    fn share(&mut self, room: &RoomOptions) -> Result<(), Error> {
        self.require_live()?;
        // The player has joined already, so another name can only be a nickname.
        if !room.player_name.is_empty() {
            self.rename(&room.player_name)?;
        }
        let (transport, secret) = (self.connect)(room)?;
        let (settings, transport) = (room.settings(&self.seat.player_name), Delayed::new(transport));
        if self.host.peer().is_none() {
            self.host.share(settings, secret, transport)?;
        } else {
            let settings = settings.assets(self.host.simulation().assets().clone());
            let moved = Host::resume_in_room(&self.host.to_suspended(), settings, secret, transport)?;
            self.earlier_displaced = self.longest_displaced().cloned();
            // It does not leave, or a player who moves after it would bring a game without it.
            drop(self.replace_host(moved).suspend());
        }
        self.apply_settings()
    }

    fn play_alone(&mut self, displaced: Option<usize>) -> Result<(), Error> {
        self.peer()?;
        let game = match displaced {
            Some(index) => self.displaced_at(index)?.clone(),
            None => self.host.to_suspended(),
        };
        let alone = Host::resume_alone(&game, self.host.simulation().assets())?;
        self.replace_host(alone).close();
        self.earlier_displaced = None;
        self.unseen_until = 0;
        self.apply_settings()
    }

    fn save(&mut self) -> Result<String, Error> {
        self.require_live()?;
        let game = self.host.to_suspended();
        let saved = Saved::new(self.seat.clone(), &game, self.longest_displaced())?;
        Ok(serde_json::to_string(&saved).expect("a saved game is plain data"))
    }

    fn set_stepping(&mut self, is_stepping: bool) {
        if is_stepping && !self.is_stepping {
            self.unseen_until = self.host.peer().map_or(0, Peer::frontier);
        }
        if is_stepping != self.is_stepping {
            self.stop_time();
        }
        self.is_stepping = is_stepping;
        self.host.set_stepping(is_stepping);
    }

    fn is_catching_up(&self) -> bool {
        self.is_catching_up
    }

    fn set_hidden(&mut self, is_hidden: bool) {
        self.is_hidden = is_hidden;
        self.host.set_hidden(is_hidden);
    }

    fn step_out(&mut self, now: Duration) {
        self.host.step_out(now);
        self.stop_time();
    }

    fn close(&mut self) {
        self.host.close();
    }

    fn wants_frame(&self) -> bool {
        self.is_moving() || self.drawn != Some(self.host.drawn_simulation().checksum())
    }

    fn needs_timer(&self) -> bool {
        let has_active_bot = self.bot.is_some() && self.is_stepping && !self.host.simulation().is_finished();
        !self.host.is_closed() && (self.is_moving() || self.host.peer().is_some() || has_active_bot)
    }

    fn bodies(&mut self) -> Vec<f64> {
        self.drawn = (!self.is_moving()).then(|| self.host.drawn_simulation().checksum());
        self.host.drawn_bodies().flat_map(pose_numbers).collect()
    }

    fn blend(&self) -> f64 {
        self.host.blend()
    }

    fn drawn_step(&self) -> f64 {
        (self.host.drawn_simulation().step() as f64 - 1.0 + self.host.blend()).max(0.0)
    }

    fn debug_lines(&mut self) -> Vec<LineBatch> {
        lines::batches(self.host.debug_lines(&mut self.debug_lines))
    }

    fn look(&self, tag: u64) -> String {
        serde_json::to_string(&(self.looks)(tag)).unwrap_or_else(|_| "null".into())
    }

    fn state(&self) -> Result<String, Error> {
        serde_json::to_string(self.host.simulation().game()).map_err(Error::json("state"))
    }

    fn predicted_state(&self) -> Result<String, Error> {
        serde_json::to_string(self.host.drawn_simulation().game()).map_err(Error::json("state"))
    }

    fn world(&self) -> &dyn WorldView {
        self.host.drawn_simulation().world()
    }

    fn assets(&self) -> &Assets {
        self.host.simulation().assets()
    }

    fn collider_revisions(&mut self) -> &[u32] {
        let drawn = self.host.drawn_simulation();
        self.collider_revisions.of(drawn.world(), drawn.colliders_stamp())
    }

    fn status(&self) -> String {
        let history = SessionHistory {
            displaced_steps: self.displaced().map(Suspended::steps).collect(),
            snapshots_restored: self.snapshots_restored,
        };
        status::to_json(&self.host, &self.seat, self.seeking(), &history)
    }

    fn link(&self) -> Result<String, Error> {
        Ok(lockstep_replay::to_link(&self.host.closed_record()?)?)
    }

    fn file(&self) -> Result<Vec<u8>, Error> {
        Ok(lockstep_replay::to_bytes(&self.host.closed_record()?)?)
    }

    fn displaced_file(&self, index: usize) -> Result<Vec<u8>, Error> {
        Ok(lockstep_replay::to_bytes(self.displaced_at(index)?.record()?)?)
    }
}
