use lockstep3d::prelude::*;
use lockstep3d::{Hasher, PhysicsError};
use serde::{Deserialize, Serialize};

/// The tag of a scene's body that walks about as a character.
const WALKER: u64 = 1;

/// Plays a scene, and hashes into its state every event, a query of each kind, all that is read back, and the portable maths.
#[derive(Clone, Serialize, Deserialize)]
pub struct Surveyor(Hasher);

impl Game for Surveyor {
    const ID: GameId = GameId::new("surveyor", 1);
    type Setup = WorldDesc;
    type Input = Command;
    type Outcome = ();
    type Effect = ();

    fn start(world: &WorldDesc, cx: &mut Context<Self>) -> Result<Self, Refusal> {
        cx.new_world(world)?;
        Ok(Self(Hasher::new()))
    }

    fn input(&mut self, _: PlayerId, command: &Command, cx: &mut Context<Self>) -> Result<(), Refusal> {
        Ok(cx.apply(command.clone())?)
    }

    fn step(&mut self, events: &[Event], cx: &mut Context<Self>) -> Result<(), Refusal> {
        let seen = survey(cx).expect("the queries are valid");
        self.0.bytes(format!("{events:?}{seen}").as_bytes());
        Ok(())
    }
}

fn survey(cx: &mut Context<Surveyor>) -> Result<String, PhysicsError> {
    let angle = cx.step() as f64 / 40.0;
    let heading = Vec3::new(math::cos(angle), 0.0, math::sin(angle));
    let x = cx.random().between(0.0, 1.0);
    let maths = [
        math::tan(x),
        math::asin(x),
        math::acos(x),
        math::atan2(x, angle),
        math::exp(x),
        math::ln(x),
        math::pow(angle, x),
    ];

    let walker = cx.world().bodies().find(|body| body.tag == WALKER);
    let character = Character::new().step_height(0.3).push_mass(40.0).max_climb_angle(0.5).min_slide_angle(0.3);
    let walked =
        walker.map(|body| cx.move_character(body.id, heading * 0.08 - Vec3::Y * 0.03, &character)).transpose()?;

    let (world, turn) = (cx.world(), Quat::from_axis_angle(heading, angle));
    let path = Ray::new(heading * (4.0 * x) + Vec3::Y * 9.0, heading * -0.2 - Vec3::Y, 30.0)?;
    let ray = world.cast_ray(path, Filter::new());
    let cast = world.cast_shape(&Shape::Capsule { half_height: 0.4, radius: 0.2 }, turn, path, Filter::new())?;
    let probe = Shape::Cuboid { half_extents: Vec3::new(1.0, 0.5, 2.0) };
    let overlaps = world.overlap(&probe, Pose::new(heading + Vec3::Y, turn), Filter::new().sensors(true))?;
    let body = BodyId::new(cx.step() as u32 % 32);
    let readings = (world.body_kind(body), world.colliders(body), world.joints(), world.contacts(), world.vehicles());
    Ok(format!("{maths:?}{walked:?}{ray:?}{cast:?}{overlaps:?}{readings:?}"))
}
