use std::fmt;
use std::marker::PhantomData;

use lockstep_physics_api::level::Level;
use lockstep_physics_api::{Assets, BodyDesc, Command, JointDesc, PhysicsError, Rate, Shape, Vec3, WorldDesc};
use serde::de::{self, DeserializeOwned, Deserializer, SeqAccess};
use serde::{Deserialize, Serialize};

use crate::limits::{MAX_BODIES, MAX_JOINTS, MAX_SCENE_BYTES, MAX_SCENE_INPUTS, MAX_STEPS};
use crate::scene_ids::check_ids;
use crate::text::without_zero_fractions;
use crate::{Config, Context, Entry, Game, GameId, PlayerId, Refusal, Step, Timeline, decode_text, printable};

/// A world and its inputs, as a scene file holds them.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scene {
    /// How long it runs.
    pub steps: Step,
    /// Its steps in a second.
    pub rate: Rate,
    /// The world at step 0.
    pub world: WorldDesc,
    /// Its inputs, in the order of the file.
    pub inputs: Vec<SceneInput>,
    /// The level that its world names.
    pub level: Option<Level>,
}

/// A command, and the step at which it is applied.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with a step and an input")]
#[non_exhaustive]
pub struct SceneInput {
    /// It is applied after this many steps.
    pub step: Step,
    /// The command.
    pub input: Command,
}

/// What is wrong with a scene, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct SceneError {
    place: String,
    cause: String,
}

/// The simplest game: its setup is a world, and its inputs are commands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SceneGame;

impl Game for SceneGame {
    const ID: GameId = GameId::new("scene", 1);
    type Setup = WorldDesc;
    type Input = Command;
    type Outcome = ();
    type Effect = ();

    fn start(world: &WorldDesc, cx: &mut Context<Self>) -> Result<Self, Refusal> {
        cx.new_world(world)?;
        Ok(Self)
    }

    fn input(&mut self, _: PlayerId, command: &Command, cx: &mut Context<Self>) -> Result<(), Refusal> {
        Ok(cx.stage.apply(command)?)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a scene")]
struct SceneFile {
    edition: Option<u32>,
    steps: Step,
    #[serde(default)]
    rate: Rate,
    gravity: Option<Vec3>,
    level: Option<String>,
    bodies: AtMost<BodyDesc, MAX_BODIES>,
    joints: Option<AtMost<JointDesc, MAX_JOINTS>>,
    inputs: Option<AtMost<SceneInput, MAX_SCENE_INPUTS>>,
    length_unit: Option<f64>,
    solver_iterations: Option<u32>,
    ccd_substeps: Option<u32>,
}

impl Scene {
    /// Reads and checks a scene file, in UTF-8 or UTF-16, with or without a byte-order mark.
    /// For one that names a level, use [`parse_with_level`](Self::parse_with_level).
    pub fn parse(bytes: &[u8]) -> Result<Self, SceneError> {
        Self::parse_with_level(bytes, |_| Err("this program does not load the level of a scene"))
    }

    /// The same. If the scene has a `level`, `load` is given that name and supplies it.
    ///
    /// # Errors
    ///
    /// It gives the first mistake in the scene, or the error of `load`.
    pub fn parse_with_level<E: fmt::Display>(
        bytes: &[u8],
        load: impl FnOnce(&str) -> Result<Level, E>,
    ) -> Result<Self, SceneError> {
        let file: SceneFile = parse_json(bytes)?;
        let level = file.level.as_deref().map(load).transpose().map_err(|error| SceneError::new("level", error))?;
        let mut world = WorldDesc::new().bodies(file.bodies.0).joints(file.joints.map_or(Vec::new(), |list| list.0));
        world.edition = file.edition.unwrap_or(world.edition);
        world.gravity = file.gravity.unwrap_or(world.gravity);
        world.length_unit = file.length_unit.unwrap_or(world.length_unit);
        world.solver_iterations = file.solver_iterations.unwrap_or(world.solver_iterations);
        world.ccd_substeps = file.ccd_substeps.unwrap_or(world.ccd_substeps);
        world.level = level.as_ref().map(Level::id);
        let inputs = file.inputs.map_or(Vec::new(), |list| list.0);
        let scene = Self { steps: file.steps, rate: file.rate, world, inputs, level };
        scene.validate().map(|()| scene)
    }

    /// Reads a file that holds one shape, written as in a scene, to [add](lockstep_physics_api::Assets::add) as an asset.
    ///
    /// # Errors
    ///
    /// It refuses JSON that is not a shape, and a file that is larger than a scene may be.
    #[doc(hidden)]
    pub fn parse_shape(bytes: &[u8]) -> Result<Shape, SceneError> {
        parse_json(bytes)
    }

    fn validate(&self) -> Result<(), SceneError> {
        let too_long = |step: Step| format!("the limit is {MAX_STEPS} steps, not {step}");
        if self.steps > MAX_STEPS {
            return Err(SceneError::new("steps", too_long(self.steps)));
        }
        self.world.validate()?;
        for (index, SceneInput { step, input }) in self.inputs.iter().enumerate() {
            if *step > MAX_STEPS {
                return Err(SceneError::new(format!("inputs[{index}].step"), too_long(*step)));
            }
            input
                .require_edition(self.world.edition)
                .and_then(|()| input.validate())
                .map_err(|error| SceneError::at_input(index, *step, error))?;
        }
        check_ids(self)
    }

    /// What [`SceneGame`] starts from.
    pub fn config(&self) -> Config<SceneGame> {
        Config::new(self.world.clone()).rate(self.rate)
    }

    /// The assets to start it with: its level, if it has one.
    pub fn assets(&self) -> Assets {
        let mut assets = Assets::new();
        if let Some(level) = &self.level {
            assets.add_level(level.clone());
        }
        assets
    }

    /// Its inputs, for a [`Driver`](crate::Driver). The frontier is at step 0.
    pub fn commands(&self) -> Timeline<Command> {
        self.inputs.iter().map(|input| (input.step, input.input.clone())).collect()
    }

    /// Its inputs as those of one player, for a [`Runner`](crate::Runner). The frontier is at step 0.
    pub fn entries(&self) -> Timeline<Entry<Command>> {
        let inputs = self.inputs.iter().map(|input| (input.step, Entry::input(PlayerId::FIRST, input.input.clone())));
        std::iter::once((0, Entry::join(PlayerId::FIRST, []))).chain(inputs).collect()
    }
}

fn parse_json<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, SceneError> {
    if bytes.len() > MAX_SCENE_BYTES {
        return Err(SceneError::new("", format!("a scene file may have at most {} MiB", MAX_SCENE_BYTES >> 20)));
    }
    let text = decode_text(bytes).map_err(|error| SceneError::new("", error))?;
    let text = without_zero_fractions(&text);
    let mut json = serde_json::Deserializer::from_slice(&text);
    let value = serde_path_to_error::deserialize(&mut json).map_err(|error| {
        let path = error.path().to_string();
        SceneError::new(path.trim_end_matches(['.', '?']), error.inner())
    })?;
    json.end().map_err(|error| SceneError::new("", error))?;
    Ok(value)
}

impl SceneError {
    pub(crate) fn new(place: impl ToString, cause: impl ToString) -> Self {
        // Both may quote the file.
        Self { place: printable(&place.to_string()), cause: printable(&cause.to_string()) }
    }

    pub(crate) fn at_input(index: usize, step: Step, cause: impl ToString) -> Self {
        Self::new(format!("inputs[{index}] (step {step})"), cause)
    }

    /// The path to what is wrong, such as `bodies[2].position`. It is empty for the whole file.
    pub fn place(&self) -> &str {
        &self.place
    }

    /// What is wrong there.
    pub fn cause(&self) -> &str {
        &self.cause
    }
}

impl From<PhysicsError> for SceneError {
    fn from(error: PhysicsError) -> Self {
        Self::new(error.path(), error.cause())
    }
}

impl fmt::Display for SceneError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.place.is_empty() { f.write_str(&self.cause) } else { write!(f, "{}: {}", self.place, self.cause) }
    }
}

/// A list that stops reading at its limit, as an item takes far more memory than its text.
struct AtMost<T, const LIMIT: usize>(Vec<T>);

impl<'de, T: Deserialize<'de>, const LIMIT: usize> Deserialize<'de> for AtMost<T, LIMIT> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Items<T, const LIMIT: usize>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>, const LIMIT: usize> de::Visitor<'de> for Items<T, LIMIT> {
            type Value = AtMost<T, LIMIT>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a list")
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
                let mut items = Vec::new();
                while let Some(item) = list.next_element()? {
                    if items.len() == LIMIT {
                        return Err(de::Error::custom(format_args!("too many: the limit is {LIMIT}")));
                    }
                    items.push(item);
                }
                items.shrink_to_fit();
                Ok(AtMost(items))
            }
        }

        deserializer.deserialize_seq(Items(PhantomData))
    }
}
