//! A room that is not open yet: it chooses the peer whose game it will be created from.

use std::cmp::Reverse;
use std::time::Duration;

use super::connection::Connection;
use super::connections::{Connections, PendingBlob};
use super::output::ConnectionId;
use crate::Limits;
use crate::timeouts::{AUTHORITY_RETURN, GATHERING};
use crate::wire::{Position, ProviderRequest};

#[derive(Default)]
pub(super) struct Gathering {
    /// When the first peer came back from an earlier room.
    since: Option<Duration>,
    /// The peer that took the room back. No other's epoch outranks its turns.
    reclaimer: Option<ConnectionId>,
    offer: Option<PendingBlob>,
}

impl Gathering {
    pub(super) fn reclaimed_by(reclaimer: ConnectionId) -> Self {
        Self { reclaimer: Some(reclaimer), ..Self::default() }
    }

    /// The peer that was asked for its offer, if it is too slow in sending it.
    pub(super) fn stalled_creator(&self, now: Duration, connections: &Connections) -> Option<ConnectionId> {
        self.offer.filter(|offer| !offer.is_coming(now, connections)).map(|offer| offer.provider())
    }

    pub(super) fn awaits(&self, provider: ConnectionId, id: u32) -> bool {
        self.offer.is_some_and(|offer| offer.is(provider, id))
    }

    /// Asks the peer with the best game for its offer, once the others have had their time.
    pub(super) fn advance(&mut self, now: Duration, connections: &mut Connections, limits: &Limits) {
        if connections.waiting().next().is_none() {
            *self = Self::default();
            return;
        }
        let Some(creator) = self.choose(now, connections) else {
            self.offer = None;
            return;
        };
        if self.offer.is_none_or(|offer| offer.provider() != creator) {
            // Beside its turns' bytes, an offer has their numbers, a config and a chain.
            let limit = limits.setup_bytes.saturating_add(limits.history_bytes.saturating_mul(3));
            self.offer = connections.request_blob(now, creator, ProviderRequest::Offer, limit);
        }
    }

    /// The peer to ask, unless it must wait for more to come.
    fn choose(&mut self, now: Duration, connections: &Connections) -> Option<ConnectionId> {
        let has_returners = positions(connections).next().is_some();
        let waited = if has_returners { now - *self.since.get_or_insert(now) } else { Duration::MAX };
        let authority = best_candidate(connections, self.reclaimer, |peer| peer.caller().is_authority());
        if let Some((authority, Some(_))) = authority {
            return Some(authority);
        }
        if connections.is_authority_awaited() {
            return authority.filter(|_| waited >= AUTHORITY_RETURN).map(|(authority, _)| authority);
        }
        let (creator, game) = best_candidate(connections, self.reclaimer, |_| true)?;
        let is_complete = game.is_some_and(|game| are_all_seats_back(&game, connections));
        (is_complete || waited >= GATHERING).then_some(creator)
    }
}

/// The game that a peer could create the room from.
fn game_of(connection: &Connection) -> Option<Position> {
    connection.hello()?.position.filter(|position| position.has_world)
}

fn positions(connections: &Connections) -> impl Iterator<Item = Position> {
    connections.waiting().filter_map(|(_, connection)| connection.hello()?.position)
}

/// Within a game the latest epoch wins, between games the longest, then an authority, then the first to connect.
fn best_candidate(
    connections: &Connections,
    reclaimer: Option<ConnectionId>,
    is_eligible: fn(&Connection) -> bool,
) -> Option<(ConnectionId, Option<Position>)> {
    let eligible = || connections.waiting().filter(|(_, connection)| is_eligible(connection));
    let is_of_latest_epoch = |game: &Position| {
        let mut others = eligible().filter_map(|(_, other)| game_of(other));
        others.all(|other| other.room != game.room || other.epoch <= game.epoch)
    };
    let (id, best) = eligible().max_by_key(|(id, connection)| {
        let game = game_of(connection).filter(|game| reclaimer == Some(*id) || is_of_latest_epoch(game));
        (game.map(|game| game.turn), connection.caller().is_authority(), Reverse(connection.arrival()))
    })?;
    Some((id, game_of(best)))
}

fn are_all_seats_back(game: &Position, connections: &Connections) -> bool {
    let back = positions(connections).filter(|position| position.room == game.room && position.is_seated);
    back.count() >= game.seats as usize
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_support::hello;

    fn position(room: u8, epoch: u32, turn: u64, seats: u32) -> Option<Position> {
        Some(Position { room: [room; 32], epoch, turn, hash: [0; 32], seats, is_seated: true, has_world: true })
    }

    /// The peer that has been asked for its offer at each of `times`.
    fn creators(positions: &[Option<Position>], times: &[Duration]) -> Vec<Option<u64>> {
        let (mut gathering, mut connections) = (Gathering::default(), Connections::default());
        for (id, position) in (0..).map(ConnectionId).zip(positions) {
            connections.add(Duration::ZERO, id, Default::default());
            connections.get_mut(id).unwrap().on_hello(hello(*position));
        }
        let advance = |now: &Duration| {
            gathering.advance(*now, &mut connections, &Limits::default());
            gathering.offer.map(|offer| offer.provider().0)
        };
        times.iter().map(advance).collect()
    }

    #[test]
    fn the_first_of_some_newcomers_is_asked_at_once() {
        assert_eq!(creators(&[None, None], &[Duration::ZERO]), [Some(0)]);
    }

    #[test]
    fn a_game_waits_for_its_missing_seats_but_not_for_long() {
        let one_of_two = [None, position(1, 0, 50, 2)];
        assert_eq!(creators(&one_of_two, &[Duration::ZERO, GATHERING]), [None, Some(1)]);
    }

    #[test]
    fn a_later_epoch_beats_more_turns_of_the_same_game_only() {
        let same_game = [position(1, 0, 90, 2), position(1, 1, 50, 2)];
        assert_eq!(creators(&same_game, &[Duration::ZERO]), [Some(1)]);
        let two_games = [position(1, 0, 90, 1), position(2, 1, 50, 1)];
        assert_eq!(creators(&two_games, &[Duration::ZERO]), [Some(0)]);
    }
}
