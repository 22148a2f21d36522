//! What a report says of a peer that has datagrams.

use std::fmt;

use lockstep3d::net::PeerStats;
use serde::Serialize;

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
