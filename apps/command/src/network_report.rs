//! What the reports of `simulate` and `join` both say of the network.

use std::fmt;

use lockstep3d::net::PeerStats;
use serde::Serialize;

/// In milliseconds. Both are 0 if there was no input.
#[derive(Serialize)]
pub struct Lag {
    pub median: f64,
    pub p99: f64,
}

impl fmt::Display for Lag {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "lag to the confirmed world: {:.0} ms median, {:.0} ms at the 99th percentile", self.median, self.p99)
    }
}

#[derive(Serialize)]
pub struct DatagramLoss {
    loss_down_percent: u8,
    loss_up_percent: u8,
}

impl DatagramLoss {
    /// None if the stream alone carries the game.
    pub fn of(stats: &PeerStats) -> Option<Self> {
        let PeerStats { loss_down_percent, loss_up_percent, .. } = *stats;
        stats.uses_datagrams.then_some(Self { loss_down_percent, loss_up_percent })
    }
}

impl fmt::Display for DatagramLoss {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "datagrams, and lately lost {}% of them down and {}% up",
            self.loss_down_percent, self.loss_up_percent
        )
    }
}
