use std::collections::BTreeSet;

use crate::{
    Assets, BodyId, BodyKind, BodyState, Cause, Character, Checksum, ColliderRef, ColliderState, Command, Event,
    Filter, Hit, Identity, Incompatible, JointId, JointState, MassProperties, Movement, PendingSnapshot, PhysicsError,
    Pose, Quat, Rate, Ray, Shape, Snapshot, SnapshotError, StepCost, Touching, Vec3, VehicleState, WorldDesc, edition,
};

/// Reads a world, whichever backend it is on.
///
/// A body's state shows a command at once. Queries see colliders where the last step left them:
/// a body spawned since is not found, a teleported one has not moved, and a removed one is gone.
pub trait WorldView {
    /// One body's state.
    fn body(&self, id: BodyId) -> Option<BodyState>;

    /// Every body's state, in ascending id.
    fn bodies(&self) -> Box<dyn Iterator<Item = BodyState> + '_>;

    /// How many bodies there are.
    fn body_count(&self) -> usize;

    /// A dynamic body's mass, its centre and its inertia.
    fn mass_properties(&self, id: BodyId) -> Option<MassProperties>;

    /// The velocity that a point in world space would have if it were part of the body.
    fn velocity_at_point(&self, id: BodyId, point: Vec3) -> Option<Vec3>;

    /// Whether every body is asleep or fixed, with no command since the last step. If so, the next
    /// step changes no body and has no events.
    fn is_asleep(&self) -> bool;

    /// The first collider along `ray`.
    fn cast_ray(&self, ray: Ray, filter: Filter) -> Option<Hit>;

    /// The first collider that `shape` meets, turned by `rotation` and moving along `path`.
    fn cast_shape(&self, shape: &Shape, rotation: Quat, path: Ray, filter: Filter)
    -> Result<Option<Hit>, PhysicsError>;

    /// The colliders that `shape` overlaps at `pose`, by body id and then by index.
    fn overlap(&self, shape: &Shape, pose: Pose, filter: Filter) -> Result<Vec<ColliderRef>, PhysicsError>;

    /// How far `body` would get as a [`Character`] if it tried to move by `translation` in one step.
    fn sweep_character(&self, _body: BodyId, _translation: Vec3, _: &Character) -> Result<Movement, PhysicsError> {
        Err(Cause::Unsupported("characters").into())
    }

    /// The [edition](WorldDesc::edition) of its physics.
    fn edition(&self) -> u32 {
        edition::FIRST
    }

    /// What moves a body. A backend that does not report this, or any of what follows, gives nothing.
    fn body_kind(&self, _id: BodyId) -> Option<BodyKind> {
        None
    }

    /// Whether there is such a body, and it is [in play](Command::SetEnabled).
    fn is_enabled(&self, id: BodyId) -> bool {
        self.body(id).is_some()
    }

    /// A body's colliders, in ascending index.
    fn colliders(&self, _body: BodyId) -> Vec<ColliderState> {
        Vec::new()
    }

    /// One joint's state.
    fn joint(&self, _id: JointId) -> Option<JointState> {
        None
    }

    /// Every joint's state, in ascending id.
    fn joints(&self) -> Vec<JointState> {
        Vec::new()
    }

    /// Every pair of colliders that touch, asleep or not, in ascending order. Sensors touch nothing.
    fn contacts(&self) -> Vec<Touching> {
        Vec::new()
    }

    /// Those of the [`contacts`](Self::contacts) that one body is in.
    fn contacts_of(&self, body: BodyId) -> Vec<Touching> {
        self.contacts().into_iter().filter(|pair| pair.a.body == body || pair.b.body == body).collect()
    }

    /// The controls and the wheels of a body that has wheels.
    fn vehicle(&self, body: BodyId) -> Option<VehicleState> {
        self.vehicles().into_iter().find(|vehicle| vehicle.body == body)
    }

    /// Every vehicle, in ascending id.
    fn vehicles(&self) -> Vec<VehicleState> {
        Vec::new()
    }
}

/// A physics engine whose world is a pure function of its description and its commands.
///
/// [`Clone`] is the fast copy. It is exact at any moment, and shares the assets.
pub trait PhysicsBackend: WorldView + Clone + Send + Sync + 'static {
    /// What decides this build's bits in edition 1.
    fn identity() -> &'static Identity;

    /// What decides its bits in an [edition](WorldDesc::edition), if it has that edition.
    fn identity_in(edition: u32) -> Option<&'static Identity> {
        (edition == edition::FIRST).then(Self::identity)
    }

    /// Whether this build, in one of its editions, can carry on from what `needed` made.
    ///
    /// # Errors
    ///
    /// It says how the builds differ.
    fn require_identity(needed: &Identity) -> Result<(), Incompatible> {
        Self::identity_in(needed.revision).unwrap_or_else(Self::identity).require(needed)
    }

    /// A world at step 0.
    fn build(desc: &WorldDesc, rate: Rate, assets: &Assets) -> Result<Self, PhysicsError>;

    /// Changes the world, or refuses and changes nothing.
    fn apply(&mut self, command: &Command) -> Result<(), PhysicsError>;

    /// Takes one step, and appends its events in the order of [`Event::sort`]. Each is stamped
    /// with the number of steps that this world has then taken.
    fn step(&mut self, events: &mut Vec<Event>);

    /// Every body's pose, in ascending id.
    fn poses(&self) -> impl Iterator<Item = (BodyId, Pose)>;

    /// The whole world as bytes. Straight after a step this always works. After a command it is
    /// exact or refused.
    fn snapshot(&self) -> Result<Snapshot, SnapshotError>;

    /// Becomes the world of `snapshot`, of whichever edition, keeping its own assets, or refuses and changes nothing.
    fn restore(&mut self, snapshot: &Snapshot) -> Result<(), SnapshotError>;

    /// The hash of every pose.
    fn checksum(&self) -> Checksum {
        Checksum::of_poses(self.poses().map(|(_, pose)| pose))
    }

    /// The bodies that are in motion, in any order. A step changes only those that are listed before
    /// it or after it, and those that its commands named.
    fn awake_bodies(&self) -> impl Iterator<Item = BodyId> {
        self.bodies().filter(|body| !body.asleep).map(|body| body.id)
    }

    /// Becomes like `source` at the cost of the `changed` bodies alone, for partial rollback. The two
    /// were once alike, and have since differed only in those bodies and their joints.
    ///
    /// Every body's pose and sleep is then that of `source`, and the next step's events follow from
    /// what touches there. Contact caches may differ, so later steps are close but not exact.
    ///
    /// If it cannot, it changes nothing and gives `false`, and the caller makes a whole copy.
    #[doc(alias = "partial_rollback")]
    fn write_back(&mut self, _source: &Self, _changed: &BTreeSet<BodyId>) -> bool {
        false
    }

    /// What the next step would cost, found in a small part of that time. `seed` is for any sampling.
    /// A backend that cannot say gives a cost of nothing.
    fn estimate_step(&self, _seed: u64) -> StepCost {
        StepCost::default()
    }

    /// A [`snapshot`](Self::snapshot) of this moment, whose work can be spread over frames.
    #[doc(hidden)]
    fn start_snapshot(&self) -> PendingSnapshot {
        PendingSnapshot::Done(self.snapshot())
    }
}
