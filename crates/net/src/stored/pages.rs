//! A game's turns and verdicts, packed into pages. They are the same in memory and in the store.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::wire::{self, Hashes};

/// The open page is written again with every head, and a sealed one costs a row. This weighs the one against the other.
const PAGE_BYTES: usize = 1 << 10;

// Stored: its variants are frozen.
#[derive(Serialize, Deserialize)]
enum Item<'a> {
    Turn {
        number: u64,
        bytes: &'a [u8],
    },
    /// It replaces any earlier one on its step.
    Verdict(Hashes),
}

/// Items, one after another, from a turn on.
// Stored: its fields are frozen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Page {
    first_turn: u64,
    items: Vec<u8>,
}

pub(crate) struct Pages {
    /// By first turn.
    sealed: BTreeMap<u64, Vec<u8>>,
    sealed_bytes: usize,
    open: Page,
}

impl Pages {
    pub(crate) fn starting_at(first_turn: u64) -> Self {
        Self::of(BTreeMap::new(), Page { first_turn, items: Vec::new() })
    }

    pub(super) fn of(sealed: BTreeMap<u64, Vec<u8>>, open: Page) -> Self {
        Self { sealed_bytes: sealed.values().map(Vec::len).sum(), sealed, open }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.sealed_bytes + self.open.items.len()
    }

    pub(crate) fn open_page(&self) -> &Page {
        &self.open
    }

    /// The sealed pages from this first turn on, each with its own.
    pub(crate) fn sealed_from(&self, first_turn: u64) -> impl Iterator<Item = (u64, &[u8])> {
        self.sealed.range(first_turn..).map(|(first_turn, items)| (*first_turn, items.as_slice()))
    }

    /// Adds a turn, empty or not. If that seals a page, it gives the page's first turn.
    pub(crate) fn push_turn(&mut self, number: u64, bytes: &[u8]) -> Option<u64> {
        let is_full = self.open.items.len() >= PAGE_BYTES && number > self.open.first_turn;
        let sealed = is_full.then(|| self.seal(number));
        if !bytes.is_empty() {
            self.open.items.extend(wire::encode(&Item::Turn { number, bytes }));
        }
        sealed
    }

    pub(crate) fn push_verdict(&mut self, verdict: Hashes) {
        self.open.items.extend(wire::encode(&Item::Verdict(verdict)));
    }

    fn seal(&mut self, next_turn: u64) -> u64 {
        let Page { first_turn, mut items } =
            std::mem::replace(&mut self.open, Page { first_turn: next_turn, items: Vec::new() });
        items.shrink_to_fit();
        self.sealed_bytes += items.len();
        self.sealed.insert(first_turn, items);
        first_turn
    }

    /// Adds the turns from 0 up to its first, and gives the first turns of the pages that they fill.
    pub(crate) fn prepend(&mut self, turns: &[(u64, &[u8])]) -> Vec<u64> {
        let mut earlier = Self::starting_at(0);
        for (number, bytes) in turns {
            earlier.push_turn(*number, bytes);
        }
        earlier.seal(0);
        self.sealed_bytes += earlier.sealed_bytes;
        let first_turns = earlier.sealed.keys().copied().collect();
        self.sealed.append(&mut earlier.sealed);
        first_turns
    }

    /// Drops the pages that end before `turn`, and gives their first turns.
    pub(crate) fn drop_before(&mut self, turn: u64) -> Vec<u64> {
        let kept = self.sealed.split_off(&self.page_of(turn));
        let dropped = std::mem::replace(&mut self.sealed, kept);
        self.sealed_bytes -= dropped.values().map(Vec::len).sum::<usize>();
        dropped.into_keys().collect()
    }

    /// The turns among `numbers` that are not empty.
    pub(crate) fn turns(&self, numbers: Range<u64>) -> impl Iterator<Item = (u64, &[u8])> {
        let turns = self.items_from(numbers.start).filter_map(|item| match item {
            Item::Turn { number, bytes } => Some((number, bytes)),
            Item::Verdict(_) => None,
        });
        turns
            .skip_while(move |(number, _)| *number < numbers.start)
            .take_while(move |(number, _)| *number < numbers.end)
    }

    /// In the order in which they were given.
    pub(crate) fn verdicts(&self) -> impl Iterator<Item = Hashes> {
        self.items_from(0).filter_map(|item| match item {
            Item::Verdict(verdict) => Some(verdict),
            Item::Turn { .. } => None,
        })
    }

    /// The first turn of the page that `turn` is in.
    fn page_of(&self, turn: u64) -> u64 {
        if turn >= self.open.first_turn {
            return self.open.first_turn;
        }
        self.sealed.range(..=turn).next_back().map_or(0, |(first_turn, _)| *first_turn)
    }

    /// A damaged page ends early, which the chain's hash then shows.
    fn items_from(&self, turn: u64) -> impl Iterator<Item = Item<'_>> {
        let pages = self.sealed_from(self.page_of(turn)).map(|(_, items)| items).chain([self.open.items.as_slice()]);
        pages.flat_map(|mut items| {
            std::iter::from_fn(move || {
                let (item, rest) = postcard::take_from_bytes(items).ok()?;
                items = rest;
                Some(item)
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TURN: [u8; 100] = [7; 100];

    fn numbers(pages: &Pages, range: Range<u64>) -> Vec<u64> {
        pages.turns(range).map(|(number, _)| number).collect()
    }

    /// The even turns from 100 to 200, in five pages.
    fn even_turns() -> Pages {
        let mut pages = Pages::starting_at(100);
        let sealed = (100..200).filter_map(|number| pages.push_turn(number, if number % 2 == 0 { &TURN } else { &[] }));
        assert_eq!(sealed.count(), 5);
        pages
    }

    #[test]
    fn any_stretch_of_turns_is_found_across_pages() {
        let pages = even_turns();
        for start in 95..205 {
            let expected = (start.max(100)..(start + 30).min(200)).filter(|number| number % 2 == 0);
            assert_eq!(numbers(&pages, start..start + 30), Vec::from_iter(expected));
        }
    }

    #[test]
    fn earlier_turns_can_be_added_and_dropped_again() {
        let mut pages = even_turns();
        let bytes = pages.bytes();
        let added = pages.prepend(&Vec::from_iter((70..100).map(|number| (number, TURN.as_slice()))));
        assert_eq!(numbers(&pages, 98..103), [98, 99, 100, 102]);
        assert_eq!(pages.drop_before(101), added);
        assert_eq!((numbers(&pages, 0..103), pages.bytes()), (vec![100, 102], bytes));
    }
}
