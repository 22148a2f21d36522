use crate::description::description;
use crate::limits::{MAX_BODIES, MAX_ITERATIONS, MAX_JOINTS};
use crate::validate::{self, Checked};
use crate::{BodyDesc, JointDesc, PhysicsError, Vec3};

description! {
    /// A world at step 0. The bodies are made in order, and then the joints.
    pub struct WorldDesc ("a world") {
        required {}
        optional {
            /// The acceleration of free fall; `[0, -9.81, 0]` by default.
            0 gravity: Vec3 = Vec3::new(0.0, -9.81, 0.0), impl Into<Vec3>;
            /// Its bodies.
            1 bodies: Vec<BodyDesc> = Vec::new(), impl Into<Vec<BodyDesc>>;
            /// Its joints.
            2 joints: Vec<JointDesc> = Vec::new(), impl Into<Vec<JointDesc>>;
            /// Units of length in a metre, which scales the engine's tolerances; 1 by default.
            3 length_unit: f64 = 1.0, f64;
            /// Solver iterations in a step; 4 by default. More make stacks and joints stiffer.
            4 solver_iterations: u32 = 4, u32;
            /// The most parts that continuous collision detection may split a step into; 1 by
            /// default, and 0 switches it off.
            5 ccd_substeps: u32 = 1, u32;
            /// The edition of the physics, which decides its bits and which commands it takes. It
            /// is 1 by default, for good. A new game should name the newest, which is 2.
            6 edition: u32 = 1, u32;
        }
    }
}

impl Default for WorldDesc {
    fn default() -> Self {
        Self::new()
    }
}

impl WorldDesc {
    /// An empty world with Earth's gravity.
    pub fn new() -> Self {
        Self::with_defaults()
    }

    /// Adds one body.
    #[must_use]
    pub fn body(mut self, body: BodyDesc) -> Self {
        self.bodies.push(body);
        self
    }

    /// Adds one joint.
    #[must_use]
    pub fn joint(mut self, joint: JointDesc) -> Self {
        self.joints.push(joint);
        self
    }

    /// Checks every count, number and shape. Ids are checked when the world is built.
    pub fn validate(&self) -> Result<(), PhysicsError> {
        validate::count("bodies", self.bodies.len(), "bodies", MAX_BODIES)?;
        self.require_own_edition()?;
        validate::count("joints", self.joints.len(), "joints", MAX_JOINTS)?;
        validate::vector("gravity", self.gravity)?;
        validate::between("length_unit", self.length_unit, 1e-6, 1e6)?;
        iterations("solver_iterations", self.solver_iterations, 1)?;
        iterations("ccd_substeps", self.ccd_substeps, 0)?;
        validate::each("bodies", &self.bodies, BodyDesc::validate)?;
        validate::each("joints", &self.joints, JointDesc::validate)
    }

    /// For backends: hands each body and then each joint to `world`, and gives an error its path.
    pub fn populate<W>(
        &self,
        world: &mut W,
        spawn: fn(&mut W, &BodyDesc) -> Result<(), PhysicsError>,
        add_joint: fn(&mut W, &JointDesc) -> Result<(), PhysicsError>,
    ) -> Result<(), PhysicsError> {
        validate::each("bodies", &self.bodies, |body| spawn(world, body))?;
        validate::each("joints", &self.joints, |joint| add_joint(world, joint))
    }
}

fn iterations(field: &str, count: u32, least: u32) -> Checked {
    validate::between(field, count.into(), least.into(), MAX_ITERATIONS.into())
}
