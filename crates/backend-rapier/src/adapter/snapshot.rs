//! A snapshot's state: a list of the colliders whose shapes are assets; from edition 2, what that
//! edition adds; and the world without those shapes. Each part but the last comes after its length.

use std::collections::BTreeMap;

use lockstep_physics_api::{AssetId, PhysicsBackend, Snapshot, SnapshotError};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::shapes::Shapes;
use super::{Edition, Rapier, State};
use crate::columns::{self, Gap, NO_GAP};

const SHAPE: Gap = ("Collider", "shape");

pub(super) fn write(world: &Rapier) -> Result<Snapshot, SnapshotError> {
    let state = &world.state;
    if state.pending.joints {
        return Err(SnapshotError::EditsPending);
    }
    let assets: Vec<_> = state.colliders.iter().map(|(handle, _)| world.shapes.asset_of(handle)).collect();
    let left_out: Vec<_> = assets.iter().map(Option::is_some).collect();
    Ok(Snapshot::seal(state.edition.identity(), |mut bytes| {
        write_part(&assets, &mut bytes);
        if state.edition == Edition::Second {
            write_part(&state.extension, &mut bytes);
        }
        columns::write(state, SHAPE, &left_out, bytes)
    }))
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

fn write_part(part: &impl Serialize, bytes: &mut Vec<u8>) {
    let written = columns::write(part, NO_GAP, &[], Vec::new());
    bytes.extend((written.len() as u32).to_le_bytes().iter().chain(&written));
}

fn read_part<T: DeserializeOwned>(bytes: &mut &[u8]) -> Result<T, SnapshotError> {
    let (length, rest) = bytes.split_first_chunk().ok_or(SnapshotError::Damaged)?;
    let (part, rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize).ok_or(SnapshotError::Damaged)?;
    *bytes = rest;
    columns::read(part, NO_GAP, &[]).map_err(|_| SnapshotError::Damaged)
}
