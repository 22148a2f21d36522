//! How fast one connection may send each kind of message.

use std::time::Duration;

use crate::lane::datagram_cost;
use crate::time::{TokenBucket, time_for};
use crate::timeouts::{CHAT_BURST, CHAT_INTERVAL};
use crate::wire::{RoomConfig, StateRequest};
use crate::{Limits, MAX_CHAT_BYTES, Reason};

/// A peer sends a second's inputs at once and has another's in flight, so it never reaches this.
const INPUT_BURST: Duration = Duration::from_secs(3);
/// Datagrams may come at twice the rate that a peer sends at most, and this much of that at once.
const DATAGRAM_BURST: Duration = Duration::from_secs(3);
/// Pings, votes and state requests: 100 in a second, and 1,000 at once.
const CONTROL_COST: Duration = Duration::from_millis(10);
const CONTROL_BURST: Duration = Duration::from_secs(10);
/// A peer is served state once a second, and eight times at once, because others must produce it.
const REQUEST_COST: Duration = Duration::from_secs(1);
const REQUEST_BURST: Duration = Duration::from_secs(8);
/// It is served a snapshot or a history once in ten seconds, and six times at once.
const LARGE_REQUEST_COST: Duration = Duration::from_secs(10);
const LARGE_REQUEST_BURST: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(super) struct RateLimits {
    inputs: TokenBucket,
    input_bytes: TokenBucket,
    control: TokenBucket,
    chat: TokenBucket,
    datagrams: TokenBucket,
    requests: TokenBucket,
    large_requests: TokenBucket,
}

impl RateLimits {
    pub(super) fn allow_input(&mut self, now: Duration, bytes: usize, limits: &Limits) -> Result<(), Reason> {
        if bytes > limits.input_bytes {
            return Err(Reason::too_large("an input", limits.input_bytes));
        }
        let is_allowed = self.inputs.spend(now, time_for(1, limits.inputs_per_second), INPUT_BURST)
            && self.input_bytes.spend(now, time_for(bytes as u64, limits.bytes_per_second), INPUT_BURST);
        flooding_unless(is_allowed)
    }

    pub(super) fn allow_control(&mut self, now: Duration) -> Result<(), Reason> {
        flooding_unless(self.control.spend(now, CONTROL_COST, CONTROL_BURST))
    }

    /// It allows more than a peer sends, as a stalled connection delivers many seconds' worth at once.
    pub(super) fn allow_chat(&mut self, now: Duration, bytes: usize) -> Result<(), Reason> {
        if bytes > MAX_CHAT_BYTES {
            return Err(Reason::too_large("a chat message", MAX_CHAT_BYTES));
        }
        flooding_unless(self.chat.spend(now, CHAT_INTERVAL * 9 / 10, 4 * CHAT_BURST))
    }

    /// This bounds the copies. The messages in a datagram count as the stream's do, once each.
    pub(super) fn allow_datagram(&mut self, now: Duration, bytes: usize) -> Result<(), Reason> {
        flooding_unless(self.datagrams.spend(now, datagram_cost(bytes) / 2, DATAGRAM_BURST))
    }

    /// A peer may vote on every check, and at any rate those take at most half of its allowance.
    pub(super) fn allow_check(&mut self, now: Duration, config: &RoomConfig) -> Result<(), Reason> {
        let cost = CONTROL_COST.min(time_for(lockstep_core::CHECK_INTERVAL, config.rate.get()) / 2);
        flooding_unless(self.control.spend(now, cost, CONTROL_BURST))
    }

    /// Whether `request` may be served now. If not, it waits.
    pub(super) fn allow_request(&mut self, now: Duration, request: &StateRequest) -> bool {
        let large_cost = large_cost(request);
        self.large_requests.has(now, large_cost, LARGE_REQUEST_BURST)
            && self.requests.spend(now, REQUEST_COST, REQUEST_BURST)
            && self.large_requests.spend(now, large_cost, LARGE_REQUEST_BURST)
    }

    /// `request` was allowed, and nobody could serve it.
    pub(super) fn refund_request(&mut self, request: &StateRequest) {
        self.large_requests.refund(large_cost(request));
    }
}

fn large_cost(request: &StateRequest) -> Duration {
    match request {
        StateRequest::Snapshot { .. } | StateRequest::History(_) => LARGE_REQUEST_COST,
        StateRequest::Setup | StateRequest::Inspection(_) => Duration::ZERO,
    }
}

fn flooding_unless(is_allowed: bool) -> Result<(), Reason> {
    if is_allowed { Ok(()) } else { Err(Reason::Flooding) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_support::config_at;

    #[test]
    fn a_vote_on_every_check_and_two_pings_a_second_are_allowed_at_any_rate() {
        for rate in [1, 60, 5_999, 7_000, 10_000] {
            let (config, mut limits) = (config_at(rate), RateLimits::default());
            for step in 1..120 * u64::from(rate) {
                let now = time_for(step, rate);
                if step % 60 == 0 {
                    assert_eq!(limits.allow_check(now, &config), Ok(()), "at {rate} steps a second");
                }
                if step % u64::from(rate.div_ceil(2)) == 0 {
                    assert_eq!(limits.allow_control(now), Ok(()), "at {rate} steps a second");
                }
            }
        }
    }

    #[test]
    fn a_flood_of_votes_is_still_refused() {
        let (config, mut limits) = (config_at(10_000), RateLimits::default());
        let allowed = (0..10_000).take_while(|_| limits.allow_check(Duration::ZERO, &config).is_ok()).count();
        assert_eq!(allowed, 3_333);
    }

    #[test]
    fn a_snapshot_that_nobody_served_does_not_count_among_the_six() {
        let (snapshot, mut limits) = (StateRequest::Snapshot { unconfirmed: false }, RateLimits::default());
        assert_eq!((0..9).filter(|_| limits.allow_request(Duration::ZERO, &snapshot)).count(), 6);
        limits.refund_request(&snapshot);
        assert!(limits.allow_request(Duration::ZERO, &snapshot));
    }
}
