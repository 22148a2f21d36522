//! A snapshot's state: the length of a list of the colliders whose shapes are assets, that list,
//! and the world without those shapes.

use std::collections::BTreeMap;

use lockstep_physics_api::{AssetId, PhysicsBackend, Snapshot, SnapshotError};

use super::shapes::Shapes;
use super::{Rapier, State};
use crate::columns::{self, Gap, NO_GAP};

const SHAPE: Gap = ("Collider", "shape");

pub(super) fn write(world: &Rapier) -> Result<Snapshot, SnapshotError> {
    if world.state.pending.joints {
        return Err(SnapshotError::EditsPending);
    }
    let assets: Vec<_> = world.state.colliders.iter().map(|(handle, _)| world.shapes.asset_of(handle)).collect();
    let left_out: Vec<_> = assets.iter().map(Option::is_some).collect();
    let list = columns::write(&assets, NO_GAP, &[], Vec::new());
    Ok(Snapshot::seal(Rapier::identity(), |mut bytes| {
        bytes.extend((list.len() as u32).to_le_bytes().iter().chain(&list));
        columns::write(&world.state, SHAPE, &left_out, bytes)
    }))
}

pub(super) fn read(snapshot: &Snapshot, known: &Shapes) -> Result<Rapier, SnapshotError> {
    let (length, rest) = snapshot.open(Rapier::identity())?.split_first_chunk().ok_or(SnapshotError::Damaged)?;
    let (list, state) = rest.split_at_checked(u32::from_le_bytes(*length) as usize).ok_or(SnapshotError::Damaged)?;
    let assets: Vec<Option<AssetId>> = columns::read(list, NO_GAP, &[]).map_err(|_| SnapshotError::Damaged)?;

    let (mut shapes, mut written) = (known.clone(), BTreeMap::new());
    for id in assets.iter().flatten() {
        if !written.contains_key(id) {
            let shape = shapes.keep(*id).map_err(|_| SnapshotError::MissingAsset(*id))?;
            written.insert(id, columns::write(&shape, NO_GAP, &[], Vec::new()));
        }
    }
    let fillings: Vec<_> = assets.iter().map(|asset| asset.map(|id| written[&id].as_slice())).collect();
    let state: State = columns::read(state, SHAPE, &fillings).map_err(|_| SnapshotError::Damaged)?;
    for ((handle, _), asset) in state.colliders.iter().zip(&assets) {
        shapes.note(handle, *asset);
    }
    Ok(Rapier::with_state(state, shapes))
}
