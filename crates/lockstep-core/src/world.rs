use std::sync::OnceLock;

use lockstep_physics_api::{
    Assets, BodyState, Cause, Checksum, Command, Event, Hasher, PhysicsBackend, PhysicsError, Pose, Rate, WorldDesc,
    WorldView,
};
use serde::{Deserialize, Serialize};

use crate::Step;
use crate::check::hash_into;

/// A backend, and what every host keeps beside it. All stepping goes through here.
pub(crate) struct World<B> {
    backend: B,
    rate: Rate,
    assets: Assets,
    history: History,
    /// Whether it has changed since the last step.
    edited: bool,
    hashes: BodyHashes,
    /// Each body's pose before the last step, in ascending id. Empty if there is nothing to blend.
    before: Vec<Pose>,
}

/// What a world has been through, beyond what its backend holds.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct History {
    pub(crate) run: u32,
    pub(crate) commands: Hasher,
}

/// Each is worked out when asked for, and kept until a body may have changed.
#[derive(Clone, Default)]
struct BodyHashes {
    poses: OnceLock<Checksum>,
    motion: OnceLock<Checksum>,
}

/// What a game may do to a world, whichever backend it is on.
pub(crate) trait Stage {
    fn view(&self) -> &dyn WorldView;
    fn run(&self) -> u32;
    fn rate(&self) -> Rate;
    fn assets(&self) -> &Assets;
    fn apply(&mut self, command: &Command) -> Result<(), PhysicsError>;
    /// Replaces the world. A refusal leaves the old one.
    fn rebuild(&mut self, desc: &WorldDesc, run: u32) -> Result<(), PhysicsError>;
}

impl<B: PhysicsBackend> World<B> {
    pub(crate) fn build(desc: &WorldDesc, rate: Rate, assets: &Assets) -> Result<Self, PhysicsError> {
        Ok(Self {
            backend: build_backend(desc, rate, assets)?,
            rate,
            assets: assets.clone(),
            history: History::default(),
            edited: true,
            hashes: BodyHashes::default(),
            before: Vec::new(),
        })
    }

    pub(crate) fn backend(&self) -> &B {
        &self.backend
    }

    pub(crate) fn assets(&self) -> &Assets {
        &self.assets
    }

    pub(crate) fn history(&self) -> History {
        self.history
    }

    pub(crate) fn is_edited(&self) -> bool {
        self.edited
    }

    /// The backend, for a change that leaves no mark on the history.
    pub(crate) fn backend_mut(&mut self) -> &mut B {
        self.hashes = BodyHashes::default();
        self.before.clear();
        &mut self.backend
    }

    /// Notes that the backend was restored to a moment straight after a step.
    pub(crate) fn resume(&mut self, history: History) {
        (self.history, self.edited) = (history, false);
    }

    /// Steps to `step`, and appends the events. If it is `drawn`, it can then be blended.
    pub(crate) fn step(&mut self, step: Step, drawn: bool, events: &mut Vec<Event>) {
        self.before.clear();
        if !self.backend.is_asleep() {
            self.hashes = BodyHashes::default();
            if drawn {
                // The commands have been applied, so a teleport or a spawn is never blended.
                self.before.extend(self.backend.poses().map(|(_, pose)| pose));
            }
        }
        let first = events.len();
        self.backend.step(events);
        events[first..].iter_mut().for_each(|event| event.step = step);
        self.edited = false;
    }

    /// Lets a step go by with no physics.
    pub(crate) fn rest(&mut self) {
        self.before.clear();
    }

    pub(crate) fn checksum(&self) -> Checksum {
        *self.hashes.poses.get_or_init(|| self.backend.checksum())
    }

    /// The hash of what poses leave out of each body's state, and of each vehicle's.
    pub(crate) fn motion_hash(&self) -> Checksum {
        *self.hashes.motion.get_or_init(|| {
            let mut hasher = Hasher::new();
            for body in self.backend.bodies() {
                hash_into(&mut hasher, &(body.id, body.tag, body.asleep));
                // Most of a large world is still, and its zeros would be most of the work.
                let motion = [body.velocity.to_array(), body.spin.to_array()];
                if motion.as_flattened().iter().any(|part| part.to_bits() != 0) {
                    motion.into_iter().for_each(|parts| hasher.numbers(parts));
                }
            }
            self.backend.vehicles().iter().for_each(|vehicle| hash_into(&mut hasher, vehicle));
            hasher.finish()
        })
    }

    /// Every body, with its pose `blend` of the way through the last step.
    pub(crate) fn drawn_bodies(&self, blend: f64) -> impl Iterator<Item = BodyState> {
        let mut before = self.before.iter().filter(move |_| blend < 1.0);
        self.backend.bodies().map(move |mut body| {
            if let Some(before) = before.next().filter(|before| **before != body.pose()) {
                Pose { position: body.position, rotation: body.rotation } = before.lerp(body.pose(), blend);
            }
            body
        })
    }

    /// Whether drawing at a later `blend` would show anything new.
    pub(crate) fn is_blending(&self, blend: f64) -> bool {
        blend < 1.0 && !self.before.is_empty()
    }
}

impl<B: PhysicsBackend> Stage for World<B> {
    fn view(&self) -> &dyn WorldView {
        &self.backend
    }

    fn run(&self) -> u32 {
        self.history.run
    }

    fn rate(&self) -> Rate {
        self.rate
    }

    fn assets(&self) -> &Assets {
        &self.assets
    }

    fn apply(&mut self, command: &Command) -> Result<(), PhysicsError> {
        command.require_edition(self.backend.edition())?;
        self.backend.apply(command)?;
        self.backend_mut();
        self.edited = true;
        hash_into(&mut self.history.commands, command);
        Ok(())
    }

    fn rebuild(&mut self, desc: &WorldDesc, run: u32) -> Result<(), PhysicsError> {
        *self.backend_mut() = build_backend(desc, self.rate, &self.assets)?;
        self.edited = true;
        self.history.run = run;
        hash_into(&mut self.history.commands, desc);
        Ok(())
    }
}

/// A backend that was written before editions would build any of them as the first.
fn build_backend<B: PhysicsBackend>(desc: &WorldDesc, rate: Rate, assets: &Assets) -> Result<B, PhysicsError> {
    let backend = B::build(&*desc.expand_level(assets)?, rate, assets)?;
    if backend.edition() != desc.edition {
        return Err(PhysicsError::from(Cause::Unsupported("this edition")).within("edition"));
    }
    Ok(backend)
}

impl<B: Clone> Clone for World<B> {
    fn clone(&self) -> Self {
        Self {
            backend: self.backend.clone(),
            assets: self.assets.clone(),
            hashes: self.hashes.clone(),
            before: self.before.clone(),
            ..*self
        }
    }

    fn clone_from(&mut self, source: &Self) {
        self.backend.clone_from(&source.backend);
        self.assets.clone_from(&source.assets);
        self.hashes.clone_from(&source.hashes);
        self.before.clone_from(&source.before);
        (self.rate, self.history, self.edited) = (source.rate, source.history, source.edited);
    }
}
