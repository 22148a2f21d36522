use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::prelude::*;
use bevy_lockstep3d::prelude::*;
use rules::Balls;

mod rules {
    use bevy_lockstep3d::lockstep3d::prelude::*;

    #[derive(Clone, serde::Serialize, serde::Deserialize)]
    pub struct Balls;

    impl Game for Balls {
        const ID: GameId = GameId::new("drop", 1);
        type Setup = ();
        type Input = ();
        type Outcome = ();
        type Effect = ();

        fn start(_: &(), cx: &mut Context<Self>) -> Result<Self, Refusal> {
            let floor = BodyDesc::fixed(0).collider(ColliderDesc::cuboid([5.0, 0.1, 5.0]));
            cx.new_world(&WorldDesc::new().edition(2).body(floor))?;
            Ok(Self)
        }

        fn input(&mut self, player: PlayerId, _: &(), cx: &mut Context<Self>) -> Result<(), Refusal> {
            let ball = BodyDesc::dynamic(cx.fresh_body_id()).tag(1 + u64::from(player.get()));
            let above = [cx.random().between(-1.0, 1.0), 4.0, cx.random().between(-1.0, 1.0)];
            Ok(cx.apply(ball.position(above).collider(ColliderDesc::ball(0.5)))?)
        }
    }
}

fn main() -> Result<AppExit, StartError> {
    let lockstep = match std::env::args().nth(1) {
        Some(url) => Lockstep::<Balls>::join(&url, &Config::new(()), PeerSettings::new())?,
        None => Lockstep::solo(&Config::new(()))?,
    };
    Ok(App::new()
        .add_plugins((DefaultPlugins, LockstepPlugin::<Balls>::default()))
        .insert_resource(lockstep)
        .add_observer(dress)
        .add_systems(Startup, look)
        .add_systems(Update, drop_a_ball)
        .run())
}

fn look(mut commands: Commands) {
    let above = Transform::from_xyz(3.0, 7.0, 11.0).looking_at(Vec3::ZERO, Vec3::Y);
    commands.spawn((Camera3d::default(), Tonemapping::AcesFitted, above));
    commands.spawn((DirectionalLight { illuminance: 3_000.0, ..default() }, above));
}

fn dress(added: On<Add, Body>, bodies: Query<&Body>, assets: Res<AssetServer>, mut commands: Commands) -> Result {
    let (mesh, color) = match bodies.get(added.entity)?.tag() {
        0 => (Mesh::from(Cuboid::new(10.0, 0.2, 10.0)), Color::WHITE),
        player => (Sphere::new(0.5).into(), Color::hsl(player as f32 * 137.5 % 360.0, 0.8, 0.5)),
    };
    let material = StandardMaterial::from(color);
    commands.entity(added.entity).insert((Mesh3d(assets.add(mesh)), MeshMaterial3d(assets.add(material))));
    Ok(())
}

fn drop_a_ball(keys: Res<ButtonInput<KeyCode>>, mut inputs: MessageWriter<SendInput<Balls>>) {
    if keys.just_pressed(KeyCode::Space) {
        inputs.write(SendInput(()));
    }
}
