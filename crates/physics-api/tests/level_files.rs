//! Reading a level's file, whatever it holds.

use std::collections::BTreeMap;

use lockstep_physics_api::level::writing::{Filling, Model, Part, Piece, StoredNode, Value, Writer};
use lockstep_physics_api::level::{Level, LevelError, Role, limits};
use lockstep_physics_api::{Assets, BodyDesc, ColliderDesc, Shape};

/// A prop for each of `scales`, which are copies of one hull of `points` points.
fn rocks(points: usize, scales: impl Iterator<Item = f32>) -> Result<Level, LevelError> {
    let mut writer = Writer::default();
    let corners = [[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
    let points = corners.into_iter().cycle().take(points).collect();
    let geometry = writer.add_geometry(&[Piece { points, triangles: Vec::new() }]);
    let extras = writer.add_extras(&BTreeMap::from([("worth".to_owned(), Value::Number(2.0))]));
    let rock = |(id, scale): (u32, f32)| {
        let filling = Filling { geometry, axes: [[scale, 0.0, 0.0], [0.0, scale, 0.0], [0.0, 0.0, scale]] };
        let part =
            Part { collider: ColliderDesc::new(Shape::ConvexHull { points: Vec::new() }), filling: Some(filling) };
        StoredNode {
            name: format!("Rock-prop.{id:03}"),
            label: "Rock".to_owned(),
            source_index: id,
            role: Role::Prop,
            position: [0.0; 3],
            rotation: [0.0, 0.0, 0.0, 1.0],
            scale: [scale; 3],
            extras,
            body: Some((id, writer.add_model(&Model { body: BodyDesc::dynamic(0), parts: vec![part] }))),
        }
    };
    let nodes: Vec<StoredNode> = (0..).zip(scales).map(rock).collect();
    writer.finish(&nodes, extras)
}

fn two_rocks() -> Level {
    rocks(4, [1.0, 2.0].into_iter()).unwrap()
}

fn sealed(unsealed: &[u8]) -> Vec<u8> {
    [unsealed, blake3::hash(unsealed).as_bytes()].concat()
}

#[test]
fn a_file_that_is_cut_short_or_changed_is_refused() {
    let file = two_rocks().as_bytes().to_vec();
    for at in 0..file.len() {
        let mut changed = file.clone();
        changed[at] ^= 2;
        let expected = match at {
            0..4 => LevelError::NotALevel,
            4 => LevelError::UnknownVersion(3),
            _ => LevelError::Damaged,
        };
        assert_eq!(Level::from_bytes(&changed), Err(expected));
        assert_eq!(
            Level::from_bytes(&file[..at]),
            Err(if at < 4 { LevelError::NotALevel } else { LevelError::Damaged })
        );
    }
}

#[test]
fn a_changed_file_with_a_right_digest_gives_valid_bodies_or_an_error() {
    let level = two_rocks();
    let unsealed = &level.as_bytes()[..level.as_bytes().len() - blake3::OUT_LEN];
    let (mut read, mut refused) = (0, 0);
    for (at, byte) in (5..unsealed.len()).flat_map(|at| (0..=u8::MAX).map(move |byte| (at, byte))) {
        let mut changed = unsealed.to_vec();
        changed[at] = byte;
        let Ok(other) = Level::from_bytes(&sealed(&changed)) else {
            refused += 1;
            continue;
        };
        read += 1;
        assert_eq!(other.id() == level.id(), byte == unsealed[at]);
        other.bodies().for_each(|body| body.validate().unwrap());
    }
    assert!(read > 1_000 && refused > 1_000, "{read} read, {refused} refused");
}

#[test]
fn a_file_past_a_limit_is_refused_before_it_is_read() {
    let refusal = |file: &[u8]| Level::from_bytes(file).unwrap_err().to_string();
    let huge = [0xff, 0xff, 0xff, 0xff, 0x0f];
    let claims = |before: &[u8]| refusal(&sealed(&[b"LSLV\x01", before, &huge].concat()));

    assert_eq!(claims(&[1, 1]), "this level has too many points and triangles: the limit is 8000000");
    assert_eq!(claims(&[0]), "this level has too many bodies: the limit is 100000");
    assert_eq!(claims(&[0, 0, 1]), "this level has too many extras: the limit is 1000000");
    assert_eq!(claims(&[0, 0, 0]), "this level has too many nodes: the limit is 200000");
    let mut long = b"LSLV\x01".to_vec();
    long.resize(limits::MAX_BYTES + 1, 0);
    assert_eq!(refusal(&long), "this level has too many bytes: the limit is 67108864");
}

#[test]
fn a_small_file_cannot_stand_for_too_many_shapes() {
    let at_many_scales = rocks(4_000, (1..=2_001).map(|scale| scale as f32));
    assert!(matches!(at_many_scales, Err(LevelError::TooMany { limit: limits::MAX_GEOMETRY, .. })));
    assert_eq!(rocks(4_000, std::iter::repeat_n(1.0, 2_001)).unwrap().nodes().len(), 2_001);
}

#[test]
fn a_level_is_one_asset_that_supplies_its_shapes() {
    let (level, mut assets) = (two_rocks(), Assets::new());
    let (id, ball) = (assets.add_level(level.clone()), assets.add(Shape::Ball { radius: 1.0 }).unwrap());
    let Shape::Asset(hull) = level.bodies().last().unwrap().colliders[0].shape else { panic!("a hull is an asset") };

    assert_eq!(Vec::from_iter(assets.ids()), [id.min(ball), id.max(ball)]);
    let only_level = assets.subset(&[id]).unwrap();
    assert!(matches!(only_level.get(hull), Ok(Shape::ConvexHull { points }) if points[1].x == 2.0));
    assert_eq!(only_level.level(id), Ok(&level));
    assert!(assets.subset(&[ball]).unwrap().get(hull).is_err());
    assert!(assets.get(id).unwrap_err().to_string().ends_with("is a level, not a shape"));
    assert!(assets.level(ball).unwrap_err().to_string().ends_with("is a shape, not a level"));
}
