//! Which of the other players are hidden or away, as the sequencer last said.

use std::collections::BTreeMap;
use std::time::Duration;

use lockstep_core::{PlayerId, Presence};

use super::events::Events;
use super::status::SessionEvent;
use crate::wire::Absence;

#[derive(Default)]
pub(super) struct Roster {
    absent: BTreeMap<u32, Absent>,
}

struct Absent {
    presence: Presence,
    held_until: Duration,
}

impl Roster {
    /// Takes the whole list, and reports each change. One that `is_seated` denies has left, not returned.
    pub(super) fn update(
        &mut self,
        now: Duration,
        absences: impl IntoIterator<Item = Absence>,
        is_seated: impl Fn(u32) -> bool,
        events: &mut Events,
    ) {
        let absent = absences.into_iter().map(|Absence { player, presence, held_ms }| {
            (player, Absent { presence, held_until: now.saturating_add(Duration::from_millis(held_ms)) })
        });
        let before = Self { absent: std::mem::replace(&mut self.absent, absent.collect()) };
        let returned = before.absent.keys().filter(|player| !self.absent.contains_key(player) && is_seated(**player));
        for &player in returned.chain(self.absent.keys()) {
            let presence = self.presence(player);
            if presence != before.presence(player) {
                events.push(SessionEvent::Presence { player: PlayerId::new(player), presence });
            }
        }
    }

    pub(super) fn presence(&self, player: u32) -> Presence {
        self.absent.get(&player).map_or(Presence::Here, |absent| absent.presence)
    }

    /// The player who is away and whose seat is held the longest, with the time that is left.
    pub(super) fn longest_hold(&self, now: Duration) -> Option<(PlayerId, Duration)> {
        let away =
            self.absent.iter().filter(|(_, absent)| absent.presence == Presence::Away && absent.held_until > now);
        let (player, absent) = away.max_by_key(|(_, absent)| absent.held_until)?;
        Some((PlayerId::new(*player), absent.held_until - now))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn update(roster: &mut Roster, absent: &[(u32, Presence)]) -> Vec<(u32, Presence)> {
        let mut events = Events::default();
        let absences = absent.iter().map(|&(player, presence)| Absence { player, presence, held_ms: 9_000 });
        roster.update(Duration::ZERO, absences, |player| player != 7, &mut events);
        let changes = std::iter::from_fn(|| events.pop()).map(|event| match event {
            SessionEvent::Presence { player, presence } => (player.get(), presence),
            other => panic!("{other:?}"),
        });
        changes.collect()
    }

    #[test]
    fn only_changes_are_reported_and_a_player_who_left_has_not_returned() {
        use Presence::*;
        let mut roster = Roster::default();
        assert_eq!(update(&mut roster, &[(1, Hidden), (2, Away), (7, Away)]), [(1, Hidden), (2, Away), (7, Away)]);
        assert_eq!(update(&mut roster, &[(1, Away), (2, Away), (7, Away)]), [(1, Away)]);
        assert_eq!(update(&mut roster, &[(1, Away)]), [(2, Here)]);
    }

    #[test]
    fn a_hold_runs_down() {
        let mut roster = Roster::default();
        update(&mut roster, &[(1, Presence::Hidden), (2, Presence::Away)]);
        assert_eq!(roster.longest_hold(Duration::from_secs(4)), Some((PlayerId::new(2), Duration::from_secs(5))));
        assert_eq!(roster.longest_hold(Duration::from_secs(9)), None);
    }
}
