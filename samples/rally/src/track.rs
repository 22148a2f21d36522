//! What the rules need of the level: its gates, which are sensors across the road, and its starting grid.

use std::sync::{Arc, LazyLock};

use lockstep3d::level::Level;
use lockstep3d::{
    AssetId, Assets, BodyId, Context, Filter, PhysicsError, Pose, Ray, Refusal, Vec3, WorldDesc, WorldView,
};
use serde::{Deserialize, Serialize};

use crate::{MAX_DRIVERS, Rally};

/// Stronger than Earth's, so that a jump is brisk.
const GRAVITY: Vec3 = Vec3::new(0.0, -14.0, 0.0);

/// The level that comes with the game. A page loads its file instead, and so leaves this out of its wasm.
pub fn level() -> Level {
    static LEVEL: LazyLock<Level> =
        LazyLock::new(|| Level::from_bytes(include_bytes!("../track/track.level")).expect("the level is whole"));
    LEVEL.clone()
}

/// Assets that hold the [`level`].
pub fn assets() -> Assets {
    let mut assets = Assets::new();
    assets.add_level(level());
    assets
}

/// The course. Any level will do that has three or more `Gate` sensors, in order, and eight `Grid` markers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Track {
    level: AssetId,
    /// The first is the start and the finish. A rollback copies the game's state, and shares this.
    gates: Arc<Vec<BodyId>>,
}

impl Track {
    pub(crate) fn new(id: AssetId, cx: &Context<Rally>) -> Result<Self, Refusal> {
        let level = cx.level(id)?;
        let gates: Vec<_> = level.nodes_named("Gate").filter_map(|gate| gate.body()).collect();
        if gates.len() < 3 || level.nodes_named("Grid").count() < MAX_DRIVERS {
            return Err(Refusal::new(format!("a track needs 3 Gate sensors and {MAX_DRIVERS} Grid markers")));
        }
        Ok(Self { level: id, gates: Arc::new(gates) })
    }

    /// The gates in a lap.
    pub fn gate_count(&self) -> u32 {
        self.gates.len() as u32
    }

    /// The gate that a car passes after `passed` others.
    pub(crate) fn gate(&self, passed: u32) -> BodyId {
        self.gates[(passed % self.gate_count()) as usize]
    }

    /// The middle of the road at that gate, with -z the way of the race.
    pub fn pose_of_gate(&self, passed: u32, world: &dyn WorldView) -> Pose {
        world.body(self.gate(passed)).map(|gate| gate.pose()).unwrap_or_default()
    }

    /// Where a car goes that has come off after that gate. Each slot has a spot of its own, on top of whatever is there.
    pub(crate) fn spot_at_gate(&self, passed: u32, slot: u8, car: BodyId, world: &dyn WorldView) -> Pose {
        let gate = self.pose_of_gate(passed, world);
        let beside = Vec3::new(2.4 * (f64::from(slot % 4) - 1.5), 0.0, 4.5 * f64::from(slot / 4));
        let spot = gate.position + gate.rotation * beside;
        let down = Ray::new(spot + Vec3::Y * 8.0, -Vec3::Y, 16.0).ok();
        let ground = down.and_then(|ray| world.cast_ray(ray, Filter::new().exclude(car)));
        Pose::new(ground.map_or(spot, |hit| hit.point), gate.rotation)
    }

    pub(crate) fn spot_on_grid(&self, slot: u8, cx: &Context<Rally>) -> Result<Pose, PhysicsError> {
        Ok(cx.level(self.level)?.nodes_named("Grid").nth(slot.into()).map(|marker| marker.pose()).unwrap_or_default())
    }

    /// The level with every prop in its place.
    pub(crate) fn world(&self) -> WorldDesc {
        WorldDesc::new().edition(2).gravity(GRAVITY).level(self.level)
    }
}
