use std::collections::VecDeque;
use std::time::Duration;

use lockstep_core::{Config, Context, Game, GameId, PlayerId, Random, Refusal, SceneGame};
use lockstep_net::*;
use lockstep_physics_api::{testing::Marbles, *};
use serde::{Deserialize, Serialize};

use crate::pit::{Fidget, Kind, Pit, moves_of};
use crate::room::*;

/// Connects once, sends what it is given, and notes the reason that it is told.
#[derive(Default)]
struct Stranger {
    outgoing: VecDeque<Vec<u8>>,
    received: usize,
    chunks: usize,
    reason: Option<Reason>,
}

impl Endpoint for Stranger {
    fn connected(&mut self, _: Duration) {}

    fn receive(&mut self, _: Duration, message: &[u8]) {
        self.received += message.len();
        self.chunks += usize::from(message.starts_with(&[8, 1]));
        self.reason = self.reason.take().or(Reason::from_message(message));
    }

    fn disconnected(&mut self, _: Duration) {}

    fn poll_transmit(&mut self) -> Option<Vec<u8>> {
        self.outgoing.pop_front()
    }

    fn link(&self) -> Link {
        if self.reason.is_some() { Link::Finished } else { Link::Wanted }
    }
}

fn hello(mut peer: impl Endpoint) -> Vec<u8> {
    peer.connected(Duration::ZERO);
    peer.poll_transmit().unwrap()
}

fn player_hello() -> Vec<u8> {
    hello(lone_peer(PeerSettings::new(), 66))
}

fn input(bytes: &[u8]) -> Vec<u8> {
    postcard::to_stdvec(&(0_u8, 0_u64, bytes)).unwrap()
}

const PING: [u8; 3] = [1, 0, 0];

/// Lets a stranger loose on a room of two, which must play on untouched.
fn visit(settings: RoomSettings, first: Vec<Vec<u8>>, each_frame: Vec<Vec<u8>>) -> (Stranger, Room) {
    let mut room = room_with(settings, 2);
    (0..2).for_each(|peer| room.set_bot(peer, Fidget::boxed(peer, 1)));
    let (link, mut stranger) =
        (room.network_mut().add_link(steady()), Stranger { outgoing: first.into(), ..Stranger::default() });
    run_beside(&mut room, link, &mut stranger, secs(12), |stranger, _| {
        stranger.outgoing.extend(each_frame.iter().cloned())
    });

    let record = finish(&mut room);
    for (index, peer) in room.peers().enumerate() {
        assert_eq!(moves_of(&record, index), Vec::from_iter(0..peer.stats().inputs_sent as u32));
        assert!(room.lags(index).iter().all(|lag| *lag < ms(150)), "{:?}", room.lags(index));
        let is_of_stranger =
            |event: &&SessionEvent| matches!(event, SessionEvent::Presence { player, .. } if player.get() > 1);
        let others = events(&room, index).filter(|event| !is_of_stranger(event));
        assert_eq!(others.count(), 1, "it should only have been seated");
    }
    (stranger, room)
}

fn closing_reason(room: &mut Room, settings: PeerSettings) -> Reason {
    let peer = room.add_peer(settings, steady()).unwrap();
    room.run_for(secs(1));
    let Status::Closed(reason) = room.peer(peer).status() else { panic!("it was let in") };
    assert_eq!(room.peer(peer).link(), Link::Finished);
    reason.clone()
}

#[test]
fn a_password_keeps_out_those_who_lack_it() {
    let mut room = empty_room(RoomSettings::new().password("sesame"));
    assert_eq!(closing_reason(&mut room, PeerSettings::new()), Reason::Password);
    join(&mut room, PeerSettings::new().password("sesame"));
    assert_eq!(
        closing_reason(&mut room, PeerSettings::new().password("Sesame").role(Role::Spectator)),
        Reason::Password
    );
    assert!(!format!("{:?}", PeerSettings::new().password("sesame")).contains("sesame"));
}

#[test]
fn seats_and_places_run_out_and_a_held_seat_is_nobody_elses() {
    let mut room = room_with(with_limits(|limits| limits.peers = 3).seats(2), 2);
    room.network_mut().cut(1, secs(20));
    room.run_for(secs(12));
    assert_eq!(closing_reason(&mut room, PeerSettings::new()), Reason::RoomFull);
    join(&mut room, PeerSettings::new().role(Role::Spectator));
    assert_eq!(closing_reason(&mut room, PeerSettings::new().role(Role::Spectator)), Reason::RoomFull);
    wait_for(&mut room, |room| *room.peer(1).status() == Status::Playing);
    assert_eq!(room.peer(1).player(), Some(PlayerId::new(1)));

    room.peer_mut(1).leave();
    room.run_for(ms(100));
    let last = join(&mut room, PeerSettings::new());
    assert_eq!(room.peer(last).player(), Some(PlayerId::new(2)), "an id is never used again");
}

#[test]
fn another_game_build_or_protocol_is_turned_away_and_is_no_divergence() {
    let reason = |hello| visit(RoomSettings::new(), vec![hello], vec![]).0.reason.unwrap();
    let scene = Peer::<SceneGame, Marbles>::new(&Config::new(WorldDesc::new()), PeerSettings::new(), [1; 32]).unwrap();
    assert_eq!(reason(hello(scene)), Reason::OtherGame { room: Pit::ID, peer: SceneGame::ID });

    let (mut other_build, canary) = (player_hello(), Marbles::identity().canary.to_bits().to_le_bytes());
    let at = other_build.windows(8).position(|bytes| bytes == canary).unwrap();
    other_build[at] ^= 1;
    let Reason::OtherBuild(builds) = reason(other_build) else { panic!("it should be incompatible") };
    assert!(*builds.needed == *Marbles::identity() && builds.to_string().contains("computes other bits"));

    assert_eq!(reason(b"LSNP\x09anything at all".to_vec()), Reason::Protocol { room: 1, peer: 9 });
}

#[test]
fn a_peer_needs_the_rooms_assets_and_uses_no_others() {
    let (mut level, mut more) = (Assets::new(), Assets::new());
    let id = level.add(Shape::Ball { radius: 1.0 }).unwrap();
    [1.0, 2.0].into_iter().for_each(|radius| drop(more.add(Shape::Ball { radius })));
    let mut room = empty_room(RoomSettings::new());
    join(&mut room, PeerSettings::new().assets(level));

    assert_eq!(closing_reason(&mut room, PeerSettings::new()), Reason::MissingAsset(id));
    let rich = join(&mut room, PeerSettings::new().assets(more));
    assert_eq!(room.peer(rich).record().unwrap().assets, [id]);
}

#[test]
fn one_that_breaks_a_limit_is_told_why_and_harms_only_itself() {
    let too_large = Reason::too_large;
    let spectator = hello(lone_peer(PeerSettings::new().role(Role::Spectator), 66));
    let cases = [
        (vec![], vec![], Reason::HandshakeTimeout),
        (vec![b"GET / HTTP/1.1".to_vec()], vec![], Reason::Malformed),
        (vec![hello(lone_peer(PeerSettings::new().payload([0; 257]), 66))], vec![], too_large("a join's payload", 256)),
        (vec![player_hello()], vec![], Reason::Silent),
        (vec![player_hello(), vec![200; 9]], vec![], Reason::Malformed),
        (vec![player_hello(), vec![0; 65_537]], vec![], too_large("a message", 65_536)),
        (vec![player_hello(), input(&[0; 8_193])], vec![], too_large("an input", 8_192)),
        (vec![player_hello()], vec![input(&[9]); 20], Reason::Flooding),
        (vec![player_hello()], vec![input(&[9; 4_000])], Reason::Flooding),
        (vec![player_hello()], vec![PING.to_vec(); 20], Reason::Flooding),
        (vec![player_hello()], vec![PING.to_vec()], Reason::SlowReader),
        (vec![spectator, input(&[9])], vec![], Reason::Malformed),
        // A blob that nobody asked for, and an acknowledgement of what was never sent.
        (vec![player_hello(), vec![6, 0, 1, 100]], vec![], Reason::Malformed),
        (vec![player_hello(), vec![2, 0xff, 0xff, 0x7f]], vec![], Reason::Malformed),
    ];
    for (first, each_frame, reason) in cases {
        let (stranger, room) = visit(RoomSettings::new(), first, each_frame);
        let holds_seat = matches!(reason, Reason::Silent | Reason::SlowReader);
        assert_eq!(stranger.reason, Some(reason));
        assert_eq!(room.peer(0).simulation().players().count(), 2 + usize::from(holds_seat));
    }
}

#[test]
fn a_peer_that_never_reads_is_sent_no_more_than_its_queue_holds() {
    let settings = with_limits(|limits| (limits.message_bytes, limits.send_queue_bytes) = (0, 0));
    let (stranger, room) = visit(settings, vec![player_hello()], vec![PING.to_vec(), input(&[9; 300])]);
    assert!(room.peer(0).stats().bytes_received > 150_000 && stranger.received < 32 << 10);
    assert_eq!(stranger.reason, Some(Reason::SlowReader));
}

#[test]
fn asking_for_snapshots_without_end_gets_only_a_few() {
    let mut room = busy_room(2);
    let (link, mut stranger) = (room.network_mut().add_link(steady()), Stranger::default());
    stranger.outgoing.push_back(hello(lone_peer(PeerSettings::new().role(Role::Spectator), 66)));
    for _ in 0..25 {
        let ping = postcard::to_stdvec(&(1_u8, 0_u64, stranger.received as u64)).unwrap();
        stranger.outgoing.extend([ping, vec![5, 1, 0, 1, 0]]);
        run_beside(&mut room, link, &mut stranger, ms(1_100), |stranger, _| {
            stranger.outgoing.extend(std::iter::repeat_n(vec![6, 2], std::mem::take(&mut stranger.chunks)));
        });
    }
    assert_eq!((stranger.reason, room.network().sequencer().stats().snapshots), (None, 8));
}

#[test]
fn a_player_that_sends_false_checks_costs_the_leader_one_replay() {
    let mut room = busy_room(1);
    let (link, mut stranger) = (room.network_mut().add_link(steady()), Stranger::default());
    stranger.outgoing.push_back(player_hello());
    for world in 0..40_u32 {
        let ping = postcard::to_stdvec(&(1_u8, 0_u64, stranger.received as u64)).unwrap();
        let check = postcard::to_stdvec(&(3_u8, step(&room, 0) / 60 * 60, [7_u8; 16], world, true)).unwrap();
        stranger.outgoing.extend([ping, check]);
        run_beside(&mut room, link, &mut stranger, secs(1), |_, _| {});
    }
    let [report] = room.peer(0).divergences() else { panic!("{:?}", room.peer(0).divergences()) };
    assert!(report.vindicated && stranger.reason.is_none() && *room.peer(0).status() == Status::Playing);
}

#[test]
fn an_input_that_the_game_cannot_decode_is_skipped_alike_by_all() {
    let score = postcard::to_stdvec(&crate::pit::Move::from(Kind::Score)).unwrap();
    let inputs = [&[][..], &[9, 9, 99], &[score.as_slice(), &[0]].concat(), &score].map(input);
    let (_, room) = visit(RoomSettings::new(), [player_hello()].into_iter().chain(inputs).collect(), vec![]);

    assert!(room.peers().all(|peer| peer.stats().inputs_skipped == 3));
    assert_eq!(moves_of(room.peer(0).record().unwrap(), u8::MAX.into()).len(), 1);
}

#[test]
fn a_peer_paces_a_burst_of_inputs_and_refuses_what_is_past_a_limit() {
    let mut room = room_with(with_limits(|limits| limits.input_bytes = 4), 2);
    let refusal = room.peer_mut(1).input(Kind::Hoard(60_000).into());
    assert_eq!(refusal, Err(InputError::TooLarge { bytes: 6, limit: 4 }));
    let accepted = (0..5_000).take_while(|_| room.peer_mut(1).input(Kind::Score.into()).is_ok()).count();
    assert_eq!(room.peer_mut(1).input(Kind::Score.into()), Err(InputError::Backlog(4_096)));
    room.set_drift(1, 10_000);
    room.run_for(secs(3));
    room.network_mut().stall(1, secs(4));

    assert_eq!(inputs_in(&finish(&mut room)), accepted);
    assert_eq!(events(&room, 1).count(), 1);
}

#[test]
fn a_setup_past_the_limit_founds_no_room() {
    let mut room = empty_room(with_limits(|limits| limits.setup_bytes = 1));
    assert_eq!(closing_reason(&mut room, PeerSettings::new()), Reason::too_large("a compressed setup", 1));
    assert!(room.network().sequencer().is_empty() && room.network().sequencer().next_deadline().is_none());
}

#[test]
fn a_founder_that_never_makes_its_offer_holds_up_the_next_only_briefly() {
    let mut room = empty_room(RoomSettings::new());
    let (link, mut stranger) = (room.network_mut().add_link(steady()), Stranger::default());
    stranger.outgoing.push_back(player_hello());
    run_beside(&mut room, link, &mut stranger, ms(300), |_, _| {});
    let peer = room.add_peer(PeerSettings::new(), steady()).unwrap();
    run_beside(&mut room, link, &mut stranger, secs(4), |_, _| {});

    assert_eq!((stranger.reason, room.peer(peer).status()), (Some(Reason::HandshakeTimeout), &Status::Playing));
}

/// A peer whose messages, either way, are sometimes damaged.
struct Damaged(PitPeer, Random);

impl Damaged {
    fn damage(&mut self, mut message: Vec<u8>) -> Vec<u8> {
        let at = self.1.below(message.len() as u64) as usize;
        match self.1.below(if message.len() > 30 { 12 } else { 200 }) {
            0 => message.truncate(at),
            1 => message[at] ^= 1 << self.1.below(8),
            2 => message[at] = self.1.below(10) as u8,
            3 => drop(message.splice(at..=at, [0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 1])),
            _ => {}
        }
        message
    }
}

impl Endpoint for Damaged {
    fn connected(&mut self, now: Duration) {
        self.0.connected(now);
    }

    fn receive(&mut self, now: Duration, message: &[u8]) {
        let message = self.damage(message.to_vec());
        self.0.receive(now, &message);
    }

    fn disconnected(&mut self, now: Duration) {
        self.0.disconnected(now);
    }

    fn poll_transmit(&mut self) -> Option<Vec<u8>> {
        self.0.poll_transmit().map(|message| self.damage(message))
    }

    fn link(&self) -> Link {
        self.0.link()
    }
}

#[test]
fn damaged_messages_panic_neither_end_and_leave_the_others_in_step() {
    for seed in 0..20 {
        let mut room = busy_room(3);
        for visit in 0..25 {
            let settings =
                PeerSettings::new().prediction(visit % 2 == 0).join_by([JoinBy::Snapshot, JoinBy::Replay][seed % 2]);
            let mut guest = Damaged(lone_peer(settings, visit), Random::new(seed as u64 * 100 + u64::from(visit)));
            let link = room.network_mut().add_link(LinkModel::new());
            run_beside(&mut room, link, &mut guest, ms(700), |guest, now| {
                guest.0.frame_at(now);
                let _ = guest.0.input(Kind::Score.into());
            });
            guest.0.leave();
            room.network_mut().collect(link, &mut guest.0);
        }
        finish(&mut room);
        assert!(
            room.peers().all(|peer| *peer.status() == Status::Playing && peer.divergences().is_empty()),
            "seed {seed}"
        );
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Nest(Option<Box<Nest>>);

#[derive(Clone, Serialize, Deserialize)]
struct Nesting;

impl Game for Nesting {
    const ID: GameId = GameId::new("nesting", 1);
    type Setup = ();
    type Input = Nest;
    type Outcome = ();
    type Effect = ();

    fn start((): &(), _: &mut Context<Self>) -> Result<Self, Refusal> {
        Ok(Self)
    }

    fn input(&mut self, _: PlayerId, _: &Nest, _: &mut Context<Self>) -> Result<(), Refusal> {
        Ok(())
    }
}

#[test]
fn an_input_too_deep_for_a_file_is_neither_sent_nor_applied() {
    let nest = |depth| (0..depth).fold(Nest(None), |inner, _| Nest(Some(Box::new(inner))));
    let mut room = RoomOf::<Nesting>::new(&Config::new(()), RoomSettings::new(), 1);
    join(&mut room, PeerSettings::new());
    room.peer_mut(0).input(nest(60)).unwrap();
    let error = room.peer_mut(0).input(nest(200)).unwrap_err();
    assert_eq!(error.to_string(), "this input cannot be sent: it is nested too deeply: the limit is 128 levels");

    let peer = Peer::<Nesting, Marbles>::new(&Config::new(()), PeerSettings::new(), [1; 32]).unwrap();
    let outgoing = [hello(peer), input(&postcard::to_stdvec(&nest(200)).unwrap())].into();
    let link = room.network_mut().add_link(steady());
    run_beside(&mut room, link, &mut Stranger { outgoing, ..Stranger::default() }, secs(1), |_, _| {});
    assert_eq!((finish(&mut room).entries.len(), room.peer(0).stats().inputs_skipped), (3, 1));
}
