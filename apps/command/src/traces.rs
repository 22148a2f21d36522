//! `--trace`, and the trace file that goes beside a replay.

use std::fs;
use std::path::{Path, PathBuf};

use clap::value_parser;
use lockstep3d::net::PeerSettings;
use lockstep3d::replay::limits::MAX_TRACE_BYTES;
use lockstep3d::replay::{self, Replay, SideFileError};
use lockstep3d::{FirstDifference, Game, Record, Trace};
use serde_json::{Value, json};

use crate::destination;
use crate::failure::Failure;
use crate::input::Input;
use crate::output::say;

/// A replay's metadata has its trace's digest under this key, so that another run's trace is never taken for it.
const DIGEST_KEY: &str = "trace";

#[derive(clap::Args)]
#[command(next_help_heading = "Tracing")]
pub struct TraceArgs {
    /// Name the first step of a desync, and what differed then; --record also writes FILE.trace
    #[arg(long)]
    trace: bool,
    /// The trace's memory, in megabytes; past it, older steps keep only a hash [default: 64]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=400))]
    trace_mb: Option<u16>,
}

impl TraceArgs {
    pub fn max_bytes(&self) -> Option<usize> {
        let asked = self.trace_mb.map(|megabytes| usize::from(megabytes) * 1_000_000);
        asked.or(self.trace.then_some(Trace::DEFAULT_BYTES))
    }

    pub fn apply(&self, settings: PeerSettings) -> PeerSettings {
        self.max_bytes().into_iter().fold(settings, PeerSettings::tracing)
    }

    /// Tests the path of a replay, and of its trace if there is to be one. Neither may be among the files to `keep`.
    pub fn require_files(&self, replay: &Path, keep: &[&Path]) -> Result<(), Failure> {
        destination::require_file(replay, keep.iter().copied())?;
        match self.max_bytes() {
            Some(_) if destination::is_stream(replay) => {
                Err(Failure::at(replay, "a trace is saved beside its replay, so with --trace this must be a file"))
            }
            Some(_) => destination::require_file(&path_beside(replay), keep.iter().copied()),
            None => Ok(()),
        }
    }
}

/// Saves `record` at `path`, and any trace beside it. The replay is saved even if the trace cannot be.
pub fn save_with_trace<G: Game>(path: &Path, mut record: Record<G>, trace: Option<&Trace>) -> Result<(), Failure> {
    let trace_path = path_beside(path);
    let bytes = trace.map(|trace| to_bytes(&trace_path, trace)).transpose();
    record.metadata.remove(DIGEST_KEY);
    if let Ok(Some(bytes)) = &bytes {
        record.metadata.insert(DIGEST_KEY.into(), digest_of(bytes));
    }
    // The replay goes first, so that one that stays keeps its trace.
    replay::save(path, &record).map_err(|error| Failure::of_replay(path, &error))?;
    bytes?.map_or(Ok(()), |bytes| write(&trace_path, &bytes))
}

pub fn save(path: &Path, trace: &Trace) -> Result<(), Failure> {
    write(path, &to_bytes(path, trace)?)
}

fn to_bytes(path: &Path, trace: &Trace) -> Result<Vec<u8>, Failure> {
    replay::trace_to_bytes(trace).map_err(|error| Failure::at(path, error))
}

fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    fs::write(path, bytes).map_err(|error| Failure::at(path, error))
}

/// The trace in `input`, unless that is another kind of file.
pub fn parse(input: &Input) -> Result<Option<Trace>, Failure> {
    match replay::parse_trace(&input.bytes) {
        Ok(trace) => Ok(Some(trace)),
        Err(SideFileError::OtherKind(_)) => Ok(None),
        Err(error @ SideFileError::LaterFormat(..)) => {
            Err(Failure::Incompatible(format!("{}: {error}", input.name.display())))
        }
        Err(error) => Err(Failure::at(&input.name, error)),
    }
}

/// The trace that was saved with the replay at `path`, if it is still beside it. If it is not, this says so.
pub fn saved_with(path: &Path, replay: &Replay) -> Option<Trace> {
    let (digest, trace_path) = (replay.metadata().get(DIGEST_KEY)?, path_beside(path));
    let input = trace_path.is_file().then(|| Input::read(trace_path.as_os_str(), MAX_TRACE_BYTES).ok()).flatten();
    let (path, trace_path) = (path.display(), trace_path.display());
    let news = match input {
        None => format!("{path} was saved with a trace, which is not beside it"),
        Some(input) if digest_of(&input.bytes) != *digest => {
            format!("{trace_path} is not the trace that {path} was saved with")
        }
        Some(input) => match replay::parse_trace(&input.bytes) {
            Ok(trace) => return Some(trace),
            Err(error) => format!("{trace_path} is left out: {error}"),
        },
    };
    say(format_args!("{news}"));
    None
}

/// The keys that start with `first_`, which scripts can count on even if there is no difference.
pub fn json_keys(first: Option<&FirstDifference>) -> Value {
    first.map_or_else(|| json!({ "first_step": null, "first_bodies": [] }), |first| json!(first))
}

fn path_beside(replay: &Path) -> PathBuf {
    replay.with_added_extension("trace")
}

fn digest_of(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex()[..16].to_owned()
}
