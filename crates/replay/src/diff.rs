use std::collections::BTreeSet;

use lockstep_core::{Check, Difference, Game, Record, Simulation, Step};
use lockstep_physics_api::{Assets, BodyId, BodyState, PhysicsBackend, WorldView};

use crate::Error;
use crate::playback::start;

/// Where two records part, when both are replayed here.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diff {
    /// The end of the shorter record, past which there is nothing to compare.
    pub steps: Step,
    /// The first step at which a body differs. An input of step 30 shows at step 31.
    pub bodies: Option<Parting>,
    /// The first step at which anything differs, if no body does yet: the game's state, the random
    /// generator, the players, or the commands so far.
    pub state: Option<Parting>,
    /// The first step whose entries differ.
    pub entries: Option<Step>,
    /// The first step at which both have a check, and those differ. With nothing else found, one of
    /// the machines that made them went wrong, or a record was edited.
    pub checks: Option<Step>,
}

/// How two games differ at one step.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "desync")]
pub struct Parting {
    /// The step that both had arrived at.
    pub step: Step,
    /// Each field that differs. `ours` is the first record's.
    pub differences: Vec<Difference>,
}

impl Diff {
    /// Where the bodies part, or if they never do, where the rest of the state does.
    pub fn parting(&self) -> Option<&Parting> {
        self.bodies.as_ref().or(self.state.as_ref())
    }
}

impl Parting {
    /// The bodies that differ, in ascending id.
    pub fn bodies(&self) -> Vec<BodyId> {
        let bodies: BTreeSet<_> = self.differences.iter().filter_map(|difference| difference.body).collect();
        bodies.into_iter().collect()
    }
}

/// Replays both records side by side, and compares them at every step.
pub fn diff<G: Game, B: PhysicsBackend>(a: &Record<G>, b: &Record<G>, assets: &Assets) -> Result<Diff, Error> {
    diff_with::<G, B>(a, b, assets, || {})
}

/// The same, with a call after each step, to show progress.
#[doc(hidden)]
pub fn diff_with<G: Game, B: PhysicsBackend>(
    a: &Record<G>,
    b: &Record<G>,
    assets: &Assets,
    mut on_step: impl FnMut(),
) -> Result<Diff, Error> {
    let (mut ours, mut theirs) = (start::<G, B>(a, assets)?, start::<G, B>(b, assets)?);
    let (our_timeline, their_timeline) = (a.timeline(), b.timeline());
    let steps = a.steps.min(b.steps);
    let mut diff =
        Diff { steps, bodies: None, state: None, entries: None, checks: first_other_check(&a.checks, &b.checks) };
    let mut notices = Vec::new();
    for step in 0..=steps {
        // Once the rest of the state differs, every check does, so only the bodies are compared.
        let differs = if diff.state.is_none() { ours.check() != theirs.check() } else { bodies_differ(&ours, &theirs) };
        if differs {
            let parting = Parting { step, differences: ours.inspect().differences(&theirs.inspect()) };
            if !parting.bodies().is_empty() {
                diff.bodies = Some(parting);
                break;
            }
            diff.state.get_or_insert(parting);
        }
        if step < steps {
            let (our_entries, their_entries) = (our_timeline.at(step), their_timeline.at(step));
            if diff.entries.is_none() && our_entries != their_entries {
                diff.entries = Some(step);
            }
            ours.advance(our_entries, &mut notices);
            theirs.advance(their_entries, &mut notices);
            notices.clear();
            on_step();
        }
    }
    Ok(diff)
}

fn bodies_differ<G: Game, B: PhysicsBackend>(ours: &Simulation<G, B>, theirs: &Simulation<G, B>) -> bool {
    fn motions(world: &dyn WorldView) -> impl Iterator<Item = (BodyId, [[u64; 3]; 2], bool, u64)> {
        world.bodies().map(|BodyState { id, velocity, spin, asleep, tag, .. }| {
            (id, [velocity, spin].map(|motion| motion.to_array().map(f64::to_bits)), asleep, tag)
        })
    }

    // A sleeping world's checksum is kept, so the idle steps of a long record stay cheap.
    let is_awake = !ours.world().is_asleep() || !theirs.world().is_asleep();
    ours.checksum() != theirs.checksum() || is_awake && !motions(ours.world()).eq(motions(theirs.world()))
}

fn first_other_check(ours: &[Check], theirs: &[Check]) -> Option<Step> {
    let differs = |check: &&Check| {
        theirs.binary_search_by_key(&check.step, |check| check.step).is_ok_and(|index| theirs[index] != **check)
    };
    ours.iter().find(differs).map(|check| check.step)
}
