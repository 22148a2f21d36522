//! A level's world as it begins, kept so that the next round on it is only a copy.
//!
//! Building it is dear, and its first step far dearer, as that finds the contacts of every prop.

use std::sync::OnceLock;

use lockstep_physics_api::{Event, PhysicsBackend};

pub(crate) struct Opening<B> {
    /// Its description, as postcard.
    pub(crate) desc_bytes: Vec<u8>,
    pub(crate) built: B,
    /// After a first step with no command before it, with that step's events.
    stepped: OnceLock<(B, Vec<Event>)>,
}

impl<B: PhysicsBackend> Opening<B> {
    pub(crate) fn new(desc_bytes: Vec<u8>, built: B) -> Self {
        Self { desc_bytes, built, stepped: OnceLock::new() }
    }

    /// That step is taken when this is first asked for.
    pub(crate) fn after_first_step(&self) -> &(B, Vec<Event>) {
        self.stepped.get_or_init(|| {
            let (mut world, mut events) = (self.built.clone(), Vec::new());
            world.step(&mut events);
            (world, events)
        })
    }
}
