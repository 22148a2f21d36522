//! When to dial and when to hang up: what the native and the browser's WebSocket share.

use std::time::Duration;

use lockstep_core::Random;

use super::TransportError;
use crate::{Endpoint, Link, Reason};

const FIRST_WAIT: Duration = Duration::from_millis(100);
/// Under the two seconds that a restarted relay waits for a room's seats.
const LONGEST_WAIT: Duration = Duration::from_millis(1_600);
const DIAL_TIMEOUT: Duration = Duration::from_secs(10);
/// A connection that ends sooner counts as a failure, or a relay that accepts and then drops
/// would be dialled at full speed.
const STEADY_AFTER: Duration = Duration::from_secs(5);
/// Messages that may wait for the game loop, and that one exchange hands over.
pub(super) const MAX_UNREAD: usize = 4_096;

pub(super) enum SocketEvent {
    Opened,
    Message(Vec<u8>),
    Closed(TransportError),
}

/// One connection. Dropping it sends what is queued, and closes.
pub(super) trait Socket {
    fn poll(&mut self) -> Option<SocketEvent>;
    fn send(&mut self, message: Vec<u8>);
}

enum State<S> {
    Waiting { until: Duration },
    Dialling { socket: S, since: Duration },
    Open { socket: S, since: Duration },
}

pub(super) struct Dialler<S> {
    state: State<S>,
    wait: Duration,
    jitter: Random,
    error: Option<TransportError>,
}

impl<S: Socket> Dialler<S> {
    pub(super) fn new() -> Self {
        let seed = super::secret().iter().fold(0, |seed, byte| seed << 8 | u64::from(*byte));
        Self {
            state: State::Waiting { until: Duration::ZERO },
            wait: FIRST_WAIT,
            jitter: Random::new(seed),
            error: None,
        }
    }

    pub(super) fn error(&self) -> Option<&TransportError> {
        self.error.as_ref()
    }

    pub(super) fn exchange(
        &mut self,
        now: Duration,
        peer: &mut dyn Endpoint,
        dial: impl FnOnce() -> Result<S, TransportError>,
    ) {
        self.receive(now, peer);
        if let State::Open { socket, .. } = &mut self.state {
            while let Some(message) = peer.poll_transmit() {
                socket.send(message);
            }
        }
        match (peer.link(), &self.state) {
            (Link::Finished, _) => (self.state, self.error) = (State::Waiting { until: now }, None),
            (Link::Stale, State::Open { .. }) => self.fail(now, peer, TransportError::TimedOut),
            (_, State::Dialling { since, .. }) if now >= *since + DIAL_TIMEOUT => {
                self.fail(now, peer, TransportError::TimedOut);
            }
            (_, State::Waiting { until }) if now >= *until => match dial() {
                Ok(socket) => self.state = State::Dialling { socket, since: now },
                Err(error) => self.fail(now, peer, error),
            },
            _ => {}
        }
    }

    fn receive(&mut self, now: Duration, peer: &mut dyn Endpoint) {
        for _ in 0..MAX_UNREAD {
            let (State::Dialling { socket, .. } | State::Open { socket, .. }) = &mut self.state else { return };
            match socket.poll() {
                None => return,
                Some(SocketEvent::Message(message)) => {
                    peer.receive(now, &message);
                    if let Some(reason) = Reason::from_message(&message) {
                        self.fail(now, peer, TransportError::Dropped(reason));
                    }
                }
                Some(SocketEvent::Closed(error)) => self.fail(now, peer, error),
                Some(SocketEvent::Opened) => {
                    if let State::Dialling { socket, .. } = self.take_state() {
                        (self.state, self.error) = (State::Open { socket, since: now }, None);
                        peer.connected(now);
                    }
                }
            }
        }
    }

    fn fail(&mut self, now: Duration, peer: &mut dyn Endpoint, error: TransportError) {
        if let State::Open { since, .. } = self.take_state() {
            peer.disconnected(now);
            if now >= since + STEADY_AFTER {
                self.wait = FIRST_WAIT;
            }
        }
        // The jitter spreads out the peers of a relay that has just come back.
        self.state = State::Waiting { until: now + self.wait.mul_f64(self.jitter.between(0.5, 1.0)) };
        self.wait = (self.wait * 2).min(LONGEST_WAIT);
        self.error = Some(error);
    }

    fn take_state(&mut self) -> State<S> {
        std::mem::replace(&mut self.state, State::Waiting { until: Duration::ZERO })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Gives its events, one a poll, and then nothing.
    impl Socket for std::vec::IntoIter<SocketEvent> {
        fn poll(&mut self) -> Option<SocketEvent> {
            self.next()
        }

        fn send(&mut self, _: Vec<u8>) {}
    }

    struct Caller {
        link: fn() -> Link,
        open: bool,
    }

    impl Endpoint for Caller {
        fn connected(&mut self, _: Duration) {
            assert!(!std::mem::replace(&mut self.open, true));
        }

        fn disconnected(&mut self, _: Duration) {
            assert!(std::mem::replace(&mut self.open, false));
        }

        fn receive(&mut self, _: Duration, _: &[u8]) {}

        fn poll_transmit(&mut self) -> Option<Vec<u8>> {
            None
        }

        fn link(&self) -> Link {
            (self.link)()
        }
    }

    /// The milliseconds between dials over half a minute, and the last error.
    fn gaps(link: fn() -> Link, events: fn() -> Vec<SocketEvent>) -> (Vec<u64>, Option<TransportError>) {
        let (mut dialler, mut caller, mut dials) = (Dialler::new(), Caller { link, open: false }, Vec::new());
        for now_ms in 0..30_000 {
            dialler.exchange(Duration::from_millis(now_ms), &mut caller, || {
                dials.push(now_ms);
                Ok(events().into_iter())
            });
        }
        (dials.windows(2).map(|pair| pair[1] - pair[0]).collect(), dialler.error)
    }

    #[test]
    fn the_wait_doubles_to_its_cap_however_connections_fail() {
        let refused = gaps(|| Link::Wanted, || vec![SocketEvent::Closed(TransportError::Http(503))]);
        let dropped =
            gaps(|| Link::Wanted, || vec![SocketEvent::Opened, SocketEvent::Closed(TransportError::Http(503))]);
        let stale = gaps(|| Link::Stale, || vec![SocketEvent::Opened]);
        assert_eq!((&refused.1, &stale.1), (&Some(TransportError::Http(503)), &Some(TransportError::TimedOut)));
        let told =
            gaps(|| Link::Wanted, || vec![SocketEvent::Opened, SocketEvent::Message(Reason::Silent.to_message())]);
        assert_eq!(told.1, Some(TransportError::Dropped(Reason::Silent)));
        for (gaps, _) in [refused, dropped, stale, told] {
            assert!(gaps.len() > 18, "{gaps:?}");
            for (index, gap) in gaps.iter().enumerate() {
                let wait = 100 << index.min(4);
                assert!((wait / 2..=wait + 2).contains(gap), "{gaps:?}");
            }
        }
    }

    #[test]
    fn a_dial_that_hangs_is_given_up() {
        let (gaps, error) = gaps(|| Link::Wanted, Vec::new);
        assert!(gaps.len() == 2 && gaps.iter().all(|gap| (10_000..10_300).contains(gap)), "{gaps:?}");
        assert_eq!(error, Some(TransportError::TimedOut));
    }

    #[test]
    fn a_finished_peer_is_never_dialled_for() {
        assert_eq!(gaps(|| Link::Finished, || panic!("it dialled")), (vec![], None));
    }
}
