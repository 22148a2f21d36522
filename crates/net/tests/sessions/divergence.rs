use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use lockstep_core::{Config, Context, Game, GameId, NoticeKind, PlayerId, Refusal};
use lockstep_net::*;
use lockstep_physics_api::{testing::Marbles, *};
use serde::{Deserialize, Serialize};

use crate::pit::{Kind, MARKER, Pit, replay};
use crate::room::*;

/// Changes the last bit of the marker's z on one peer, and gives the step of the next check.
fn flip_a_bit(room: &mut Room, peer: usize) -> u64 {
    let mut position = room.peer(peer).simulation().world().body(MARKER.into()).unwrap().position;
    position.z = f64::from_bits(position.z.to_bits() ^ 1);
    room.peer_mut(peer).corrupt_world(&Command::teleport(MARKER, position)).unwrap();
    (step(room, peer) + 1).next_multiple_of(60)
}

/// Eight seconds in, and just past a check, with time for a nudged body to sleep again.
fn still_room(players: usize) -> Room {
    let mut room = room_of(players);
    wait_for(&mut room, |room| (0..players).all(|peer| step(room, peer) > 480));
    room
}

fn fields(report: &Divergence) -> Vec<(Option<BodyId>, &str)> {
    report.differences.iter().map(|difference| (difference.body, difference.field.as_str())).collect()
}

#[test]
fn one_bit_is_found_at_the_next_check_and_named_and_healed_even_on_the_leader() {
    for wrong in 0..3 {
        let mut room = still_room(3);
        let check = flip_a_bit(&mut room, wrong);
        room.run_for(secs(3));
        finish(&mut room);

        let [report] = room.peer(wrong).divergences() else { panic!("there should be one report") };
        assert_eq!((report.step, report.compared_at, report.votes), (check, Some(check), 2));
        assert_eq!((fields(report), report.bodies()), (vec![(Some(MARKER.into()), "position.z")], vec![MARKER.into()]));
        assert!(report.healed_at.is_some_and(|step| step < check + 60) && !report.vindicated);
        assert_eq!(restores(&room, wrong), [2]);
        let tells = |event: &SessionEvent| matches!(*event, SessionEvent::PeerDiverged { player, step, .. } if (player, step) == (PlayerId::new(wrong as u32), check));
        for other in (0..3).filter(|other| *other != wrong) {
            assert!(room.peer(other).divergences().is_empty() && events(&room, other).any(tells));
        }
    }
}

#[test]
fn of_two_players_the_leader_breaks_the_tie() {
    let mut room = still_room(2);
    let check = flip_a_bit(&mut room, 1);
    room.run_for(secs(3));
    finish(&mut room);

    assert_eq!(room.peer(0).divergences(), []);
    let [report] = room.peer(1).divergences() else { panic!("there should be one report") };
    assert_eq!((report.step, report.bodies(), report.vindicated), (check, vec![MARKER.into()], false));
}

#[test]
fn of_two_players_a_replay_of_the_record_overrules_a_leader_that_is_wrong() {
    for join_by in [JoinBy::Snapshot, JoinBy::AnySnapshot, JoinBy::Replay] {
        let mut room = room_of(1);
        join(&mut room, PeerSettings::new().join_by(join_by));
        wait_for(&mut room, |room| step(room, 0) > 480);
        let check = flip_a_bit(&mut room, 0);
        room.run_for(secs(5));
        finish(&mut room);

        let ([leaders], [others]) = (room.peer(0).divergences(), room.peer(1).divergences()) else {
            panic!("one each")
        };
        assert_eq!((leaders.step, leaders.bodies(), leaders.vindicated), (check, vec![MARKER.into()], false));
        assert!(others.vindicated && restores(&room, 1).is_empty());
    }
}

#[test]
fn state_that_poses_miss_is_found_at_the_next_check() {
    let mut room = still_room(3);
    room.peer_mut(1).corrupt_game(|pit| pit.score = 7);
    room.run_for(secs(3));
    finish(&mut room);

    let report = &room.peer(1).divergences()[0];
    assert_eq!((report.step, report.ours.checksum), (540, report.theirs.checksum));
    assert_eq!(report.to_string(), "out of step at the check of step 540\n  game.score: 7 against 0");
}

#[test]
fn a_peer_that_went_wrong_while_it_was_away_still_learns_how() {
    let mut room = still_room(3);
    let check = flip_a_bit(&mut room, 2);
    room.network_mut().cut(2, secs(15));
    room.run_for(secs(20));
    finish(&mut room);

    let [report] = room.peer(2).divergences() else { panic!("there should be one report") };
    assert_eq!((report.step, report.bodies()), (check, vec![MARKER.into()]));
    assert!(report.compared_at > Some(check + 600));
}

#[test]
fn a_wrong_outcome_leaves_the_record_when_a_snapshot_comes_before_any_check() {
    let mut room = still_room(3);
    room.peer_mut(2).corrupt_game(|pit| pit.score = 1_000);
    room.peer_mut(2).input(Kind::Score.into()).unwrap();
    wait_for(&mut room, |room| room.peer(2).stats().inputs_landed == 1);
    room.freeze(2, secs(90));
    room.run_for(secs(15));
    // It will lack this turn, so its own world cannot go on.
    room.peer_mut(0).input(Kind::Hold(0).into()).unwrap();
    room.run_for(secs(80));

    assert!(finish(&mut room).outcomes[0].1 < 100 && room.peer(2).divergences().is_empty());
}

#[test]
fn a_check_whose_verdict_was_missed_is_judged_after_a_gap_is_replayed() {
    let mut room = room_with(with_limits(|limits| limits.history = secs(6)), 2);
    let away = join(&mut room, PeerSettings::new().join_by(JoinBy::Replay));
    wait_for(&mut room, |room| step(room, away) > 480);
    let check = flip_a_bit(&mut room, away);
    wait_for(&mut room, |room| step(room, away) >= check);
    room.network_mut().cut(away, secs(15));
    room.run_for(secs(1));
    // This hides the damage from every later check.
    room.peer_mut(0).input(Kind::Rebuild.into()).unwrap();
    room.run_for(secs(20));

    finish(&mut room);
    assert_eq!(room.peer(away).divergences()[0].step, check);
}

#[test]
fn the_others_play_on_while_one_heals_and_it_hears_of_no_step_twice() {
    let mut room = still_room(2);
    room.peer_mut(0).input(Kind::Score.into()).unwrap();
    flip_a_bit(&mut room, 1);
    let mut outcomes = 0;
    for frame in 0..600 {
        if frame % 20 == 0 {
            room.peer_mut(0).input(Kind::Hold(1).into()).unwrap();
        }
        if room.next_frame() == Some(1) {
            outcomes +=
                room.peer(1).notices().iter().filter(|notice| matches!(notice.kind, NoticeKind::Outcome(_))).count();
        }
    }
    assert!(events(&room, 1).any(|event| matches!(event, SessionEvent::Healed { .. })));
    assert_eq!(outcomes, 1);
    assert!(room.lags(0).iter().all(|lag| *lag < ms(150)), "{:?}", room.lags(0));
}

#[test]
fn a_report_keeps_the_record_that_led_to_it() {
    let mut room = still_room(3);
    let check = flip_a_bit(&mut room, 1);
    room.run_for(secs(3));

    let (report, record) = (&room.peer(1).divergences()[0], room.peer(1).diverged_record().unwrap());
    let at_check = |checks: &[lockstep_core::Check]| checks.iter().copied().find(|found| found.step == check);
    assert_eq!(at_check(&record.checks), Some(report.ours));
    assert_eq!(at_check(&replay::<Pit, Marbles>(record).0.checks), Some(report.theirs));
    assert_eq!(Divergence::from_json(report.to_json().as_bytes()).as_ref(), Ok(report));
}

#[test]
fn a_report_of_version_1_opens_however_it_was_saved() {
    let text = include_str!("divergence-v1.json");
    let report = Divergence::from_json(text.as_bytes()).unwrap();
    assert_eq!(
        report.to_string(),
        "out of step at the check of step 540\n  body 1, position.z: -10.000000000000002 against -10.0"
    );

    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let wide: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert!([windows.as_bytes(), &wide].into_iter().all(|bytes| Divergence::from_json(bytes).as_ref() == Ok(&report)));
    let error = |text: &str| Divergence::from_json(text.as_bytes()).unwrap_err().to_string();
    assert!(error(&text.replacen("\"version\": 1", "\"version\": 3", 1)).ends_with("version 3"));
    assert!(
        error(&text[..200]).contains("EOF") && error(&text.replace("votes", "vots")).contains("unknown field `vots`")
    );
}

/// A game that reads what is outside it, so that no two peers can agree.
#[derive(Clone, Serialize, Deserialize)]
struct Leaky(u64);

impl Game for Leaky {
    const ID: GameId = GameId::new("leaky", 1);
    type Setup = ();
    type Input = ();
    type Outcome = ();
    type Effect = ();

    fn start((): &(), _: &mut Context<Self>) -> Result<Self, Refusal> {
        Ok(Self(0))
    }

    fn input(&mut self, _: PlayerId, (): &(), _: &mut Context<Self>) -> Result<(), Refusal> {
        Ok(())
    }

    fn step(&mut self, _: &[Event], _: &mut Context<Self>) -> Result<(), Refusal> {
        static OUTSIDE: AtomicU64 = AtomicU64::new(0);
        self.0 = OUTSIDE.fetch_add(1, Ordering::Relaxed);
        Ok(())
    }
}

#[test]
fn a_game_that_cannot_be_healed_stops_and_says_so() {
    let mut room = SimulatedSession::<Leaky, Marbles>::new(&Config::new(()), RoomSettings::new(), 1);
    (0..2).for_each(|_| drop(room.add_peer(PeerSettings::new(), steady())));
    assert!(
        room.run_until(secs(60), |room| room.peers().any(|peer| *peer.status() == Status::Closed(Reason::OutOfStep)))
    );
}

#[test]
fn a_peer_that_gives_up_keeps_its_whole_record() {
    let mut room = RoomOf::<Leaky>::new(&Config::new(()), RoomSettings::new(), 1);
    (0..2).for_each(|_| drop(room.add_peer(PeerSettings::new(), steady())));
    let has_given_up = |peer: &&Peer<_, _>| *peer.status() == Status::Closed(Reason::OutOfStep);
    wait_for(&mut room, |room| room.peers().any(|peer| has_given_up(&peer)));

    let record = room.peers().find(has_given_up).unwrap().closed_record().unwrap();
    assert!(record.steps >= 60 && record.entries.len() == 2, "{record:?}");
}

#[test]
fn a_wrong_leader_that_won_a_tie_does_not_spoil_the_others_records() {
    let mut room = still_room(3);
    room.freeze(2, secs(2));
    let check = flip_a_bit(&mut room, 0);
    wait_for(&mut room, |room| step(room, 0) >= check);
    // This hides the damage, so that the leader and the third would confirm a snapshot.
    room.peer_mut(0).input(Kind::Rebuild.into()).unwrap();
    room.run_for(secs(6));
    finish(&mut room);

    let [report] = room.peer(1).divergences() else { panic!("there should be one report") };
    assert_eq!((report.step, report.votes, report.vindicated), (check, 1, true));
    assert!(restores(&room, 1).is_empty() && room.peer(0).divergences().len() == 1);
}

#[test]
fn a_wrong_leader_is_resynced_even_if_the_others_first_replay_goes_wrong() {
    let mut room = still_room(3);
    room.peer_mut(2).leave();
    let check = flip_a_bit(&mut room, 0);
    wait_for(&mut room, |room| !room.peer(1).divergences().is_empty() && step(room, 1) < 300);
    room.peer_mut(1).corrupt_game(|pit| pit.score += 1);
    room.run_for(secs(6));
    finish(&mut room);

    assert!(room.peer(1).divergences().iter().any(|report| report.votes == 2), "no majority outvoted the replay");
    let [report] = room.peer(0).divergences() else { panic!("there should be one report") };
    assert_eq!((report.step, report.vindicated), (check, false));
}

thread_local! {
    static LOCAL_SETTING: Cell<u64> = const { Cell::new(0) };
}

/// A game whose rules read a setting of their machine, so that each replays to its own result.
#[derive(Clone, Serialize, Deserialize)]
struct Parochial(u64);

impl Game for Parochial {
    const ID: GameId = GameId::new("parochial", 1);
    type Setup = ();
    type Input = ();
    type Outcome = ();
    type Effect = ();

    fn start((): &(), _: &mut Context<Self>) -> Result<Self, Refusal> {
        Ok(Self(0))
    }

    fn input(&mut self, _: PlayerId, (): &(), _: &mut Context<Self>) -> Result<(), Refusal> {
        self.0 += LOCAL_SETTING.get();
        Ok(())
    }
}

/// Machines, each with its own setting, which is in force during its frames.
struct Machines {
    network: SimulatedNetwork,
    peers: Vec<(u64, Peer<Parochial, Marbles>)>,
}

impl Machines {
    fn add(&mut self, setting: u64) {
        self.network.add_link(steady());
        self.peers.push((setting, Peer::new(&Config::new(()), PeerSettings::new(), self.network.secret()).unwrap()));
        self.run_for(secs(1));
    }

    fn run_for(&mut self, time: Duration) {
        for _ in 0..time.as_millis() / 20 {
            let now = self.network.now() + ms(20);
            self.network.run_to(now);
            for (link, (setting, peer)) in self.peers.iter_mut().enumerate() {
                LOCAL_SETTING.set(*setting);
                self.network.deliver(link, now, peer);
                peer.frame_at(now);
                self.network.collect(link, peer);
            }
        }
    }
}

/// Two machines with other settings, some time after an input that reads them.
fn disagreeing_machines(settings: [u64; 2], played_before: Duration) -> Machines {
    let mut machines = Machines { network: SimulatedNetwork::new(RoomSettings::new(), 1), peers: Vec::new() };
    settings.into_iter().for_each(|setting| machines.add(setting));
    machines.run_for(played_before);
    machines.peers[0].1.input(()).unwrap();
    machines.run_for(secs(20) + played_before / 10);
    machines
}

#[test]
fn two_machines_that_disagree_are_both_told_and_both_keep_the_whole_record() {
    // The longer game takes more time to replay than a vote stays open.
    for played_before in [secs(5), secs(1_800)] {
        let mut machines = disagreeing_machines([0, 1], played_before);
        let frontier = machines.network.sequencer().frontier().unwrap();
        for (setting, peer) in &mut machines.peers {
            let told = std::iter::from_fn(|| peer.poll_event());
            assert_eq!(told.filter(|event| matches!(event, SessionEvent::Disagreement { .. })).count(), 1);
            assert!(*peer.status() == Status::Playing && peer.disagreement().is_some());
            assert!(!peer.divergences().is_empty() && peer.divergences().iter().all(|report| !report.vindicated));

            LOCAL_SETTING.set(*setting);
            let record = peer.closed_record().unwrap();
            assert!(record.steps + 10 > frontier && record.entries.len() == 3);
            assert_eq!(Some(&replay::<_, Marbles>(&record).1), record.checks.last());
        }
    }
}

#[test]
fn a_third_machine_settles_a_disagreement_either_way() {
    for settings in [[0, 1], [1, 0]] {
        let mut machines = disagreeing_machines(settings, secs(5));
        machines.add(0);
        machines.run_for(secs(30));

        for (_, peer) in &machines.peers {
            assert_eq!((peer.status(), peer.disagreement(), peer.simulation().game().0), (&Status::Playing, None, 0));
        }
    }
}
