//! What lost packets add to the input lag, with datagrams and without, and what datagrams cost.

use std::time::Duration;

use lockstep_bench::Target;
use lockstep_net::*;

use crate::rival;
use crate::sticks::{Room, link, room, room_with_ballast};

const ROUND_TRIP_MS: u64 = 100;
const SEEDS: u64 = 10;
/// Each loss, and the most that it may add.
const LOSSES: [(f64, f64); 2] = [(0.05, 50.0), (0.25, 150.0)];
const SNAPSHOT_KILOBYTES: u32 = 250;
/// 2 Mbit/s, so that a snapshot fills the link.
const BANDWIDTH: u32 = 250_000;

pub fn run() {
    let stream = link(ROUND_TRIP_MS);
    let datagrams = stream.datagrams(true);
    report_added("4 peers", true, |loss| lags_in_play(4, 0.2, datagrams.loss(loss)));
    report_added("16 peers that send in every step", true, |loss| lags_in_play(16, 1.0, datagrams.loss(loss)));
    report_added("a snapshot on its way", true, |loss| lags_during_a_join(datagrams.bandwidth(BANDWIDTH).loss(loss)));
    report_added("the stream alone", false, |loss| lags_in_play(4, 0.2, stream.loss(loss)));
    let one_way = Duration::from_millis(ROUND_TRIP_MS / 2);
    report_added("GGRS 0.13", false, |loss| (0..SEEDS).flat_map(|seed| rival::lags(one_way, loss, seed)).collect());
    bursts(stream);
    bandwidth();
}

fn p99_ms(mut lags: Vec<Duration>) -> f64 {
    lags.sort();
    lags[lags.len() * 99 / 100].as_secs_f64() * 1e3
}

fn report_added(case: &str, has_target: bool, lags_at: impl Fn(f64) -> Vec<Duration>) {
    let clean = p99_ms(lags_at(0.0));
    for (loss, most) in LOSSES {
        let lags = lags_at(loss);
        let (count, lossy) = (lags.len(), p99_ms(lags));
        let target = if has_target { Target::AtMost(most) } else { Target::None };
        let name = format!("added to the p99 of input lag by {:.0}% loss, with {case}, in ms", loss * 100.0);
        target.report(&name, (lossy - clean).round(), &format!("{lossy:.0} ms against {clean:.0} ms; {count} inputs"));
    }
}

/// Lets a room get past its joins, which only the stream carries.
fn warm_up(room: &mut Room) {
    let is_playing = |room: &Room| room.peers().all(|peer| *peer.status() == Status::Playing);
    assert!(room.run_until(Duration::from_secs(600), is_playing));
    room.run_for(Duration::from_secs(10));
}

/// The lags of the first `peers` while `play` runs.
fn lags_during(room: &mut Room, peers: usize, play: impl FnOnce(&mut Room)) -> Vec<Duration> {
    let earlier = Vec::from_iter((0..peers).map(|peer| room.lags(peer).len()));
    play(room);
    earlier.into_iter().enumerate().flat_map(|(peer, count)| room.lags(peer)[count..].to_vec()).collect()
}

fn lags_in_play(peers: usize, chance: f64, link: LinkModel) -> Vec<Duration> {
    let lags = (0..SEEDS).flat_map(|seed| {
        let mut room = room(peers, link, chance, seed);
        warm_up(&mut room);
        lags_during(&mut room, peers, |room| room.run_for(Duration::from_secs(60)))
    });
    lags.collect()
}

/// Of two players, while a third waits for their snapshot, for a minute at most.
fn lags_during_a_join(link: LinkModel) -> Vec<Duration> {
    let lags = (0..SEEDS).flat_map(|seed| {
        let mut room = room_with_ballast(SNAPSHOT_KILOBYTES, 2, link, 1.0, seed);
        warm_up(&mut room);
        let newcomer = room.add_peer(PeerSettings::new(), link).expect("the game starts");
        let is_fetching = |room: &Room| room.peer(newcomer).waiting_for() == Some(Wait::Snapshot);
        assert!(room.run_until(Duration::from_secs(600), is_fetching), "it asked for no snapshot");
        lags_during(&mut room, 2, |room| _ = room.run_until(Duration::from_secs(60), |room| !is_fetching(room)))
    });
    lags.collect()
}

fn bursts(stream: LinkModel) {
    let bursty = stream.bursts(Duration::from_secs(1), Duration::from_millis(50));
    let links = [stream.datagrams(true), bursty.datagrams(true), bursty];
    let [clean, with, without] = links.map(|link| p99_ms(lags_in_play(4, 0.2, link)));
    let basis = format!("{with:.0} ms against {clean:.0} ms; {without:.0} ms by the stream alone");
    Target::None.report("added to the p99 by a burst of 50 ms in each second, in ms", (with - clean).round(), &basis);
}

fn bandwidth() {
    const SECONDS: u64 = 60;
    for (loss, target) in [(0.0, Target::None), (0.05, Target::AtMost(24.0)), (0.25, Target::None)] {
        let mut room = room(16, link(ROUND_TRIP_MS).datagrams(true).loss(loss), 1.0, 1);
        warm_up(&mut room);
        let before = Vec::from_iter(room.peers().map(Peer::stats));
        room.run_for(Duration::from_secs(SECONDS));
        let most = |count: fn(&PeerStats) -> u64| {
            let counts = room.peers().zip(&before).map(|(peer, before)| count(&peer.stats()) - count(before));
            counts.max().unwrap_or(0) as f64 / 1024.0 / SECONDS as f64
        };
        // Lost datagrams were sent all the same. This counts the stream's lost packets too.
        let down = most(|stats| stats.bytes_received) / (1.0 - loss);
        let basis = format!("the most of any peer; {:.1} KiB/s upstream", most(|stats| stats.bytes_sent));
        target.report(
            &format!("downstream by both paths, 16 peers at {:.0}% loss, in KiB/s", loss * 100.0),
            down,
            &basis,
        );
    }
}
