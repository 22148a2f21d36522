//! When a peer asks for a datagram path: at once, and with backoff after each that fails.

use std::time::Duration;

use crate::timeouts::{FIRST_PATH_BACKOFF, MAX_PATH_BACKOFF};
use crate::{DatagramOffer, Reason};

pub(super) struct Offers {
    phase: Phase,
    backoff: Duration,
}

enum Phase {
    Waiting {
        until: Duration,
    },
    /// A host that has no datagrams never answers.
    Requested,
    Offered(DatagramOffer),
    /// The transport has the offer.
    Taken,
}

impl Offers {
    pub(super) fn new() -> Self {
        Self { phase: Phase::Waiting { until: Duration::ZERO }, backoff: FIRST_PATH_BACKOFF }
    }

    /// The transport has no path. Gives whether to ask the sequencer for one now.
    pub(super) fn poll_request(&mut self, now: Duration) -> bool {
        match self.phase {
            Phase::Taken => {
                self.phase = Phase::Waiting { until: now + self.backoff };
                self.backoff = (self.backoff * 2).min(MAX_PATH_BACKOFF);
                false
            }
            Phase::Waiting { until } if now >= until => {
                self.phase = Phase::Requested;
                true
            }
            Phase::Waiting { .. } | Phase::Requested | Phase::Offered(_) => false,
        }
    }

    pub(super) fn on_offer(&mut self, offer: DatagramOffer) -> Result<(), Reason> {
        offer.validate()?;
        let Phase::Requested = self.phase else { return Err(Reason::Malformed) };
        self.phase = Phase::Offered(offer);
        Ok(())
    }

    pub(super) fn take(&mut self) -> Option<DatagramOffer> {
        let Phase::Offered(offer) = &self.phase else { return None };
        let offer = offer.clone();
        self.phase = Phase::Taken;
        Some(offer)
    }

    /// A datagram has come, so the path works.
    pub(super) fn on_datagram(&mut self) {
        self.backoff = FIRST_PATH_BACKOFF;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn offer() -> DatagramOffer {
        DatagramOffer::new("", 1, "a", [0; 32])
    }

    /// The seconds at which it asks, if each path fails at once.
    fn requests(each_path_works: bool) -> Vec<u64> {
        let mut offers = Offers::new();
        let asks = |second: &u64| {
            let now = Duration::from_secs(*second);
            let asks = offers.poll_request(now);
            if asks {
                offers.on_offer(offer()).unwrap();
                assert_eq!(offers.take(), Some(offer()));
                if each_path_works {
                    offers.on_datagram();
                }
                assert!(!offers.poll_request(now));
            }
            asks
        };
        (0..100).filter(asks).collect()
    }

    #[test]
    fn the_wait_doubles_to_its_cap_unless_a_path_has_worked() {
        assert_eq!(requests(false), [0, 1, 3, 7, 15, 31, 61, 91]);
        assert_eq!(requests(true).len(), 100);
    }

    #[test]
    fn it_asks_a_silent_host_once_and_takes_no_offer_that_it_did_not_ask_for() {
        let mut offers = Offers::new();
        assert_eq!(offers.on_offer(offer()), Err(Reason::Malformed));
        assert_eq!((0..100).filter(|second| offers.poll_request(Duration::from_secs(*second))).count(), 1);
    }
}
