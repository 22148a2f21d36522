use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::limits::{MAX_JOIN_PAYLOAD, MAX_PLAYERS};
use crate::{PlayerId, Presence, Random, Refusal};

/// The high half of a fresh id. 0 is for the ids that users choose, and players follow the game.
const GAME_SPAWNER: u32 = 1;
const FIRST_PLAYER_SPAWNER: u32 = 2;

/// What every game keeps beside its own state. It is hashed and saved with it.
// Stored in saved states: its fields are frozen.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Ledger {
    pub(crate) random: Random,
    pub(crate) players: BTreeMap<PlayerId, Player>,
    /// The highest id that has left. Only higher ones may join, so none is used again.
    pub(crate) departed: Option<PlayerId>,
    pub(crate) game_ids: u32,
    pub(crate) finished: bool,
    pub(crate) resting: bool,
    /// The players who are not here. It is hashed and saved apart, and only when it is not empty, so
    /// that a game without presence keeps its hashes and its bytes.
    #[serde(skip)]
    pub(crate) absent: BTreeMap<PlayerId, Presence>,
    /// Those whom the rules have turned away and who have yet to leave, each with the cause. It is hashed and
    /// saved apart too. A newcomer starts from a snapshot that is later than their join, and reads it here.
    #[serde(skip)]
    pub(crate) turned_away: BTreeMap<PlayerId, String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Player {
    pub(crate) payload: Vec<u8>,
    fresh_ids: u32,
}

impl Ledger {
    pub(crate) fn new(seed: u64) -> Self {
        Self {
            random: Random::new(seed),
            players: BTreeMap::new(),
            departed: None,
            game_ids: 0,
            finished: false,
            resting: false,
            absent: BTreeMap::new(),
            turned_away: BTreeMap::new(),
        }
    }

    pub(crate) fn admit(&mut self, player: PlayerId, payload: &[u8]) -> Result<(), Refusal> {
        let obstacles = [
            (self.players.contains_key(&player), "they are in the game already"),
            (Some(player) <= self.departed, "the number is not above every one that has left"),
            (self.players.len() == MAX_PLAYERS, "the game is full"),
            (payload.len() > MAX_JOIN_PAYLOAD, "the payload is too long"),
            (player.get().checked_add(FIRST_PLAYER_SPAWNER).is_none(), "the number is too large"),
        ];
        if let Some((_, obstacle)) = obstacles.into_iter().find(|(applies, _)| *applies) {
            return Err(Refusal::CannotJoin(player, obstacle));
        }
        self.players.insert(player, Player { payload: payload.to_vec(), fresh_ids: 0 });
        Ok(())
    }

    pub(crate) fn dismiss(&mut self, player: PlayerId) {
        self.players.remove(&player);
        self.absent.remove(&player);
        self.departed = self.departed.max(Some(player));
    }

    pub(crate) fn turn_away(&mut self, player: PlayerId, cause: &Refusal) {
        self.dismiss(player);
        self.turned_away.insert(player, cause.to_string());
        if self.turned_away.len() > MAX_PLAYERS {
            self.turned_away.pop_first();
        }
    }

    pub(crate) fn presence(&self, player: PlayerId) -> Option<Presence> {
        self.players.contains_key(&player).then(|| self.absent.get(&player).copied().unwrap_or_default())
    }

    pub(crate) fn set_presence(&mut self, player: PlayerId, presence: Presence) {
        match presence {
            Presence::Here => self.absent.remove(&player),
            _ => self.absent.insert(player, presence),
        };
    }

    pub(crate) fn require(&self, player: PlayerId) -> Result<(), Refusal> {
        if self.players.contains_key(&player) { Ok(()) } else { Err(Refusal::NoPlayer(player)) }
    }

    /// Each spawner counts for itself, so a late input of one does not renumber another's bodies.
    pub(crate) fn fresh_id(&mut self, spawner: Option<PlayerId>) -> u64 {
        let (spawner, count) = match spawner.and_then(|id| Some((id, self.players.get_mut(&id)?))) {
            Some((id, player)) => (id.get() + FIRST_PLAYER_SPAWNER, &mut player.fresh_ids),
            None => (GAME_SPAWNER, &mut self.game_ids),
        };
        let number = *count;
        *count = count.wrapping_add(1);
        u64::from(spawner) << 32 | u64::from(number)
    }
}
