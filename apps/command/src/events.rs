//! A game's notices, in words and as JSON.

use std::fmt;

use lockstep3d::{ColliderRef, EventKind, Game, Notice, NoticeKind, Step};
use serde::Serialize;
use serde_json::{Value, json};

use crate::output::on_one_line;

#[derive(Serialize)]
pub struct Described {
    pub step: Step,
    pub kind: &'static str,
    pub text: String,
    /// An object, whose keys depend on the kind.
    #[serde(flatten)]
    details: Value,
}

impl Described {
    pub fn new<G: Game>(notice: &Notice<G>) -> Self {
        let (kind, text, details) = match &notice.kind {
            NoticeKind::Physics(event) => ("event", describe_event(event), json!({ "event": event })),
            NoticeKind::Outcome(outcome) => {
                ("outcome", to_json(outcome).to_string(), json!({ "outcome": to_json(outcome) }))
            }
            NoticeKind::Effect(effect) => ("effect", to_json(effect).to_string(), json!({ "effect": to_json(effect) })),
            NoticeKind::Refused(player, cause) => (
                "refusal",
                format!("player {player}: {cause}"),
                json!({ "player": player, "reason": cause.to_string() }),
            ),
            NoticeKind::Failed(cause) => ("failure", cause.to_string(), json!({ "reason": cause.to_string() })),
            NoticeKind::Joined(player) => ("joined", format!("player {player}"), json!({ "player": player })),
            NoticeKind::Left(player) => ("left", format!("player {player}"), json!({ "player": player })),
            NoticeKind::Presence(player, presence) => (
                "presence",
                format!("player {player} is {presence}"),
                json!({ "player": player, "presence": presence }),
            ),
            NoticeKind::Restarted => ("restarted", format!("run {}", notice.run), json!({ "run": notice.run })),
            NoticeKind::Finished => ("finished", String::new(), json!({})),
            other => ("notice", format!("{other:?}"), json!({})),
        };
        Self { step: notice.step, kind, text, details }
    }
}

impl fmt::Display for Described {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(format!("{:>8}  {:<9}  {}", self.step, self.kind, on_one_line(&self.text)).trim_end())
    }
}

/// A value that has no JSON form is given in its `Debug` form.
pub fn to_json(value: &(impl Serialize + fmt::Debug)) -> Value {
    serde_json::to_value(value).unwrap_or_else(|_| format!("{value:?}").into())
}

fn describe_event(event: &EventKind) -> String {
    match *event {
        EventKind::CollisionStarted { a, b, contact } => {
            format!("{} hits {}, with an impulse of {:.3}", name(a), name(b), contact.impulse)
        }
        EventKind::CollisionStopped { a, b } => format!("{} parts from {}", name(a), name(b)),
        EventKind::SensorEntered { sensor, other } => format!("{} enters the sensor of {}", name(other), name(sensor)),
        EventKind::SensorExited { sensor, other } => format!("{} leaves the sensor of {}", name(other), name(sensor)),
        EventKind::ContactForce { a, b, force, .. } => {
            format!("{} presses on {}, with a force of {force:.3}", name(a), name(b))
        }
        EventKind::NonFinite { body } => format!("the motion of body {body} overflows"),
        other => format!("{other:?}"),
    }
}

fn name(ColliderRef { body, index, .. }: ColliderRef) -> String {
    if index == 0 { format!("body {body}") } else { format!("body {body} (collider {index})") }
}

#[cfg(test)]
mod tests {
    use lockstep3d::Entry;
    use lockstep3d::prelude::*;

    use super::*;

    #[test]
    fn a_refusal_has_its_player_and_its_reason() {
        let config = Config::new(WorldDesc::new());
        let mut game = Simulation::<SceneGame, DefaultBackend>::start(&config, &Assets::new()).unwrap();
        let (player, mut notices) = (PlayerId::new(2), Vec::new());
        game.advance(&[Entry::join(player, []), Entry::input(player, Command::teleport(7, Vec3::ZERO))], &mut notices);

        let described = Described::new(notices.last().unwrap());
        assert_eq!(described.to_string(), "       0  refusal    player 2: there is no body 7");
        assert_eq!(json!(described)["reason"], "there is no body 7");
    }
}
