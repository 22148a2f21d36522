use std::time::Duration;

use lockstep_core::Step;
use lockstep_physics_api::Rate;

const NANOS_IN_SECOND: u128 = 1_000_000_000;

/// The host's clock with its jumps taken out, so that a suspended process does not wake to find
/// that every timer has run out.
#[derive(Clone, Debug)]
pub(crate) struct SteadyClock {
    host: Option<Duration>,
    now: Duration,
    max_gap: Duration,
}

impl SteadyClock {
    pub(crate) fn new(max_gap: Duration) -> Self {
        Self { host: None, now: Duration::ZERO, max_gap }
    }

    pub(crate) fn read(&mut self, host: Duration) -> Duration {
        let last = self.host.unwrap_or(host);
        // A frame's timestamp may be a little older than a message's. That is no jump.
        if host >= last || last - host > self.max_gap {
            self.now += host.saturating_sub(last).min(self.max_gap);
            self.host = Some(host);
        }
        self.now
    }

    pub(crate) fn now(&self) -> Duration {
        self.now
    }

    /// What the host's clock shows at `time` of this one.
    pub(crate) fn to_host(&self, time: Duration) -> Duration {
        self.host.unwrap_or_default().saturating_add(time).saturating_sub(self.now)
    }
}

/// A rate limit, kept as the time at which the bucket is full again.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TokenBucket {
    full_at: Duration,
}

impl TokenBucket {
    /// Whether `cost` can be spent, if the bucket holds `burst`. Both are times of refilling.
    pub(crate) fn has(&self, now: Duration, cost: Duration, burst: Duration) -> bool {
        self.full_at.max(now) + cost <= now + burst
    }

    pub(crate) fn spend(&mut self, now: Duration, cost: Duration, burst: Duration) -> bool {
        let allowed = self.has(now, cost, burst);
        if allowed {
            self.full_at = self.full_at.max(now) + cost;
        }
        allowed
    }

    pub(crate) fn refund(&mut self, cost: Duration) {
        self.full_at = self.full_at.saturating_sub(cost);
    }
}

/// The time that `amount` takes at `per_second`.
pub(crate) fn time_for(amount: u64, per_second: u32) -> Duration {
    let nanos = u128::from(amount) * NANOS_IN_SECOND / u128::from(per_second.max(1));
    Duration::from_nanos(u64::try_from(nanos).unwrap_or(u64::MAX))
}

/// The steps in `time`, rounded up.
pub(crate) fn steps_in(time: Duration, rate: Rate) -> Step {
    Step::try_from((time.as_nanos() * u128::from(rate.get())).div_ceil(NANOS_IN_SECOND)).unwrap_or(Step::MAX)
}
