//! The JSON that a page receives. These are the types of `js/src/types.ts`: change both together.

use std::borrow::Cow;

use lockstep_core::{Certainty, Forecast, Game, Notice, NoticeKind, PlayerId, Presence, Step};
use lockstep_host::Host;
use lockstep_net::{Peer, SessionEvent, Status};
use lockstep_physics_api::PhysicsBackend;
use lockstep_replay::Playback;
use serde::Serialize;

use super::latency::Delayed;

/// A notice. Events of the physics are left out: a game makes effects of those that it wants shown.
#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase", bound = "")]
pub(super) enum PageNotice<G: Game> {
    Outcome {
        step: Step,
        outcome: G::Outcome,
    },
    Effect {
        step: Step,
        effect: G::Effect,
        is_predicted: bool,
    },
    Withdrawn {
        step: Step,
        effect: G::Effect,
    },
    Refused {
        step: Step,
        player: PlayerId,
        reason: String,
    },
    Failed {
        step: Step,
        reason: String,
    },
    Joined {
        step: Step,
        player: PlayerId,
    },
    Left {
        step: Step,
        player: PlayerId,
    },
    Presence {
        step: Step,
        player: PlayerId,
        presence: &'static str,
    },
    Restarted {
        step: Step,
    },
    Finished {
        step: Step,
    },
    Problem {
        message: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        cause: Option<Cause>,
    },
}

/// What kind of problem a session has had.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Cause {
    Desync,
    Disagreement,
    Displaced,
    Closed,
}

impl<G: Game> PageNotice<G> {
    fn from_confirmed(notice: &Notice<G>) -> Option<Self> {
        let step = notice.step;
        Some(match &notice.kind {
            NoticeKind::Outcome(outcome) => Self::Outcome { step, outcome: outcome.clone() },
            NoticeKind::Effect(effect) => Self::Effect { step, effect: effect.clone(), is_predicted: false },
            NoticeKind::Refused(player, why) => Self::Refused { step, player: *player, reason: why.to_string() },
            NoticeKind::Failed(why) => Self::Failed { step, reason: why.to_string() },
            NoticeKind::Joined(player) => Self::Joined { step, player: *player },
            NoticeKind::Left(player) => Self::Left { step, player: *player },
            NoticeKind::Presence(player, presence) => Self::presence(step, *player, *presence),
            NoticeKind::Restarted => Self::Restarted { step },
            NoticeKind::Finished => Self::Finished { step },
            _ => return None,
        })
    }

    /// An effect is delivered once, as early as possible. All else waits until it is confirmed.
    pub(super) fn from_forecast(forecast: &Forecast<G>) -> Option<Self> {
        let step = forecast.notice.step;
        match (&forecast.notice.kind, forecast.certainty) {
            (NoticeKind::Effect(effect), Certainty::Withdrawn) => {
                Some(Self::Withdrawn { step, effect: effect.clone() })
            }
            (NoticeKind::Effect(effect), certainty) => forecast.is_new.then(|| Self::Effect {
                step,
                effect: effect.clone(),
                is_predicted: certainty == Certainty::Predicted,
            }),
            (_, Certainty::Confirmed) => Self::from_confirmed(&forecast.notice),
            _ => None,
        }
    }

    /// An event that came while the confirmed game was at `step`.
    pub(super) fn from_event(event: SessionEvent, step: Step) -> Option<Self> {
        let (cause, message) = match event {
            SessionEvent::Presence { player, presence, .. } => return Some(Self::presence(step, player, presence)),
            SessionEvent::Diverged(desync) => (Cause::Desync, desync.to_string()),
            SessionEvent::Disagreement { step, .. } => (
                Cause::Disagreement,
                format!("two players' machines disagree from step {step} on, so each now sees a different game"),
            ),
            SessionEvent::Displaced { .. } => {
                (Cause::Displaced, "the room went on with another game than the one you were playing".to_owned())
            }
            SessionEvent::Closed(reason) => (Cause::Closed, reason.to_string()),
            _ => return None,
        };
        Some(Self::Problem { message, cause: Some(cause) })
    }

    fn presence(step: Step, player: PlayerId, presence: Presence) -> Self {
        Self::Presence { step, player, presence: presence_name(presence) }
    }

    pub(super) fn problem(error: impl ToString) -> Self {
        Self::Problem { message: error.to_string(), cause: None }
    }
}

fn presence_name(presence: Presence) -> &'static str {
    match presence {
        Presence::Here => "here",
        Presence::Hidden => "hidden",
        _ => "away",
    }
}

pub(super) fn notices<G: Game>(notices: &[PageNotice<G>]) -> String {
    serde_json::to_string(notices).unwrap_or_else(|cause| {
        let problem = PageNotice::<G>::problem(format!("a notice has no JSON form: {cause}"));
        serde_json::to_string(&[problem]).expect("a problem is plain data")
    })
}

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
}

#[derive(Serialize)]
struct Player<'a> {
    id: PlayerId,
    name: Cow<'a, str>,
    presence: &'static str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SessionStatus {
    phase: &'static str,
    problem: Option<String>,
    waiting_for: Option<String>,
    lagging_by_ms: Option<u64>,
    disagreement_step: Option<Step>,
    displaced: Vec<DisplacedGame>,
    checks_agreed: u64,
    checks_failed: u64,
    round_trip_ms: u64,
    rollbacks: u64,
    snapshots_restored: u32,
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
struct DisplacedGame {
    steps: Step,
}

#[derive(Serialize)]
struct Failure {
    step: Step,
    message: String,
}

pub(super) fn status<G: Game, B: PhysicsBackend>(
    host: &Host<G, B, Delayed>,
    seeking: Option<Step>,
    snapshots_restored: u32,
) -> String {
    let game = host.simulation();
    let players = game.players().map(|(id, payload)| Player {
        id,
        name: String::from_utf8_lossy(payload),
        presence: presence_name(host.presence(id).unwrap_or_default()),
    });
    let status = PageStatus {
        step: game.step(),
        run: game.run(),
        rate: game.config().rate.get(),
        takes_input: game.takes_input(),
        is_finished: game.is_finished(),
        me: host.player(),
        players: players.collect(),
        session: host.peer().map(|peer| session_status(host, peer, snapshots_restored)),
        replay: host.playback().map(|playback| replay_status(playback, seeking)),
    };
    serde_json::to_string(&status).expect("a status is plain data")
}

fn session_status<G: Game, B: PhysicsBackend>(
    host: &Host<G, B, Delayed>,
    peer: &Peer<G, B>,
    snapshots_restored: u32,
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
        disagreement_step: peer.disagreement(),
        displaced: host.displaced().iter().map(|game| DisplacedGame { steps: game.steps() }).collect(),
        checks_agreed: stats.checks_agreed,
        checks_failed: stats.checks_failed,
        round_trip_ms: stats.round_trip.as_millis() as u64,
        rollbacks: stats.rollbacks,
        snapshots_restored,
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
