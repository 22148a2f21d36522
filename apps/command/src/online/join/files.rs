//! The files that keep a game: its record, the suspended game, and any game that a room displaced.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use lockstep3d::net::{RecordError, Suspended};
use lockstep3d::{Game, PhysicsBackend, Step, replay};
use serde::Serialize;

use super::recording::Recording;
use super::{Args, RoomHost, say};
use crate::destination;
use crate::failure::Failure;

pub struct Files<'a, G: Game> {
    args: &'a Args,
    recording: Option<Recording>,
    displaced: Vec<Displaced>,
    /// Displaced games that could not be saved, with their places in `displaced`.
    unsaved: Vec<(usize, Suspended<G>)>,
    /// The step that the game of `--resume` had reached.
    resumed_at: Step,
    /// Whether the room has gone back to before that.
    is_resume_rewound: bool,
    is_suspended: bool,
}

/// A game that the room did not go on with.
#[derive(Clone, Serialize)]
pub struct Displaced {
    pub steps: Step,
    /// Where it is kept, if it is.
    pub path: Option<String>,
}

impl<'a, G: Game> Files<'a, G> {
    /// Tests the paths that will be written. Either may be the file that is resumed.
    pub fn new<'b>(args: &'a Args, scene: impl Iterator<Item = &'b Path>) -> Result<Self, Failure> {
        let scene: Vec<&Path> = scene.collect();
        let inputs = || scene.iter().copied().chain(args.trust.as_deref());
        if let Some(path) = &args.record {
            args.tracing.require_files(path, &Vec::from_iter(inputs()))?;
        }
        if let Some(path) = &args.suspend {
            destination::require_file(path, inputs().chain(args.record.as_deref()))?;
        }
        let recording = args.record.as_deref().map(Recording::new);
        Ok(Self {
            args,
            recording,
            displaced: Vec::new(),
            unsaved: Vec::new(),
            resumed_at: 0,
            is_resume_rewound: false,
            is_suspended: false,
        })
    }

    pub fn displaced(&self) -> &[Displaced] {
        &self.displaced
    }

    /// Where the suspended game was saved.
    pub fn suspended(&self) -> Option<&Path> {
        self.args.suspend.as_deref().filter(|_| self.is_suspended)
    }

    pub fn on_resumed(&mut self, step: Step) {
        self.resumed_at = step;
    }

    pub fn on_rewound(&mut self, to: Step) {
        self.is_resume_rewound |= to < self.resumed_at;
        self.restart_record();
    }

    /// For when the peer's record may have been rewritten.
    pub fn restart_record(&mut self) {
        if let Some(recording) = &mut self.recording {
            recording.restart();
        }
    }

    /// Call this after each frame in the room, once any game that it displaced has been kept.
    pub fn update<B: PhysicsBackend>(&mut self, host: &RoomHost<G, B>) {
        if let (Some(recording), Ok(record)) = (&mut self.recording, host.record()) {
            recording.update(record);
        }
    }

    pub fn on_displaced(&mut self, game: &Suspended<G>) {
        let steps = game.steps();
        say(format_args!("DISPLACED: the room went on without this peer's game of {steps} steps"));
        let path = match self.keep_displaced(game) {
            Ok(None) => {
                say(format_args!("that game is not saved, as there is no --record or --suspend"));
                None
            }
            Ok(path) => path,
            Err(failure) => {
                say(format_args!("{failure}; trying again at the end"));
                self.unsaved.push((self.displaced.len(), game.clone()));
                if let Some(recording) = &mut self.recording {
                    recording.abandon_journal();
                }
                None
            }
        };
        self.displaced.push(Displaced { steps, path });
        self.restart_record();
    }

    /// Saves `game` in a new file, as a replay if its record is whole, and gives the path.
    fn keep_displaced(&self, game: &Suspended<G>) -> Result<Option<String>, Failure> {
        let Some(mut beside) = self.args.record.as_deref().or(self.args.suspend.as_deref()) else { return Ok(None) };
        if destination::is_stream(beside) {
            beside = Path::new("game");
        }
        let record = game.record().ok();
        let extension = if record.is_some() { "replay" } else { "suspended" };
        let path = claim_name(beside, "displaced", extension)
            .map_err(|error| Failure::at(beside, format!("no file can be made beside it: {error}")))?;
        let saved = match record {
            Some(record) => replay::save(&path, record).map_err(|error| Failure::of_replay(&path, &error)),
            None => save_suspended(&path, game),
        };
        if let Err(failure) = saved {
            // It is empty, and the failure that matters is the first.
            let _ = fs::remove_file(&path);
            return Err(failure);
        }
        say(format_args!("that game is kept in {}; --resume carries it on in another room", path.display()));
        Ok(Some(path.display().to_string()))
    }

    /// Ends the session, with a leave unless the game is suspended, and saves it.
    pub fn finish<B: PhysicsBackend>(&mut self, host: &mut RoomHost<G, B>, has_joined: bool) -> Result<(), Failure> {
        // A resumed peer that never got in must not give up the seat that its file holds.
        let keeps_seat = if has_joined { self.args.suspend.is_some() } else { self.args.resume.is_some() };
        let suspended = if keeps_seat {
            Some(host.suspend())
        } else {
            host.close();
            None
        };
        if !has_joined {
            return Ok(());
        }
        // The paths below may hold the only copy of a displaced game, so a failure here stops all.
        for (index, game) in &self.unsaved {
            self.displaced[*index].path = self.keep_displaced(game)?;
        }
        // Until the room's history has arrived, nobody knows whether it goes on from the resumed game.
        let is_unproven = host.record().err() == Some(RecordError::Incomplete);
        if (self.is_resume_rewound || is_unproven) && self.displaced.is_empty() {
            self.keep_resumed_file()?;
        }
        let mut saved = Ok(());
        if let (Some(path), Some(game)) = (&self.args.suspend, suspended) {
            saved = save_suspended(path, &game);
            self.is_suspended = saved.is_ok();
        }
        let Some(recording) = &mut self.recording else { return saved };
        let record = host.closed_record().map_err(|error| Failure::at(recording.path(), error));
        match (saved, recording.finish(record, host.trace())) {
            (Err(first), Err(second)) => Err(Failure::bad_input(format!("{first}\n{second}"))),
            (saved, recorded) => saved.and(recorded),
        }
    }

    /// Copies the file of `--resume`, if it is about to be replaced.
    fn keep_resumed_file(&self) -> Result<(), Failure> {
        let Some(path) = self.args.resume.as_deref().map(Path::new) else { return Ok(()) };
        if !self.args.record.iter().chain(&self.args.suspend).any(|output| destination::is_same_file(output, path)) {
            return Ok(());
        }
        let extension = path.extension().map_or("game".into(), OsStr::to_string_lossy);
        let copy = claim_name(path, "previous", &extension).and_then(|copy| fs::copy(path, &copy).map(|_| copy));
        let copy = copy.map_err(|error| Failure::at(path, format!("no copy can be made beside it: {error}")))?;
        say(format_args!("the room's game may not hold all of the resumed one, which is kept in {}", copy.display()));
        Ok(())
    }
}

/// Makes an empty `NAME.LABEL-N.EXTENSION`, with the first number that is free.
fn claim_name(beside: &Path, label: &str, extension: &str) -> io::Result<PathBuf> {
    let mut number = 1;
    loop {
        let path = beside.with_extension(format!("{label}-{number}.{extension}"));
        match File::create_new(&path) {
            Ok(_) => return Ok(path),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
            Err(error) => return Err(error),
        }
    }
}

fn save_suspended<G: Game>(path: &Path, game: &Suspended<G>) -> Result<(), Failure> {
    let bytes = game.to_bytes().map_err(|error| Failure::at(path, error))?;
    write_privately(path, &bytes).map_err(|error| Failure::at(path, error))
}

/// Replaces the file at once, with one that only its owner can read, as tempfile makes them.
fn write_privately(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if destination::is_stream(path) {
        return fs::write(path, bytes);
    }
    let path = destination::resolve(path)?;
    let mut draft = tempfile::NamedTempFile::new_in(destination::folder_of(&path))?;
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    Ok(())
}
