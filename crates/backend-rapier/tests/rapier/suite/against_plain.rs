use lockstep_physics_api::*;

use super::plain::Plain;
use super::{Backend, rapier};
use crate::scenes::{Dice, build, floor, steps};

#[cfg(feature = "enhanced-determinism")]
#[test]
fn the_golden_checksums_are_met() {
    use crate::scenes::{sample, sample_file, whole_timeline};

    let goldens: serde_json::Value = serde_json::from_slice(&sample_file("checksums.json")).unwrap();
    let mut met = 0;
    for (name, by_precision) in goldens.as_object().unwrap() {
        let (scene, expected) = (sample(name), &by_precision[Backend::identity().precision.to_string()]);
        let (mut world, timeline) = (build::<Backend>(&scene.world), whole_timeline(&scene));
        for step in 1..=scene.steps {
            timeline.at(step - 1).iter().for_each(|command| world.apply(command).unwrap());
            steps(&mut world, 1);
            if let Some(expected) = expected[step.to_string()].as_str() {
                assert_eq!(world.checksum().to_string(), expected, "{name}, step {step}");
                met += 1;
            }
        }
    }
    assert_eq!(met, 81);
}

fn assert_same_bits(desc: &WorldDesc, rate: Rate, mut dice: Option<Dice>, label: &str) {
    let (mut ours, mut plain) = (Backend::build(desc, rate, &Assets::new()).unwrap(), Plain::new(desc, rate));
    for step in 0..300 {
        // The last steps are left alone, so that bodies fall asleep.
        while let Some(command) =
            dice.as_mut().and_then(|dice| (step < 200 && dice.random.chance(0.3)).then(|| dice.command()))
        {
            if ours.apply(&command).is_ok() {
                plain.apply(&command);
            }
        }
        steps(&mut ours, 1);
        plain.world.step();
        assert_eq!(ours.checksum().to_bits(), plain.checksum(), "{label}, step {step}");
    }
}

#[test]
fn random_scenes_give_plain_rapiers_bits() {
    for seed in 0..40 {
        let rate = Rate::new([60, 30, 240, 77][seed as usize % 4]).unwrap();
        assert_same_bits(
            &WorldDesc::new().body(floor()),
            rate,
            Some(Dice::new(seed, 0.0, true)),
            &format!("seed {seed}"),
        );
    }
}

#[test]
fn hulls_and_compounds_that_rapier_handles_portably_keep_its_bits() {
    let corners = (0..8).map(|n| [1, 2, 4].map(|bit| if n & bit == 0 { -0.5 } else { 0.5 }));
    let weight = |x: f64| ColliderDesc::ball(0.3).position([x, 0.0, 0.0]);
    let thrown = |id: u32| BodyDesc::dynamic(id).position([0.2, 1.5 * f64::from(id), 0.1]).spin([1.0, 2.0, 3.0]);
    let walls =
        [[2.0, 0.5, 1.0], [-1.0, 0.7, 2.0], [0.3, 0.2, -2.0]].map(|at| ColliderDesc::cuboid([0.5; 3]).position(at));
    let desc = WorldDesc::new()
        .body(floor())
        .body(thrown(1).collider(ColliderDesc::convex_hull(corners)))
        .body(thrown(2).collider(weight(-0.5)).collider(weight(0.7)))
        .body(BodyDesc::kinematic(3).spin(Vec3::Y).colliders(walls.clone()))
        .body(BodyDesc::fixed(4).position([0.0, 0.0, 1.5]).colliders(walls));
    assert_same_bits(&desc, Rate::default(), None, "compounds");
}

#[test]
fn mass_properties_match_rapiers_to_rounding() {
    let (rounding, merged_faces) =
        if Backend::identity().precision == Precision::F32 { (1e-3, 5e-3) } else { (1e-7, 1e-5) };
    for seed in 0..300 {
        let mut dice = Dice::new(seed, 0.0, false);
        let mut colliders: Vec<_> = (0..1 + seed % 4).map(|_| dice.collider()).collect();
        colliders.retain(|collider| !matches!(collider.shape, Shape::Heightfield(_)));
        if seed % 3 == 0 {
            // Nearly a quarter turn: no nearby rotation is exactly invertible.
            colliders.iter_mut().for_each(|collider| collider.rotation = Quat::new(1e-4, 0.7, 3e-4, 0.7));
        }
        // Rapier merges a hull's nearly flat edges, so its own result depends on the order of the faces.
        let has_hull = colliders.iter().any(|collider| matches!(collider.shape, Shape::ConvexHull { .. }));
        let tolerance = if has_hull { merged_faces } else { rounding };
        let desc = WorldDesc::new().body(BodyDesc::dynamic(1).colliders(colliders));
        let (mut ours, mut plain) = (build::<Backend>(&desc), Plain::new(&desc, Rate::default()));
        steps(&mut ours, 1);
        plain.world.step();

        let ours = ours.mass_properties(BodyId::new(1)).unwrap();
        let theirs = plain.world.bodies[plain.bodies[&BodyId::new(1)]].mass_properties().local_mprops;
        let widen = |vector: rapier::math::Vector| Vec3::from(vector.to_array().map(f64::from));
        assert!(
            (ours.mass - f64::from(theirs.mass())).abs() <= tolerance * ours.mass,
            "seed {seed}: {ours:?}, {theirs:?}"
        );
        assert!((ours.center - widen(theirs.local_com)).length() <= tolerance, "seed {seed}");
        for (index, axis) in [Vec3::X, Vec3::Y, Vec3::Z].into_iter().enumerate() {
            let (local, moments) = (ours.inertia_frame.inverse() * axis, ours.inertia);
            let column = ours.inertia_frame * Vec3::new(local.x * moments.x, local.y * moments.y, local.z * moments.z);
            let error = (column - widen(theirs.reconstruct_inertia_matrix().col(index))).length();
            assert!(error <= tolerance * moments.length(), "seed {seed}: {ours:?}, {theirs:?}");
        }
    }
}

#[test]
fn a_hull_has_the_surface_of_rapiers() {
    for seed in 0..40 {
        let mut dice = Dice::new(seed, 0.0, false);
        let turn = dice.rotation().normalized().unwrap();
        let points: Vec<Vec3> = match seed % 3 {
            0 => (0..200).map(|_| dice.vector(1.0)).collect(),
            1 => (0..500).filter_map(|_| dice.vector(1.0).normalized()).collect(),
            // Many points in each face and on each edge.
            _ => (0..64)
                .map(|n| turn * Vec3::from([n % 4, n / 4 % 4, n / 16].map(|i| f64::from(i) * 0.5 - 0.7)))
                .collect(),
        };
        let desc = WorldDesc::new().body(BodyDesc::fixed(1).collider(ColliderDesc::convex_hull(points)));
        let (mut ours, plain) = (build::<Backend>(&desc), Plain::new(&desc, Rate::default()));
        steps(&mut ours, 1);
        let theirs = plain.world.colliders.iter().next().unwrap().1.shape();
        for _ in 0..20 {
            let ray = dice.vector(1.0).normalized().map(|out| Ray::new(out * 4.0, -out, 9.0).unwrap()).unwrap();
            let narrow = |vector: Vec3| vector.to_array().map(|part| part as rapier::math::Real).into();
            let expected = theirs.cast_local_ray(
                &rapier::prelude::Ray::new(narrow(ray.origin()), narrow(ray.direction())),
                9.0,
                true,
            );
            let found = ours.cast_ray(ray, Filter::new()).unwrap().distance;
            assert!((found - f64::from(expected.unwrap())).abs() < 2e-3, "seed {seed}");
        }
    }
}

/// Parry's tree optimiser takes the platform's `log2` of two whole numbers and rounds what follows.
#[test]
fn no_last_bit_of_log2_changes_how_the_broad_phase_is_optimised() {
    use rapier::math::Real;

    for leaves in 2..=limits::MAX_COLLIDERS {
        let (root, subtree) = ((leaves as Real).sqrt().ceil(), ((leaves as Real).sqrt() * 4.0).ceil());
        let count = |of_root: Real, of_subtree: Real| {
            let cost = root * of_root / (subtree * of_subtree);
            ((leaves * 5).div_ceil(100) as Real / subtree - cost).round().max(0.0)
        };
        let (a, b) = (root.log2(), subtree.log2());
        assert_eq!(count(a.next_up(), b.next_down()), count(a.next_down(), b.next_up()), "{leaves} leaves");
    }
}
