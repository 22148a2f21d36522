//! Datagrams beside the stream.

use std::time::Duration;

use lockstep_net::*;

use crate::pit::{Fidget, Kind};
use crate::room::*;

/// A round trip of 100 ms.
fn far() -> LinkModel {
    LinkModel::new().latency(ms(50)).datagrams(true)
}

/// Two bots, ten seconds on.
fn room_on(link: LinkModel) -> Room {
    let mut room = empty_room(RoomSettings::new());
    for _ in 0..2 {
        let peer = room.add_peer(PeerSettings::new(), link).unwrap();
        wait_for(&mut room, |room| *room.peer(peer).status() == Status::Playing);
        room.set_bot(peer, Fidget::boxed(peer, 1));
    }
    room.run_for(secs(10));
    room
}

/// The lags of peer 0 over the next `time`, in ascending order.
fn lags_over(room: &mut Room, time: Duration) -> Vec<Duration> {
    let earlier = room.lags(0).len();
    room.run_for(time);
    let mut lags = room.lags(0)[earlier..].to_vec();
    lags.sort();
    lags
}

fn p99(link: LinkModel) -> Duration {
    let lags = lags_over(&mut room_on(link), secs(120));
    lags[lags.len() * 99 / 100]
}

fn has_disconnected(room: &Room, peer: usize) -> bool {
    events(room, peer).any(|event| matches!(event, SessionEvent::Disconnected(_)))
}

#[test]
fn a_lost_packet_costs_a_frame_or_two_and_not_a_round_trip() {
    let clean = p99(far());
    assert_eq!(clean, p99(far().datagrams(false)));
    assert!(p99(far().loss(0.05)) <= clean + ms(51));
    assert!(p99(far().loss(0.25)) <= clean + ms(151));
    assert!(p99(far().loss(0.05).datagrams(false)) > clean + ms(250));
}

#[test]
fn a_burst_of_loss_costs_little_more_than_its_length() {
    let bursty = far().bursts(secs(2), ms(40));
    assert!(p99(bursty) <= p99(far()) + ms(101));
    assert!(p99(bursty.datagrams(false)) >= p99(far()) + ms(130));
}

#[test]
fn stats_give_the_path_and_the_loss_on_it() {
    let mut room = room_on(far().loss(0.2).jitter(ms(30)).duplicates(0.3));
    room.network_mut().set_model(1, far().datagrams(false));
    room.run_for(secs(60));

    let [lossy, plain] = [0, 1].map(|peer| room.peer(peer).stats());
    assert!(lossy.uses_datagrams);
    assert!([lossy.loss_down_percent, lossy.loss_up_percent].iter().all(|loss| (12..=28).contains(loss)), "{lossy:?}");
    assert_eq!((plain.uses_datagrams, plain.loss_down_percent), (false, 0));
    let stats = room.network().sequencer().stats();
    assert_eq!(stats.datagram_peers, 1);
    for (lost, all) in
        [(stats.datagrams_lost_up, stats.datagrams_up), (stats.datagrams_lost_down, stats.datagrams_down)]
    {
        assert!((17..=23).contains(&(lost * 100 / all)), "{stats:?}");
    }
    assert_each_input_is_applied_once(&mut room);
}

#[test]
fn a_path_that_dies_costs_no_lag_and_is_used_again_when_it_returns() {
    for outage in [secs(3), secs(40)] {
        let mut room = room_on(far());
        assert!(room.peer(0).stats().uses_datagrams);

        room.network_mut().cut_datagrams(0, outage);
        let lags = lags_over(&mut room, outage);

        assert!(!room.peer(0).stats().uses_datagrams && lags[lags.len() - 1] < ms(170), "{lags:?}");
        assert!(room.run_until(secs(31), |room| room.peer(0).stats().uses_datagrams));
        assert_each_input_is_applied_once(&mut room);
        assert!(!has_disconnected(&room, 0));
    }
}

#[test]
fn turns_too_large_for_the_path_go_by_the_stream() {
    for bytes in [0, 50, 70] {
        let mut room = room_on(far().loss(0.05).datagram_bytes(bytes));
        room.run_for(secs(10));
        assert_each_input_is_applied_once(&mut room);
    }
}

#[test]
fn a_snapshot_arrives_by_the_stream_while_datagrams_overtake_it() {
    let link = far().loss(0.02).bandwidth(100_000);
    let mut room = room_on(link);
    room.peer_mut(0).input(Kind::Hoard(20_000).into()).unwrap();
    room.run_for(secs(1));

    let newcomer = room.add_peer(PeerSettings::new(), link).unwrap();
    wait_for(&mut room, |room| room.peer(newcomer).stats().uses_datagrams);
    assert_eq!(room.peer(newcomer).waiting_for(), Some(Wait::Snapshot));

    finish(&mut room);
    assert_eq!(restores(&room, newcomer), [2]);
}

/// A peer whose traffic a test can change.
struct Meddled {
    peer: PitPeer,
    is_stream_dead: bool,
    /// Its stream's messages so far, which is the next one's number.
    messages: u64,
    forged: Vec<Vec<u8>>,
}

impl Endpoint for Meddled {
    fn connected(&mut self, now: Duration) {
        (self.is_stream_dead, self.messages) = (false, 0);
        self.peer.connected(now);
    }

    fn receive(&mut self, now: Duration, message: &[u8]) {
        if !self.is_stream_dead {
            self.peer.receive(now, message);
        }
    }

    fn disconnected(&mut self, now: Duration) {
        self.peer.disconnected(now);
    }

    fn poll_transmit(&mut self) -> Option<Vec<u8>> {
        let mut messages = std::iter::from_fn(|| self.peer.poll_transmit()).inspect(|_| self.messages += 1);
        messages.find(|_| !self.is_stream_dead)
    }

    fn link(&self) -> Link {
        self.peer.link()
    }

    fn poll_datagram_offer(&mut self) -> Option<DatagramOffer> {
        self.peer.poll_datagram_offer()
    }

    fn receive_datagram(&mut self, now: Duration, datagram: &[u8]) {
        self.peer.receive_datagram(now, datagram);
    }

    fn poll_datagram(&mut self, max_bytes: usize) -> Option<Vec<u8>> {
        self.forged.pop().or_else(|| self.peer.poll_datagram(max_bytes))
    }
}

impl Meddled {
    /// It is on link 2.
    fn dial(room: &mut Room, link: LinkModel) -> Self {
        room.network_mut().add_link(link);
        Self { peer: lone_peer(PeerSettings::new(), 7), is_stream_dead: false, messages: 0, forged: Vec::new() }
    }

    fn join(room: &mut Room) -> Self {
        let mut guest = Self::dial(room, far().datagram_bytes(2_000));
        guest.play(room, secs(3));
        assert!(guest.peer.stats().uses_datagrams);
        guest
    }

    fn play(&mut self, room: &mut Room, time: Duration) {
        run_beside(room, 2, self, time, |guest, now| _ = guest.peer.frame_at(now));
    }

    /// Why its connections have ended.
    fn endings(&mut self) -> Vec<Reason> {
        let reason = |event| match event {
            SessionEvent::Disconnected(reason) => reason,
            SessionEvent::Closed(reason) => Some(reason),
            _ => None,
        };
        std::iter::from_fn(|| self.peer.poll_event()).filter_map(reason).collect()
    }
}

#[test]
fn datagrams_carry_a_game_whose_stream_is_dead_for_a_minute_and_then_it_reconnects() {
    let mut room = room_of(2);
    let mut guest = Meddled::join(&mut room);
    guest.is_stream_dead = true;

    guest.peer.input(Kind::Score.into()).unwrap();
    guest.play(&mut room, secs(59));
    assert_eq!((guest.endings(), guest.peer.status(), guest.peer.stats().inputs_landed), (vec![], &Status::Playing, 1));

    guest.play(&mut room, secs(3));
    assert_eq!((guest.endings(), guest.peer.status()), (vec![Reason::Silent], &Status::Playing));
    assert_eq!(inputs_in(&finish(&mut room)), 1);
}

#[test]
fn a_newcomer_whose_stream_is_dead_does_not_wait_a_minute_for_its_snapshot() {
    let mut room = room_of(2);
    room.peer_mut(0).input(Kind::Hoard(20_000).into()).unwrap();
    room.run_for(secs(10));
    let mut guest = Meddled::dial(&mut room, far().bandwidth(100_000));
    while !guest.peer.stats().uses_datagrams {
        guest.play(&mut room, ms(16));
    }
    assert_eq!(guest.peer.waiting_for(), Some(Wait::Snapshot));
    guest.is_stream_dead = true;

    guest.play(&mut room, secs(14));
    assert_eq!(guest.endings(), []);
    guest.play(&mut room, secs(16));
    assert_eq!((guest.endings(), guest.peer.status()), (vec![Reason::Silent], &Status::Playing));
}

/// A datagram with these messages, numbered from `first`.
fn datagram(first: u64, messages: Vec<Vec<u8>>) -> Vec<u8> {
    let pieces = (first..).zip(messages).map(|(number, message)| (number, 0_u8, 1_u8, message));
    [vec![0; 5], postcard::to_stdvec(&Vec::from_iter(pieces)).unwrap()].concat()
}

#[test]
fn a_bad_datagram_harms_only_its_sender() {
    for (datagrams, ending) in [
        (vec![datagram(0, vec![])], None),
        (vec![vec![0xff; 30]], Some(Reason::Malformed)),
        (vec![vec![0; 1_201]], Some(Reason::too_large("a datagram", 1_200))),
        (vec![datagram(0, vec![vec![1; 900]]); 500], Some(Reason::Flooding)),
    ] {
        let mut room = room_of(2);
        let mut guest = Meddled::join(&mut room);
        guest.forged = datagrams;
        guest.play(&mut room, secs(1));

        assert_eq!(guest.endings().into_iter().next(), ending);
        finish(&mut room);
        assert!(!has_disconnected(&room, 0) && !has_disconnected(&room, 1));
    }
}

#[test]
fn limits_on_inputs_count_both_paths_together() {
    // Thirty may come at once. The honest ones go by both paths, and the forged by datagram alone.
    let is_dropped = |honest: usize, forged: usize, bytes: u8| {
        let mut room = room_with(with_limits(|limits| (limits.inputs_per_second, limits.input_bytes) = (10, 16)), 2);
        let mut guest = Meddled::join(&mut room);
        (0..honest).for_each(|_| guest.peer.input(Kind::Score.into()).unwrap());
        room.network_mut().collect(2, &mut guest);
        let input = [vec![0, 0, bytes], vec![0xff; bytes.into()]].concat();
        guest.forged = vec![datagram(guest.messages, vec![input; forged])];
        room.network_mut().collect(2, &mut guest);
        room.run_for(ms(200));
        room.network().sequencer().stats().players == 2
    };
    assert_eq!([(9, 21), (0, 30), (9, 22)].map(|(honest, forged)| is_dropped(honest, forged, 1)), [false, false, true]);
    assert_eq!([16, 17].map(|bytes| is_dropped(0, 1, bytes)), [false, true]);
}
