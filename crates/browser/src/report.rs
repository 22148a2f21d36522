//! What a page is told. These are the types of `js/src/types.ts`: change both together.

use std::borrow::Cow;

use lockstep_core::{Certainty, Forecast, Game, Notice, NoticeKind, PlayerId, Step};
use lockstep_net::Status as Phase;
use lockstep_net::transport::Session;
use lockstep_physics_api::PhysicsBackend;
use lockstep_replay::Playback;
use serde::Serialize;

use crate::latency::Delayed;
use crate::mode::Mode;

/// A notice. Events of the physics are left out: a game makes effects of those that it wants shown.
#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase", bound = "")]
pub(crate) enum Told<G: Game> {
    Outcome { step: Step, outcome: G::Outcome },
    Effect { step: Step, effect: G::Effect, is_predicted: bool },
    Withdrawn { step: Step, effect: G::Effect },
    Refused { step: Step, player: PlayerId, reason: String },
    Failed { step: Step, reason: String },
    Joined { step: Step, player: PlayerId },
    Left { step: Step, player: PlayerId },
    Restarted { step: Step },
    Finished { step: Step },
    Problem { message: String },
}

impl<G: Game> Told<G> {
    pub(crate) fn confirmed(notice: &Notice<G>) -> Option<Self> {
        let step = notice.step;
        Some(match &notice.kind {
            NoticeKind::Outcome(outcome) => Self::Outcome { step, outcome: outcome.clone() },
            NoticeKind::Effect(effect) => Self::Effect { step, effect: effect.clone(), is_predicted: false },
            NoticeKind::Refused(player, why) => Self::Refused { step, player: *player, reason: why.to_string() },
            NoticeKind::Failed(why) => Self::Failed { step, reason: why.to_string() },
            NoticeKind::Joined(player) => Self::Joined { step, player: *player },
            NoticeKind::Left(player) => Self::Left { step, player: *player },
            NoticeKind::Restarted => Self::Restarted { step },
            NoticeKind::Finished => Self::Finished { step },
            _ => return None,
        })
    }

    /// An effect is told once, as early as can be. All else waits until it is confirmed.
    pub(crate) fn forecast(forecast: &Forecast<G>) -> Option<Self> {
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
            (_, Certainty::Confirmed) => Self::confirmed(&forecast.notice),
            _ => None,
        }
    }

    pub(crate) fn problem(cause: impl ToString) -> Self {
        Self::Problem { message: cause.to_string() }
    }
}

pub(crate) fn to_json<G: Game>(told: &[Told<G>]) -> String {
    serde_json::to_string(told)
        .or_else(|cause| serde_json::to_string(&[Told::<G>::problem(format!("a notice has no JSON form: {cause}"))]))
        .unwrap_or_default()
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Status<'a> {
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
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SessionStatus {
    phase: &'static str,
    problem: Option<String>,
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
struct Failure {
    step: Step,
    message: String,
}

pub(crate) fn status<G: Game, B: PhysicsBackend>(mode: &Mode<G, B>, seeking: Option<Step>) -> String {
    let (me, session, replay) = match mode {
        Mode::Solo(_) => (Some(PlayerId::FIRST), None, None),
        Mode::Shared { session, restored } => (session.player(), Some(of_session(session, *restored)), None),
        Mode::Replay(playback) => (None, None, Some(of_replay(playback, seeking))),
    };
    let game = mode.confirmed();
    let status = Status {
        step: game.step(),
        run: game.run(),
        rate: game.config().rate.get(),
        takes_input: game.takes_input(),
        is_finished: game.is_finished(),
        players: game.players().map(|(id, payload)| Player { id, name: String::from_utf8_lossy(payload) }).collect(),
        me,
        session,
        replay,
    };
    serde_json::to_string(&status).expect("a status is plain data")
}

fn of_session<G: Game, B: PhysicsBackend>(session: &Session<G, B, Delayed>, snapshots_restored: u32) -> SessionStatus {
    let transport_error = || session.transport_error().map(ToString::to_string);
    let (phase, problem) = match session.status() {
        Phase::Playing => ("playing", None),
        Phase::Joining => ("joining", transport_error()),
        Phase::Reconnecting => ("reconnecting", transport_error()),
        Phase::Healing => ("healing", transport_error()),
        Phase::Closed(reason) => ("closed", Some(reason.to_string())),
        _ => ("connecting", transport_error()),
    };
    let stats = session.stats();
    SessionStatus {
        phase,
        problem,
        checks_agreed: stats.checks_agreed,
        checks_failed: stats.checks_failed,
        round_trip_ms: stats.round_trip.as_millis() as u64,
        rollbacks: stats.rollbacks,
        snapshots_restored,
    }
}

fn of_replay<G: Game, B: PhysicsBackend>(playback: &Playback<G, B>, seeking: Option<Step>) -> ReplayStatus {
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
