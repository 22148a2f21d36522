//! The `f64` fixtures. The others are tested through `lockstep3d`.
#![cfg(feature = "f64")]

use lockstep_backend_rapier_det::RapierDet64;
use lockstep_core::SceneGame;
use lockstep_physics_api::Assets;

fn assert_met(file: &[u8], edition: u32) {
    let record = lockstep_replay::parse::<SceneGame>(file).unwrap();
    let verdict = lockstep_replay::verify::<_, RapierDet64>(&record, &Assets::new()).unwrap();
    assert!(verdict.is_met() && verdict.refused == 0 && verdict.checks_met > 3, "{verdict:?}");
    assert_eq!(record.identity.revision, edition);
}

#[test]
fn a_replay_of_every_shape_joint_and_command_meets_its_checks() {
    assert_met(include_bytes!("../../../samples/fixtures/gallery-f64.replay"), 1);
}

#[test]
fn a_replay_of_edition_2_meets_its_checks() {
    assert_met(include_bytes!("../../../samples/fixtures/derby-f64.replay"), 2);
}
