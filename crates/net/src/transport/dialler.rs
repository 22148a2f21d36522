//! When to dial and when to hang up: what the native and the browser's WebSocket share.

use std::time::Duration;

use lockstep_core::Random;

use super::datagrams::{DatagramConnector, DatagramPath};
use super::health::{HealthCheck, HealthGate, HealthRequest};
use super::quick_match::QuickMatch;
use super::{TransportError, timeouts};
use crate::{Endpoint, Link, Reason};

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

/// A platform's way to one room.
pub(super) trait Connector {
    type Socket: Socket;
    type HealthRequest: HealthRequest;
    type Datagrams: DatagramConnector;

    /// Dials the address that it was given, or the `room` that a quick match there has chosen.
    fn dial(&mut self, room: Option<&str>) -> Result<Self::Socket, TransportError>;

    /// Asks for the relay's `/health`, on a platform where a failed dial delays the next.
    fn request_health(&mut self) -> Option<Self::HealthRequest>;

    /// The way to the relay's datagrams, on a platform that has one.
    fn datagrams(&self) -> Option<Self::Datagrams> {
        None
    }
}

enum State<C: Connector> {
    Waiting {
        until: Duration,
    },
    CheckingHealth(HealthCheck<C::HealthRequest>),
    Dialling {
        socket: C::Socket,
        since: Duration,
    },
    Open {
        socket: C::Socket,
        since: Duration,
        baseline_check: Option<HealthCheck<C::HealthRequest>>,
        path: Option<DatagramPath<C::Datagrams>>,
    },
}

pub(super) struct Dialler<C: Connector> {
    connector: C,
    state: State<C>,
    backoff: Duration,
    jitter: Random,
    gate: HealthGate,
    quick_match: QuickMatch,
    error: Option<TransportError>,
}

impl<C: Connector> Dialler<C> {
    pub(super) fn new(connector: C) -> Self {
        let seed = super::secret().iter().fold(0, |seed, byte| seed << 8 | u64::from(*byte));
        Self {
            connector,
            state: State::Waiting { until: Duration::ZERO },
            backoff: timeouts::FIRST_BACKOFF,
            jitter: Random::new(seed),
            gate: HealthGate::new(),
            quick_match: QuickMatch::default(),
            error: None,
        }
    }

    #[cfg(feature = "websocket")]
    pub(super) fn connector(&self) -> &C {
        &self.connector
    }

    pub(super) fn connector_mut(&mut self) -> &mut C {
        &mut self.connector
    }

    pub(super) fn error(&self) -> Option<&TransportError> {
        self.error.as_ref()
    }

    pub(super) fn matched_room(&self) -> Option<&str> {
        self.quick_match.room()
    }

    pub(super) fn exchange(&mut self, now: Duration, peer: &mut dyn Endpoint) {
        self.receive(now, peer);
        if let State::Open { socket, path, .. } = &mut self.state {
            if let Some(path) = path {
                path.receive(now, peer);
            }
            while let Some(message) = peer.poll_transmit() {
                socket.send(message);
            }
            if let Some(path) = path {
                path.send(peer);
            }
        }
        match (peer.link(), &self.state) {
            (Link::Finished, _) => {
                self.state = State::Waiting { until: now };
                self.error = None;
            }
            (Link::Stale, State::Open { .. }) => self.fail(now, peer, TransportError::TimedOut),
            (_, State::Open { .. }) => self.poll_baseline_check(now),
            (_, State::Dialling { since, .. }) if now >= *since + timeouts::DIAL => {
                self.fail(now, peer, TransportError::TimedOut);
            }
            (_, State::Waiting { until }) if now >= *until => self.retry(now, peer),
            (_, State::CheckingHealth(check)) => match check.poll(now) {
                Some(answer) if self.gate.allows_dial(now, answer) => self.dial(now, peer),
                Some(_) => self.back_off(now),
                None => {}
            },
            (_, State::Dialling { .. } | State::Waiting { .. }) => {}
        }
    }

    fn retry(&mut self, now: Duration, peer: &mut dyn Endpoint) {
        if self.gate.wants_check()
            && let Some(check) = self.check_health(now)
        {
            self.state = State::CheckingHealth(check);
        } else {
            self.dial(now, peer);
        }
    }

    fn dial(&mut self, now: Duration, peer: &mut dyn Endpoint) {
        match self.connector.dial(self.quick_match.room()) {
            Ok(socket) => self.state = State::Dialling { socket, since: now },
            Err(error) => self.fail(now, peer, error),
        }
    }

    fn check_health(&mut self, now: Duration) -> Option<HealthCheck<C::HealthRequest>> {
        self.connector.request_health().map(|request| HealthCheck::new(now, request))
    }

    fn poll_baseline_check(&mut self, now: Duration) {
        if let State::Open { baseline_check, .. } = &mut self.state
            && let Some(answer) = baseline_check.as_ref().and_then(|check| check.poll(now))
        {
            *baseline_check = None;
            self.gate.set_baseline(answer);
        }
    }

    fn receive(&mut self, now: Duration, peer: &mut dyn Endpoint) {
        for _ in 0..MAX_UNREAD {
            let (State::Dialling { socket, .. } | State::Open { socket, .. }) = &mut self.state else { return };
            match socket.poll() {
                None => return,
                Some(SocketEvent::Opened) => self.open(now, peer),
                Some(SocketEvent::Message(message)) => self.on_message(now, &message, peer),
                Some(SocketEvent::Closed(error)) => self.fail(now, peer, error),
            }
        }
    }

    fn on_message(&mut self, now: Duration, message: &[u8], peer: &mut dyn Endpoint) {
        let farewell = Reason::from_message(message);
        if self.quick_match.redirects(message, farewell.as_ref()) {
            peer.disconnected(now);
            match self.quick_match.room() {
                Some(_) => self.state = State::Waiting { until: now },
                None => self.back_off(now),
            }
            return;
        }
        peer.receive(now, message);
        if let Some(reason) = farewell {
            self.fail(now, peer, TransportError::Dropped(reason));
        }
    }

    fn open(&mut self, now: Duration, peer: &mut dyn Endpoint) {
        if let State::Dialling { socket, .. } = self.take_state() {
            let path = self.connector.datagrams().map(DatagramPath::new);
            self.state = State::Open { socket, since: now, baseline_check: self.check_health(now), path };
            self.error = None;
            self.gate.on_opened();
            peer.connected(now);
        }
    }

    fn fail(&mut self, now: Duration, peer: &mut dyn Endpoint, error: TransportError) {
        if let State::Open { since, .. } = self.take_state() {
            peer.disconnected(now);
            if now >= since + timeouts::STEADY_AFTER {
                self.backoff = timeouts::FIRST_BACKOFF;
            }
        } else {
            self.gate.on_dial_failed(now);
        }
        self.error = Some(error);
        self.back_off(now);
    }

    fn back_off(&mut self, now: Duration) {
        // The jitter spreads out the peers of a relay that has just come back.
        self.state = State::Waiting { until: now + self.backoff.mul_f64(self.jitter.between(0.5, 1.0)) };
        self.backoff = (self.backoff * 2).min(timeouts::MAX_BACKOFF);
    }

    fn take_state(&mut self) -> State<C> {
        std::mem::replace(&mut self.state, State::Waiting { until: Duration::ZERO })
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::convert::Infallible;
    use std::ops::Range;
    use std::rc::Rc;

    use super::*;
    use crate::transport::health::Health::{self, NoAnswer, Opaque, Status};

    struct FakePeer {
        link: Link,
        is_connected: bool,
    }

    impl Endpoint for FakePeer {
        fn connected(&mut self, _: Duration) {
            assert!(!self.is_connected);
            self.is_connected = true;
        }

        fn disconnected(&mut self, _: Duration) {
            assert!(self.is_connected);
            self.is_connected = false;
        }

        fn receive(&mut self, _: Duration, _: &[u8]) {}

        fn poll_transmit(&mut self) -> Option<Vec<u8>> {
            None
        }

        fn link(&self) -> Link {
            self.link
        }
    }

    /// Gives its events, one a poll, and then nothing.
    impl Socket for std::vec::IntoIter<SocketEvent> {
        fn poll(&mut self) -> Option<SocketEvent> {
            self.next()
        }

        fn send(&mut self, _: Vec<u8>) {}
    }

    /// A native client whose every connection has the same events.
    struct Scripted {
        events: fn() -> Vec<SocketEvent>,
        now_ms: u64,
        dials_ms: Vec<u64>,
    }

    impl Connector for Scripted {
        type Socket = std::vec::IntoIter<SocketEvent>;
        type HealthRequest = Infallible;
        type Datagrams = Infallible;

        fn dial(&mut self, _: Option<&str>) -> Result<Self::Socket, TransportError> {
            self.dials_ms.push(self.now_ms);
            Ok((self.events)().into_iter())
        }

        fn request_health(&mut self) -> Option<Infallible> {
            None
        }
    }

    /// The milliseconds between dials over half a minute, and the last error.
    fn gaps(link: Link, events: fn() -> Vec<SocketEvent>) -> (Vec<u64>, Option<TransportError>) {
        let mut dialler = Dialler::new(Scripted { events, now_ms: 0, dials_ms: Vec::new() });
        let mut peer = FakePeer { link, is_connected: false };
        for now_ms in 0..30_000 {
            dialler.connector_mut().now_ms = now_ms;
            dialler.exchange(Duration::from_millis(now_ms), &mut peer);
        }
        (dialler.connector.dials_ms.windows(2).map(|pair| pair[1] - pair[0]).collect(), dialler.error)
    }

    #[test]
    fn the_wait_doubles_to_its_cap_however_connections_fail() {
        let refused = gaps(Link::Wanted, || vec![SocketEvent::Closed(TransportError::Http(503))]);
        let dropped = gaps(Link::Wanted, || vec![SocketEvent::Opened, SocketEvent::Closed(TransportError::Http(503))]);
        let stale = gaps(Link::Stale, || vec![SocketEvent::Opened]);
        assert_eq!((&refused.1, &stale.1), (&Some(TransportError::Http(503)), &Some(TransportError::TimedOut)));
        let told = gaps(Link::Wanted, || vec![SocketEvent::Opened, SocketEvent::Message(Reason::Silent.to_message())]);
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
        let (gaps, error) = gaps(Link::Wanted, Vec::new);
        assert!(gaps.len() == 2 && gaps.iter().all(|gap| (10_000..10_300).contains(gap)), "{gaps:?}");
        assert_eq!(error, Some(TransportError::TimedOut));
    }

    #[test]
    fn a_finished_peer_is_never_dialled_for() {
        assert_eq!(gaps(Link::Finished, || panic!("it dialled")), (vec![], None));
    }

    /// A page and its relay, which is down for a while.
    struct Page {
        now: Rc<Cell<f64>>,
        outage: Range<f64>,
        /// What `/health` gives before, during and after the outage. None hangs.
        health: [Option<Health>; 3],
        /// When a dial last failed, and how long after that the browser holds the next one back.
        penalty: Rc<Cell<Option<(f64, f64)>>>,
        /// Firefox's delay grows by half with each failure. 0 is a browser that has none.
        penalty_growth: f64,
    }

    struct PageSocket {
        now: Rc<Cell<f64>>,
        outage: Range<f64>,
        penalty: Rc<Cell<Option<(f64, f64)>>>,
        penalty_growth: f64,
        is_open: bool,
    }

    impl Connector for Page {
        type Socket = PageSocket;
        type HealthRequest = Option<Health>;
        type Datagrams = Infallible;

        fn dial(&mut self, _: Option<&str>) -> Result<PageSocket, TransportError> {
            Ok(PageSocket {
                now: Rc::clone(&self.now),
                outage: self.outage.clone(),
                penalty: Rc::clone(&self.penalty),
                penalty_growth: self.penalty_growth,
                is_open: false,
            })
        }

        fn request_health(&mut self) -> Option<Option<Health>> {
            let edges_passed = [self.outage.start, self.outage.end].into_iter().filter(|at| self.now.get() >= *at);
            Some(self.health[edges_passed.count()])
        }
    }

    impl HealthRequest for Option<Health> {
        fn poll(&self) -> Option<Health> {
            *self
        }
    }

    impl Socket for PageSocket {
        fn poll(&mut self) -> Option<SocketEvent> {
            let now = self.now.get();
            let is_down = self.outage.contains(&now);
            if self.is_open {
                return is_down.then(|| SocketEvent::Closed(TransportError::Lost("down".into())));
            }
            // Firefox forgets a failure a minute after its delay has ended.
            let penalty = self.penalty.get().filter(|(failed_at, delay)| now < failed_at + delay + 60.0);
            if penalty.is_some_and(|(failed_at, delay)| now < failed_at + delay) {
                return None;
            }
            if is_down {
                let delay = penalty.map_or(0.4, |(_, delay)| (delay * self.penalty_growth).min(60.0));
                self.penalty.set(Some((now, delay)));
                return Some(SocketEvent::Closed(TransportError::Unreachable("down".into())));
            }
            self.is_open = true;
            Some(SocketEvent::Opened)
        }

        fn send(&mut self, _: Vec<u8>) {}
    }

    const FIREFOX: f64 = 1.5;
    const NO_PENALTY: f64 = 0.0;
    const UP: Option<Health> = Some(Status(200));

    /// The most seconds that a page takes to connect once its relay is back, over outages of 1 s to 10 minutes.
    fn slowest_return(start: f64, health: [Option<Health>; 3], penalty_growth: f64) -> f64 {
        let seconds_to_return = |length: u32| {
            let now = Rc::new(Cell::new(0.0));
            let end = start + f64::from(length);
            let page =
                Page { now: Rc::clone(&now), outage: start..end, health, penalty: Rc::default(), penalty_growth };
            let mut dialler = Dialler::new(page);
            let mut peer = FakePeer { link: Link::Wanted, is_connected: false };
            while now.get() < end || !peer.is_connected {
                assert!(now.get() < end + 200.0, "it is locked out");
                now.set(now.get() + 0.02);
                dialler.exchange(Duration::from_secs_f64(now.get()), &mut peer);
            }
            now.get() - end
        };
        (1..600).step_by(7).map(seconds_to_return).fold(0.0, f64::max)
    }

    #[test]
    fn a_page_is_back_within_seconds_of_a_long_outage() {
        for (setting, health) in [
            ("no proxy", [UP, Some(NoAnswer), UP]),
            ("a proxy on the page's origin", [UP, Some(Status(503)), UP]),
            ("a proxy on another origin", [UP, Some(Opaque), UP]),
            ("a first-release relay on another origin", [Some(Opaque), Some(NoAnswer), Some(Opaque)]),
            ("that relay, upgraded", [Some(Opaque), Some(NoAnswer), UP]),
            ("the upgrade, undone", [UP, Some(NoAnswer), Some(Opaque)]),
            ("offline, with a proxy for the rooms alone", [Some(Status(404)), Some(NoAnswer), Some(Status(404))]),
        ] {
            let seconds = slowest_return(20.0, health, FIREFOX);
            assert!(seconds < 3.5, "{setting}: {seconds} s");
        }
        let opened_during_the_outage = slowest_return(0.0, [UP, Some(NoAnswer), UP], FIREFOX);
        assert!(opened_during_the_outage < 3.5, "{opened_during_the_outage} s");
        let requests_hang = slowest_return(20.0, [UP, None, UP], FIREFOX);
        assert!(requests_hang < 6.0, "{requests_hang} s");
    }

    #[test]
    fn without_health_checks_firefox_would_hold_the_page_back_for_most_of_a_minute() {
        assert!(slowest_return(20.0, [Some(NoAnswer); 3], FIREFOX) > 45.0);
    }

    #[test]
    fn a_health_check_that_never_reaches_the_relay_delays_nothing() {
        for answer in [UP, Some(Status(404)), Some(Status(503)), Some(Opaque), Some(NoAnswer), None] {
            let seconds = slowest_return(20.0, [answer; 3], NO_PENALTY);
            assert!(seconds < 1.8, "{answer:?}: {seconds} s");
        }
    }

    #[test]
    fn a_health_check_that_wrongly_says_down_does_not_lock_the_page_out() {
        for answer in [Some(Status(503)), Some(Opaque), Some(NoAnswer), None] {
            for start in [0.0, 20.0] {
                let seconds = slowest_return(start, [UP, answer, answer], FIREFOX);
                assert!(seconds < 87.0, "{answer:?}: {seconds} s");
            }
        }
    }
}
