use std::collections::BTreeSet;

use lockstep_core::{Certainty, Forecast, NoticeKind};
use lockstep_physics_api::EventKind;

use crate::rink::*;
use crate::rollback::random_session;

use Certainty::{Confirmed, Predicted, Withdrawn};

fn is_contact(forecast: &Forecast<Rink>) -> bool {
    matches!(forecast.notice.kind, NoticeKind::Physics(EventKind::CollisionStarted { .. }))
}

fn is_sound(forecast: &Forecast<Rink>) -> bool {
    matches!(forecast.notice.kind, NoticeKind::Effect(_))
}

fn is_score(forecast: &Forecast<Rink>) -> bool {
    matches!(forecast.notice.kind, NoticeKind::Outcome(_))
}

fn story(host: &Host, of: fn(&Forecast<Rink>) -> bool) -> Vec<(Certainty, bool)> {
    host.forecasts
        .iter()
        .filter(|forecast| of(forecast))
        .map(|forecast| (forecast.certainty, forecast.is_new))
        .collect()
}

/// The puck will meet the target at about step 32.
fn shot() -> Host {
    let mut host = Host::new();
    host.mine(2, Move::Push(PUCK, [6.0, 0.0, 0.0]));
    host
}

#[test]
fn a_contact_that_is_predicted_three_times_and_prevented_is_withdrawn() {
    let mut host = shot();
    host.theirs(20, Move::Push(BYSTANDER, [0.0, 1.0, 0.0]));
    host.theirs(22, Move::Push(BYSTANDER, [0.0, 1.0, 0.0]));
    host.theirs(24, Move::Place(TARGET, [4.0, 9.0, 0.0]));
    host.play_to(24, 16);
    assert_eq!((host.prediction.rollbacks(), host.prediction.simulation().game().hits), (2, 1));

    host.play_to(60, 16);
    for kind in [is_contact, is_sound, is_score] {
        assert_eq!(story(&host, kind), [(Predicted, true), (Withdrawn, false)]);
    }
    assert_eq!(host.confirmed.game().hits, 0);
}

#[test]
fn a_sound_plays_once_though_a_correction_moves_it_and_changes_its_force() {
    for nudge in [-1.0, 1.0] {
        let mut host = shot();
        host.theirs(20, Move::Push(TARGET, [nudge, 0.0, 0.0]));
        host.play_to(60, 14);
        assert_eq!(story(&host, is_sound), [(Predicted, true), (Confirmed, false)]);
        let sounds: Vec<_> = host.forecasts.iter().filter(|forecast| is_sound(forecast)).collect();
        assert_eq!(sounds[0].id, sounds[1].id);
        assert_ne!(sounds[0].notice.step, sounds[1].notice.step);
        assert_ne!(sounds[0].notice.kind, sounds[1].notice.kind);
    }
}

#[test]
fn a_sound_plays_once_though_it_is_lost_in_one_correction_and_back_in_the_next() {
    let mut host = shot();
    host.theirs(20, Move::Place(TARGET, [4.0, 9.0, 0.0]));
    host.theirs(26, Move::Place(TARGET, [4.0, 0.0, 0.0]));
    host.play_to(60, 24);
    assert_eq!(story(&host, is_sound), [(Predicted, true), (Confirmed, false)]);
}

#[test]
fn what_was_not_foreseen_is_new_when_it_is_confirmed() {
    let mut host = Host::new();
    host.theirs(10, Move::Place(TARGET, [0.9, 0.0, 0.0]));
    host.frame(9, 20);
    host.frame(15, 21);
    assert_eq!(story(&host, is_sound), [(Confirmed, true)]);
}

#[test]
fn each_prediction_is_settled_once_and_the_confirmed_notices_are_exact() {
    let mut withdrawn = 0;
    for seed in 0..60 {
        let mut host = random_session(seed, |_| {});
        let end = host.prediction.simulation().step() + 20;
        host.frame(end, end);

        let confirmed = host.forecasts.iter().filter(|forecast| forecast.certainty == Confirmed);
        assert!(confirmed.map(|forecast| &forecast.notice).eq(&host.confirmed_notices), "seed {seed}");
        let (mut seen, mut open) = (BTreeSet::new(), BTreeSet::new());
        for forecast in &host.forecasts {
            assert_eq!(seen.insert(forecast.id), forecast.is_new, "seed {seed}: {forecast:?}");
            let is_in_order = match forecast.certainty {
                Predicted => forecast.is_new && open.insert(forecast.id),
                Confirmed => forecast.is_new || open.remove(&forecast.id),
                Withdrawn => open.remove(&forecast.id),
            };
            assert!(is_in_order, "seed {seed}: {forecast:?}");
            withdrawn += usize::from(forecast.certainty == Withdrawn);
        }
        assert_eq!(open, BTreeSet::new(), "seed {seed}");
    }
    assert!(withdrawn > 60);
}
