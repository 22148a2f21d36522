use std::io::{self, Write};

use lockstep_core::{Check, Game, Record, Step};

use crate::binary::Writer;
use crate::limits::{MAX_BYTES, MAX_ITEMS};
use crate::meter::Meter;
use crate::replay::{Body, Counts, Header};
use crate::{Error, Form};

/// Writes the binary form as play goes, a chunk for each second, so that a crash loses less than one.
///
/// Until it is finished, what it has written is an unfinished replay, which
/// [`Replay::recover`](crate::Replay::recover) reads. After a failed write, the next call goes on
/// from the byte that failed.
pub struct Recorder<W> {
    sink: W,
    writer: Writer,
    meter: Meter,
    steps: Step,
    written: Counts,
    last_check: Option<Check>,
}

impl<W: Write> Recorder<W> {
    /// Writes the header, and what `record` holds so far.
    pub fn new<G: Game>(sink: W, record: &Record<G>) -> Result<Self, Error> {
        let meter = Meter::new(MAX_BYTES);
        let header = Header::of(record, Form::Binary, &meter)?;
        // The version is written before any entry is known, so it allows for what the game may hold.
        let game = G::declaration();
        let writer = Writer::new(&header, header.version(game.hears_presence || game.hears_subjects))?;
        let mut recorder = Self { sink, writer, meter, steps: 0, written: Counts::default(), last_check: None };
        recorder.flush(record).map(|()| recorder)
    }

    /// Call this after each frame. It writes once `record` has grown by a second of steps.
    pub fn update<G: Game>(&mut self, record: &Record<G>) -> Result<(), Error> {
        let second = self.steps..self.steps + Step::from(record.config.rate.get());
        if second.contains(&record.steps) { self.drain() } else { self.flush(record) }
    }

    /// Writes what is new in `record` now, as a host should before it pauses.
    pub fn flush<G: Game>(&mut self, record: &Record<G>) -> Result<(), Error> {
        self.append(record, false)
    }

    /// Writes the rest and the end marker, and gives the sink back.
    pub fn finish<G: Game>(mut self, record: &Record<G>) -> Result<W, Error> {
        self.append(record, true).map(|()| self.sink)
    }

    fn append<G: Game>(&mut self, record: &Record<G>, is_last: bool) -> Result<(), Error> {
        let Counts { entries, checks, outcomes } = self.written;
        let goes_on = record.steps >= self.steps
            && record.entries.len() >= entries
            && record.outcomes.len() >= outcomes
            && checks.checked_sub(1).and_then(|last| record.checks.get(last)) == self.last_check.as_ref();
        if !goes_on {
            return Err(Error::Rewritten);
        }
        Error::unless_within(record.entries.len(), MAX_ITEMS, "entries")?;
        Error::unless_within(record.outcomes.len(), MAX_ITEMS, "outcomes")?;
        self.writer.push(&Body::of(record, self.written, Form::Binary, &self.meter)?, is_last)?;
        (self.steps, self.last_check) = (record.steps, record.checks.last().copied());
        self.written =
            Counts { entries: record.entries.len(), checks: record.checks.len(), outcomes: record.outcomes.len() };
        self.drain()
    }

    fn drain(&mut self) -> Result<(), Error> {
        let unwritten = &mut self.writer.chunks.bytes;
        if unwritten.is_empty() {
            return Ok(());
        }
        while !unwritten.is_empty() {
            match self.sink.write(unwritten) {
                Ok(0) => return Err(io::Error::from(io::ErrorKind::WriteZero).into()),
                Ok(count) => drop(unwritten.drain(..count)),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(self.sink.flush()?)
    }
}
