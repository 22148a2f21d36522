//! Ends a session, and judges it by its record.

use std::collections::BTreeSet;
use std::time::Duration;

use lockstep_core::{Action, Game, Presence, Record};
use lockstep_net::*;
use lockstep_physics_api::testing::Marbles;
use lockstep_physics_api::{Assets, PhysicsBackend};

use super::pit::{Kind, Move, PitGame, moves_of, replay};
use super::trial::{Trial, User};

const PATIENCE: Duration = Duration::from_secs(180);

pub fn judge<const HEARS_PRESENCE: bool, B: PhysicsBackend>(trial: &mut Trial<HEARS_PRESENCE, B>) {
    let settle = |trial: &mut Trial<HEARS_PRESENCE, B>, step| {
        trial.session.settle(step, PATIENCE).expect("the peers never came to agree")
    };
    // The last fault may outlast the first round, and any damage must have its verdict after that.
    let mut check = settle(trial, 0);
    for round in 1.. {
        check = settle(trial, check.step + 120);
        // On a lossy link a player may really be away for a moment.
        if round >= 2 && trial.users.iter().all(|user| is_presence_known(user, &trial.session)) {
            break;
        }
        assert!(round < 6, "a host or the rules have a player's presence wrong");
    }
    let keeper = trial.session.peers().find(|peer| *peer.status() == Status::Playing).expect("nobody is playing");
    let (record, last) = replay::<PitGame<HEARS_PRESENCE>, B>(keeper.record().unwrap());
    assert_eq!(last, check, "the peers agree with each other, and not with the record");

    let mut counts = Vec::new();
    if let Some(stored) = trial.session.network().stored_game() {
        let exported = ExportedGame::<PitGame<HEARS_PRESENCE>>::play::<B>(&stored, &Assets::new()).unwrap();
        assert!(record.entries.starts_with(&exported.record.entries), "the store has another game");
        assert!(exported.record.steps + 60 >= record.steps, "the store is behind");
        assert!(exported.first_mismatch.is_none() || !trial.corrupted.is_empty(), "the store has a wrong verdict");
        counts.push(("stored rooms", 1));
    }
    for user in &trial.users {
        judge_user(user, &trial.session, &record, &mut counts);
    }
    for (index, peer) in trial.session.peers().enumerate() {
        assert!(!trial.corrupted.is_empty() || peer.divergences().is_empty(), "a false alarm on peer {index}");
        let has_disagreed = trial.session.events(index).iter().any(|(_, event)| name(event) == "disagreements");
        // A player sees one only if the other side goes wrong as it replays.
        assert!(
            !has_disagreed || peer.player().is_none() || trial.corrupted.len() == 2,
            "peer {index} saw a disagreement"
        );
        counts.push(("rollbacks", peer.stats().rollbacks));
        counts.extend(trial.session.events(index).iter().map(|(_, event)| (name(event), 1)));
    }
    let presences = record.entries.iter().filter(|(_, entry)| entry.action == Action::Presence(Presence::Away));
    counts.push(("changes of presence in a record", presences.count() as u64));
    for (what, times) in counts {
        trial.count(what, times);
    }
    // The test backend writes back exactly, and an engine does not.
    let is_exact = |user: &&User| !user.bounds.is_partial || B::identity() == Marbles::identity();
    judge_predictions(&mut trial.session, &Vec::from_iter(trial.users.iter().filter(is_exact).map(User::peer)));
    let at_rest = judge_rest(&mut trial.session);
    trial.count("predictions that came to rest", at_rest);
}

fn judge_user<G: Game<Input = Move>, B: PhysicsBackend>(
    user: &User,
    session: &SimulatedSession<G, B>,
    record: &Record<G>,
    counts: &mut Vec<(&'static str, u64)>,
) {
    for run in &user.runs {
        let moves = moves_of(record, run.peer);
        assert!(moves.is_sorted_by(|a, b| a < b), "peer {}'s inputs are repeated or out of order: {moves:?}", run.peer);
    }
    let (index, peer) = (user.peer(), session.peer(user.peer()));
    if *peer.status() == Status::Closed(Reason::Left) {
        return;
    }
    assert_eq!(*peer.status(), Status::Playing, "peer {index}");
    assert!(peer.record().unwrap() == record, "peer {index}'s record is not the game");
    assert!(peer.divergences().iter().all(|report| report.healed_at.is_some()) && peer.disagreement().is_none());
    if peer.player().is_some() {
        judge_inputs(user, session, record, counts);
    }
}

fn is_presence_known<G: Game, B: PhysicsBackend>(user: &User, session: &SimulatedSession<G, B>) -> bool {
    let is_playing = |peer: &&Peer<G, B>| *peer.status() == Status::Playing;
    let Some(player) = Some(session.peer(user.peer())).filter(is_playing).and_then(Peer::player) else { return true };
    let presence = if user.is_hidden { Presence::Hidden } else { Presence::Here };
    session.peers().filter(is_playing).all(|peer| {
        peer.presence(player) == presence
            && (!G::HEARS_PRESENCE || peer.simulation().presence(player) == Some(presence))
    })
}

/// Each input of a player who stayed is in the record, or in a displaced game that they were told of.
fn judge_inputs<G: Game<Input = Move>, B: PhysicsBackend>(
    user: &User,
    session: &SimulatedSession<G, B>,
    record: &Record<G>,
    counts: &mut Vec<(&'static str, u64)>,
) {
    let mut missing = BTreeSet::new();
    for run in &user.runs {
        let given = session.peer(run.peer).stats().inputs_sent - run.inherited_inputs;
        let applied = moves_of(record, run.peer);
        missing.extend((0..given as u32).filter(|number| !applied.contains(number)).map(|number| (run.peer, number)));
    }
    let events: Vec<_> = user.runs.iter().flat_map(|run| session.events(run.peer)).collect();
    let is_displaced_at =
        |at| events.iter().any(|(time, event)| *time == at && matches!(event, SessionEvent::Displaced { .. }));
    let has_timed_out =
        events.iter().any(|(at, event)| matches!(event, SessionEvent::SeatLost(_)) && !is_displaced_at(*at));
    if has_timed_out {
        // Only the inputs that were in flight may have gone with the seat, and they were counted.
        let lost: u64 = user.runs.iter().map(|run| session.peer(run.peer).stats().inputs_lost).sum();
        let was_displaced = events.iter().any(|(_, event)| matches!(event, SessionEvent::Displaced { .. }));
        assert!(was_displaced || missing.len() as u64 <= lost, "peer {} lost {missing:?} without a word", user.peer());
        return;
    }
    counts.push(("players who stayed", 1));
    if missing.is_empty() {
        return;
    }

    counts.push(("inputs found only in a displaced game", missing.len() as u64));
    for game in user.runs.iter().flat_map(|run| session.peer(run.peer).displaced()) {
        if game.record().is_err() {
            counts.push(("displaced games with no whole record", 1));
            return;
        }
        let kept = play_on::<G, B>(game);
        missing.retain(|(peer, number)| !moves_of(&kept, *peer).contains(number));
    }
    assert!(missing.is_empty(), "peer {}'s inputs {missing:?} are in no game that it has", user.peer());
}

/// The record of a displaced game once it has been resumed in a room of its own.
fn play_on<G: Game, B: PhysicsBackend>(game: &Suspended<G>) -> Record<G> {
    let mut room = SimulatedSession::<G, B>::new(&game.record().unwrap().config, RoomSettings::new(), 0);
    let peer = room.add(Peer::resume(game.clone(), PeerSettings::new(), [0; 32]).unwrap(), LinkModel::new());
    room.settle(0, PATIENCE).expect("a displaced game does not play on");
    room.peer(peer).record().unwrap().clone()
}

/// With no more inputs, what is predicted now is what will be confirmed.
fn judge_predictions<G: Game, B: PhysicsBackend>(session: &mut SimulatedSession<G, B>, exact: &[usize]) {
    // One that left while it was frozen has had no frame in which to drop its prediction.
    let peers =
        exact.iter().map(|index| (*index, session.peer(*index))).filter(|(_, peer)| *peer.status() == Status::Playing);
    let foreseen: Vec<_> = peers
        .filter_map(|(index, peer)| Some((index, peer.predicted()?.check(), peer.stats().prediction_age)))
        .collect();
    let Some(furthest) = foreseen.iter().map(|(_, check, _)| check.step).max() else { return };
    session.settle(furthest, PATIENCE).unwrap();
    for (index, check, age) in foreseen {
        let mut record = session.peer(index).record().unwrap().clone();
        // A held seat may have timed out since, or a connection stalled, which nobody could foresee. Under a
        // budget the rollback for an earlier one may still be on its way.
        let from = check.step.saturating_sub(60 + age);
        let is_surprise = |action: &Action<_>| matches!(action, Action::Leave | Action::Presence(_));
        if record.entries.iter().all(|(step, entry)| *step < from || !is_surprise(&entry.action)) {
            record.steps = check.step;
            assert_eq!(replay::<G, B>(&record).1, check, "peer {index}'s prediction");
        }
    }
}

/// Once the world rests, each prediction has its poses and has settled every forecast. It gives how many there were.
fn judge_rest<G: Game<Input = Move>, B: PhysicsBackend>(session: &mut SimulatedSession<G, B>) -> u64 {
    let playing =
        Vec::from_iter((0..session.peers().len()).filter(|index| *session.peer(*index).status() == Status::Playing));
    if playing.iter().all(|index| session.peer(*index).predicted().is_none()) {
        return 0;
    }
    session.network_mut().stop_at(None);
    for index in &playing {
        // A spectator has no push to let go of.
        _ = session.peer_mut(*index).input(Kind::Hold(0).into());
    }
    let is_at_rest = |peer: &Peer<G, B>| !peer.wants_frame() && peer.simulation().world().is_asleep();
    let has_rested =
        session.run_until(PATIENCE, |session| playing.iter().all(|index| is_at_rest(session.peer(*index))));
    assert!(has_rested, "the world never came to rest");
    let predicting = Vec::from_iter(playing.into_iter().filter(|index| session.peer(*index).predicted().is_some()));
    for &index in &predicting {
        let peer = session.peer(index);
        assert!(peer.view().world.bodies().eq(peer.simulation().world().bodies()), "peer {index}'s prediction at rest");
    }
    predicting.len() as u64
}

fn name(event: &SessionEvent) -> &'static str {
    match event {
        SessionEvent::SeatLost(_) => "seats lost",
        SessionEvent::Resumed => "reconnections",
        SessionEvent::Rewound { .. } => "rewinds",
        SessionEvent::Restored { .. } => "snapshots restored",
        SessionEvent::Healed { .. } => "healings",
        SessionEvent::Displaced { .. } => "games displaced",
        SessionEvent::Disagreement { .. } => "disagreements",
        _ => "other events",
    }
}
