//! A snapshot's state: a list of the colliders whose shapes are assets; from edition 2, what that
//! edition adds; and the world without those shapes. Each part but the last comes after its length.

use std::collections::BTreeMap;
use std::panic::AssertUnwindSafe;

use lockstep_physics_api::{AssetId, PendingSnapshot, PhysicsBackend, Snapshot, SnapshotError};
use serde::de::DeserializeOwned;

use super::shapes::Shapes;
use super::{Edition, Rapier, State};
use crate::columns::{self, Gap, NO_GAP, Writer};

const SHAPE: Gap = ("Collider", "shape");

/// About how many runs of floats these take. A collider's include those of its body.
const RUNS_PER_COLLIDER: usize = 26;
const RUNS_PER_MANIFOLD: usize = 3;
const RUNS_PER_POINT: usize = 7;
/// A world of no more runs is written at once, as a copy would save it nothing.
const LEAST_RUNS: usize = 4_000;
/// It writes all that is left once the shares come to this.
const MOST_SHARES: f64 = 1.5;

/// A snapshot of one state, as far as it has been written.
struct Draft {
    assets: Vec<Option<AssetId>>,
    extension: Option<Writer>,
    state: Writer,
}

impl Draft {
    fn new(world: &Rapier) -> Result<Self, SnapshotError> {
        let state = &world.state;
        if state.pending.joints {
            return Err(SnapshotError::EditsPending);
        }
        let assets: Vec<_> = state.colliders.iter().map(|(handle, _)| world.shapes.asset_of(handle)).collect();
        Ok(Self {
            extension: (state.edition == Edition::Second).then(|| Writer::new(NO_GAP, Vec::new())),
            state: Writer::new(SHAPE, assets.iter().map(Option::is_some).collect()),
            assets,
        })
    }

    /// Writes about this many more runs of each part, and gives the snapshot once it is whole.
    fn write_some(&mut self, state: &State, runs: usize) -> Option<Snapshot> {
        let has_extension = self.extension.as_mut().is_none_or(|writer| writer.write_some(&state.extension, runs));
        (has_extension && self.state.write_some(state, runs)).then(|| {
            Snapshot::seal(state.edition.identity(), |mut bytes| {
                append_part(&columns::write(&self.assets, NO_GAP, &[], Vec::new()), &mut bytes);
                if let Some(extension) = &mut self.extension {
                    append_part(&extension.append_to(Vec::new()), &mut bytes);
                }
                self.state.append_to(bytes)
            })
        })
    }
}

pub(super) fn write(world: &Rapier) -> Result<Snapshot, SnapshotError> {
    Ok(Draft::new(world)?.write_some(&world.state, usize::MAX).expect("it had no cause to pause"))
}

pub(super) fn start_writing(world: &Rapier) -> PendingSnapshot {
    let manifolds = world.state.narrow_phase.contact_pairs().flat_map(|pair| pair.manifolds());
    let contacts: usize = manifolds.map(|manifold| RUNS_PER_MANIFOLD + manifold.points.len() * RUNS_PER_POINT).sum();
    let runs = world.state.colliders.len() * RUNS_PER_COLLIDER + contacts;
    if runs <= LEAST_RUNS {
        return PendingSnapshot::Done(write(world));
    }
    let mut draft = match Draft::new(world) {
        Ok(draft) => draft,
        Err(error) => return PendingSnapshot::Done(Err(error)),
    };
    let (state, mut spent) = (world.state.clone(), 0.0);
    PendingSnapshot::Writing(AssertUnwindSafe(Box::new(move |share| {
        spent += share;
        // The count leaves out hulls and joints, and a vote will not wait for a world that is full of them.
        draft.write_some(&state, if spent < MOST_SHARES { (runs as f64 * share) as usize } else { usize::MAX })
    })))
}

pub(super) fn read(snapshot: &Snapshot, known: &Shapes) -> Result<Rapier, SnapshotError> {
    let edition = Edition::numbered(snapshot.edition()).unwrap_or_default();
    let mut rest = snapshot.open(edition.identity())?;
    let assets: Vec<Option<AssetId>> = read_part(&mut rest)?;
    let extension = if edition == Edition::Second { read_part(&mut rest)? } else { Default::default() };

    let (mut shapes, mut written) = (Shapes::new(known.assets().clone(), edition), BTreeMap::new());
    for id in assets.iter().flatten() {
        if !written.contains_key(id) {
            let shape = shapes.keep(&(*id).into()).map_err(|_| SnapshotError::MissingAsset(*id))?;
            written.insert(id, columns::write(&shape, NO_GAP, &[], Vec::new()));
        }
    }
    let fillings: Vec<_> = assets.iter().map(|asset| asset.map(|id| written[&id].as_slice())).collect();
    let state: State = columns::read(rest, SHAPE, &fillings).map_err(|_| SnapshotError::Damaged)?;
    for ((handle, _), asset) in state.colliders.iter().zip(&assets) {
        shapes.note(handle, *asset);
    }
    let state = State { edition, extension, ..state };
    // A collider's shape may have to be made again from its description.
    if let Some(id) = state.described_assets().find(|id| shapes.assets().get(*id).is_err()) {
        return Err(SnapshotError::MissingAsset(id));
    }
    Ok(Rapier::with_state(state, shapes))
}

impl Edition {
    fn identity(self) -> &'static lockstep_physics_api::Identity {
        Rapier::identity_in(self as u32).expect("every edition has an identity")
    }
}

fn append_part(part: &[u8], bytes: &mut Vec<u8>) {
    bytes.extend((part.len() as u32).to_le_bytes());
    bytes.extend_from_slice(part);
}

fn read_part<T: DeserializeOwned>(bytes: &mut &[u8]) -> Result<T, SnapshotError> {
    let (length, rest) = bytes.split_first_chunk().ok_or(SnapshotError::Damaged)?;
    let (part, rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize).ok_or(SnapshotError::Damaged)?;
    *bytes = rest;
    columns::read(part, NO_GAP, &[]).map_err(|_| SnapshotError::Damaged)
}
