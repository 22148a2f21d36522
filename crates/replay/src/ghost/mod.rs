//! The paths of chosen bodies, stored small and drawn with no physics.

mod path;
mod recorder;

use std::ops::Range;
use std::time::Duration;

use lockstep_core::{Game, Step};
use lockstep_physics_api::{BodyId, PhysicsBackend, Pose, Rate};
use serde::{Deserialize, Serialize};

use self::path::Path;
pub use self::recorder::GhostRecorder;
use crate::limits::MAX_GHOST_BYTES;
use crate::side_file::FileKind;
use crate::{Error, Playback, SideFileError};

const GHOST: FileKind =
    FileKind { name: "ghost", magic: b"\x89LSG", max_bytes: MAX_GHOST_BYTES, expansion: 3, deflate_level: 9 };

/// Where some bodies were during a stretch of a game, such as a car in its best lap.
///
/// It needs no game, backend or assets, so it outlasts a change of the rules. It proves nothing: a replay does that.
#[derive(Clone, Debug, PartialEq)]
pub struct Ghost(Recording);

// Stored in ghost files: its fields are frozen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Recording {
    rate: Rate,
    /// The length that positions are rounded to.
    precision: f64,
    /// Its last step. They count from its own start.
    steps: Step,
    paths: Vec<Path>,
}

/// One body of a [`Ghost`], at one moment.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct GhostBody {
    /// Its id in the game that it was cut from.
    pub id: BodyId,
    /// Its tag there, which says how to draw it.
    pub tag: u64,
    /// Where it was.
    pub pose: Pose,
}

impl Ghost {
    /// Plays `steps` of a replay, or as many of them as it has, and keeps what `recorder` asks for.
    ///
    /// # Errors
    ///
    /// It gives what a [seek](Playback::seek) does.
    pub fn cut<G: Game, B: PhysicsBackend>(
        playback: &mut Playback<G, B>,
        steps: Range<Step>,
        mut recorder: GhostRecorder,
    ) -> Result<Self, Error> {
        let end = steps.end.min(playback.record().steps);
        for step in steps.start.min(end)..=end {
            playback.seek(step)?;
            recorder.sample(playback.simulation());
        }
        Ok(recorder.finish())
    }

    /// How long it lasts.
    pub fn duration(&self) -> Duration {
        Duration::from_secs(self.0.steps) / self.0.rate.get()
    }

    /// Its bodies at `time` from its start, in ascending id. Past its end they stand still.
    pub fn bodies_at(&self, time: Duration) -> impl Iterator<Item = GhostBody> {
        let step = (time.as_secs_f64() * f64::from(self.0.rate.get())).min(self.0.steps as f64);
        self.0.paths.iter().filter_map(move |path| path.body_at(step, self.0.precision))
    }

    /// A ghost file's content.
    ///
    /// # Errors
    ///
    /// It refuses more than [`MAX_GHOST_BYTES`].
    pub fn to_bytes(&self) -> Result<Vec<u8>, SideFileError> {
        GHOST.write(&self.0)
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote, which may be a stranger's.
    ///
    /// # Errors
    ///
    /// It refuses another kind of file, and one that is damaged, too large or from a later release.
    pub fn from_bytes(bytes: impl AsRef<[u8]>) -> Result<Self, SideFileError> {
        let recording: Recording = GHOST.read(bytes.as_ref())?;
        if recorder::PRECISIONS.contains(&recording.precision) {
            Ok(Self(recording))
        } else {
            Err(SideFileError::Damaged(GHOST.name, "its precision is out of range".into()))
        }
    }
}
