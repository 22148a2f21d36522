use std::borrow::Cow;

use crate::description::description;
use crate::limits::{MAX_BODIES, MAX_ITERATIONS, MAX_JOINTS};
use crate::validate::{self, Checked};
use crate::{AssetId, Assets, BodyDesc, JointDesc, PhysicsError, Vec3};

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
            /// A [level](crate::level) among the assets. Its bodies are made after `bodies`, and
            /// joints may name them. From edition 2.
            7 level: Option<AssetId> = None, AssetId;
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

    /// The same world, with its level's bodies among its own. A game or a driver does this for you;
    /// call it only to [build](crate::PhysicsBackend::build) a backend yourself.
    ///
    /// # Errors
    ///
    /// The level is missing, the world is of edition 1, or one of its bodies has an id of the level's.
    pub fn expand_level(&self, assets: &Assets) -> Result<Cow<'_, Self>, PhysicsError> {
        let Some(id) = self.level else { return Ok(Cow::Borrowed(self)) };
        self.require_own_edition()?;
        let level = assets.level(id).map_err(|error| error.within("level"))?;
        validate::each("bodies", &self.bodies, |body| match level.node_of(body.id) {
            Some(node) => validate::refuse("id", format!("body {} is the level's {:?}", body.id, node.name())),
            None => Ok(()),
        })?;
        let mut expanded = Self { level: None, ..self.clone() };
        expanded.bodies.extend(level.bodies());
        Ok(Cow::Owned(expanded))
    }

    /// For backends: hands each body and then each joint to `world`, and gives an error its path.
    pub fn populate<W>(
        &self,
        world: &mut W,
        spawn: fn(&mut W, &BodyDesc) -> Result<(), PhysicsError>,
        add_joint: fn(&mut W, &JointDesc) -> Result<(), PhysicsError>,
    ) -> Result<(), PhysicsError> {
        if self.level.is_some() {
            return validate::refuse("level", "a backend takes only bodies; give it what `expand_level` returns");
        }
        validate::each("bodies", &self.bodies, |body| spawn(world, body))?;
        validate::each("joints", &self.joints, |joint| add_joint(world, joint))
    }
}

fn iterations(field: &str, count: u32, least: u32) -> Checked {
    validate::between(field, count.into(), least.into(), MAX_ITERATIONS.into())
}
