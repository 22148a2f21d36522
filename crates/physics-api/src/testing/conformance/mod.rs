//! What every [`PhysicsBackend`] must do, as checks that a backend runs on itself.
//!
//! ```
//! use lockstep_physics_api::testing::{Marbles, conformance};
//!
//! let summary = conformance::run::<Marbles>();
//! assert!(summary.passed.contains(&"a_refused_command_changes_nothing"));
//! assert!(summary.unsupported.contains(&"joints_hold_and_go_with_their_bodies"));
//! ```

mod bodies;
mod editing;
mod events;
mod joints;
mod queries;
mod readings;
mod state;
mod vehicles;

use crate::*;

type Checked = Result<(), PhysicsError>;
type Check = (&'static str, fn() -> Checked);

/// The names of the checks, by how they went.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Summary {
    /// Those that it passed.
    pub passed: Vec<&'static str>,
    /// Those that need something that it refuses as [`Cause::Unsupported`].
    pub unsupported: Vec<&'static str>,
}

/// Runs every check, in each edition that the backend has. With edition 2 come more of them.
///
/// # Panics
///
/// At the first check that fails, as a test does.
pub fn run<B: PhysicsBackend>() -> Summary {
    let mut summary = Summary::default();
    let mut checks = of_every_edition::<B, 1>();
    if B::identity_in(2).is_some() {
        checks.extend(of_every_edition::<B, 2>());
        checks.extend([readings::all::<B, 1>(), readings::all::<B, 2>()].concat());
        checks.extend([editing::all::<B, 2>(), vehicles::all::<B, 2>()].concat());
    }
    for (name, check) in checks {
        match check() {
            Ok(()) => summary.passed.push(name),
            Err(error) if matches!(error.cause(), Cause::Unsupported(_)) => summary.unsupported.push(name),
            Err(error) => panic!("{name}: {error}"),
        }
    }
    summary
}

fn of_every_edition<B: PhysicsBackend, const E: u32>() -> Vec<Check> {
    let parts =
        [state::all::<B, E>, bodies::all::<B, E>, joints::all::<B, E>, events::all::<B, E>, queries::all::<B, E>];
    parts.into_iter().flat_map(|part| part()).collect()
}

/// Declares checks that are generic over the backend `B` and the edition `E`, and `all`, which lists them.
macro_rules! checks {
    ($(fn $name:ident() $body:block)*) => {
        $(fn $name<B: PhysicsBackend, const E: u32>() -> Checked {
            $body
            Ok(())
        })*

        pub(super) fn all<B: PhysicsBackend, const E: u32>() -> Vec<Check> {
            vec![$((stringify!($name), $name::<B, E>)),*]
        }
    };
}
use checks;

const FLOOR: BodyId = BodyId::new(0);
const ONE: BodyId = BodyId::new(1);
const OTHER: BodyId = BodyId::new(2);

/// Its top is at y = 0.
fn floor() -> BodyDesc {
    BodyDesc::fixed(FLOOR).position([0.0, -0.5, 0.0]).collider(ColliderDesc::cuboid([50.0, 0.5, 50.0]))
}

/// Of radius 0.5.
fn ball(id: BodyId, position: [f64; 3]) -> BodyDesc {
    BodyDesc::dynamic(id).position(position).collider(ColliderDesc::ball(0.5))
}

fn build<B: PhysicsBackend, const E: u32>(desc: WorldDesc) -> Result<B, PhysicsError> {
    B::build(&desc.edition(E), Rate::default(), &Assets::new())
}

fn on_earth<B: PhysicsBackend, const E: u32>(bodies: impl Into<Vec<BodyDesc>>) -> Result<B, PhysicsError> {
    build::<B, E>(WorldDesc::new().bodies(bodies))
}

fn in_space<B: PhysicsBackend, const E: u32>(bodies: impl Into<Vec<BodyDesc>>) -> Result<B, PhysicsError> {
    build::<B, E>(WorldDesc::new().gravity(Vec3::ZERO).bodies(bodies))
}

fn steps(world: &mut impl PhysicsBackend, count: u32) -> Vec<Event> {
    let mut events = Vec::new();
    (0..count).for_each(|_| world.step(&mut events));
    events
}

#[track_caller]
fn state(world: &dyn WorldView, id: BodyId) -> BodyState {
    world.body(id).expect("the body is there")
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} is not within {tolerance} of {expected}");
}

#[track_caller]
fn assert_at(found: Vec3, expected: [f64; 3], tolerance: f64) {
    assert!((found - expected.into()).length() <= tolerance, "{found:?} is not within {tolerance} of {expected:?}");
}
