//! The `Notice` of `js/src/types.ts`, as JSON. Change both together.

use lockstep_core::{Certainty, Forecast, Game, Notice, NoticeKind, OverBudget, PlayerId, Presence, Step};
use lockstep_net::{ChatMessage, Member, SessionEvent};
use serde::Serialize;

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
    Replayed {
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
    Chat {
        from: Member,
        nickname: Option<String>,
        text: String,
    },
    Problem {
        message: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        cause: Option<Cause>,
    },
}

/// What kind of problem a session or a replay has had.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Cause {
    Desync,
    Disagreement,
    Displaced,
    SeatLost,
    Closed,
    Budget,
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

    /// Of an instant replay, only the effects are news.
    pub(super) fn from_replayed(notice: &Notice<G>) -> Option<Self> {
        let NoticeKind::Effect(effect) = &notice.kind else { return None };
        Some(Self::Replayed { step: notice.step, effect: effect.clone() })
    }

    /// The events of a frame that left the confirmed game at `step`.
    pub(super) fn from_events(mut events: Vec<SessionEvent>, step: Step) -> impl Iterator<Item = Self> {
        // A seat also goes with its game, and with a join that the room has lost. Neither is news of its own.
        if events.iter().any(|event| matches!(event, SessionEvent::Displaced { .. } | SessionEvent::Rewound { .. })) {
            events.retain(|event| !matches!(event, SessionEvent::SeatLost(_)));
        }
        events.into_iter().filter_map(move |event| Self::from_event(event, step))
    }

    fn from_event(event: SessionEvent, step: Step) -> Option<Self> {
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
            SessionEvent::SeatLost(_) => (
                Cause::SeatLost,
                "you were away for too long and lost your seat, so you have joined as a new player".to_owned(),
            ),
            SessionEvent::Closed(reason) => (Cause::Closed, reason.to_string()),
            _ => return None,
        };
        Some(Self::Problem { message, cause: Some(cause) })
    }

    pub(super) fn from_chat(ChatMessage { from, nickname, text, .. }: ChatMessage) -> Self {
        Self::Chat { from, nickname, text }
    }

    fn presence(step: Step, player: PlayerId, presence: Presence) -> Self {
        Self::Presence { step, player, presence: presence_name(presence) }
    }

    pub(super) fn over_budget(cause: OverBudget) -> Self {
        Self::Problem { message: lockstep_replay::Error::from(cause).to_string(), cause: Some(Cause::Budget) }
    }

    pub(super) fn problem(error: impl ToString) -> Self {
        Self::Problem { message: error.to_string(), cause: None }
    }
}

pub(super) fn presence_name(presence: Presence) -> &'static str {
    match presence {
        Presence::Here => "here",
        Presence::Hidden => "hidden",
        _ => "away",
    }
}

pub(super) fn to_json<G: Game>(notices: &[PageNotice<G>]) -> String {
    serde_json::to_string(notices).unwrap_or_else(|cause| {
        let problem = PageNotice::<G>::problem(format!("a notice has no JSON form: {cause}"));
        serde_json::to_string(&[problem]).expect("a problem is plain data")
    })
}
