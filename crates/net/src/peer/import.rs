//! Puts a record into turns, so that a room can be created from it.

use std::collections::BTreeSet;
use std::sync::Arc;

use lockstep_core::{Action, Game, PlayerId, Record, ResumeError, Step, encode_data};

use super::log::TurnLog;
use crate::Limits;
use crate::abilities::Abilities;
use crate::chain::{Change, Turn, TurnInput};
use crate::wire::{self, Digest, PeerLimits, RoomConfig};

/// The hash of no known token, for seats that nobody can take.
const NOBODY: Digest = [0; 32];

/// A room that has a record as its past.
pub(super) struct Imported {
    pub(super) config: RoomConfig,
    pub(super) log: TurnLog,
    pub(super) player: Option<PlayerId>,
}

/// Who goes on with the record's game.
pub(super) enum Claim {
    Player(PlayerId),
    FirstPlayer,
    Nobody,
}

/// An entry as a turn holds it.
struct Item {
    step: Step,
    player: u32,
    content: Content,
}

enum Content {
    Input(Vec<u8>),
    Change(Change),
}

/// Makes the room of `record`, in which only the claimed seat is left, under `token`. `config` is
/// that of a new room for the same game; its turns are shortened if the entries do not fit them.
pub(super) fn import<G: Game>(
    record: &Record<G>,
    claim: Claim,
    token: &Digest,
    config: RoomConfig,
) -> Result<Imported, ResumeError> {
    let mut players = players_at_end(record)?;
    let player = match claim {
        Claim::Player(player) if !players.contains(&player) => return Err(ResumeError::NoPlayer(player)),
        Claim::Player(player) => Some(player),
        Claim::FirstPlayer => players.first().copied(),
        Claim::Nobody => None,
    };
    players.retain(|other| Some(*other) != player);

    let items = record.entries.iter().map(|(step, entry)| {
        let (step, is_own, player) = (*step, Some(entry.player) == player, entry.player.get());
        let content = match &entry.action {
            Action::Input(input) => {
                Content::Input(encode_data(input).map_err(|_| refusal(step, "an input cannot be sent as postcard"))?)
            }
            Action::Join(payload) => {
                let token = if is_own { wire::digest(token) } else { NOBODY };
                Content::Change(Change::Join { player, token, payload: payload.clone() })
            }
            Action::Subject(subject) => Content::Change(Change::Subject { player, subject: subject.clone() }),
            Action::Presence(presence) => Content::Change(Change::Presence { player, presence: *presence }),
            Action::Leave => Content::Change(Change::Leave { player }),
            _ => unreachable!("this crate is pinned to the version of lockstep-core whose actions it knows"),
        };
        Ok(Item { step, player, content })
    });
    let items = items.collect::<Result<Vec<_>, ResumeError>>()?;
    let (config, log) = build_room(&items, record.steps, &players, token, config)?;
    Ok(Imported { config, log, player })
}

fn refusal(step: Step, cause: &'static str) -> ResumeError {
    ResumeError::NotInTurns { step, cause }
}

/// Also refuses any entry that a room would not have let through.
fn players_at_end<G: Game>(record: &Record<G>) -> Result<BTreeSet<PlayerId>, ResumeError> {
    let (mut players, mut last_to_join) = (BTreeSet::new(), None);
    for (step, entry) in &record.entries {
        match entry.action {
            Action::Join(_) if Some(entry.player) <= last_to_join => {
                return Err(refusal(*step, "a player joins with a number that is not above all before it"));
            }
            Action::Join(_) => {
                players.insert(entry.player);
                last_to_join = Some(entry.player);
            }
            _ if !players.contains(&entry.player) => {
                return Err(refusal(*step, "a player acts who is not in the game"));
            }
            Action::Leave => _ = players.remove(&entry.player),
            _ => {}
        }
    }
    Ok(players)
}

fn build_room(
    items: &[Item],
    steps: Step,
    leavers: &BTreeSet<PlayerId>,
    token: &Digest,
    mut config: RoomConfig,
) -> Result<(RoomConfig, TurnLog), ResumeError> {
    if let Some(pair) = items.windows(2).find(|pair| pair[0].order() > pair[1].order()) {
        return Err(refusal(
            pair[1].step,
            "the entries are not in a room's order: joins, subjects, presence, inputs, leaves",
        ));
    }
    let fits = |turn_steps: &u8| items.iter().all(|item| item.fits((*turn_steps).into()));
    config.turn_steps = (1..=config.turn_steps).rev().find(fits).unwrap_or(1);
    let turn_steps = config.turn_steps();

    let mut turns: Vec<(u64, Arc<[u8]>)> = Vec::new();
    for items in items.chunk_by(|a, b| a.step / turn_steps == b.step / turn_steps) {
        let turn = turn_of(items, turn_steps);
        if has_inputs_with_join(&turn) {
            config.set_needs(config.needs().union(Abilities::INPUTS_WITH_JOIN));
        }
        turns.push((items[0].step / turn_steps, turn.to_bytes().into()));
    }
    // One more turn follows the record, for those who are not coming back.
    let end = steps.div_ceil(turn_steps).max(turns.last().map_or(0, |(number, _)| number + 1));
    let changes = leavers.iter().map(|player| Change::Leave { player: player.get() }).collect();
    turns.push((end, Turn { inputs: Vec::new(), changes }.to_bytes().into()));

    // Another record, or another player's copy of this one, must not pass for the same room.
    let mut id = blake3::Hasher::new_derive_key("lockstep id of a room made from a record");
    id.update(token);
    for (number, bytes) in &turns {
        id.update(&number.to_le_bytes()).update(bytes);
    }
    config.room = id.finalize().into();

    // The sequencer is offered none of these turns, so they need not meet its limits on a message.
    let (mut log, limits) = (TurnLog::new(&config), PeerLimits::new(&Limits::default(), 0));
    for (number, bytes) in &turns {
        let step = config.step_of(*number);
        log.push(*number, bytes, &config, &limits).map_err(|_| refusal(step, "it has more players than a room can"))?;
        if log.is_too_long() {
            return Err(refusal(step, "it is longer than a room keeps a record of"));
        }
    }
    Ok((config, log))
}

impl Item {
    /// Its place in the order in which a turn's entries are applied.
    fn order(&self) -> (Step, u8) {
        let rank = match self.content {
            Content::Change(Change::Join { .. }) => 0,
            Content::Change(Change::Subject { .. }) => 1,
            Content::Change(Change::Presence { .. }) => 2,
            Content::Input(_) => 3,
            Content::Change(_) => 4,
        };
        (self.step, rank)
    }

    /// Whether turns of this length can apply it at its step.
    fn fits(&self, turn_steps: Step) -> bool {
        match self.content {
            Content::Input(_) => true,
            Content::Change(Change::Leave { .. }) => (self.step + 1).is_multiple_of(turn_steps),
            Content::Change(_) => self.step.is_multiple_of(turn_steps),
        }
    }
}

fn turn_of(items: &[Item], turn_steps: Step) -> Turn<'_> {
    let mut turn = Turn::default();
    for item in items {
        match &item.content {
            Content::Input(bytes) => {
                turn.inputs.push(TurnInput { player: item.player, offset: (item.step % turn_steps) as u8, bytes });
            }
            Content::Change(change) => turn.changes.push(change.clone()),
        }
    }
    turn
}

fn has_inputs_with_join(turn: &Turn) -> bool {
    turn.changes.iter().any(|change| {
        matches!(change, Change::Join { player, .. } if turn.inputs.iter().any(|input| input.player == *player))
    })
}
