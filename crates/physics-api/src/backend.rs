use crate::{
    Assets, BodyId, BodyState, Cause, Character, Checksum, ColliderRef, Command, Event, Filter, Hit, Identity,
    MassProperties, Movement, PhysicsError, Pose, Quat, Rate, Ray, Shape, Snapshot, SnapshotError, Vec3, WorldDesc,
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
}

/// A physics engine whose world is a pure function of its description and its commands.
///
/// [`Clone`] is the fast copy. It is exact at any moment, and shares the assets.
pub trait PhysicsBackend: WorldView + Clone + Send + Sync + 'static {
    /// What decides this build's bits.
    fn identity() -> &'static Identity;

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

    /// Becomes the world of `snapshot`, keeping its own assets, or refuses and changes nothing.
    fn restore(&mut self, snapshot: &Snapshot) -> Result<(), SnapshotError>;

    /// The hash of every pose.
    fn checksum(&self) -> Checksum {
        Checksum::of_poses(self.poses().map(|(_, pose)| pose))
    }
}
