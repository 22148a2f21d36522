//! A turn, as the entries of a game.

use std::ops::Range;

use lockstep_core::{Entry, Game, PlayerId, Step, decode_data};

use crate::chain::{Change, Turn};

/// A turn's entries in the order in which they are applied, without the inputs that cannot be decoded.
pub(super) fn entries<G: Game>(turn: &Turn, steps: &Range<Step>) -> Vec<(Step, Entry<G::Input>)> {
    let (first_step, last_step) = (steps.start, steps.end - 1);
    let (mut entries, mut subjects, mut presences, mut leaves) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for change in &turn.changes {
        match change {
            Change::Join { player, payload, .. } => {
                entries.push((first_step, Entry::join(PlayerId::new(*player), payload.as_slice())));
            }
            Change::Subject { player, subject } if G::declaration().hears_subjects => {
                subjects.push((first_step, Entry::subject(PlayerId::new(*player), subject)));
            }
            Change::Presence { player, presence } => {
                presences.push((first_step, Entry::presence(PlayerId::new(*player), *presence)));
            }
            Change::Leave { player } => leaves.push((last_step, Entry::leave(PlayerId::new(*player)))),
            Change::Epoch | Change::Snapshot | Change::Subject { .. } => {}
        }
    }
    entries.append(&mut subjects);
    entries.append(&mut presences);
    for input in &turn.inputs {
        if let Ok(value) = decode_data(input.bytes) {
            let step = last_step.min(first_step + Step::from(input.offset));
            entries.push((step, Entry::input(PlayerId::new(input.player), value)));
        }
    }
    entries.append(&mut leaves);
    entries.sort_by_key(|(step, _)| *step);
    entries
}
