use lockstep_physics_api::{Checksum, Hasher, VehicleState, WheelState};
use serde::{Deserialize, Serialize};

use crate::Step;

/// Steps from one check to the next, at any rate.
pub const CHECK_INTERVAL: Step = 60;

/// Proof of where a game stood on arriving at a step, before that step's entries were applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
#[doc(alias("checksum", "state_hash"))]
pub struct Check {
    /// The step.
    pub step: Step,
    /// The hash of every body's pose.
    pub checksum: Checksum,
    /// The hash of what poses miss: velocities, sleep, the commands accepted so far, the players,
    /// the game's state and the random generator.
    pub state: Checksum,
}

impl Check {
    /// A check from its parts.
    pub fn new(step: Step, checksum: Checksum, state: Checksum) -> Self {
        Self { step, checksum, state }
    }

    /// Whether `replayed` agrees with this recorded check. A recorded `state` of zero was left out,
    /// and then only the poses are compared.
    #[doc(hidden)]
    pub fn is_met_by(&self, replayed: Check) -> bool {
        let state_agrees = self.state == replayed.state || self.state == Checksum::default();
        self.step == replayed.step && self.checksum == replayed.checksum && state_agrees
    }

    /// Whether records and sessions take a check at `step`.
    pub fn is_due(step: Step) -> bool {
        step > 0 && step.is_multiple_of(CHECK_INTERVAL)
    }
}

/// Hashes the postcard form of `value`, without making it.
pub(crate) fn hash_into(hasher: &mut Hasher, value: &impl Serialize) {
    struct Hashing<'a>(&'a mut Hasher);

    impl postcard::ser_flavors::Flavor for Hashing<'_> {
        type Output = ();

        fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
            self.0.bytes(&[byte]);
            Ok(())
        }

        fn finalize(self) -> postcard::Result<()> {
            Ok(())
        }
    }

    // A value that cannot be written fails at the same place on every peer. Old replays hold such hashes,
    // so this stays lenient, and `Simulation` reports the state that cannot be written.
    let _ = postcard::serialize_with_flavor(value, Hashing(hasher));
}

/// What a check hashes of a vehicle. Stored checks depend on it, so a new reading does not go here.
pub(crate) fn checked_part(vehicle: &VehicleState) -> impl Serialize {
    let wheel = |wheel: &WheelState| (wheel.pose, wheel.radius, wheel.ground, wheel.load, wheel.skidding);
    (vehicle.body, &vehicle.controls, Vec::from_iter(vehicle.wheels.iter().map(wheel)))
}

pub(crate) fn hash_of(value: &impl Serialize) -> Checksum {
    let mut hasher = Hasher::new();
    hash_into(&mut hasher, value);
    hasher.finish()
}
