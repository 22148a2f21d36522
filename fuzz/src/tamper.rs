//! Changes the messages that go one way on a real link.

use std::collections::VecDeque;

use arbitrary::Arbitrary;

use crate::edit::Edit;
use crate::room::Direction;

// These numbers are those of `docs/protocol.md`.
const KINDS: u8 = 17;
const START: u8 = 0;
const CHUNK: u8 = 1;
const CHUNK_BYTES: usize = 4 << 10;

/// What to do to the next message of one kind.
#[derive(Arbitrary, Debug)]
pub struct Trap {
    kind: u8,
    harm: Harm,
}

#[derive(Arbitrary, Debug)]
enum Harm {
    Edit(Edit),
    Edits([Edit; 3]),
    /// Changes what a blob holds, and packs it again.
    Repack(Edit),
    Lose,
    Repeat(u8),
}

pub(crate) struct Tamper {
    direction: Direction,
    traps: Vec<Trap>,
    /// The id of a small blob, whose start is held back until its size is settled.
    held: Option<u32>,
    pub(crate) passed: VecDeque<Vec<u8>>,
}

impl Tamper {
    pub(crate) fn new(direction: Direction) -> Self {
        Self { direction, traps: Vec::new(), held: None, passed: VecDeque::new() }
    }

    pub(crate) fn set(&mut self, trap: Trap) {
        self.traps.push(trap);
    }

    pub(crate) fn hang_up(&mut self) {
        self.held = None;
        self.passed.clear();
    }

    pub(crate) fn take(&mut self, message: Vec<u8>) {
        let piece: u8 = match self.direction {
            Direction::ToSequencer => 6,
            Direction::ToPeer => 8,
        };
        let content = |part: u8| message.strip_prefix(&[piece, part]);
        if let Some(Ok((id, ..=CHUNK_BYTES))) = content(START).map(postcard::from_bytes::<(u32, usize)>) {
            self.held = Some(id);
        } else if let Some(Ok(blob)) = content(CHUNK).map(postcard::from_bytes::<&[u8]>)
            && let Some(id) = self.held.take()
        {
            let blob = self.repack(blob);
            self.pass(postcard::to_stdvec(&(piece, START, id, blob.len())).unwrap());
            self.pass(postcard::to_stdvec(&(piece, CHUNK, blob)).unwrap());
        } else {
            self.pass(message);
        }
    }

    fn repack(&mut self, blob: &[u8]) -> Vec<u8> {
        let inflated = miniz_oxide::inflate::decompress_to_vec(blob).ok();
        let mut content = inflated.clone().unwrap_or_else(|| blob.to_vec());
        self.traps.retain(|trap| match &trap.harm {
            Harm::Repack(edit) => {
                edit.apply(&mut content);
                false
            }
            _ => true,
        });
        match inflated {
            Some(inflated) if inflated == content => blob.to_vec(),
            Some(_) => miniz_oxide::deflate::compress_to_vec(&content, 1),
            None => content,
        }
    }

    fn pass(&mut self, mut message: Vec<u8>) {
        // A hello starts with its magic, and counts as the last kind.
        let kind = message.first().map(|kind| (KINDS - 1).min(*kind));
        let is_sprung = |trap: &mut Trap| Some(trap.kind % KINDS) == kind && !matches!(trap.harm, Harm::Repack(_));
        let mut copies = 1;
        match self.traps.extract_if(.., is_sprung).next().map(|trap| trap.harm) {
            Some(Harm::Edit(edit)) => edit.apply(&mut message),
            Some(Harm::Edits(edits)) => edits.iter().for_each(|edit| edit.apply(&mut message)),
            Some(Harm::Lose) => copies = 0,
            Some(Harm::Repeat(times)) => copies += usize::from(times),
            Some(Harm::Repack(_)) | None => {}
        }
        self.passed.extend(std::iter::repeat_n(message, copies));
    }
}
