//! Baked levels in worlds, games and scenes.

use lockstep_backend_rapier_det::RapierDet32;
use lockstep_core::{Config, Context, Game, GameId, PlayerId, Refusal, Scene, SceneGame, Simulation, Solo};
use lockstep_physics_api::level::Level;
use lockstep_physics_api::{
    AssetId, Assets, BodyDesc, BodyId, Cause, ColliderDesc, Event, EventKind, Filter, PhysicsBackend, Rate, Ray,
    WorldDesc, WorldView,
};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::model::{Model, arch, assets_of, cuboid};

const BALL: BodyId = BodyId::new(0);
const CRATE: BodyId = BodyId::new(7);

fn yard() -> Level {
    let mut model = Model::of_cubes(json!([
        {"name": "Ground-fixed", "mesh": 0, "translation": [0, -1, 0], "scale": [50, 1, 50]},
        {"name": "Crate-prop", "mesh": 0, "translation": [10, 1, 0], "extras": {"body_id": 7}},
        {"name": "Arch-prop-parts", "mesh": 1, "translation": [-10, 0, 0], "extras": {"asleep": false}},
        {"name": "Start-marker", "translation": [0, 9, 0]},
        {"name": "Gate-sensor", "translation": [0, 6, 0], "scale": [1, 0.1, 1], "extras": {"points": 2}},
        {"name": "Gate-sensor.001", "translation": [0, 3, 0], "scale": [1, 0.1, 1], "extras": {"points": 5}},
    ]));
    model.mesh(&arch());
    model.level()
}

fn world_of(level: &Level) -> WorldDesc {
    WorldDesc::new().edition(2).level(level.id())
}

/// A ball falls from the start through the gates.
#[derive(Clone, Serialize, Deserialize)]
struct Fall {
    level: AssetId,
    points: Vec<f64>,
}

impl Game for Fall {
    const ID: GameId = GameId::new("fall", 1);
    type Setup = AssetId;
    type Input = ();
    type Outcome = ();
    type Effect = ();

    fn start(id: &AssetId, cx: &mut Context<Self>) -> Result<Self, Refusal> {
        let level = cx.level(*id)?;
        let ball = BodyDesc::dynamic(BALL).position(level.node("Start")?.pose().position);
        cx.new_world(&world_of(&level).body(ball.collider(ColliderDesc::ball(0.5))))?;
        Ok(Self { level: *id, points: Vec::new() })
    }

    fn input(&mut self, _: PlayerId, (): &(), _: &mut Context<Self>) -> Result<(), Refusal> {
        Ok(())
    }

    fn step(&mut self, events: &[Event], cx: &mut Context<Self>) -> Result<(), Refusal> {
        let level = cx.level(self.level)?;
        for event in events {
            if let EventKind::SensorEntered { sensor, .. } = event.kind {
                self.points.extend(level.node_of(sensor.body).and_then(|gate| gate.extras().number("points")));
            }
        }
        Ok(())
    }
}

#[test]
fn a_game_starts_at_a_marker_scores_at_sensors_and_lands_on_the_ground() {
    let level = yard();
    let mut solo = Solo::<Fall, RapierDet32>::with_assets(&Config::new(level.id()), &assets_of(&level)).unwrap();
    solo.advance(180);

    let world = solo.simulation().world();
    assert_eq!(solo.simulation().game().points, [2.0, 5.0]);
    assert!((world.body(BALL).unwrap().position.y - 0.5).abs() < 0.02);
    assert!(world.body(CRATE).unwrap().asleep);
    assert_eq!(solo.record().assets, [level.id()]);
}

#[test]
fn a_decomposed_prop_stands_and_keeps_its_opening() {
    let level = yard();
    let mut solo = Solo::<Fall, RapierDet32>::with_assets(&Config::new(level.id()), &assets_of(&level)).unwrap();
    solo.advance(120);

    let hits = |x: f64, y: f64| {
        let ray = Ray::new([x, y, 5.0], [0.0, 0.0, -1.0], 10.0).unwrap();
        solo.simulation().world().cast_ray(ray, Filter::new()).is_some()
    };
    assert_eq!([hits(-11.5, 1.0), hits(-10.0, 1.0), hits(-8.5, 1.0), hits(-10.0, 2.5)], [true, false, true, true]);
}

#[test]
fn a_saved_game_leaves_the_meshes_out_and_plays_on_with_a_level_that_is_read_again() {
    let blocks: Vec<_> =
        (0..2_000).flat_map(|at| cuboid([at as f32, -1.0, -1.0], [at as f32 + 0.9, 0.0, 1.0])).collect();
    let nodes = json!([{"name": "Road-fixed", "mesh": 0}, {"name": "Start-marker", "translation": [5.5, 2, 0]}]);
    let level = Model::of(&blocks, nodes).level();
    let start = |level: &Level| Simulation::<Fall, RapierDet32>::start(&Config::new(level.id()), &assets_of(level));
    let (mut first, mut second) =
        (start(&level).unwrap(), start(&Level::from_bytes(level.as_bytes()).unwrap()).unwrap());
    let play = |game: &mut Simulation<Fall, RapierDet32>| (0..30).for_each(|_| _ = game.advance(&[], &mut Vec::new()));

    play(&mut first);
    let saved = first.save().unwrap();
    second.restore(&saved).unwrap();
    play(&mut first);
    play(&mut second);

    assert!(saved.as_bytes().len() < level.as_bytes().len() / 10, "{saved:?}");
    assert_eq!(first.check(), second.check());
}

#[test]
fn a_world_that_cannot_have_its_level_says_why() {
    let level = yard();
    let refusal = |world: WorldDesc, assets: &Assets| match Simulation::<SceneGame, RapierDet32>::start(
        &Config::new(world),
        assets,
    )
    .err()
    {
        Some(Refusal::Physics(error)) => error,
        other => panic!("{other:?}"),
    };
    let assets = assets_of(&level);

    assert_eq!(refusal(world_of(&level), &Assets::new()).cause(), &Cause::MissingAsset(level.id()));
    let in_first_edition = refusal(world_of(&level).edition(1), &assets);
    assert_eq!(in_first_edition.cause(), &Cause::NeedsEdition { what: "a level", edition: 2 });
    let clash = refusal(world_of(&level).body(BodyDesc::fixed(CRATE)), &assets);
    assert_eq!(clash.to_string(), r#"bodies[0].id: body 7 is the level's "Crate-prop""#);
}

#[test]
fn a_bare_backend_never_drops_a_level_silently() {
    let level = yard();
    let (world, assets) = (world_of(&level), assets_of(&level));
    let build = |world: &WorldDesc| RapierDet32::build(world, Rate::default(), &assets);

    assert_eq!(build(&world).err().unwrap().path(), "level");
    assert_eq!(build(&world.expand_level(&assets).unwrap()).unwrap().body_count(), 5);
}

#[test]
fn a_scene_checks_its_inputs_against_the_bodies_of_its_level() {
    let level = yard();
    let file = |body: u32| {
        let inputs = json!([{"step": 1, "input": {"wake": {"body": body}}}]);
        json!({"edition": 2, "steps": 9, "level": "yard", "bodies": [], "inputs": inputs}).to_string()
    };
    let parse =
        |body| Scene::parse_with_level(file(body).as_bytes(), |name| (name == "yard").then(|| level.clone()).ok_or(""));

    let scene = parse(7).unwrap();
    assert_eq!((scene.world.level, Vec::from_iter(scene.assets().ids())), (Some(level.id()), vec![level.id()]));
    assert_eq!(parse(8).unwrap_err().to_string(), "inputs[0] (step 1): there is no body 8");
    assert_eq!(Scene::parse(file(7).as_bytes()).unwrap_err().place(), "level");
}
