//! The simulated network itself.

use std::time::Duration;

use lockstep_net::*;

use crate::pit::Fidget;
use crate::room::*;

/// The lags of one bot over a minute, in ascending order.
fn lags(link: LinkModel, seed: u64) -> Vec<Duration> {
    let mut room = Room::new(&lockstep_core::Config::new(0), RoomSettings::new(), seed);
    room.add_peer(PeerSettings::new(), link).unwrap();
    room.set_bot(0, Fidget::boxed(0, 1));
    room.run_for(secs(60));
    let mut lags = room.lags(0).to_vec();
    lags.sort();
    lags
}

#[test]
fn one_seed_gives_one_session() {
    let link = steady().jitter(ms(50)).loss(0.1);
    assert_eq!(lags(link, 1), lags(link, 1));
    assert_ne!(lags(link, 1), lags(link, 2));
}

#[test]
fn on_a_steady_link_the_median_lag_is_within_60_ms_of_the_round_trip() {
    for latency in [0, 10, 25, 50, 150] {
        let lags = lags(LinkModel::new().latency(ms(latency)), latency);
        assert!(lags[0] >= ms(2 * latency) && lags[lags.len() / 2] <= ms(2 * latency + 60), "{latency}: {lags:?}");
    }
}

#[test]
fn loss_and_narrow_bandwidth_hold_up_what_follows() {
    let worst = |link| *lags(link, 1).last().unwrap();
    assert!(worst(steady()) < ms(150));
    assert!(worst(steady().loss(0.05)) > ms(220));
    assert!(worst(steady().bandwidth(200)) > ms(220));
}
