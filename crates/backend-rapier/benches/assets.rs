//! A second `new_world` on a mesh, beside the first, which has to build it.

use std::time::Duration;

use lockstep_backend_rapier::Rapier32;
use lockstep_bench::{Pairs, Target, time};
use lockstep_core::{Config, Context, Game, GameId, PlayerId, Refusal, Solo};
use lockstep_physics_api::{AssetId, Assets, BodyDesc, ColliderDesc, Trimesh, WorldDesc, WorldView};
use serde::{Deserialize, Serialize};

const COLUMNS: u32 = 200;
const ROWS: u32 = 125;
const ROUNDS: u32 = 15;

/// Each input starts a round on the mesh that it names.
#[derive(Clone, Serialize, Deserialize)]
struct Rounds;

impl Game for Rounds {
    const ID: GameId = GameId::new("rounds", 1);
    type Setup = ();
    type Input = AssetId;
    type Outcome = ();
    type Effect = ();

    fn start(_: &(), cx: &mut Context<Self>) -> Result<Self, Refusal> {
        cx.new_world(&WorldDesc::new().edition(2))?;
        Ok(Self)
    }

    fn input(&mut self, _: PlayerId, mesh: &AssetId, cx: &mut Context<Self>) -> Result<(), Refusal> {
        let ground = BodyDesc::fixed(0).collider(ColliderDesc::new(*mesh));
        let ball = BodyDesc::dynamic(1).position([9.0, 0.6, 9.0]).collider(ColliderDesc::ball(0.5));
        Ok(cx.new_world(&WorldDesc::new().body(ground).body(ball))?)
    }
}

/// It has 50,000 triangles, and is another asset for each `variant`.
fn terrain(variant: u32, smooth: bool) -> Trimesh {
    let width = COLUMNS + 1;
    let corner = |n: u32| [f64::from(n % width), f64::from(n % (7 + variant)) * 0.005, f64::from(n / width)];
    let cells = (0..ROWS * width).filter(|n| n % width < COLUMNS);
    let triangles = cells.flat_map(|n| [[n, n + width, n + 1], [n + 1, n + width, n + width + 1]]);
    Trimesh::new((0..(ROWS + 1) * width).map(corner), Vec::from_iter(triangles)).smooth(smooth)
}

/// The time of the step in which a round starts.
fn start_round(solo: &mut Solo<Rounds, Rapier32>, mesh: AssetId) -> Duration {
    solo.input(mesh);
    let spent = time(|| solo.advance(1));
    assert_eq!(solo.simulation().world().body_count(), 2);
    spent
}

fn main() {
    for (name, smooth) in [("a plain mesh", false), ("a smoothed mesh", true)] {
        let (mut assets, mut pairs) = (Assets::new(), Pairs::default());
        let meshes = Vec::from_iter((0..ROUNDS).map(|variant| assets.add(terrain(variant, smooth)).unwrap()));
        let mut solo = Solo::with_assets(&Config::new(()), &assets).unwrap();
        for mesh in meshes {
            let first = start_round(&mut solo, mesh);
            pairs.add(start_round(&mut solo, mesh), first);
        }
        pairs.report(&format!("a second new_world against the first, {name}"), Target::AtMost(0.02));
    }
}
