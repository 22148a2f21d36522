//! One body's samples, and their stored form.

use lockstep_core::Step;
use lockstep_physics_api::{BodyId, Pose, Quat, Vec3};
use serde::{Deserialize, Serialize};

use super::GhostBody;

/// A rotation's parts are whole numbers of these, which is within a tenth of a degree.
const ROTATION_UNITS: f64 = 2_048.0;
const COLUMNS: usize = 8;

/// Its step, the x, y and z of its position, and the x, y, z and w of its rotation.
type Sample = [i64; COLUMNS];

/// A stretch in which a body exists and does not jump, so that it is drawn smoothly between the samples.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredPath", into = "StoredPath")]
pub(super) struct Path {
    pub(super) id: BodyId,
    pub(super) tag: u64,
    /// The step after its last sample at which it is no longer drawn.
    pub(super) until: Step,
    samples: Vec<Sample>,
}

/// Each column holds how the change from one sample to the next has changed. In smooth motion that is
/// mostly -1, 0 or 1, which deflates to a bit or two.
// Stored in ghost files: its fields are frozen.
#[derive(Serialize, Deserialize)]
struct StoredPath {
    id: BodyId,
    tag: u64,
    until: Step,
    columns: [Vec<i64>; COLUMNS],
}

impl Path {
    pub(super) fn new(id: BodyId, tag: u64) -> Self {
        Self { id, tag, until: Step::MAX, samples: Vec::new() }
    }

    pub(super) fn last_step(&self) -> Option<Step> {
        self.samples.last().map(|sample| sample[0] as Step)
    }

    pub(super) fn push(&mut self, step: Step, pose: Pose, precision: f64) {
        let [x, y, z] = pose.position.to_array().map(|part| (part / precision).round() as i64);
        let [i, j, k, w] = pose.rotation.to_array().map(|part| (part * ROTATION_UNITS).round() as i64);
        self.samples.push([step as i64, x, y, z, i, j, k, w]);
    }

    pub(super) fn body_at(&self, step: f64, precision: f64) -> Option<GhostBody> {
        let next = self.samples.partition_point(|sample| sample[0] as f64 <= step);
        let before = self.samples.get(next.checked_sub(1)?).filter(|_| step < self.until as f64)?;
        let pose = match self.samples.get(next) {
            Some(after) => {
                let share = (step - before[0] as f64) / (after[0] as f64 - before[0] as f64);
                pose_of(before, precision).lerp(pose_of(after, precision), share)
            }
            None => pose_of(before, precision),
        };
        Some(GhostBody { id: self.id, tag: self.tag, pose })
    }
}

fn pose_of(sample: &Sample, precision: f64) -> Pose {
    let [_, x, y, z, i, j, k, w] = sample.map(|number| number as f64);
    Pose::new(Vec3::new(x, y, z) * precision, Quat::from([i, j, k, w]).normalized().unwrap_or_default())
}

impl From<Path> for StoredPath {
    fn from(Path { id, tag, until, samples }: Path) -> Self {
        let column = |index: usize| differences(differences(samples.iter().map(|sample| sample[index]))).collect();
        Self { id, tag, until, columns: std::array::from_fn(column) }
    }
}

impl From<StoredPath> for Path {
    fn from(StoredPath { id, tag, until, columns }: StoredPath) -> Self {
        let columns = columns.map(|column| Vec::from_iter(sums(sums(column.into_iter()))));
        let length = columns.iter().map(Vec::len).min().unwrap_or(0);
        let samples = (0..length).map(|index| columns.each_ref().map(|column| column[index])).collect();
        Self { id, tag, until, samples }
    }
}

fn differences(numbers: impl Iterator<Item = i64>) -> impl Iterator<Item = i64> {
    numbers.scan(0, |last, number| Some(number.wrapping_sub(std::mem::replace(last, number))))
}

fn sums(numbers: impl Iterator<Item = i64>) -> impl Iterator<Item = i64> {
    numbers.scan(0, |sum: &mut i64, number| {
        *sum = sum.wrapping_add(number);
        Some(*sum)
    })
}
