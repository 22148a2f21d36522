use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use lockstep_physics_api::{BodyId, BodyState, Checksum, PhysicsBackend};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::check::{checked_part, hash_of};
use crate::{Check, Game, Simulation, printable};

/// How far into a stranger's JSON to look for a field's name.
const MAX_DEPTH: u32 = 16;

/// All that a [`Check`] hashes, laid out so that two games can be compared field by field.
///
/// It is plain data, and safe to take from a stranger.
// Sent between peers: its fields are frozen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[doc(alias = "desync")]
pub struct Inspection {
    check: Check,
    pub(crate) bodies: Vec<BodyState>,
    /// The game's state as JSON, or empty if it has no such form.
    game: String,
    pub(crate) game_hash: Checksum,
    /// The rest of the state, by name.
    pub(crate) others: BTreeMap<String, String>,
}

/// One way in which two games differ.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Difference {
    /// The body, if it is in one.
    pub body: Option<BodyId>,
    /// The field, such as `position.x`, `game.scores[1]` or `random`.
    pub field: String,
    /// Its value here.
    pub ours: String,
    /// Its value there.
    pub theirs: String,
}

impl<G: Game, B: PhysicsBackend> Simulation<G, B> {
    /// Lays out the present step.
    pub fn inspect(&self) -> Inspection {
        Inspection { check: self.check(), bodies: self.world().bodies().collect(), ..self.inspect_all_but_bodies() }
    }

    /// Its check has no hashes either, so that its cost does not grow with the world.
    pub(crate) fn inspect_all_but_bodies(&self) -> Inspection {
        let (history, ledger) = (self.world.history(), &self.ledger);
        let players: Vec<u32> = ledger.players.keys().map(|player| player.get()).collect();
        let mut others = vec![
            ("run", history.run.to_string()),
            ("commands", history.commands.finish().to_string()),
            ("random", hash_of(&ledger.random).to_string()),
            ("players", format!("{players:?}")),
            ("payloads_and_fresh_ids", hash_of(&(&ledger.players, ledger.departed, ledger.game_ids)).to_string()),
            ("finished", ledger.finished.to_string()),
            ("resting", ledger.resting.to_string()),
        ];
        if G::declaration().hears_presence {
            let absent: Vec<_> =
                ledger.absent.iter().map(|(player, presence)| format!("{player} {presence}")).collect();
            others.push(("presence", format!("[{}]", absent.join(", "))));
        }
        if !ledger.turned_away.is_empty() {
            others.push(("turned_away", format!("{:?}", ledger.turned_away.values().collect::<Vec<_>>())));
        }
        let vehicles = self.world().vehicles();
        if !vehicles.is_empty() {
            others.push(("vehicles", hash_of(&Vec::from_iter(vehicles.iter().map(checked_part))).to_string()));
        }
        Inspection {
            check: Check::new(self.step, Checksum::default(), Checksum::default()),
            bodies: Vec::new(),
            game: serde_json::to_string(&self.game).unwrap_or_default(),
            game_hash: hash_of(&self.game),
            others: others.into_iter().map(|(name, value)| (name.to_owned(), value)).collect(),
        }
    }
}

impl Inspection {
    /// Its step and hashes.
    pub fn check(&self) -> Check {
        self.check
    }

    /// Every body, in ascending id.
    pub fn bodies(&self) -> &[BodyState] {
        &self.bodies
    }

    /// Every field whose bits differ: of bodies in ascending id, then of the game, then the rest.
    pub fn differences(&self, theirs: &Self) -> Vec<Difference> {
        let mut found = Vec::new();
        let [our_bodies, their_bodies] =
            [self, theirs].map(|side| side.bodies.iter().map(|body| (body.id, body)).collect::<BTreeMap<_, _>>());
        for id in our_bodies.keys().chain(their_bodies.keys()).collect::<BTreeSet<_>>() {
            match (our_bodies.get(id), their_bodies.get(id)) {
                (Some(ours), Some(theirs)) => compare_bodies(ours, theirs, &mut found),
                (ours, theirs) => found.push(Difference::new(Some(*id), "exists", ours.is_some(), theirs.is_some())),
            }
        }
        if self.game_hash != theirs.game_hash {
            let before = found.len();
            if let [Ok(ours), Ok(theirs)] = [self, theirs].map(|side| serde_json::from_str(&side.game)) {
                compare_json("game", &ours, &theirs, &mut found);
            }
            // JSON hides the order of a map and the bits of a NaN.
            if found.len() == before {
                let field = reordered_field("game", &self.game, &theirs.game, MAX_DEPTH);
                found.push(Difference::new(None, field, self.game_hash, theirs.game_hash));
            }
        }
        for (name, ours) in &self.others {
            if let Some(theirs) = theirs.others.get(name).filter(|theirs| *theirs != ours) {
                found.push(Difference::new(None, name, ours, theirs));
            }
        }
        found
    }
}

fn compare_bodies(ours: &BodyState, theirs: &BodyState, found: &mut Vec<Difference>) {
    let body = Some(ours.id);
    let mut compare = |field: &str, ours: &[f64], theirs: &[f64]| {
        for ((ours, theirs), axis) in ours.iter().zip(theirs).zip(["x", "y", "z", "w"]) {
            if ours.to_bits() != theirs.to_bits() {
                found.push(Difference::new(
                    body,
                    format!("{field}.{axis}"),
                    format!("{ours:?}"),
                    format!("{theirs:?}"),
                ));
            }
        }
    };
    compare("position", &ours.position.to_array(), &theirs.position.to_array());
    compare("rotation", &ours.rotation.to_array(), &theirs.rotation.to_array());
    compare("velocity", &ours.velocity.to_array(), &theirs.velocity.to_array());
    compare("spin", &ours.spin.to_array(), &theirs.spin.to_array());
    if ours.asleep != theirs.asleep {
        found.push(Difference::new(body, "asleep", ours.asleep, theirs.asleep));
    }
    if ours.tag != theirs.tag {
        found.push(Difference::new(body, "tag", ours.tag, theirs.tag));
    }
}

fn compare_json(path: &str, ours: &Value, theirs: &Value, found: &mut Vec<Difference>) {
    match (ours, theirs) {
        (Value::Object(our_fields), Value::Object(their_fields)) => {
            for key in our_fields.keys().chain(their_fields.keys()).collect::<BTreeSet<_>>() {
                compare_json(&format!("{path}.{key}"), &ours[key], &theirs[key], found);
            }
        }
        (Value::Array(our_items), Value::Array(their_items)) => {
            for index in 0..our_items.len().max(their_items.len()) {
                compare_json(&format!("{path}[{index}]"), &ours[index], &theirs[index], found);
            }
        }
        _ => {
            // As text, so that -0.0 is not 0.0.
            let (ours, theirs) = (ours.to_string(), theirs.to_string());
            if ours != theirs {
                found.push(Difference::new(None, path, ours, theirs));
            }
        }
    }
}

/// The innermost field whose text differs though its value does not.
fn reordered_field(path: &str, ours: &str, theirs: &str, depth: u32) -> String {
    let [ours, theirs] =
        [ours, theirs].map(|text| serde_json::from_str::<BTreeMap<String, &RawValue>>(text).unwrap_or_default());
    let mut fields = ours.iter().filter_map(|(key, ours)| Some((key, ours.get(), theirs.get(key)?.get())));
    match fields.find(|(_, ours, theirs)| ours != theirs) {
        Some((key, ours, theirs)) if depth > 0 => reordered_field(&format!("{path}.{key}"), ours, theirs, depth - 1),
        _ => path.to_owned(),
    }
}

impl Difference {
    /// A difference from its parts, for a host that compares something of its own.
    #[doc(hidden)]
    pub fn new(body: Option<BodyId>, field: impl Into<String>, ours: impl ToString, theirs: impl ToString) -> Self {
        Self { body, field: field.into(), ours: ours.to_string(), theirs: theirs.to_string() }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(body) = self.body {
            write!(f, "body {body}, ")?;
        }
        // The other side may be a stranger's.
        f.write_str(&printable(&format!("{}: {} against {}", self.field, self.ours, self.theirs)))
    }
}
