//! Says what a peer waits for, and decides when it has waited too long.

use std::mem::discriminant;
use std::time::Duration;

use lockstep3d::net::Wait;

/// A wait shorter than this is not mentioned.
const FIRST_REMINDER: Duration = Duration::from_secs(2);
const REMINDER_INTERVAL: Duration = Duration::from_secs(10);

/// Every time is since the program's start.
#[derive(Default)]
pub struct Waiting {
    current: Option<Current>,
    progress_at: Duration,
    /// When the last wait whose end was known ends, or ended.
    known_end: Duration,
}

struct Current {
    wait: Wait,
    since: Duration,
    remind_at: Duration,
}

impl Waiting {
    pub fn on_progress(&mut self, now: Duration) {
        self.progress_at = now;
    }

    /// Takes what the peer waits for now, and gives a reminder for the user if one is due.
    pub fn on_frame(&mut self, wait: Option<Wait>, now: Duration) -> Option<String> {
        match wait {
            Some(Wait::AbsentPlayer { at_most, .. }) => self.expect_end(at_most, now),
            _ => self.expect_end(Duration::ZERO, now),
        }
        let Some(wait) = wait else {
            self.current = None;
            return None;
        };
        self.current.take_if(|current| discriminant(&current.wait) != discriminant(&wait));
        let current = self.current.get_or_insert(Current { wait, since: now, remind_at: now + FIRST_REMINDER });
        current.wait = wait;
        if now < current.remind_at {
            return None;
        }
        current.remind_at = now + REMINDER_INTERVAL;
        self.describe(now)
    }

    fn expect_end(&mut self, time_left: Duration, now: Duration) {
        self.known_end = if time_left.is_zero() { self.known_end.min(now) } else { now + time_left };
    }

    /// Such as "waiting for a snapshot (12 s so far)".
    pub fn describe(&self, now: Duration) -> Option<String> {
        let Current { wait, since, .. } = self.current.as_ref()?;
        Some(format!("waiting for {wait} ({:.0} s so far)", (now - *since).as_secs_f64()))
    }

    /// The time since the last progress.
    pub fn stalled_for(&self, now: Duration) -> Duration {
        now - self.progress_at
    }

    /// The same, counted only from the end of a wait whose end was known.
    pub fn overdue_for(&self, now: Duration) -> Duration {
        now.saturating_sub(self.progress_at.max(self.known_end))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const fn seconds(count: u64) -> Duration {
        Duration::from_secs(count)
    }

    #[test]
    fn a_wait_is_mentioned_after_two_seconds_and_then_every_ten() {
        let mut waiting = Waiting::default();
        let reminded = (0..25).filter(|time| waiting.on_frame(Some(Wait::Snapshot), seconds(*time)).is_some());
        assert!(reminded.eq([2, 12, 22]));
        assert_eq!(waiting.describe(seconds(24)), Some(format!("waiting for {} (24 s so far)", Wait::Snapshot)));
        assert_eq!((waiting.on_frame(None, seconds(32)), waiting.describe(seconds(32))), (None, None));
    }

    #[test]
    fn a_wait_whose_end_is_known_is_overdue_only_from_that_end() {
        let mut waiting = Waiting::default();
        waiting.expect_end(seconds(80), seconds(1));
        assert_eq!((waiting.stalled_for(seconds(50)), waiting.overdue_for(seconds(50))), (seconds(50), seconds(0)));

        waiting.expect_end(Duration::ZERO, seconds(90));
        assert_eq!(waiting.overdue_for(seconds(90)), seconds(9));
    }
}
