#![no_main]

use std::fmt::Debug;
use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use lockstep_fuzz::dice::Dice;
use lockstep_fuzz::{assert_printable, assert_same_bits};
use lockstep3d::prelude::*;
use lockstep3d::{Hit, RapierDet32, SnapshotError};

const MAX_STEPS: u32 = 100;

/// An input is only dice, so `LOCKSTEP_TRACE=1` prints what they came to.
static IS_TRACED: LazyLock<bool> = LazyLock::new(|| std::env::var_os("LOCKSTEP_TRACE").is_some());

/// The twin is spared every refused command, and is copied and restored as it goes.
struct Worlds {
    original: RapierDet32,
    twin: RapierDet32,
    rate: Rate,
    steps: u32,
}

fuzz_target!(|bytes: &[u8]| {
    let mut dice = Dice(bytes);
    let (rate, settings) = traced((dice.rate(), dice.settings()));
    let Ok(original) = RapierDet32::build(&furnished(settings), rate, &Assets::new()) else { return };
    let mut worlds = Worlds { twin: original.clone(), original, rate, steps: 0 };
    while !dice.0.is_empty() && worlds.steps < MAX_STEPS {
        match dice.below(22) {
            0..7 => worlds.apply(&dice.command()),
            7..10 => (0..1 << dice.below(4)).for_each(|_| worlds.step()),
            10 => worlds.twin = worlds.twin.clone(),
            11 => worlds.restore_twin(),
            12 | 13 => worlds.query(&mut dice),
            14 | 15 => worlds.walk(&mut dice),
            16 => worlds.read_back(),
            _ => worlds.apply(&dice.second_command()),
        }
    }
    worlds.step();
    worlds.read_back();
    assert_eq!(worlds.original.snapshot().unwrap(), worlds.twin.snapshot().unwrap());
});

/// A floor, a character, a crate and in edition 2 a car, so that a short input has something to act on.
fn furnished(world: WorldDesc) -> WorldDesc {
    let character = BodyDesc::dynamic(1).kind(BodyKind::KinematicTarget).collider(ColliderDesc::capsule(0.5, 0.3));
    let wheels = [[-0.4, -0.5], [0.4, -0.5], [-0.4, 0.5], [0.4, 0.5]]
        .map(|[x, z]| WheelDesc::new([x, 0.0, z], 0.2).engine_force(2.0).brake_force(3.0).steering_angle(-z));
    let car = BodyDesc::dynamic(3).position([-1.5, -0.6, 0.0]).collider(ColliderDesc::cuboid([0.4, 0.1, 0.6]));
    let world = if world.edition == 1 { world } else { world.body(car.wheels(wheels)) };
    world
        .body(BodyDesc::fixed(0).position([0.0, -1.5, 0.0]).collider(ColliderDesc::cuboid([9.0, 0.5, 9.0])))
        .body(character.position([0.0, -0.19, 0.0]))
        .body(BodyDesc::dynamic(2).position([1.0, -0.5, 0.0]).collider(ColliderDesc::cuboid([0.5; 3])))
}

impl Worlds {
    fn apply(&mut self, command: &Command) {
        if self.original.apply(traced(command)).inspect_err(assert_printable).is_ok() {
            self.twin.apply(command).unwrap();
        }
    }

    fn step(&mut self) {
        let asleep_as = self.original.is_asleep().then(|| self.original.checksum());
        self.steps = traced(("step", self.steps + 1)).1;
        let [ours, theirs] = [&mut self.original, &mut self.twin].map(|world| {
            let mut events = Vec::new();
            world.step(&mut events);
            (events, Vec::from_iter(world.bodies()))
        });
        assert_same_bits(&ours, &theirs);
        let (events, bodies) = ours;
        assert!(asleep_as.is_none_or(|checksum| checksum == self.original.checksum() && events.is_empty()));
        for body in bodies {
            let has_rotation = body.rotation.to_array().into_iter().all(f64::is_finite);
            assert!(has_rotation && are_finite([body.position, body.velocity, body.spin]), "{body:?}");
        }
        for event in traced(events) {
            if let EventKind::CollisionStarted { contact, .. } | EventKind::ContactForce { contact, .. } = event.kind {
                assert!(are_finite([contact.point, contact.normal]) && contact.impulse.is_finite(), "{event:?}");
            }
        }
    }

    fn restore_twin(&mut self) {
        match traced(self.twin.snapshot()) {
            Ok(snapshot) => self.twin.restore(&snapshot).unwrap(),
            Err(error) => assert_eq!(error, SnapshotError::EditsPending),
        }
    }

    fn query(&self, dice: &mut Dice) {
        let Some(ray) = dice.ray() else { return };
        let (filter, shape, rotation) = traced((ray, (dice.filter(), dice.shape(), dice.rotation()))).1;
        let hits = [
            self.ask(|world| world.cast_ray(ray, filter)),
            self.ask(|world| world.cast_shape(&shape, rotation, ray, filter)).unwrap_or_default(),
        ];
        for hit in hits.iter().flatten() {
            self.assert_sound(hit);
            // The engine measures in `f32`.
            assert!(hit.distance <= ray.max_distance() * 1.000_001, "{hit:?}");
        }
        let pose = Pose::new(ray.origin(), rotation);
        let found = self.ask(|world| world.overlap(&shape, pose, filter)).unwrap_or_default();
        assert!(found.is_sorted_by(|a, b| a < b) && found.iter().all(|on| self.original.body(on.body).is_some()));
    }

    fn walk(&mut self, dice: &mut Dice) {
        let (body, translation, character) = traced((dice.body_id(), dice.vector(), dice.character()));
        let Ok(movement) = self.ask(|world| world.sweep_character(body, translation, &character)) else { return };
        assert!(are_finite([movement.translation]), "{movement:?}");
        movement.bumps.iter().for_each(|bump| self.assert_sound(&bump.hit));
        character.commands(&self.original, self.rate, body, &movement).iter().for_each(|command| self.apply(command));
    }

    fn read_back(&self) {
        let has = |on: ColliderRef| self.original.colliders(on.body).iter().any(|state| state.index == on.index);
        for body in self.original.bodies() {
            let (kind, colliders) = self.ask(|world| (world.body_kind(body.id), world.colliders(body.id)));
            assert!(kind.is_some() && colliders.is_sorted_by(|a, b| a.index < b.index), "{colliders:?}");
        }
        for joint in self.ask(|world| world.joints()) {
            assert!(are_finite([joint.offset, joint.angles, joint.impulse, joint.angular_impulse]), "{joint:?}");
        }
        for pair in self.ask(|world| world.contacts()) {
            assert!(has(pair.a) && has(pair.b) && are_finite([pair.contact.point, pair.contact.normal]), "{pair:?}");
        }
        for wheel in self.ask(|world| world.vehicles()).iter().flat_map(|vehicle| &vehicle.wheels) {
            let has_rotation = wheel.pose.rotation.to_array().into_iter().all(f64::is_finite);
            assert!(has_rotation && are_finite([wheel.pose.position]) && wheel.load.is_finite(), "{wheel:?}");
        }
    }

    fn ask<T: Debug>(&self, question: impl Fn(&RapierDet32) -> T) -> T {
        let answer = question(&self.original);
        assert_eq!(format!("{answer:?}"), format!("{:?}", question(&self.twin)));
        answer
    }

    fn assert_sound(&self, hit: &Hit) {
        assert!(hit.distance >= 0.0 && are_finite([hit.point, hit.normal]), "{hit:?}");
        assert!(self.original.body(hit.collider.body).is_some(), "{hit:?}");
    }
}

fn are_finite<const N: usize>(vectors: [Vec3; N]) -> bool {
    vectors.into_iter().flat_map(Vec3::to_array).all(f64::is_finite)
}

fn traced<T: Debug>(value: T) -> T {
    if *IS_TRACED {
        eprintln!("{value:?}");
    }
    value
}
