use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::limits::MAX_BODIES;
use crate::*;

const REST_SPEED: f64 = 0.05;
const GROUND_DRAG: f64 = 4.0;

/// A small backend for fast tests: balls that fall, bounce off each other and come to rest.
///
/// A body has at most one collider. It is a ball, or on a fixed body a cuboid, which is never
/// turned. Nothing spins, and there are no joints, forces or shape queries. What it does not
/// simulate it refuses as [`Cause::Unsupported`], but for settings that only tune a solver.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Marbles {
    rate: Rate,
    gravity: Vec3,
    steps: u64,
    edited: bool,
    marbles: BTreeMap<BodyId, Marble>,
    /// Reported pairs that touched in the last step, and whether the first is a sensor.
    touching: BTreeSet<(ColliderRef, ColliderRef, bool)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Marble {
    state: BodyState,
    kind: BodyKind,
    collider: Option<ColliderDesc>,
    inverse_mass: f64,
    damping: f64,
    gravity_scale: f64,
    can_sleep: bool,
    slow_steps: u32,
    /// Where queries see it: its position after the last step.
    seen_at: Option<Vec3>,
}

impl Marble {
    fn new(desc: &BodyDesc) -> Result<Self, PhysicsError> {
        let volume = match (desc.colliders.as_slice(), desc.kind) {
            (_, BodyKind::KinematicTarget) => return Err(Cause::Unsupported("kinematic targets").into()),
            ([], _) | ([ColliderDesc { shape: Shape::Cuboid { .. }, .. }], BodyKind::Fixed) => 0.0,
            ([ColliderDesc { shape: Shape::Ball { radius }, density, .. }], _) => {
                density * radius * radius * radius * 4.0 / 3.0 * std::f64::consts::PI
            }
            _ => return Err(Cause::Unsupported("shapes other than a ball or a fixed cuboid").into()),
        };
        let mass = desc.mass.unwrap_or(volume);
        let has_mass = desc.kind == BodyKind::Dynamic && mass >= 1.0 / limits::MAX_NUMBER;
        let pose = Pose::new(desc.position, desc.rotation.normalized().unwrap_or_default());
        Ok(Self {
            state: BodyState::new(desc.id, pose, desc.velocity, desc.spin, false, desc.tag),
            kind: desc.kind,
            collider: desc.colliders.first().cloned(),
            inverse_mass: if has_mass { 1.0 / mass } else { 0.0 },
            damping: desc.linear_damping,
            gravity_scale: desc.gravity_scale,
            can_sleep: desc.can_sleep,
            slow_steps: 0,
            seen_at: None,
        })
    }

    fn is_moving(&self) -> bool {
        self.kind != BodyKind::Fixed && !self.state.asleep
    }

    fn wake(&mut self) {
        self.state.asleep = false;
        self.slow_steps = 0;
    }

    fn name(&self, collider: &ColliderDesc) -> ColliderRef {
        ColliderRef::new(self.state.id, 0, self.state.tag, collider.tag)
    }

    /// Every shape here is a box with a rounded margin: its half extents, and that radius.
    fn extents(collider: &ColliderDesc) -> (Vec3, f64) {
        match collider.shape {
            Shape::Ball { radius } => (Vec3::ZERO, radius),
            Shape::Cuboid { half_extents } => (half_extents, 0.0),
            _ => (Vec3::ZERO, 0.0),
        }
    }
}

/// The offset to `point` from the nearest part of a box around the origin.
fn outside_box(point: Vec3, half_extents: Vec3) -> Vec3 {
    let (point, half) = (point.to_array(), half_extents.to_array());
    std::array::from_fn(|axis| point[axis] - point[axis].clamp(-half[axis], half[axis])).into()
}

impl Marbles {
    fn spawn(&mut self, desc: &BodyDesc) -> Result<(), PhysicsError> {
        if self.marbles.contains_key(&desc.id) {
            return Err(Cause::BodyExists(desc.id).into());
        }
        if self.marbles.len() == MAX_BODIES {
            return Err(Cause::TooMany { what: "bodies", limit: MAX_BODIES }.into());
        }
        self.marbles.insert(desc.id, Marble::new(desc)?);
        Ok(())
    }

    fn woken(&mut self, id: BodyId) -> Result<&mut Marble, PhysicsError> {
        let marble = self.marbles.get_mut(&id).ok_or(Cause::NoBody(id))?;
        marble.wake();
        Ok(marble)
    }

    /// Pushes two marbles apart if they overlap, and says how they touch.
    fn collide(a: &mut Marble, b: &mut Marble, dt: f64) -> Option<Contact> {
        let (on_a, on_b) = (a.collider.as_ref()?, b.collider.as_ref()?);
        let ((box_a, radius_a), (box_b, radius_b)) = (Marble::extents(on_a), Marble::extents(on_b));
        let between = (b.state.position + on_b.position) - (a.state.position + on_a.position);
        let gap = outside_box(between, box_a + box_b);
        let depth = radius_a + radius_b - gap.length();
        let share = a.inverse_mass + b.inverse_mass;
        if depth < -1e-3 || share == 0.0 || !on_a.groups.touches(on_b.groups) {
            return None;
        }
        let normal = gap.normalized().unwrap_or(Vec3::Y);
        let point = match radius_a > 0.0 {
            true => a.state.position + on_a.position + normal * radius_a,
            false => b.state.position + on_b.position - normal * radius_b,
        };
        if on_a.sensor || on_b.sensor || !(a.is_moving() || b.is_moving()) {
            return Some(Contact::new(point, normal, 0.0));
        }
        let closing = (a.state.velocity - b.state.velocity).dot(normal).max(0.0);
        let bounce = if closing > 1.0 { ((on_a.restitution + on_b.restitution) / 2.0).min(1.0) } else { 0.0 };
        let impulse = closing * (1.0 + bounce) / share;
        for (marble, away) in [(a, -normal), (b, normal)] {
            if marble.inverse_mass > 0.0 && (marble.is_moving() || closing > REST_SPEED) {
                marble.state.asleep = false;
                marble.state.position += away * (depth.max(0.0) * marble.inverse_mass / share);
                marble.state.velocity += away * (impulse * marble.inverse_mass);
                marble.state.velocity = marble.state.velocity / (1.0 + GROUND_DRAG * dt);
            }
        }
        Some(Contact::new(point, normal, impulse))
    }

    fn collide_all(&mut self, happened: &mut Vec<EventKind>) {
        let dt = self.rate.step_seconds();
        let mut touching = BTreeSet::new();
        let mut marbles: Vec<&mut Marble> = self.marbles.values_mut().collect();
        for split in 1..marbles.len() {
            let (before, after) = marbles.split_at_mut(split);
            for earlier in before {
                let Some(contact) = Self::collide(earlier, after[0], dt) else { continue };
                let (Some(on_a), Some(on_b)) = (&earlier.collider, &after[0].collider) else { continue };
                let (a, b) = (earlier.name(on_a), after[0].name(on_b));
                let (pair, started) = if on_a.sensor || on_b.sensor {
                    let (sensor, other) = if on_a.sensor { (a, b) } else { (b, a) };
                    ((sensor, other, true), EventKind::SensorEntered { sensor, other })
                } else {
                    ((a, b, false), EventKind::CollisionStarted { a, b, contact })
                };
                if pair.2 || on_a.report_collisions || on_b.report_collisions {
                    touching.insert(pair);
                    happened.extend((!self.touching.contains(&pair)).then_some(started));
                }
                let force = contact.impulse / dt;
                if [on_a, on_b].iter().any(|on| on.report_forces_above.is_some_and(|least| force > least)) {
                    happened.push(EventKind::ContactForce { a, b, contact, force });
                }
            }
        }
        happened.extend(self.touching.difference(&touching).map(|&(a, b, is_sensor)| match is_sensor {
            true => EventKind::SensorExited { sensor: a, other: b },
            false => EventKind::CollisionStopped { a, b },
        }));
        self.touching = touching;
    }
}

impl WorldView for Marbles {
    fn body(&self, id: BodyId) -> Option<BodyState> {
        self.marbles.get(&id).map(|marble| marble.state)
    }

    fn bodies(&self) -> Box<dyn Iterator<Item = BodyState> + '_> {
        Box::new(self.marbles.values().map(|marble| marble.state))
    }

    fn body_count(&self) -> usize {
        self.marbles.len()
    }

    fn mass_properties(&self, id: BodyId) -> Option<MassProperties> {
        let marble = self.marbles.get(&id).filter(|marble| marble.kind == BodyKind::Dynamic)?;
        let mass = if marble.inverse_mass > 0.0 { 1.0 / marble.inverse_mass } else { 0.0 };
        Some(MassProperties::new(mass, Vec3::ZERO, Vec3::ZERO, Quat::IDENTITY))
    }

    fn velocity_at_point(&self, id: BodyId, _point: Vec3) -> Option<Vec3> {
        self.body(id).map(|body| body.velocity)
    }

    fn is_asleep(&self) -> bool {
        !self.edited && !self.marbles.values().any(Marble::is_moving)
    }

    fn cast_ray(&self, ray: Ray, filter: Filter) -> Option<Hit> {
        let hit = |marble: &Marble| {
            let collider = marble.collider.as_ref()?;
            filter.accepts(marble.state.id, collider.groups, collider.sensor).then_some(())?;
            let (centre, (half_extents, radius)) = (marble.seen_at? + collider.position, Marble::extents(collider));
            // Sphere tracing: it is always safe to go as far as the surface is away.
            let (mut distance, mut normal) = (0.0, Vec3::ZERO);
            for _ in 0..64 {
                let gap = outside_box(ray.at(distance) - centre, half_extents);
                normal = gap.normalized().unwrap_or(normal);
                if gap.length() - radius < 1e-6 {
                    return Some(Hit::new(marble.name(collider), distance, ray.at(distance), normal));
                }
                distance += gap.length() - radius;
                (distance <= ray.max_distance()).then_some(())?;
            }
            None
        };
        self.marbles.values().filter_map(hit).min_by(|a, b| a.distance.total_cmp(&b.distance))
    }

    fn cast_shape(&self, _: &Shape, _: Quat, _: Ray, _: Filter) -> Result<Option<Hit>, PhysicsError> {
        Err(Cause::Unsupported("shape casts").into())
    }

    fn overlap(&self, _: &Shape, _: Pose, _: Filter) -> Result<Vec<ColliderRef>, PhysicsError> {
        Err(Cause::Unsupported("overlap queries").into())
    }

    fn body_kind(&self, id: BodyId) -> Option<BodyKind> {
        self.marbles.get(&id).map(|marble| marble.kind)
    }

    fn colliders(&self, body: BodyId) -> Vec<ColliderState> {
        let collider = self.marbles.get(&body).and_then(|marble| marble.collider.clone());
        collider.map(|desc| ColliderState::new(0, desc.into())).into_iter().collect()
    }
}

impl PhysicsBackend for Marbles {
    fn identity() -> &'static Identity {
        static IDENTITY: OnceLock<Identity> = OnceLock::new();
        IDENTITY.get_or_init(|| {
            let ball =
                |id: u32, x: f64| BodyDesc::dynamic(id).position([x, 0.1, 0.0]).collider(ColliderDesc::ball(0.5));
            let desc = WorldDesc::new().body(ball(0, 0.0).kind(BodyKind::Fixed)).body(ball(1, 0.7));
            let mut world = Self::build(&desc, Rate::default(), &Assets::new()).expect("the canary is valid");
            (0..10).for_each(|_| world.step(&mut Vec::new()));
            Identity::new("marbles", "1", Precision::F64, true, world.checksum())
        })
    }

    fn build(desc: &WorldDesc, rate: Rate, _: &Assets) -> Result<Self, PhysicsError> {
        desc.validate()?;
        if desc.edition > 1 {
            return Err(Cause::Unsupported("any edition but the first").into());
        }
        let (marbles, touching) = Default::default();
        let mut world = Self { rate, gravity: desc.gravity, steps: 0, edited: true, marbles, touching };
        desc.populate(&mut world, Self::spawn, |_, _| Err(Cause::Unsupported("joints").into()))?;
        Ok(world)
    }

    fn apply(&mut self, command: &Command) -> Result<(), PhysicsError> {
        command.require_edition(self.edition())?;
        command.validate()?;
        match *command {
            Command::Spawn(ref desc) => self.spawn(desc)?,
            Command::Remove { body } => {
                self.marbles.remove(&body).ok_or(Cause::NoBody(body))?;
                self.marbles.values_mut().for_each(Marble::wake);
            }
            Command::Impulse { body, impulse } => {
                let marble = self.woken(body)?;
                marble.state.velocity += impulse * marble.inverse_mass;
            }
            Command::Teleport { body, position, rotation } => {
                let state = &mut self.woken(body)?.state;
                state.position = position;
                state.rotation = rotation.and_then(Quat::normalized).unwrap_or(state.rotation);
            }
            Command::SetVelocity { body, velocity, spin } => {
                let marble = self.woken(body)?;
                if marble.kind != BodyKind::Fixed {
                    (marble.state.velocity, marble.state.spin) = (velocity, spin);
                }
            }
            Command::SetDamping { body, linear, .. } => self.woken(body)?.damping = linear,
            Command::Wake { body } => drop(self.woken(body)?),
            _ => return Err(Cause::Unsupported("this command").into()),
        }
        self.edited = true;
        Ok(())
    }

    fn step(&mut self, events: &mut Vec<Event>) {
        self.steps += 1;
        if self.is_asleep() {
            return;
        }
        self.edited = false;
        let dt = self.rate.step_seconds();
        for marble in self.marbles.values_mut().filter(|marble| marble.is_moving()) {
            if marble.inverse_mass > 0.0 {
                let pulled = marble.state.velocity + self.gravity * (marble.gravity_scale * dt);
                marble.state.velocity = pulled / (1.0 + marble.damping * dt);
            }
            marble.state.position += marble.state.velocity * dt;
        }
        let mut happened = Vec::new();
        self.collide_all(&mut happened);
        for marble in self.marbles.values_mut() {
            marble.seen_at = Some(marble.state.position);
            let is_slow = marble.can_sleep && marble.state.velocity.length() < REST_SPEED;
            if marble.is_moving() {
                marble.slow_steps = if is_slow { marble.slow_steps + 1 } else { 0 };
                if marble.slow_steps > self.rate.get() / 2 {
                    (marble.state.asleep, marble.state.velocity, marble.slow_steps) = (true, Vec3::ZERO, 0);
                }
            }
        }
        let first = events.len();
        events.extend(happened.into_iter().map(|kind| Event::new(self.steps, kind)));
        Event::sort(&mut events[first..]);
    }

    fn poses(&self) -> impl Iterator<Item = (BodyId, Pose)> {
        self.marbles.iter().map(|(id, marble)| (*id, marble.state.pose()))
    }

    fn write_back(&mut self, source: &Self, changed: &BTreeSet<BodyId>) -> bool {
        for id in changed {
            self.marbles.remove(id);
            self.marbles.extend(source.marbles.get(id).map(|marble| (*id, marble.clone())));
        }
        (self.steps, self.edited) = (source.steps, source.edited);
        self.touching.clone_from(&source.touching);
        true
    }

    fn awake_bodies(&self) -> impl Iterator<Item = BodyId> {
        self.marbles.values().filter(|marble| marble.is_moving()).map(|marble| marble.state.id)
    }

    fn snapshot(&self) -> Result<Snapshot, SnapshotError> {
        Ok(Snapshot::seal(Self::identity(), |bytes| postcard::to_extend(self, bytes).expect("marbles are plain data")))
    }

    fn restore(&mut self, snapshot: &Snapshot) -> Result<(), SnapshotError> {
        *self = postcard::from_bytes(snapshot.open(Self::identity())?).map_err(|_| SnapshotError::Damaged)?;
        Ok(())
    }
}
