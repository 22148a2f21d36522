mod against_plain;
mod faults;
mod lockstep;
mod machines;
mod partial_rollback;
mod plain;
mod second;
mod terrain;

use lockstep_physics_api::PhysicsBackend;
use lockstep_physics_api::testing::conformance;

use super::{Backend, rapier};

#[test]
fn it_conforms_in_every_part() {
    assert_eq!(conformance::run::<Backend>().unsupported, [""; 0]);
}

#[test]
fn its_identity_tells_the_flavour() {
    assert_eq!(Backend::identity().deterministic, cfg!(feature = "enhanced-determinism"));
    assert_eq!(Backend::identity().version, "0.36.1");
}
