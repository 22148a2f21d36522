use std::collections::BTreeMap;

/// What a sequencer hands out to be written, all of it or none. It is for `lockstep-relay`.
#[derive(Clone, Debug, Default)]
pub struct RoomChanges {
    /// Whether every earlier part is to be deleted first.
    pub is_new_game: bool,
    /// It replaces the last.
    pub head: Vec<u8>,
    /// By number. One with no bytes is to be deleted.
    pub parts: BTreeMap<i64, Option<Vec<u8>>>,
    /// The size of the whole room afterwards.
    pub room_bytes: usize,
}

impl RoomChanges {
    /// Adds `later` to what is waiting to be written.
    pub fn merge(waiting: &mut Option<Self>, mut later: Self) {
        if let Some(mut earlier) = waiting.take().filter(|_| !later.is_new_game) {
            earlier.parts.extend(later.parts);
            later.parts = earlier.parts;
            later.is_new_game = earlier.is_new_game;
        }
        *waiting = Some(later);
    }

    /// The bytes to write.
    pub fn size(&self) -> usize {
        self.head.len() + self.parts.values().flatten().map(Vec::len).sum::<usize>()
    }
}
