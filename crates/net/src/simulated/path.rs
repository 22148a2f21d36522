//! A simulated link's datagram path: it opens, and times out, much as a QUIC connection does.

use std::time::Duration;

use super::LinkModel;

/// For QUIC's handshake, the two ends' settings, and the request with the token.
const HANDSHAKE_ROUND_TRIPS: u32 = 3;
const IDLE_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct Path {
    phase: Phase,
    cut_until: Duration,
}

#[derive(Clone, Copy, Default)]
enum Phase {
    #[default]
    Closed,
    Opening {
        since: Duration,
    },
    Open {
        heard_at: Duration,
    },
}

impl Path {
    pub(super) fn is_closed(&self) -> bool {
        matches!(self.phase, Phase::Closed)
    }

    pub(super) fn is_open(&self) -> bool {
        matches!(self.phase, Phase::Open { .. })
    }

    pub(super) fn open(&mut self, now: Duration) {
        self.phase = Phase::Opening { since: now };
    }

    pub(super) fn close(&mut self) {
        self.phase = Phase::Closed;
    }

    pub(super) fn cut_until(&mut self, time: Duration) {
        self.cut_until = self.cut_until.max(time);
    }

    /// Whether a datagram that is sent now can get through.
    pub(super) fn is_passable(&self, now: Duration, model: &LinkModel) -> bool {
        model.has_datagrams() && now >= self.cut_until
    }

    pub(super) fn on_datagram(&mut self, now: Duration) {
        if let Phase::Open { heard_at } = &mut self.phase {
            *heard_at = now;
        }
    }

    /// Finishes the handshake, or times out.
    pub(super) fn advance(&mut self, now: Duration, model: &LinkModel) {
        let handshake = model.round_trip() * HANDSHAKE_ROUND_TRIPS;
        self.phase = match self.phase {
            Phase::Opening { since }
                if model.has_datagrams() && now >= since.max(self.cut_until).saturating_add(handshake) =>
            {
                Phase::Open { heard_at: now }
            }
            Phase::Opening { since } if now >= since + handshake + IDLE_TIMEOUT => Phase::Closed,
            Phase::Open { heard_at } if now >= heard_at + model.round_trip() + IDLE_TIMEOUT => Phase::Closed,
            phase => phase,
        };
    }
}
