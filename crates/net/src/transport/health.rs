//! Keeps a page from dialling a relay that is down.
//!
//! A browser delays each new WebSocket by more after each one that failed: Firefox by up to a minute. It does not
//! delay a plain request, so after a failed dial the page polls the relay's `/health`, and dials when it is back.
//!
//! That request may never reach the relay, as a proxy or the page's own policy can stop it. So an answer counts only
//! if it differs from the one that came while the relay was up, and even then the page dials now and then.

// Only a browser sends these requests. The logic is built everywhere so that it can be tested natively.
#![cfg_attr(not(all(feature = "browser", target_arch = "wasm32")), allow(dead_code))]

use std::convert::Infallible;
use std::time::Duration;

use super::{quick_match, timeouts};

/// What came of a request for `/health`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Health {
    Status(u16),
    /// A server on another origin answered, and did not let the page read the status.
    Opaque,
    NoAnswer,
}

/// A request on its way. Dropping it cancels it.
pub(super) trait HealthRequest {
    fn poll(&self) -> Option<Health>;
}

/// For a platform that sends none.
impl HealthRequest for Infallible {
    fn poll(&self) -> Option<Health> {
        match *self {}
    }
}

pub(super) struct HealthCheck<R> {
    request: R,
    deadline: Duration,
}

impl<R: HealthRequest> HealthCheck<R> {
    pub(super) fn new(now: Duration, request: R) -> Self {
        Self { request, deadline: now + timeouts::HEALTH_CHECK }
    }

    pub(super) fn poll(&self, now: Duration) -> Option<Health> {
        self.request.poll().or((now >= self.deadline).then_some(Health::NoAnswer))
    }
}

/// Decides from the health checks whether a dial is worth its cost.
pub(super) struct HealthGate {
    /// The answer while a connection was last open.
    baseline: Health,
    outage: Option<Outage>,
}

/// The time from a failed dial until one succeeds.
struct Outage {
    last_answer: Option<Health>,
    hold: Duration,
    hold_until: Duration,
}

impl HealthGate {
    pub(super) fn new() -> Self {
        Self { baseline: Health::Status(200), outage: None }
    }

    pub(super) fn on_opened(&mut self) {
        self.outage = None;
    }

    pub(super) fn set_baseline(&mut self, answer: Health) {
        self.baseline = answer;
    }

    pub(super) fn on_dial_failed(&mut self, now: Duration) {
        let hold = timeouts::FIRST_HOLD;
        self.outage.get_or_insert(Outage { last_answer: None, hold, hold_until: now + hold });
    }

    /// Whether to check before the next dial. It is no use if even a working relay gave no answer.
    pub(super) fn wants_check(&self) -> bool {
        self.outage.is_some() && self.baseline != Health::NoAnswer
    }

    /// Takes the answer to such a check, and says whether to dial.
    pub(super) fn allows_dial(&mut self, now: Duration, answer: Health) -> bool {
        let Some(outage) = &mut self.outage else { return true };
        let is_failure = !matches!(answer, Health::Status(..500));
        let seems_down = is_failure && answer != self.baseline;
        // The relay that comes back may be of another release, whose answer reads differently.
        let has_changed = outage.last_answer.is_some_and(|last| last != answer) && answer != Health::NoAnswer;
        outage.last_answer = Some(answer);
        if !seems_down || has_changed {
            return true;
        }
        if now < outage.hold_until {
            return false;
        }
        outage.hold = (outage.hold * 2).min(timeouts::MAX_HOLD);
        outage.hold_until = now + outage.hold;
        true
    }
}

/// Where the relay of a room has its `/health`. A proxy may have put both under a prefix.
pub(super) fn health_url(room_url: &str) -> Option<String> {
    let (scheme, rest) = room_url.split_once("://")?;
    let scheme = if scheme == "wss" { "https" } else { "http" };
    let rest = rest.split('?').next()?.trim_end_matches('/');
    let host = rest.split('/').next()?;
    let relay = rest.rsplit_once("/rooms/").map(|(relay, _)| relay).or(quick_match::relay_of(rest));
    Some(format!("{scheme}://{}/health", relay.unwrap_or(host)))
}

#[test]
fn the_health_check_goes_beside_the_rooms_and_carries_no_query() {
    for (room, health) in [
        ("ws://127.0.0.1:8787/rooms/lobby", "http://127.0.0.1:8787/health"),
        ("wss://play.example/relay/rooms/a?ticket=/rooms/b", "https://play.example/relay/health"),
        ("wss://play.example/relay/match/duel?seats=2", "https://play.example/relay/health"),
        ("wss://play.example/rooms/rooms/", "https://play.example/health"),
        ("ws://rooms/rewritten", "http://rooms/health"),
    ] {
        assert_eq!(health_url(room).as_deref(), Some(health));
    }
}
