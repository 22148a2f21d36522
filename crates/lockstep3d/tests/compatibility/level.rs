//! A baked level.

use std::collections::BTreeMap;

use lockstep3d::level::writing::{Filling, Model, Part, Piece, StoredNode, Value, Writer};
use lockstep3d::level::{FIRST_BODY, Level, Role};
use lockstep3d::prelude::*;
use lockstep3d::{RapierDet32, Trimesh};

use crate::fixture;

/// It has every role and kind of extra, a mirrored mesh, and two hulls that are sheared.
fn yard() -> Vec<u8> {
    let mut writer = Writer::default();
    let square = vec![[-1.0, 0.0, -1.0], [-1.0, 0.0, 1.0], [1.0, 0.0, 1.0], [1.0, 0.0, -1.0]];
    let square = writer.add_geometry(&[Piece { points: square, triangles: vec![[0, 2, 3], [0, 1, 2]] }]);
    let wedge =
        |x| Piece { points: vec![[0.0; 3], [x, 0.0, 0.0], [0.0, 0.7, 0.0], [0.0, 0.0, 0.9]], triangles: vec![] };
    let wedges = writer.add_geometry(&[wedge(1.1), wedge(-1.3)]);

    let mut model =
        |body, collider, filling| writer.add_model(&Model { body, parts: vec![Part { collider, filling }] });
    let ground = model(
        BodyDesc::fixed(0),
        ColliderDesc::new(Trimesh::new(Vec::<Vec3>::new(), []).smooth(true)).friction(0.9),
        Some(Filling { geometry: square, axes: [[-20.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 30.0]] }),
    );
    let rock = model(
        BodyDesc::dynamic(0).asleep(true).mass(20.0),
        ColliderDesc::convex_hull(Vec::<Vec3>::new()),
        Some(Filling { geometry: wedges, axes: [[1.1, 0.3, 0.1], [0.0, 0.9, 0.0], [0.0, 0.2, 1.7]] }),
    );
    let gate = model(BodyDesc::fixed(0).tag(3), ColliderDesc::cuboid([2.0, 1.0, 0.1]).sensor(true), None);

    let none = writer.add_extras(&BTreeMap::new());
    let values = [Value::Flag(true), Value::Number(1.5), Value::Text("é".to_owned()), Value::Numbers(vec![1.0, 0.5])];
    let all =
        writer.add_extras(&["open", "boost", "sign", "tint"].map(str::to_owned).into_iter().zip(values).collect());
    let nodes = [
        ("Gate-sensor", Role::Sensor, [0.0, 1.0, -9.0], Some((FIRST_BODY, gate))),
        ("Ground-fixed", Role::Fixed, [0.0; 3], Some((FIRST_BODY + 1, ground))),
        ("Rock-prop", Role::Prop, [4.0, 2.0, 0.0], Some((7, rock))),
        ("Rock-prop.001", Role::Prop, [-4.0, 2.0, 0.0], Some((FIRST_BODY + 2, rock))),
        ("Start-marker", Role::Marker, [0.0, 1.0, 9.0], None),
    ];
    let nodes = (0..).zip(nodes).map(|(source_index, (name, role, position, body))| StoredNode {
        name: name.to_owned(),
        label: name.split('-').next().unwrap().to_owned(),
        source_index,
        role,
        position,
        rotation: [0.0, 0.6, 0.0, 0.8],
        scale: [1.0, 2.0, 3.0],
        extras: if role == Role::Marker { all } else { none },
        body,
    });
    writer.finish(&Vec::from_iter(nodes), all).unwrap().as_bytes().to_vec()
}

fn stored() -> Level {
    Level::from_bytes(&fixture("yard.level", yard)).unwrap()
}

#[test]
fn a_level_keeps_its_id_its_nodes_and_its_extras() {
    let level = stored();
    assert_eq!(level.id().to_string(), "a9b3b0ce799bf6be0b692be8323a18f050e347bd1545fbb625d1ab78bc89d5f3");
    let roles = Vec::from_iter(level.nodes().iter().map(|node| node.role()));
    assert_eq!(roles, [Role::Sensor, Role::Fixed, Role::Prop, Role::Prop, Role::Marker]);
    assert_eq!(level.node_of(BodyId::new(7)).unwrap().name(), "Rock-prop");

    let start = level.node("Start").unwrap();
    assert_eq!((start.pose().position, start.scale()), (Vec3::new(0.0, 1.0, 9.0), Vec3::new(1.0, 2.0, 3.0)));
    assert_eq!((start.source_index(), start.extras()), (4, level.extras()));
    let extras = start.extras();
    assert_eq!((extras.flag("open"), extras.number("boost"), extras.text("sign")), (Some(true), Some(1.5), Some("é")));
    assert_eq!(extras.numbers("tint"), Some([1.0, 0.5].as_slice()));
}

#[test]
fn a_level_gives_the_very_bodies_that_it_first_gave() {
    // A collider names its mesh or its hull by a hash, so this covers their bits too.
    let mut hasher = lockstep3d::Hasher::new();
    hasher.bytes(&lockstep3d::encode_data(&Vec::from_iter(stored().bodies())).unwrap());
    assert_eq!(hasher.finish().to_string(), "b2c34ea83922ec88");
}

#[test]
fn a_level_builds_a_world() {
    let mut assets = Assets::new();
    let world = WorldDesc::new().edition(2).level(assets.add_level(stored()));
    let mut solo = Solo::<SceneGame, RapierDet32>::with_assets(&Config::new(world), &assets).unwrap();
    solo.input(Command::Wake { body: BodyId::new(7) });
    solo.advance(180);

    let world = solo.simulation().world();
    let height = world.body(BodyId::new(7)).unwrap().position.y;
    assert!(world.body_count() == 4 && height.abs() < 0.1, "the rock is at {height}");
}
