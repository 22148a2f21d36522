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
mod events;
mod joints;
mod queries;
mod state;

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

/// Runs every check.
///
/// # Panics
///
/// At the first check that fails, as a test does.
pub fn run<B: PhysicsBackend>() -> Summary {
    let mut summary = Summary::default();
    let parts = [state::all::<B>, bodies::all::<B>, joints::all::<B>, events::all::<B>, queries::all::<B>];
    for (name, check) in parts.into_iter().flat_map(|part| part()) {
        match check() {
            Ok(()) => summary.passed.push(name),
            Err(error) if matches!(error.cause(), Cause::Unsupported(_)) => summary.unsupported.push(name),
            Err(error) => panic!("{name}: {error}"),
        }
    }
    summary
}

/// Declares checks that are generic over the backend `B`, and `all`, which lists them.
macro_rules! checks {
    ($(fn $name:ident() $body:block)*) => {
        $(fn $name<B: PhysicsBackend>() -> Checked {
            $body
            Ok(())
        })*

        pub(super) fn all<B: PhysicsBackend>() -> Vec<Check> {
            vec![$((stringify!($name), $name::<B>)),*]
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

fn build<B: PhysicsBackend>(desc: WorldDesc) -> Result<B, PhysicsError> {
    B::build(&desc, Rate::default(), &Assets::new())
}

fn on_earth<B: PhysicsBackend>(bodies: impl Into<Vec<BodyDesc>>) -> Result<B, PhysicsError> {
    build(WorldDesc::new().bodies(bodies))
}

fn in_space<B: PhysicsBackend>(bodies: impl Into<Vec<BodyDesc>>) -> Result<B, PhysicsError> {
    build(WorldDesc::new().gravity(Vec3::ZERO).bodies(bodies))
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
