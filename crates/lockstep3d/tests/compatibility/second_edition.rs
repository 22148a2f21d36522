//! The bits of edition 2, and its snapshots.

use lockstep3d::{Record, Scene, SceneGame};

use crate::fixture;
use crate::stored::{assert_saved_alike, assert_snapshot_alike, played_scene, verified};

/// It has a vehicle, each command that came with edition 2, and bodies that need its mends.
fn derby() -> Scene {
    Scene::parse(&fixture("derby.json", || include_bytes!("../../../../samples/scenes/derby.json").into())).unwrap()
}

fn record() -> Record<SceneGame> {
    verified(&fixture("derby.replay", || played_scene(&derby())))
}

#[test]
fn a_replay_meets_its_checks() {
    let (record, scene) = (record(), derby());
    assert_eq!((record.identity.revision, &record.config), (2, &scene.config()));
    assert!(record.entries.iter().map(|(step, entry)| (*step, entry)).eq(scene.entries().iter()));
}

#[test]
fn a_saved_game_plays_on_and_is_saved_alike() {
    assert_saved_alike("derby.saved", &record());
}

#[test]
fn a_snapshot_with_an_asset_plays_on_and_is_taken_alike() {
    assert_snapshot_alike("derby.snapshot", derby());
}
