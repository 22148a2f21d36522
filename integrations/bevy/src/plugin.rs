use std::marker::PhantomData;

use bevy_app::{App, Plugin, PostUpdate, PreUpdate};
use bevy_ecs::prelude::*;
use bevy_time::{Real, Time, Virtual};
use lockstep3d::{DefaultBackend, Game, PhysicsBackend};

use crate::mirror::Transforms;
use crate::{BodyEntities, GameForecast, GameNotice, InputDropped, Lockstep, LockstepStatus, RoomEvent, SendInput};

/// Runs game `G` on backend `B` whenever there is a [`Lockstep<G, B>`] resource. It needs Bevy's
/// `TimePlugin`, which `DefaultPlugins` and `MinimalPlugins` have.
pub struct LockstepPlugin<G, B = DefaultBackend>(PhantomData<fn() -> (G, B)>);

impl<G, B> Default for LockstepPlugin<G, B> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

/// The plugin's systems. A system in `Update` or `FixedUpdate` needs no ordering against them.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LockstepSystems {
    /// In `PreUpdate`: takes the frame's steps, writes the messages, and sets the status.
    Step,
    /// In `PreUpdate`, after that: spawns, moves and despawns the entities.
    Mirror,
    /// In `PostUpdate`: sends each [`SendInput`].
    Send,
}

impl<G: Game, B: PhysicsBackend> Plugin for LockstepPlugin<G, B> {
    fn build(&self, app: &mut App) {
        app.init_resource::<LockstepStatus>()
            .init_resource::<BodyEntities<G>>()
            .add_message::<SendInput<G>>()
            .add_message::<GameNotice<G>>()
            .add_message::<GameForecast<G>>()
            .add_message::<RoomEvent>()
            .add_message::<InputDropped>()
            .configure_sets(PreUpdate, (LockstepSystems::Step, LockstepSystems::Mirror).chain())
            .add_systems(PreUpdate, (step::<G, B>, report::<G, B>).chain().in_set(LockstepSystems::Step))
            .add_systems(PreUpdate, mirror::<G, B>.in_set(LockstepSystems::Mirror))
            .add_systems(PostUpdate, send::<G, B>.in_set(LockstepSystems::Send));
    }
}

fn step<G: Game, B: PhysicsBackend>(
    lockstep: Option<ResMut<Lockstep<G, B>>>,
    real_time: Res<Time<Real>>,
    game_time: Res<Time<Virtual>>,
    mut notices: MessageWriter<GameNotice<G>>,
    mut forecasts: MessageWriter<GameForecast<G>>,
    mut events: MessageWriter<RoomEvent>,
) {
    let Some(mut lockstep) = lockstep else { return };
    let host = &mut lockstep.host;
    host.frame_with(real_time.elapsed(), game_time.delta());
    notices.write_batch(host.notices().iter().cloned().map(GameNotice));
    forecasts.write_batch(host.forecasts().iter().cloned().map(GameForecast));
    events.write_batch(std::iter::from_fn(|| host.poll_event()).map(RoomEvent));
}

fn report<G: Game, B: PhysicsBackend>(
    lockstep: Option<Res<Lockstep<G, B>>>,
    mut status: ResMut<LockstepStatus>,
    mut was_running: Local<bool>,
) {
    match &lockstep {
        Some(lockstep) => {
            status.set_if_neq(LockstepStatus::of(&lockstep.host));
        }
        None if *was_running => {
            status.set_if_neq(LockstepStatus::Idle);
        }
        // Another game's plugin may be running, and owns the status.
        None => {}
    }
    *was_running = lockstep.is_some();
}

fn mirror<G: Game, B: PhysicsBackend>(
    lockstep: Option<ResMut<Lockstep<G, B>>>,
    mut index: ResMut<BodyEntities<G>>,
    mut transforms: Transforms,
    mut commands: Commands,
) {
    let entities = index.bypass_change_detection();
    let mut changed = false;
    if lockstep.as_ref().is_none_or(|lockstep| lockstep.is_new) {
        changed |= entities.clear(&mut commands);
    }
    // Until it first plays, a peer holds the world of its own setup, which may not be the room's.
    if let Some(mut lockstep) = lockstep.filter(|lockstep| !lockstep.is_new || has_world(lockstep)) {
        lockstep.is_new = false;
        let run = lockstep.host.drawn_simulation().run();
        changed |= entities.mirror(run, lockstep.host.drawn_bodies(), &mut transforms, &mut commands);
    }
    if changed {
        index.set_changed();
    }
}

fn has_world<G: Game, B: PhysicsBackend>(lockstep: &Lockstep<G, B>) -> bool {
    lockstep.peer().is_none() || lockstep.host.is_playing()
}

fn send<G: Game, B: PhysicsBackend>(
    mut lockstep: Option<ResMut<Lockstep<G, B>>>,
    mut inputs: MessageReader<SendInput<G>>,
    mut dropped: MessageWriter<InputDropped>,
) {
    for SendInput(input) in inputs.read() {
        let Some(lockstep) = lockstep.as_mut().filter(|lockstep| lockstep.playback().is_none()) else { continue };
        if let Err(error) = lockstep.host.input(input.clone()) {
            dropped.write(InputDropped(error));
        }
    }
}
