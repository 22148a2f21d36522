//! The two costs that are ours and not Rapier's, on pile-1000: a copy, and a newcomer's snapshot.

#[path = "../tests/rapier/suite/plain.rs"]
#[allow(dead_code)]
mod plain;

use lockstep_backend_rapier::Rapier32;
use lockstep_bench::{Pairs, Target, time};
use lockstep_core::Scene;
use lockstep_physics_api::{Assets, PhysicsBackend};
use miniz_oxide::deflate::compress_to_vec;
use rapier3d as rapier;

const ROUNDS: usize = 31;
/// The level at which a peer deflates a parcel.
const LEVEL: u8 = 2;

fn main() {
    let scene = Scene::parse(include_bytes!("../../../samples/scenes/pile-1000.json")).unwrap();
    let mut ours = Rapier32::build(&scene.world, scene.rate, &Assets::new()).unwrap();
    let (mut plain, commands) = (plain::Plain::new(&scene.world, scene.rate), scene.commands());
    // The pile loosens as it is struck, so its last step has the largest snapshot.
    for step in 0..scene.steps {
        for command in commands.at(step) {
            ours.apply(command).unwrap();
            plain.apply(command);
        }
        ours.step(&mut Vec::new());
        plain.world.step();
    }
    assert_eq!(ours.checksum().to_bits(), plain.checksum());
    let world = &plain.world;

    let (snapshot, usual) = (ours.snapshot().unwrap(), postcard::to_stdvec(world).unwrap());
    let sent = || compress_to_vec(snapshot.as_bytes(), LEVEL);
    let usually_sent = || compress_to_vec(&usual, LEVEL);
    let megabytes = |bytes: &[u8]| bytes.len() as f64 / 1e6;
    let basis = |bytes: &[u8]| format!("{:.2} MB for plain Rapier in postcard", megabytes(bytes));
    Target::None.report("a snapshot, MB", megabytes(snapshot.as_bytes()), &basis(&usual));
    Target::AtMost(1.0).report("a snapshot as it is sent, MB", megabytes(&sent()), &basis(&usually_sent()));

    let compare = |name: &str, ours: &mut dyn FnMut(), theirs: &mut dyn FnMut()| {
        Pairs::measure(ROUNDS, || time(&mut *ours), || time(&mut *theirs)).report(name, Target::None);
    };
    let (mut copy, mut other) = (ours.clone(), ours.clone());
    let fields = || (world.bodies.clone(), world.colliders.clone(), world.islands.clone(), world.broad_phase.clone());
    let mut cloned = (fields(), world.narrow_phase.clone());
    compare("a copy / cloning Rapier's fields", &mut || copy.clone_from(&ours), &mut || {
        cloned = std::hint::black_box((fields(), world.narrow_phase.clone()));
    });
    compare("a copy / a step", &mut || copy.clone_from(&ours), &mut || other.step(&mut Vec::new()));
    compare("saving / postcard", &mut || drop(ours.snapshot()), &mut || drop(postcard::to_stdvec(world)));
    compare("restoring / postcard", &mut || copy.restore(&snapshot).unwrap(), &mut || {
        drop(postcard::from_bytes::<rapier::prelude::PhysicsWorld>(&usual));
    });
    compare("deflating / deflating postcard", &mut || drop(sent()), &mut || drop(usually_sent()));
}
