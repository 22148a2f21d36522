//! Passes each player's nickname on to the peers. Nicknames are not in the turns.

use std::collections::BTreeMap;

use super::connections::Connections;
use super::seats::{Occupancy, Seats};
use crate::Limits;
use crate::wire::Down;

#[derive(Default)]
pub(super) struct Nicknames {
    /// By player. One outlasts its player's connection, for as long as the seat is held.
    by_player: BTreeMap<u32, Nickname>,
    /// Goes up with every change.
    version: u64,
}

struct Nickname {
    text: String,
    version: u64,
}

impl Nicknames {
    /// Sends each peer the changes that it lacks. Of a player's changes since the last call only the
    /// latest goes, so that nobody can flood the room with them.
    pub(super) fn update(&mut self, seats: &Seats, connections: &mut Connections, limits: &Limits) {
        self.by_player.retain(|player, _| seats.contains(*player));
        for (player, occupancy) in seats.iter() {
            if let Occupancy::Connected(id) = occupancy
                && let Some(text) = connections.get(id).and_then(|connection| connection.nickname())
                && self.by_player.get(&player).is_none_or(|known| known.text != text)
            {
                self.version += 1;
                self.by_player.insert(player, Nickname { text: text.to_owned(), version: self.version });
            }
        }

        let mut oldest_first: Vec<_> = self.by_player.iter().collect();
        oldest_first.sort_by_key(|(_, nickname)| nickname.version);
        for (&player, Nickname { text, version }) in oldest_first {
            for id in connections.ids_where(|to| to.lacks_nickname(*version) && to.can_send(limits)) {
                connections.send(id, &Down::Nickname { player, text });
                if let Some(connection) = connections.get_mut(id) {
                    connection.on_nickname_sent(*version);
                }
            }
        }
    }
}
