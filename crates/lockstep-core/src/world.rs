use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use lockstep_physics_api::{
    Assets, BodyId, BodyState, Cause, Checksum, Command, Event, Hasher, PhysicsBackend, PhysicsError, Pose, Rate,
    WorldDesc, WorldView,
};
use serde::{Deserialize, Serialize};

use crate::Step;
use crate::check::{checked_part, hash_into};
use crate::earlier_poses::EarlierPoses;
use crate::opening::Opening;
use crate::trace::Edits;

/// A backend, and what every host keeps beside it. All stepping goes through here.
pub(crate) struct World<B> {
    backend: B,
    rate: Rate,
    assets: Assets,
    history: History,
    /// Whether it has changed since the last step.
    edited: bool,
    /// The bodies that commands have named since the last step, or if there are none, before it.
    commanded: Vec<BodyId>,
    /// The hash of the commands up to the last that could change how a body is drawn.
    colliders_stamp: Checksum,
    hashes: BodyHashes,
    before: EarlierPoses,
    /// Of the last world that had a level. Copies share it.
    opening: Option<Arc<Opening<B>>>,
    /// Whether the backend is just as that was built.
    is_at_opening: bool,
    /// Kept while it is traced, which a copy is not.
    edits: Option<Edits>,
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
            commanded: Vec::new(),
            colliders_stamp: Checksum::default(),
            hashes: BodyHashes::default(),
            before: EarlierPoses::default(),
            opening: None,
            is_at_opening: false,
            edits: None,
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

    pub(crate) fn colliders_stamp(&self) -> Checksum {
        self.colliders_stamp
    }

    pub(crate) fn is_edited(&self) -> bool {
        self.edited
    }

    /// The backend, for a change that leaves no mark on the history.
    pub(crate) fn backend_mut(&mut self) -> &mut B {
        self.on_edited();
        self.before.forget();
        self.edits.iter_mut().for_each(Edits::on_unrecorded_change);
        &mut self.backend
    }

    /// Gives what has been done to it since the last call, and keeps a list from now on if it `is_traced`.
    pub(crate) fn take_edits(&mut self, is_traced: bool) -> Option<Edits> {
        std::mem::replace(&mut self.edits, is_traced.then(Edits::new))
    }

    fn on_edited(&mut self) {
        self.hashes = BodyHashes::default();
        self.before.expire();
        self.is_at_opening = false;
    }

    /// Notes that the backend was restored to a moment straight after a step.
    pub(crate) fn resume(&mut self, history: History) {
        (self.history, self.edited) = (history, false);
        self.colliders_stamp = history.commands.finish();
    }

    /// Steps to `step`, and appends the events. If it is `drawn`, it can then be blended.
    pub(crate) fn step(&mut self, step: Step, drawn: bool, events: &mut Vec<Event>) {
        self.before.expire();
        self.forget_earlier_commands();
        self.before.note(self.commanded.iter().copied());
        if !self.backend.is_asleep() {
            self.hashes = BodyHashes::default();
            if drawn {
                // The commands have been applied, so a teleport or a spawn is never blended.
                self.before.take_from(&self.backend);
            }
        }
        let first = events.len();
        if std::mem::take(&mut self.is_at_opening)
            && let Some((stepped, first_events)) = self.opening.as_deref().map(Opening::after_first_step)
        {
            self.backend.clone_from(stepped);
            events.extend(first_events);
        } else {
            self.backend.step(events);
        }
        self.before.note(self.backend.awake_bodies());
        events[first..].iter_mut().for_each(|event| event.step = step);
        self.edited = false;
    }

    /// Lets a step go by with no physics.
    pub(crate) fn rest(&mut self) {
        self.before.expire();
        self.forget_earlier_commands();
    }

    fn forget_earlier_commands(&mut self) {
        if !self.edited {
            self.commanded.clear();
        }
    }

    /// The bodies that the last step and its commands may have changed, beside those that were awake before it.
    pub(crate) fn touched_bodies(&self) -> impl Iterator<Item = BodyId> {
        self.commanded.iter().copied().chain(self.backend.awake_bodies())
    }

    /// As [`PhysicsBackend::write_back`].
    pub(crate) fn write_back(&mut self, source: &Self, changed: &BTreeSet<BodyId>) -> bool {
        let is_written = self.backend.write_back(&source.backend, changed);
        if is_written {
            self.on_edited();
            self.before.note(changed.iter().copied());
            (self.history, self.edited) = (source.history, source.edited);
            self.colliders_stamp = source.colliders_stamp;
        }
        is_written
    }

    fn opening_of(&self, desc: &WorldDesc) -> Result<Arc<Opening<B>>, PhysicsError> {
        // As bytes, because 0.0 and -0.0 are equal and may not play alike.
        let desc_bytes = postcard::to_stdvec(desc).expect("a description is plain data");
        if let Some(opening) = self.opening.as_ref().filter(|opening| opening.desc_bytes == desc_bytes) {
            return Ok(Arc::clone(opening));
        }
        let built = build_backend(desc, self.rate, &self.assets)?;
        Ok(Arc::new(Opening::new(desc_bytes, built)))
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
            self.backend.vehicles().iter().for_each(|vehicle| hash_into(&mut hasher, &checked_part(vehicle)));
            hasher.finish()
        })
    }

    /// Every body, with its pose `blend` of the way through the last step.
    pub(crate) fn drawn_bodies(&self, blend: f64) -> impl Iterator<Item = BodyState> {
        let mut before = self.before.get().iter().map(|(_, pose)| pose).filter(move |_| blend < 1.0);
        self.backend.bodies().map(move |mut body| {
            if let Some(before) = before.next().filter(|before| **before != body.pose()) {
                Pose { position: body.position, rotation: body.rotation } = before.lerp(body.pose(), blend);
            }
            body
        })
    }

    /// Whether drawing at a later `blend` would show anything new.
    pub(crate) fn is_blending(&self, blend: f64) -> bool {
        blend < 1.0 && !self.before.get().is_empty()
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
        let joined = |world: &B| Some(world.joint(command.joint()?)?.desc.bodies);
        let were_joined = joined(&self.backend);
        self.backend.apply(command)?;
        self.forget_earlier_commands();
        self.commanded.extend(command.body());
        self.commanded.extend(were_joined.or_else(|| joined(&self.backend)).into_iter().flatten());
        self.on_edited();
        self.edited = true;
        hash_into(&mut self.history.commands, command);
        if changes_colliders(command) {
            self.colliders_stamp = self.history.commands.finish();
        }
        self.edits.iter_mut().for_each(|edits| edits.on_command(command));
        Ok(())
    }

    fn rebuild(&mut self, desc: &WorldDesc, run: u32) -> Result<(), PhysicsError> {
        if desc.level.is_none() {
            *self.backend_mut() = build_backend(desc, self.rate, &self.assets)?;
        } else {
            let opening = self.opening_of(desc)?;
            self.backend_mut().clone_from(&opening.built);
            // While the game loads, nobody is waiting for a frame.
            if run == 0 {
                opening.after_first_step();
            }
            (self.opening, self.is_at_opening) = (Some(opening), true);
        }
        self.commanded.clear();
        self.edited = true;
        self.history.run = run;
        hash_into(&mut self.history.commands, desc);
        self.colliders_stamp = self.history.commands.finish();
        self.edits.iter_mut().for_each(|edits| edits.on_new_world(run));
        Ok(())
    }
}

fn changes_colliders(command: &Command) -> bool {
    matches!(
        command,
        Command::Spawn(_)
            | Command::Remove { .. }
            | Command::SetKind { .. }
            | Command::SetEnabled { .. }
            | Command::AddCollider { .. }
            | Command::SetCollider { .. }
            | Command::RemoveCollider { .. }
    )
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
            commanded: self.commanded.clone(),
            hashes: self.hashes.clone(),
            before: self.before.clone(),
            opening: self.opening.clone(),
            edits: None,
            ..*self
        }
    }

    fn clone_from(&mut self, source: &Self) {
        self.backend.clone_from(&source.backend);
        self.assets.clone_from(&source.assets);
        self.commanded.clone_from(&source.commanded);
        self.hashes.clone_from(&source.hashes);
        self.before.clone_from(&source.before);
        self.opening.clone_from(&source.opening);
        self.is_at_opening = source.is_at_opening;
        self.colliders_stamp = source.colliders_stamp;
        self.edits.iter_mut().for_each(Edits::on_unrecorded_change);
        (self.rate, self.history, self.edited) = (source.rate, source.history, source.edited);
    }
}
