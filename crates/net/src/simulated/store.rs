//! One room's store, in memory.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::{RoomChanges, Sequencer, StoredGame};

/// As in a relay.
const WRITE_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(super) struct SimulatedStore {
    head: Option<Vec<u8>>,
    parts: BTreeMap<i64, Vec<u8>>,
    next_write_at: Duration,
}

impl SimulatedStore {
    pub(super) fn read(&self) -> Option<StoredGame> {
        let game = StoredGame::read(self.head.as_ref()?, self.parts.clone());
        Some(game.expect("a sequencer's changes add up to a game"))
    }

    pub(super) fn write_if_due(&mut self, now: Duration, sequencer: &mut Sequencer) {
        if now >= self.next_write_at {
            self.next_write_at = now + WRITE_INTERVAL;
            self.write(sequencer.take_changes());
        }
    }

    pub(super) fn write(&mut self, changes: Option<RoomChanges>) {
        let Some(RoomChanges { is_new_game, head, parts, .. }) = changes else { return };
        if is_new_game {
            self.parts.clear();
        }
        self.head = Some(head);
        for (number, part) in parts {
            match part {
                Some(bytes) => self.parts.insert(number, bytes),
                None => self.parts.remove(&number),
            };
        }
    }
}
