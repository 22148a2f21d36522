use bevy_app::prelude::*;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_lockstep3d::lockstep3d::{BodyId, WorldView};
use bevy_lockstep3d::prelude::*;
use bevy_math::Vec3;
use bevy_time::{Time, Virtual};
use bevy_transform::prelude::*;

use crate::apps::*;
use crate::rain::{Move, Rain};

/// A solo game in which balls 1 and 2 have begun to fall.
fn raining() -> App {
    let mut app = app(RainGame::solo(&Config::new(0)).unwrap());
    play(&mut app, &[Move::Drop { id: 1, tag: 10 }, Move::Drop { id: 2, tag: 20 }]);
    app
}

fn play(app: &mut App, moves: &[Move]) {
    moves.iter().for_each(|input| send::<Rain>(app, *input));
    frames(app, 2, 20);
}

fn entity(app: &App, id: u32) -> Entity {
    app.world().resource::<BodyEntities<Rain>>().get(BodyId::new(id)).unwrap()
}

fn game(app: &App) -> &RainGame {
    app.world().resource()
}

#[test]
fn an_entity_comes_and_goes_with_its_body_and_takes_its_children() {
    let mut app = raining();
    assert_eq!(ids_and_tags(&mut app), [(0, 0), (1, 10), (2, 20)]);
    let (first, second) = (entity(&app, 1), entity(&app, 2));
    let child = app.world_mut().spawn(ChildOf(first)).id();

    play(&mut app, &[Move::Remove(1), Move::Drop { id: 3, tag: 30 }]);

    assert_eq!(ids_and_tags(&mut app), [(0, 0), (2, 20), (3, 30)]);
    assert_eq!(entity(&app, 2), second);
    assert!(app.world().get_entity(child).is_err());
    assert_eq!(app.world().resource::<BodyEntities<Rain>>().get(BodyId::new(1)), None);
}

#[test]
fn an_id_gets_a_new_entity_under_a_new_tag_in_a_new_world_or_in_a_new_game() {
    let mut app = raining();
    let mut seen = vec![entity(&app, 0), entity(&app, 1)];

    play(&mut app, &[Move::Remove(1), Move::Drop { id: 1, tag: 11 }]);
    seen.push(entity(&app, 1));
    app.insert_resource(RainGame::solo(&Config::new(0)).unwrap());
    play(&mut app, &[]);
    seen.push(entity(&app, 0));
    play(&mut app, &[Move::Rebuild]);

    assert_eq!(ids_and_tags(&mut app), [(0, 0)]);
    assert!(seen.iter().all(|old| app.world().get_entity(*old).is_err()));
}

#[test]
fn removing_the_resource_ends_the_game_and_its_inputs() {
    let mut app = raining();
    assert_eq!(*status(&app), LockstepStatus::Playing);

    app.world_mut().remove_resource::<RainGame>();
    send::<Rain>(&mut app, Move::Drop { id: 5, tag: 0 });
    frames(&mut app, 1, 1);
    assert_eq!((ids_and_tags(&mut app), status(&app)), (vec![], &LockstepStatus::Idle));

    app.insert_resource(RainGame::solo(&Config::new(7)).unwrap());
    play(&mut app, &[]);
    assert_eq!(ids_and_tags(&mut app), [(0, 7)]);
}

#[test]
fn a_transform_moves_in_every_frame_though_most_take_no_step() {
    let mut app = raining();
    let (ball, step) = (entity(&app, 1), game(&app).view().step);

    let heights = [(); 25].map(|()| {
        frames(&mut app, 1, 2);
        app.world().get::<Transform>(ball).unwrap().translation.y
    });

    assert_eq!(game(&app).view().step, step + 3);
    assert!(heights.is_sorted_by(|earlier, later| earlier > later), "{heights:?}");
}

#[test]
fn sleeping_bodies_trigger_no_change_detection() {
    #[derive(Resource, Default)]
    struct Changes(Vec<u64>, bool);
    type Moved = Or<(Changed<Transform>, Changed<GlobalTransform>, Changed<Body>)>;
    fn note(
        moved: Query<&Body, Moved>,
        others: (Res<BodyEntities<Rain>>, Res<LockstepStatus>),
        mut changes: ResMut<Changes>,
    ) {
        *changes = Changes(moved.iter().map(Body::tag).collect(), others.0.is_changed() || others.1.is_changed());
    }
    let mut app = raining();
    app.init_resource::<Changes>().add_systems(Last, note);
    frames(&mut app, 50, 200);
    assert!(game(&app).simulation().world().is_asleep());

    play(&mut app, &[Move::Drop { id: 9, tag: 90 }]);
    assert!(app.world().resource::<Changes>().1);
    frames(&mut app, 1, 20);

    let changes = app.world().resource::<Changes>();
    assert_eq!((changes.0.as_slice(), changes.1), ([90].as_slice(), false));
}

#[test]
fn nothing_done_to_the_entities_changes_the_game() {
    let (mut meddled, mut untouched) = (raining(), raining());
    let [floor, first, second] = [0, 1, 2].map(|id| entity(&meddled, id));

    meddled.world_mut().entity_mut(floor).insert(Transform::from_xyz(9.0, 9.0, 9.0).with_scale(Vec3::splat(2.0)));
    meddled.world_mut().despawn(first);
    meddled.world_mut().entity_mut(second).insert(Disabled);
    frames(&mut meddled, 30, 20);
    frames(&mut untouched, 30, 20);

    assert_eq!(game(&meddled).simulation().check(), game(&untouched).simulation().check());
    let transform = |app: &App, id| *app.world().get::<Transform>(entity(app, id)).unwrap();
    assert_eq!(transform(&meddled, 0), Transform::from_scale(Vec3::splat(2.0)));
    assert_eq!([1, 2].map(|id| transform(&meddled, id)), [1, 2].map(|id| transform(&untouched, id)));
    assert_eq!(entity(&meddled, 2), second);
}

#[test]
fn systems_hear_each_notice_once_and_can_pause_the_game() {
    let mut app = raining();
    listen(&mut app, |GameNotice::<Rain>(notice)| match notice.kind {
        NoticeKind::Effect(id) if id > 2 => Some(id),
        _ => None,
    });

    app.world_mut().resource_mut::<Time<Virtual>>().pause();
    play(&mut app, &[Move::Drop { id: 4, tag: 0 }, Move::Drop { id: 3, tag: 0 }]);
    assert_eq!(game(&app).game().drops, 2);
    app.world_mut().resource_mut::<Time<Virtual>>().unpause();
    frames(&mut app, 10, 7);

    assert_eq!((heard::<u32>(&app), game(&app).game().drops), ([4, 3].as_slice(), 4));
}
