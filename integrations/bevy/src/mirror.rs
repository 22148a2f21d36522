use std::marker::PhantomData;

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::query::Allow;
use bevy_transform::components::Transform;
use lockstep3d::{BodyId, BodyState, Game};

/// Marks the entity that mirrors a body. The plugin spawns and despawns it, children included, and
/// keeps the translation and rotation of its [`Transform`]. The rest of the entity is yours.
///
/// An entity mirrors one id with one tag in one world, so looks that you choose when this is added
/// stay right. Changing the entity never changes the body.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(immutable)]
#[require(Transform)]
pub struct Body {
    id: BodyId,
    tag: u64,
}

impl Body {
    /// The body's id, as events and queries name it.
    pub fn id(&self) -> BodyId {
        self.id
    }

    /// The number that the game gave the body, to say what it is.
    pub fn tag(&self) -> u64 {
        self.tag
    }
}

/// Finds the entity of a body of game `G`.
#[derive(Resource)]
pub struct BodyEntities<G: Game> {
    /// In ascending id, as a world lists its bodies, so that one pass pairs them up.
    entities: Vec<(Body, Entity)>,
    spare: Vec<(Body, Entity)>,
    run: u32,
    game: PhantomData<fn() -> G>,
}

impl<G: Game> Default for BodyEntities<G> {
    fn default() -> Self {
        Self { entities: Vec::new(), spare: Vec::new(), run: 0, game: PhantomData }
    }
}

pub(crate) type Transforms<'w, 's> = Query<'w, 's, &'static mut Transform, (With<Body>, Allow<Disabled>)>;

impl<G: Game> BodyEntities<G> {
    /// The entity of this body, unless the body is gone.
    pub fn get(&self, id: BodyId) -> Option<Entity> {
        let index = self.entities.binary_search_by_key(&id, |(body, _)| body.id).ok()?;
        Some(self.entities[index].1)
    }

    /// Despawns every entity. Says whether there was one.
    pub(crate) fn clear(&mut self, commands: &mut Commands) -> bool {
        let had_any = !self.entities.is_empty();
        for (_, entity) in self.entities.drain(..) {
            despawn(commands, entity);
        }
        had_any
    }

    /// Makes the entities match `bodies`, of the world numbered `run`. Says whether any came or went.
    ///
    /// It compares and does not follow events, so a seek, a rollback and a resync need no code here.
    pub(crate) fn mirror(
        &mut self,
        run: u32,
        bodies: impl Iterator<Item = BodyState>,
        transforms: &mut Transforms,
        commands: &mut Commands,
    ) -> bool {
        // A new world may use the old one's ids and tags for other things.
        let mut changed = false;
        if self.run != run {
            self.run = run;
            changed |= self.clear(commands);
        }
        std::mem::swap(&mut self.entities, &mut self.spare);
        let mut old = self.spare.drain(..).peekable();
        for state in bodies {
            let body = Body { id: state.id, tag: state.tag };
            let translation = state.position.to_array().map(|part| part as f32).into();
            let [x, y, z, w] = state.rotation.to_array().map(|part| part as f32);
            let pose =
                Transform { translation, rotation: bevy_math::Quat::from_xyzw(x, y, z, w), ..Transform::IDENTITY };
            let mut kept = None;
            while let Some((was, entity)) = old.next_if(|(was, _)| was.id <= body.id) {
                match transforms.get_mut(entity) {
                    Ok(mut transform) if was == body => {
                        transform.set_if_neq(pose.with_scale(transform.scale));
                        kept = Some(entity);
                    }
                    _ => {
                        despawn(commands, entity);
                        changed = true;
                    }
                }
            }
            changed |= kept.is_none();
            self.entities.push((body, kept.unwrap_or_else(|| commands.spawn((body, pose)).id())));
        }
        for (_, entity) in old {
            despawn(commands, entity);
            changed = true;
        }
        changed
    }
}

/// The app may have despawned it already.
fn despawn(commands: &mut Commands, entity: Entity) {
    if let Ok(mut entity) = commands.get_entity(entity) {
        entity.try_despawn();
    }
}
