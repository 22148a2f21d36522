//! The `Status` of `js/src/types.ts`, as JSON. Change both together.

use std::borrow::Cow;

use lockstep_core::{Game, PlayerId, Step};
use lockstep_host::Host;
use lockstep_net::transport::Transport;
use lockstep_net::{Peer, Status};
use lockstep_physics_api::PhysicsBackend;
use lockstep_replay::Playback;
use serde::Serialize;

use super::latency::Delayed;
use super::lobby::LobbyStatus;
use super::names;
use super::notices::presence_name;
use super::saved::Seat;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PageStatus<'a> {
    step: Step,
    run: u32,
    rate: u32,
    takes_input: bool,
    is_finished: bool,
    me: Option<PlayerId>,
    players: Vec<Player<'a>>,
    session: Option<SessionStatus>,
    replay: Option<ReplayStatus>,
    instant_replay: Option<InstantReplayStatus>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Player<'a> {
    id: PlayerId,
    name: Cow<'a, str>,
    display_name: String,
    presence: &'static str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SessionStatus {
    phase: &'static str,
    problem: Option<String>,
    waiting_for: Option<String>,
    lagging_by_ms: Option<u64>,
    inputs_waiting: u64,
    disagreement_step: Option<Step>,
    displaced: Vec<DisplacedGame>,
    checks_agreed: u64,
    checks_failed: u64,
    round_trip_ms: u64,
    uses_datagrams: bool,
    loss_down_percent: u8,
    loss_up_percent: u8,
    rollbacks: u64,
    input_delay: Step,
    prediction_age: Step,
    snapshots_restored: u32,
    match_id: Option<String>,
    matched_room: Option<String>,
    lobby: Option<LobbyStatus>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ReplayStatus {
    steps: Step,
    checks: usize,
    checks_met: usize,
    failure: Option<Failure>,
    is_paused: bool,
    speed: f64,
    seeking: Option<Step>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct InstantReplayStatus {
    steps_left: Step,
}

#[derive(Serialize)]
struct DisplacedGame {
    steps: Step,
}

#[derive(Serialize)]
struct Failure {
    step: Step,
    message: String,
}

/// What the page remembers of its session, and the peer does not.
pub(super) struct SessionHistory {
    pub(super) displaced_steps: Vec<Step>,
    pub(super) snapshots_restored: u32,
}

pub(super) fn to_json<G: Game, B: PhysicsBackend>(
    host: &Host<G, B, Delayed>,
    seat: &Seat,
    seeking: Option<Step>,
    history: &SessionHistory,
) -> String {
    let game = host.simulation();
    let status = PageStatus {
        step: game.step(),
        run: game.run(),
        rate: game.config().rate.get(),
        takes_input: game.takes_input(),
        is_finished: game.is_finished(),
        me: host.player(),
        players: players(host, seat),
        session: host.peer().map(|peer| session_status(host, peer, history)),
        replay: host.playback().map(|playback| replay_status(playback, seeking)),
        instant_replay: host.shown_replay().map(|replay| InstantReplayStatus { steps_left: replay.steps_left() }),
    };
    serde_json::to_string(&status).expect("a status is plain data")
}

fn players<'a, G: Game, B: PhysicsBackend>(host: &'a Host<G, B, Delayed>, seat: &Seat) -> Vec<Player<'a>> {
    let joined: Vec<_> = host.simulation().players().map(|(id, name)| (id, String::from_utf8_lossy(name))).collect();
    let nickname_of = |id| if host.player() == Some(id) { seat.nickname.as_deref() } else { host.peer()?.nickname(id) };
    let wanted: Vec<_> = joined.iter().map(|(id, name)| (*id, nickname_of(*id).unwrap_or(name))).collect();
    let display_names = names::distinct(&wanted);
    let players = joined.into_iter().zip(display_names).map(|((id, name), display_name)| Player {
        id,
        name,
        display_name,
        presence: presence_name(host.presence(id).unwrap_or_default()),
    });
    players.collect()
}

fn session_status<G: Game, B: PhysicsBackend>(
    host: &Host<G, B, Delayed>,
    peer: &Peer<G, B>,
    history: &SessionHistory,
) -> SessionStatus {
    let transport_error = host.transport_error().map(ToString::to_string);
    let (phase, problem) = match peer.status() {
        // Pages match on these names, so lag has a field of its own and no phase.
        Status::Playing | Status::Lagging => ("playing", None),
        Status::Joining => ("joining", transport_error),
        Status::Reconnecting => ("reconnecting", transport_error),
        Status::Healing => ("healing", transport_error),
        Status::Closed(reason) => ("closed", Some(reason.to_string())),
        _ => ("connecting", transport_error),
    };
    let stats = peer.stats();
    SessionStatus {
        phase,
        problem,
        waiting_for: host.waiting_for().map(|wait| wait.to_string()),
        lagging_by_ms: host.lagging_by().map(|time| time.as_millis() as u64),
        inputs_waiting: stats.inputs_sent.saturating_sub(stats.inputs_landed + stats.inputs_lost),
        disagreement_step: peer.disagreement(),
        displaced: history.displaced_steps.iter().map(|&steps| DisplacedGame { steps }).collect(),
        checks_agreed: stats.checks_agreed,
        checks_failed: stats.checks_failed,
        round_trip_ms: stats.round_trip.as_millis() as u64,
        uses_datagrams: stats.uses_datagrams,
        loss_down_percent: stats.loss_down_percent,
        loss_up_percent: stats.loss_up_percent,
        rollbacks: stats.rollbacks,
        input_delay: stats.input_delay,
        prediction_age: stats.prediction_age,
        snapshots_restored: history.snapshots_restored,
        match_id: peer.match_id(),
        // Until it is in that room, quick match may choose another.
        matched_room: host
            .transport()
            .and_then(Delayed::matched_room)
            .filter(|_| peer.lobby().is_some())
            .map(str::to_owned),
        lobby: peer.lobby().map(LobbyStatus::from),
    }
}

fn replay_status<G: Game, B: PhysicsBackend>(playback: &Playback<G, B>, seeking: Option<Step>) -> ReplayStatus {
    let verdict = playback.verdict();
    let check = verdict.failed_check.map(|failed| Failure { step: failed.recorded.step, message: failed.to_string() });
    let outcome =
        verdict.failed_outcome.as_ref().map(|failed| Failure { step: failed.step, message: failed.to_string() });
    ReplayStatus {
        steps: playback.record().steps,
        checks: playback.record().checks.len(),
        checks_met: verdict.checks_met,
        failure: check.into_iter().chain(outcome).min_by_key(|failure| failure.step),
        is_paused: playback.is_paused(),
        speed: playback.speed(),
        seeking,
    }
}
