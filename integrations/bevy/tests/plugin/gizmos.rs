use bevy_app::prelude::*;
use bevy_asset::Assets;
use bevy_color::{Color, LinearRgba};
use bevy_gizmos::GizmoHandles;
use bevy_gizmos::prelude::*;
use bevy_lockstep3d::lockstep3d::DebugLineKind;
use bevy_lockstep3d::lockstep3d::testing::Marbles;
use bevy_lockstep3d::prelude::*;
use bevy_lockstep3d::{LockstepGizmos, LockstepGizmosPlugin};
use bevy_math::Vec3;
use bevy_transform::prelude::*;

use crate::apps::*;
use crate::rain::{Move, Rain};

type RainGizmos = LockstepGizmosPlugin<Rain, Marbles>;

/// With the one thing of Bevy's `GizmoPlugin` that a group needs: the place where a renderer finds its lines.
fn app_with_gizmos() -> App {
    let mut app = app(RainGame::solo(&Config::new(0)).unwrap());
    app.init_resource::<Assets<GizmoAsset>>();
    app
}

/// Both ends of each line that a renderer would now draw in the colour of `kind`.
fn drawn(app: &App, kind: DebugLineKind) -> Vec<Vec3> {
    let handles = app.world().resource::<GizmoHandles>().handles();
    let Some(handle) = &handles[&std::any::TypeId::of::<LockstepGizmos>()] else { return Vec::new() };
    let buffer = app.world().resource::<Assets<GizmoAsset>>().get(handle).unwrap().buffer();
    let [red, green, blue] = kind.color();
    let wanted = LinearRgba::from(Color::srgb_u8(red, green, blue));
    let ends = buffer.list_positions.iter().zip(&buffer.list_colors);
    ends.filter(|(_, color)| **color == wanted).map(|(end, _)| *end).collect()
}

fn switch(app: &mut App, is_on: bool) {
    app.world_mut().resource_mut::<GizmoConfigStore>().config_mut::<LockstepGizmos>().0.enabled = is_on;
    frames(app, 1, 25);
}

#[test]
fn a_falling_ball_is_outlined_where_its_entity_is() {
    let mut app = app_with_gizmos();
    app.add_plugins(RainGizmos::default());
    send::<Rain>(&mut app, Move::Drop { id: 1, tag: 10 });
    frames(&mut app, 22, 25);

    assert_eq!(app.world().resource::<RainGame>().blend(), 0.5);
    let ball = app.world().resource::<BodyEntities<Rain>>().get(1.into()).unwrap();
    let centre = app.world().get::<Transform>(ball).unwrap().translation;
    let ends = drawn(&app, DebugLineKind::Awake);
    assert_eq!((ends.len(), drawn(&app, DebugLineKind::Fixed).len()), (2 * 72, 2 * 12));
    assert!(ends.iter().all(|end| (end.distance(centre) - 0.4).abs() < 1e-5), "{centre}: {ends:?}");
}

#[test]
fn the_lines_are_switched_at_run_time_and_go_with_the_game() {
    let mut app = app_with_gizmos();
    app.add_plugins(RainGizmos::disabled());
    let floor_ends = |app: &App| drawn(app, DebugLineKind::Fixed).len();
    frames(&mut app, 1, 25);
    assert_eq!(floor_ends(&app), 0);

    for (is_on, ends) in [(true, 24), (false, 0), (true, 24)] {
        switch(&mut app, is_on);
        assert_eq!(floor_ends(&app), ends);
    }
    app.world_mut().remove_resource::<RainGame>();
    frames(&mut app, 1, 25);
    assert_eq!(floor_ends(&app), 0);
}

#[test]
fn the_plugin_keeps_a_config_that_the_app_has_made() {
    let mut app = app_with_gizmos();
    app.insert_gizmo_config(LockstepGizmos::default(), GizmoConfig { depth_bias: -0.25, ..GizmoConfig::default() });
    app.add_plugins(RainGizmos::default());
    assert_eq!(app.world().resource::<GizmoConfigStore>().config::<LockstepGizmos>().0.depth_bias, -0.25);
}
