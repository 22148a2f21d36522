//! Shared set-up.

use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_lockstep3d::lockstep3d::testing::Marbles;
use bevy_lockstep3d::lockstep3d::{BodyState, Game, PhysicsBackend};
use bevy_lockstep3d::prelude::*;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use bevy_transform::prelude::*;

use crate::rain::Rain;

pub type RainGame = Lockstep<Rain, Marbles>;

/// An app on the real clock.
pub fn app<G: Game, B: PhysicsBackend>(lockstep: Lockstep<G, B>) -> App {
    let mut app = App::new();
    app.add_plugins((TimePlugin, TransformPlugin, LockstepPlugin::<G, B>::default())).insert_resource(lockstep);
    app
}

/// Takes `count` frames that each last `ms`.
pub fn frames(app: &mut App, count: u32, ms: u64) {
    app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(ms)));
    (0..count).for_each(|_| app.update());
}

pub fn send<G: Game>(app: &mut App, input: G::Input) {
    app.world_mut().write_message(SendInput::<G>(input));
}

pub fn status(app: &App) -> &LockstepStatus {
    app.world().resource()
}

#[derive(Resource)]
struct Log<T: Send + Sync + 'static>(Vec<T>);

/// Keeps what `pick` takes from each message, as a system in `Update` sees them.
pub fn listen<M: Message, T: Send + Sync + 'static>(app: &mut App, pick: fn(&M) -> Option<T>) {
    let keep =
        move |mut reader: MessageReader<M>, mut log: ResMut<Log<T>>| log.0.extend(reader.read().filter_map(pick));
    app.insert_resource(Log::<T>(Vec::new())).add_systems(Update, keep);
}

pub fn heard<T: Send + Sync + 'static>(app: &App) -> &[T] {
    &app.world().resource::<Log<T>>().0
}

/// Each mirroring entity's id and tag, in ascending id.
pub fn ids_and_tags(app: &mut App) -> Vec<(u64, u64)> {
    let world = app.world_mut();
    let mut all: Vec<_> = world.query::<&Body>().iter(world).map(|body| (body.id().to_bits(), body.tag())).collect();
    all.sort();
    all
}

/// Checks that there is one entity for each body, at its drawn pose, and no other.
#[track_caller]
pub fn assert_mirrors<G: Game>(app: &mut App, bodies: &[BodyState]) {
    assert_eq!(ids_and_tags(app), bodies.iter().map(|body| (body.id.to_bits(), body.tag)).collect::<Vec<_>>());
    for body in bodies {
        let entity = app.world().entity(app.world().resource::<BodyEntities<G>>().get(body.id).unwrap());
        let transform = entity.get::<Transform>().unwrap();
        assert_eq!(entity.get::<Body>().unwrap().id(), body.id);
        assert_eq!(transform.translation.to_array(), body.position.to_array().map(|part| part as f32));
        assert_eq!(transform.rotation.to_array(), body.rotation.to_array().map(|part| part as f32));
        assert_eq!(entity.get::<GlobalTransform>().unwrap().translation(), transform.translation);
    }
}
