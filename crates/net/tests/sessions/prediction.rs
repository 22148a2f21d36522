use std::collections::BTreeMap;

use lockstep_core::{Action, Bot, Certainty, NoticeKind, PlayerId, Step, View};
use lockstep_net::*;
use lockstep_physics_api::{BodyId, EventKind, WorldView};

use crate::pit::{Fidget, Kind, Move, Pit};
use crate::room::*;

/// Peer 0 predicts, at this round trip, beside a plain peer with no latency.
fn predicting_room(round_trip_ms: u64, settings: PeerSettings) -> Room {
    let mut room = empty_room(RoomSettings::new());
    room.add_peer(settings.prediction(true), LinkModel::new().latency(ms(round_trip_ms / 2))).unwrap();
    room.run_for(secs(2));
    room.add_peer(PeerSettings::new(), LinkModel::new()).unwrap();
    room.run_for(secs(3));
    room
}

fn predicted_step(room: &Room) -> Step {
    room.peer(0).predicted().unwrap().step()
}

fn runner(room: &Room) -> BodyId {
    room.peer(0).simulation().game().runners[&room.peer(0).player().unwrap()].0
}

fn mean_lead(room: &mut Room) -> f64 {
    room.run_for(secs(8));
    (0..600).map(|_| room.next_frame().map_or(0, |_| room.peer(0).stats().steps_predicted)).sum::<u64>() as f64 / 600.0
}

#[test]
fn at_a_round_trip_of_200_ms_an_input_moves_the_predicted_body_on_the_next_step() {
    let mut room = predicting_room(200, PeerSettings::new());
    let (body, given_at) = (runner(&room), predicted_step(&room));
    room.peer_mut(0).input(Kind::Hold(64).into()).unwrap();
    wait_for(&mut room, |room| predicted_step(room) > given_at);

    let peer = room.peer(0);
    assert_eq!(predicted_step(&room), given_at + 1);
    assert!(peer.view().world.body(body).unwrap().position.x > 0.0);
    assert_eq!(peer.simulation().world().body(body).unwrap().position.x, 0.0);
    room.run_for(ms(17));
    assert!(room.peer(0).drawn_bodies().any(|drawn| drawn.id == body && drawn.position.x > 0.0));
    assert_eq!(finish(&mut room).entries.last().unwrap().0, given_at, "it lands where it was predicted");
}

#[test]
fn when_every_guess_is_right_nothing_is_run_again() {
    for (round_trip, delay) in [(0, 0), (30, 0), (200, 0), (200, 5), (200, 30), (300, 0)] {
        let mut room = predicting_room(round_trip, PeerSettings::new().input_delay(delay));
        let before = room.peer(0).stats();
        room.set_bot(0, Fidget::boxed(0, 1));
        room.run_for(secs(20));
        finish(&mut room);

        let after = room.peer(0).stats();
        assert!(after.inputs_landed > 60);
        assert_eq!(
            (after.rollbacks, after.steps_run_again),
            (before.rollbacks, before.steps_run_again),
            "{round_trip}, {delay}"
        );
    }
}

#[test]
fn the_lead_follows_the_round_trip_and_an_input_delay_shortens_it_in_play() {
    let mut room = predicting_room(100, PeerSettings::new());
    let near = mean_lead(&mut room);
    room.network_mut().set_model(0, LinkModel::new().latency(ms(150)));
    let far = mean_lead(&mut room);
    room.peer_mut(0).set_input_delay(10);
    let delayed = mean_lead(&mut room);
    assert!(
        (6.0..10.0).contains(&near) && (far - near - 12.0).abs() < 1.5 && (far - delayed - 10.0).abs() < 1.5,
        "{near} {far} {delayed}"
    );

    let given_at = predicted_step(&room);
    room.peer_mut(0).input(Kind::Score.into()).unwrap();
    assert_eq!(finish(&mut room).entries.last().unwrap().0, given_at + 10);
}

#[test]
fn on_a_steady_link_the_predicted_world_takes_one_step_in_each_frame() {
    let mut room = predicting_room(200, PeerSettings::new());
    room.set_bot(1, Fidget::boxed(1, 1));
    room.run_for(secs(3));
    let (mut last, mut uneven) = (predicted_step(&room), 0);
    for _ in 0..2_000 {
        if room.next_frame() == Some(0) {
            uneven += u32::from(predicted_step(&room) - std::mem::replace(&mut last, predicted_step(&room)) != 1);
        }
    }
    assert!(uneven <= 2 && room.peer(0).stats().rollbacks > 30, "{uneven} uneven frames");
}

#[test]
fn at_its_limit_prediction_waits_and_a_turn_that_comes_just_then_is_not_lost() {
    for stall in (100..500).step_by(17) {
        let mut room = predicting_room(100, PeerSettings::new().prediction_limit(20));
        (0..2).for_each(|peer| room.set_bot(peer, Fidget::boxed(peer, stall)));
        room.network_mut().stall(0, ms(stall));
        let mut furthest = 0;
        room.run_until(secs(2), |room| {
            furthest = furthest.max(room.peer(0).stats().steps_predicted);
            false
        });
        let record = finish(&mut room);

        assert!(furthest == 20 || (stall < 300 && furthest < 20), "{furthest} steps ahead in a stall of {stall} ms");
        assert_eq!(inputs_in(&record) as u64, room.peers().map(|peer| peer.stats().inputs_sent).sum::<u64>());
    }
}

#[test]
fn checks_while_predicting_at_300_ms_raise_no_alarm_and_the_two_worlds_meet_when_inputs_stop() {
    let mut room = predicting_room(300, PeerSettings::new());
    (0..2).for_each(|peer| room.set_bot(peer, Fidget::boxed(peer, 1)));
    room.run_for(secs(30));
    (0..2).for_each(|peer| room.set_bot(peer, None));
    room.run_for(secs(1));
    wait_for(&mut room, |room| predicted_step(room).is_multiple_of(60));
    let foreseen = room.peer(0).predicted().unwrap().check();
    room.run_for(secs(1));

    assert!(finish(&mut room).checks.contains(&foreseen));
    let stats = room.peer(0).stats();
    assert!(stats.rollbacks > 50 && stats.checks_agreed > 30 && stats.checks_failed == 0);
}

#[test]
fn a_contact_that_is_predicted_three_times_and_then_prevented_is_withdrawn_and_never_confirmed() {
    let mut room = predicting_room(400, PeerSettings::new());
    room.peer_mut(0).input(Kind::Throw(0).into()).unwrap();
    let (mut ball, mut told) = (None, Vec::new());
    let mut rollbacks_at_contact = None;
    // The ball takes 33 steps to fall. The other player's inputs make it fall again and again, and
    // the last of them takes it away first.
    let thrown_at = predicted_step(&room);
    let mut script = vec![(27, Kind::Rebuild), (21, Kind::Score), (15, Kind::Score)];
    for _ in 0..400 {
        if room.next_frame() == Some(0) {
            for forecast in room.peer(0).forecasts() {
                match forecast.notice.kind {
                    NoticeKind::Effect(id) => ball = Some(id),
                    NoticeKind::Physics(EventKind::CollisionStarted { a, b, .. })
                        if ball == Some(a.body) || ball == Some(b.body) =>
                    {
                        rollbacks_at_contact.get_or_insert(room.peer(0).stats().rollbacks);
                        told.push(forecast.certainty);
                    }
                    _ => {}
                }
            }
        } else if let Some((_, kind)) = script.pop_if(|(after, _)| step(&room, 1) >= thrown_at + *after) {
            room.peer_mut(1).input(kind.into()).unwrap();
        }
    }
    assert_eq!(told, [Certainty::Predicted, Certainty::Withdrawn]);
    assert!(room.peer(0).stats().rollbacks >= rollbacks_at_contact.unwrap() + 3);
}

#[test]
fn every_forecast_is_settled_once_through_healing_reconnecting_and_switching() {
    let mut room = predicting_room(150, PeerSettings::new());
    join(&mut room, PeerSettings::new());
    (0..3).for_each(|peer| room.set_bot(peer, Fidget::boxed(peer, 3)));
    let (mut seen, mut confirmed, mut noticed) = (BTreeMap::<u64, Vec<Certainty>>::new(), Vec::new(), Vec::new());
    let first_step = predicted_step(&room);
    for frame in 0..6_000 {
        match frame {
            1_000 | 5_900 => room.peer_mut(0).set_prediction(false),
            1_500 => room.peer_mut(0).set_prediction(true),
            2_500 => room.network_mut().cut(0, secs(1)),
            4_000 => room.peer_mut(0).corrupt_game(|pit| pit.score += 1),
            _ => {}
        }
        if room.next_frame() == Some(0) {
            let forecasts = room.peer(0).forecasts();
            let later = forecasts.iter().filter(|forecast| forecast.notice.step > first_step + 10);
            later.for_each(|forecast| seen.entry(forecast.id).or_default().push(forecast.certainty));
            confirmed.extend(
                forecasts.iter().filter(|told| told.certainty == Certainty::Confirmed).map(|told| told.notice.clone()),
            );
            noticed.extend_from_slice(room.peer(0).notices());
        }
    }
    use Certainty::*;
    let count = |story: &[Certainty]| seen.values().filter(|told| *told == story).count();
    let counts = [count(&[Confirmed]), count(&[Predicted, Confirmed]), count(&[Predicted, Withdrawn])];
    assert!(
        counts.iter().all(|count| *count > 5) && counts.iter().sum::<usize>() == seen.len(),
        "{counts:?} of {}",
        seen.len()
    );
    assert!(confirmed == noticed && room.peer(0).divergences().len() == 1);
    assert!(
        finish(&mut room).entries.iter().any(|(step, entry)| step % 3 != 0 && matches!(entry.action, Action::Input(_)))
    );
}

#[test]
fn with_a_budget_the_confirmed_steps_are_spread_and_an_input_still_shows_on_the_next_step() {
    let mut room = predicting_room(200, PeerSettings::new().rollback_budget(3).partial_rollback(true));
    room.set_bot(1, Some(Box::new(Restless)));
    room.run_for(secs(1));
    let (mut most_confirmed, mut most_again, mut oldest) = (0, 0, 0);
    for push in (1..100).map(|n| 64 * (n % 2 * 2 - 1)) {
        let (body, given_at) = (runner(&room), predicted_step(&room));
        let (confirmed, again) = (step(&room, 0), room.peer(0).stats().steps_run_again);
        room.peer_mut(0).input(Kind::Hold(push).into()).unwrap();
        wait_for(&mut room, |room| predicted_step(room) > given_at);

        let (peer, stats) = (room.peer(0), room.peer(0).stats());
        assert_eq!(peer.view().world.body(body).unwrap().velocity.x.signum(), f64::from(push).signum());
        most_confirmed = most_confirmed.max(step(&room, 0) - confirmed);
        most_again = most_again.max(stats.steps_run_again - again);
        oldest = oldest.max(stats.prediction_age);
    }
    assert_eq!((most_confirmed, most_again), (1, 3));
    assert!((7..=16).contains(&oldest), "{oldest}");
    finish(&mut room);
}

/// Makes every turn a surprise.
struct Restless;

impl Bot<Pit> for Restless {
    fn act(&mut self, _: PlayerId, view: &View<Pit>, inputs: &mut Vec<Move>) {
        inputs.push(Kind::Hold(view.step as i8).into());
    }
}

#[test]
fn with_a_most_lead_the_input_delay_follows_the_round_trip_and_inputs_are_applied_where_they_were_shown() {
    let mut room = predicting_room(40, PeerSettings::new().max_lead(10));
    let mut delays = Vec::new();
    for round_trip in [40, 200, 400, 40] {
        room.network_mut().set_model(0, LinkModel::new().latency(ms(round_trip / 2)));
        room.run_for(secs(12));
        let (rollbacks, first) = (room.peer(0).stats().rollbacks, predicted_step(&room));
        room.set_bot(0, Fidget::boxed(0, round_trip));
        room.run_until(secs(5), |room| {
            assert!(room.peer(0).stats().steps_predicted <= 10);
            false
        });
        room.set_bot(0, None);

        assert_eq!((room.peer(0).stats().rollbacks, predicted_step(&room) - first), (rollbacks, 300), "{round_trip}");
        delays.push(room.peer(0).stats().input_delay);
    }
    assert!(matches!(delays[..], [0, 6..=8, 18..=20, 0]), "{delays:?}");
}
