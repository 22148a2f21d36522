//! The tabletop in a window. Click to throw, turn with the arrow keys, and press R to rebuild
//! or L for debug lines.
//!
//! With no argument it plays alone. Give it a room's address to play with others, in Bevy or on the
//! page, or give it a replay's file or link to watch that.

use std::f32::consts::TAU;

use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::prelude::*;
use bevy_lockstep3d::lockstep3d::{Filter, Ray, Shape, replay};
use bevy_lockstep3d::prelude::*;
use bevy_lockstep3d::{LockstepGizmos, LockstepGizmosPlugin};
use lockstep_tabletop::{Input, MAX_REACH, Piece, Setup, Tabletop};

const CAMERA_DISTANCE: f32 = 8.0;

/// Where the player stands, in turns round the table.
#[derive(Resource, Default)]
struct Bearing(f32);

fn main() -> AppExit {
    let lockstep = match start(std::env::args().nth(1)) {
        Ok(lockstep) => lockstep,
        Err(error) => {
            eprintln!("error: {error}");
            return AppExit::from_code(2);
        }
    };
    App::new()
        .add_plugins((
            DefaultPlugins,
            LockstepPlugin::<Tabletop>::default(),
            LockstepGizmosPlugin::<Tabletop>::disabled(),
        ))
        .insert_resource(lockstep)
        .insert_resource(ClearColor(Color::srgb(0.09, 0.1, 0.13)))
        .init_resource::<Bearing>()
        .add_observer(dress)
        .add_systems(Startup, set_the_stage)
        .add_systems(Update, (walk, throw, rebuild, switch_lines, show_the_score))
        .run()
}

fn start(argument: Option<String>) -> Result<Lockstep<Tabletop>, StartError> {
    let config = Config::new(Setup::default());
    match argument {
        None => Lockstep::solo(&config),
        Some(link) if link.contains("#replay=") => Lockstep::replay(replay::parse(link.as_bytes())?),
        Some(url) if url.contains("://") => Lockstep::join(&url, &config, PeerSettings::new().payload(*b"Bevy")),
        Some(path) => Lockstep::replay(replay::load(path)?),
    }
}

fn set_the_stage(mut commands: Commands) {
    // The default tone mapping needs lookup tables, which this build leaves out.
    commands.spawn((Camera3d::default(), Tonemapping::AcesFitted));
    let sun = DirectionalLight { illuminance: 5_000.0, shadow_maps_enabled: true, ..default() };
    commands.spawn((sun, Transform::from_xyz(4.0, 8.0, 6.0).looking_at(Vec3::ZERO, Vec3::Y)));
}

/// Gives each body's entity its looks, from its tag.
fn dress(
    added: On<Add, Body>,
    bodies: Query<&Body>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
    mut commands: Commands,
) {
    let Some(piece) = bodies.get(added.entity).ok().and_then(|body| Piece::from_tag(body.tag())) else { return };
    let mesh = match piece.collider().shape {
        Shape::Ball { radius } => Mesh::from(Sphere::new(radius as f32)),
        Shape::Cuboid { half_extents } => {
            Cuboid::from_size(Vec3::from(half_extents.to_array().map(|half| half as f32 * 2.0))).into()
        }
        _ => return,
    };
    let color = match piece {
        Piece::Table => Color::srgb(0.25, 0.42, 0.33),
        Piece::Block { floor } => Color::hsl(20.0 + 5.0 * f32::from(floor), 0.6, 0.6),
        Piece::Ball { player } => Color::hsl((200.0 + 137.5 * player.get() as f32) % 360.0, 0.8, 0.55),
    };
    commands.entity(added.entity).insert((Mesh3d(meshes.add(mesh)), MeshMaterial3d(materials.add(color))));
}

fn walk(
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
    mut bearing: ResMut<Bearing>,
    mut camera: Single<&mut Transform, With<Camera>>,
) {
    let direction = f32::from(keys.pressed(KeyCode::ArrowRight)) - f32::from(keys.pressed(KeyCode::ArrowLeft));
    bearing.0 = (bearing.0 + direction * time.delta_secs() / 4.0).rem_euclid(1.0);
    let (x, z) = (bearing.0 * TAU).sin_cos();
    **camera = Transform::from_xyz(x * CAMERA_DISTANCE, 4.0, z * CAMERA_DISTANCE).looking_at(Vec3::Y, Vec3::Y);
}

/// The aim may use any maths: only the whole numbers of the input reach the game.
fn throw(
    buttons: Res<ButtonInput<MouseButton>>,
    window: Single<&Window>,
    camera: Single<(&Camera, &GlobalTransform)>,
    bearing: Res<Bearing>,
    lockstep: Res<Lockstep<Tabletop>>,
    mut inputs: MessageWriter<SendInput<Tabletop>>,
) {
    let cursor = window.cursor_position().filter(|_| buttons.just_pressed(MouseButton::Left));
    let Some(sight) = cursor.and_then(|cursor| camera.0.viewport_to_world(camera.1, cursor).ok()) else { return };
    let ray = Ray::new(sight.origin.as_dvec3().to_array(), sight.direction.as_dvec3().to_array(), 100.0);
    let hit = ray.ok().and_then(|ray| lockstep.view().world.cast_ray(ray, Filter::new()));
    let distance = hit.map_or(CAMERA_DISTANCE, |hit| hit.distance as f32);
    let reach = f32::from(MAX_REACH);
    let target = sight.get_point(distance).to_array().map(|metres| (metres * 100.0).clamp(-reach, reach) as i16);
    inputs.write(SendInput(Input::Throw { bearing: (bearing.0 * 256.0) as u8, target }));
}

fn rebuild(keys: Res<ButtonInput<KeyCode>>, mut inputs: MessageWriter<SendInput<Tabletop>>) {
    if keys.just_pressed(KeyCode::KeyR) {
        inputs.write(SendInput(Input::Rebuild));
    }
}

fn switch_lines(keys: Res<ButtonInput<KeyCode>>, mut gizmos: ResMut<GizmoConfigStore>) {
    if keys.just_pressed(KeyCode::KeyL) {
        let (config, _) = gizmos.config_mut::<LockstepGizmos>();
        config.enabled = !config.enabled;
    }
}

fn show_the_score(lockstep: Res<Lockstep<Tabletop>>, status: Res<LockstepStatus>, mut window: Single<&mut Window>) {
    let game = lockstep.game();
    let mine = lockstep.player().and_then(|player| game.scores().get(&player)).unwrap_or(&0);
    let (players, left) = (game.scores().len(), game.blocks_left());
    let title = format!("Tabletop | {} | players: {players} | blocks left: {left} | your score: {mine}", *status);
    if window.title != title {
        window.title = title;
    }
}
