use std::collections::BTreeSet;
use std::fmt;

use lockstep_core::{Check, Difference, FirstDifference, GameId, PlayerId, Step, decode_text, printable};
use lockstep_physics_api::{BodyId, Identity};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

const FORMAT: &str = "lockstep-divergence";
const VERSION: u32 = 1;
/// Adds the keys that start with `first_`. It is written only for a report that has them.
const TRACED_VERSION: u32 = 2;
const MAX_REPORT_BYTES: usize = 16 << 20;
/// The differences that `Display` lists.
const SHOWN: usize = 5;

/// A desync report: how this peer's game came to differ from the room's.
///
/// Save it with [`to_json`](Self::to_json), beside
/// [`Peer::diverged_record`](crate::Peer::diverged_record), which replays how it came about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
#[doc(alias = "desync", alias = "DesyncReport")]
pub struct Divergence {
    /// The game.
    pub game: GameId,
    /// This build.
    pub identity: Identity,
    /// This peer, if it has a seat.
    pub player: Option<PlayerId>,
    /// The step of the first check that failed.
    pub step: Step,
    /// That check here.
    pub ours: Check,
    /// That check in the room.
    pub theirs: Check,
    /// How many players had `theirs`. An authority's check counts as one more, and as at least 2.
    pub votes: u32,
    /// The step of `differences`. It is `step`, unless this peer was away for so long that the
    /// others had forgotten it, and none if no peer could say.
    pub compared_at: Option<Step>,
    /// The fields that differed: at most [`MAX_DIFFERENCES`](Self::MAX_DIFFERENCES), bodies first.
    pub differences: Vec<Difference>,
    /// The step at which this peer was back in play.
    pub healed_at: Option<Step>,
    /// Whether replaying the record gave `ours` again, so that the fault was the other side's. In a
    /// [disagreement](crate::SessionEvent::Disagreement) neither side is vindicated.
    pub vindicated: bool,
    /// Where the desync began, if this peer and another were [tracing](crate::PeerSettings::tracing).
    /// [`to_json`](Self::to_json) writes it, and serde leaves it out.
    #[serde(skip)]
    pub first: Option<FirstDifference>,
}

/// A file is not a desync report that this release can read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("this is not a desync report that this release can read: {0}")]
pub struct DivergenceError(String);

#[derive(Serialize, Deserialize)]
struct File<R> {
    format: String,
    version: u32,
    report: R,
}

#[derive(Serialize)]
struct WithFirst<'a> {
    #[serde(flatten)]
    report: &'a Divergence,
    #[serde(flatten)]
    first: &'a Option<FirstDifference>,
}

impl Divergence {
    /// The most differences that a report keeps.
    pub const MAX_DIFFERENCES: usize = 10_000;

    /// The bodies that differed, in ascending id.
    pub fn bodies(&self) -> Vec<BodyId> {
        self.differences.iter().filter_map(|found| found.body).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The report as a file.
    pub fn to_json(&self) -> String {
        let version = if self.first.is_some() { TRACED_VERSION } else { VERSION };
        let file = File { format: FORMAT.to_owned(), version, report: WithFirst { report: self, first: &self.first } };
        serde_json::to_string_pretty(&file).expect("a report is plain data") + "\n"
    }

    /// Reads what [`to_json`](Self::to_json) wrote, however an editor has saved it since.
    pub fn from_json(bytes: &[u8]) -> Result<Self, DivergenceError> {
        if bytes.len() > MAX_REPORT_BYTES {
            return Err(DivergenceError::new(format!("it is over {} MiB", MAX_REPORT_BYTES >> 20)));
        }
        let text = decode_text(bytes).map_err(DivergenceError::new)?;
        let File { format, version, .. } =
            serde_json::from_str::<File<serde::de::IgnoredAny>>(&text).map_err(DivergenceError::new)?;
        match (format.as_str(), version) {
            (FORMAT, VERSION) => serde_json::from_str::<File<Self>>(&text).map(|file| file.report),
            (FORMAT, TRACED_VERSION) => Self::read_traced(&text),
            _ => return Err(DivergenceError::new(format!("its format is {format:?}, version {version}"))),
        }
        .map_err(DivergenceError::new)
    }

    fn read_traced(text: &str) -> serde_json::Result<Self> {
        let fields = serde_json::from_str::<File<Map<String, Value>>>(text)?.report;
        let (first, rest): (Map<_, _>, Map<_, _>) = fields.into_iter().partition(|(key, _)| key.starts_with("first_"));
        Ok(Self { first: Some(serde_json::from_value(first.into())?), ..serde_json::from_value(rest.into())? })
    }
}

impl DivergenceError {
    fn new(cause: impl ToString) -> Self {
        Self(printable(&cause.to_string()))
    }
}

impl fmt::Display for Divergence {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "out of step at the check of step {}", self.step)?;
        if let Some(first) = &self.first {
            write!(f, "; {first}")?;
            if !first.differences.is_empty() {
                return Ok(());
            }
        }
        match self.compared_at {
            None => write!(f, "; no peer could say how")?,
            Some(step) if step != self.step => write!(f, ", compared at step {step}")?,
            Some(_) => {}
        }
        for difference in self.differences.iter().take(SHOWN) {
            write!(f, "\n  {difference}")?;
        }
        if self.differences.len() > SHOWN {
            write!(f, "\n  and {} more", self.differences.len() - SHOWN)?;
        }
        Ok(())
    }
}
