//! `--record`: a replay that is written as play goes, so that a crash loses less than a second.

use std::fs;
use std::path::{Path, PathBuf};

use lockstep3d::replay::{Error, FileRecorder};
use lockstep3d::{Game, Record, Trace};

use super::say;
use crate::destination;
use crate::failure::Failure;
use crate::output::program;
use crate::traces;

pub struct Recording {
    path: PathBuf,
    /// The unfinished replay that play goes to: `path`, or a file beside it if `path` existed.
    journal: Option<PathBuf>,
    phase: Phase,
}

enum Phase {
    /// The journal is to be written from step 0, as soon as there is a whole record.
    Starting,
    Appending(Box<FileRecorder>),
    /// The record is written only at the end, because `path` is a pipe or the journal failed.
    Stopped,
}

impl Recording {
    pub fn new(path: &Path) -> Self {
        let phase = if destination::is_stream(path) { Phase::Stopped } else { Phase::Starting };
        Self { path: path.to_owned(), journal: None, phase }
    }

    /// For when the record may no longer start with what has been written. The journal stays as it
    /// is until there is a new one to replace it.
    pub fn restart(&mut self) {
        if matches!(self.phase, Phase::Appending(_)) {
            self.phase = Phase::Starting;
        }
    }

    /// Leaves the journal as it is for good, as it holds the only copy of a game.
    pub fn abandon_journal(&mut self) {
        if let Some(journal) = self.journal.take() {
            say(format_args!("the game so far is in {}", journal.display()));
        }
        self.restart();
    }

    pub fn update<G: Game>(&mut self, record: &Record<G>) {
        let result = match &mut self.phase {
            Phase::Starting => self.start(record),
            Phase::Appending(recorder) => match recorder.update(record) {
                Err(Error::Rewritten) => self.start(record),
                result => result,
            },
            Phase::Stopped => Ok(()),
        };
        if let Err(error) = result {
            say(format_args!("{}: {error}; the record will be saved only at the end", self.path.display()));
            self.phase = Phase::Stopped;
        }
    }

    fn start<G: Game>(&mut self, record: &Record<G>) -> Result<(), Error> {
        let recorder = FileRecorder::create(&self.path, record)?;
        match &self.journal {
            Some(journal) => fs::rename(recorder.path(), journal)?,
            None => {
                if recorder.path() != self.path {
                    let (path, journal) = (self.path.display(), recorder.path().display());
                    say(format_args!("{path} stays as it is until the end, and meanwhile play goes to {journal}"));
                }
                self.journal = Some(recorder.path().to_owned());
            }
        }
        self.phase = Phase::Appending(Box::new(recorder));
        Ok(())
    }

    /// Saves `record` in the form that the path asks for. If that fails, the journal is left.
    pub fn finish<G: Game>(
        &mut self,
        record: Result<Record<G>, Failure>,
        trace: Option<&Trace>,
    ) -> Result<(), Failure> {
        self.phase = Phase::Stopped;
        let saved = record.and_then(|record| traces::save_with_trace(&self.path, record, trace));
        match (saved, self.journal.take()) {
            (Ok(()), Some(journal)) if journal != self.path => {
                fs::remove_file(&journal).map_err(|error| Failure::at(&journal, error))
            }
            (Err(failure), Some(journal)) => Err(Failure::bad_input(format!(
                "{failure}; `{} convert --recover` reads what was written to {}",
                program(),
                journal.display()
            ))),
            (saved, _) => saved,
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}
