//! The JSON form. It has no digest, as people edit it.

use std::collections::{BTreeMap, BTreeSet};

use lockstep_core::{Action, Check, Entry, GameId, PlayerId, Presence, Step};
use lockstep_physics_api::{AssetId, Checksum, Identity, Rate};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::limits::MAX_BYTES;
use crate::meter::Meter;
use crate::replay::{Body, Header, LATEST_VERSION, SECOND_VERSION, unknown_action};
use crate::value::Value;
use crate::{Error, Form, Replay, schedule};

pub(crate) const FORMAT: &str = "lockstep-replay";
/// Past this, JavaScript and jq change a whole number as they read it.
const LARGEST_EXACT_NUMBER: u64 = 1 << 53;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a replay")]
struct Document<'a> {
    format: String,
    version: u32,
    game: GameId,
    backend: Identity,
    #[serde(default)]
    rate: Rate,
    seed: Option<Seed>,
    steps: Step,
    #[serde(default)]
    assets: Vec<AssetId>,
    #[serde(default)]
    metadata: BTreeMap<String, String>,
    #[serde(borrow)]
    setup: &'a RawValue,
    #[serde(default)]
    joins: Vec<Join>,
    /// From version 2.
    #[serde(default)]
    subjects: Vec<Subject>,
    /// From version 2.
    #[serde(default)]
    presence: Vec<PresenceChange>,
    inputs: Vec<Input<'a>>,
    #[serde(default)]
    leaves: Vec<Leave>,
    checks: Vec<StoredCheck>,
    #[serde(default)]
    outcomes: Vec<Outcome<'a>>,
}

/// What tells a replay from other JSON, and this version from a later one.
#[derive(Deserialize)]
struct Label {
    format: Option<IgnoredAny>,
    version: Option<u32>,
    checks: Option<IgnoredAny>,
    bodies: Option<IgnoredAny>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "a seed is a whole number of 64 bits, or its digits in a string")]
enum Seed {
    Number(u64),
    Digits(String),
}

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "a payload is a string, or a list of bytes")]
enum Payload {
    Text(String),
    Bytes(Vec<u8>),
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with a step and a player")]
struct Join {
    step: Step,
    player: PlayerId,
    #[serde(skip_serializing_if = "Option::is_none")]
    order: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    payload: Option<Payload>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with a step, a player and a subject")]
struct Subject {
    step: Step,
    player: PlayerId,
    #[serde(skip_serializing_if = "Option::is_none")]
    order: Option<usize>,
    subject: String,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with a step, a player and a presence")]
struct PresenceChange {
    step: Step,
    player: PlayerId,
    #[serde(skip_serializing_if = "Option::is_none")]
    order: Option<usize>,
    presence: Presence,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with a step and an input")]
struct Input<'a> {
    step: Step,
    player: Option<PlayerId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    order: Option<usize>,
    #[serde(borrow)]
    input: &'a RawValue,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with a step and a player")]
struct Leave {
    step: Step,
    player: PlayerId,
    #[serde(skip_serializing_if = "Option::is_none")]
    order: Option<usize>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with a step and a checksum")]
struct StoredCheck {
    step: Step,
    checksum: Checksum,
    /// Zero, if it is left out: only the poses are then compared.
    #[serde(default)]
    state: Checksum,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with a step and an outcome")]
struct Outcome<'a> {
    step: Step,
    #[serde(borrow)]
    outcome: &'a RawValue,
}

/// Whether the first character is `{`, in any encoding that `decode_text` knows.
pub(crate) fn starts_an_object(bytes: &[u8]) -> bool {
    let is_filler = |byte: &u8| byte.is_ascii_whitespace() || matches!(byte, 0 | 0xef | 0xbb | 0xbf | 0xfe | 0xff);
    bytes.iter().find(|byte| !is_filler(byte)) == Some(&b'{')
}

pub(crate) fn read(text: &str, max_bytes: usize) -> Result<Replay, Error> {
    let (mut json, meter) = (serde_json::Deserializer::from_str(text), Meter::new(max_bytes));
    let document: Document =
        serde_path_to_error::deserialize(meter.watch(&mut json)).map_err(|error| meter.blame(explain(text, &error)))?;
    json.end().map_err(|error| Error::Damaged(error.to_string()))?;
    if document.format != FORMAT {
        return Err(Error::invalid("format", format!("it must be {FORMAT:?}")));
    }
    if document.version == 0 {
        return Err(Error::invalid("version", "the first version is 1"));
    }
    for (list, items) in [("subjects", document.subjects.len()), ("presence", document.presence.len())] {
        if document.version < SECOND_VERSION && items > 0 {
            return Err(Error::invalid(list, format!("it needs a `version` of at least {SECOND_VERSION}")));
        }
    }
    let seed = match &document.seed {
        None => 0,
        Some(Seed::Number(seed)) => *seed,
        Some(Seed::Digits(digits)) => digits.parse().map_err(|error| Error::invalid("seed", error))?,
    };
    let body = read_body(&document)?;
    let Document { version, game, backend: identity, rate, assets, setup, .. } = document;
    let header = Header { game, identity, rate, seed, assets, setup: Value::new(setup.get(), 0) };
    Ok(Replay { form: Form::Json, version, header, body, max_bytes })
}

fn explain(text: &str, error: &serde_path_to_error::Error<serde_json::Error>) -> Error {
    match serde_json::from_str(text) {
        Ok(Label { format: Some(_), version: Some(version), .. }) if version > LATEST_VERSION => {
            Error::LaterFormat(version)
        }
        Ok(Label { format: None, bodies: Some(_), .. }) => {
            Error::NotAReplay("it looks like a scene; run and record it")
        }
        Ok(Label { format: None, checks: None, .. }) => Error::NotAReplay("it is JSON of another kind"),
        _ if error.inner().is_eof() => Error::Damaged(format!("it was cut short: {}", error.inner())),
        _ => match error.path().to_string().trim_end_matches(['.', '?']) {
            "" => Error::invalid("the replay", error.inner()),
            path => Error::invalid(path, error.inner()),
        },
    }
}

fn read_body(document: &Document) -> Result<Body, Error> {
    let steps = document.steps;
    schedule::validate_length(steps)?;
    let mut body = Body { steps, metadata: document.metadata.clone(), ..Body::default() };
    for (index, check) in document.checks.iter().enumerate() {
        schedule::validate_step("checks", index, check.step, steps)?;
        body.checks.push(Check::new(check.step, check.checksum, check.state));
    }
    for (index, outcome) in document.outcomes.iter().enumerate() {
        schedule::validate_step("outcomes", index, outcome.step, steps)?;
        body.outcomes.push((outcome.step, Value::new(outcome.outcome.get(), index)));
    }
    body.checks.sort_by_key(|check| check.step);
    body.outcomes.sort_by_key(|(step, _)| *step);
    body.entries = read_entries(document)?;
    schedule::validate(steps, &body.entries, &body.checks, &body.outcomes).map(|()| body)
}

/// Merges the lists of entries. An input that names no player is the first player's who is there.
fn read_entries(document: &Document) -> Result<Vec<(Step, Entry<Value>)>, Error> {
    let mut merged = Vec::new();
    for (index, Join { step, player, order, payload }) in document.joins.iter().enumerate() {
        schedule::validate_step("joins", index, *step, document.steps)?;
        let payload = match payload {
            Some(Payload::Text(text)) => text.as_bytes(),
            Some(Payload::Bytes(bytes)) => bytes,
            None => &[],
        };
        merged.push((*step, *order, Some(*player), Action::Join(payload.to_vec())));
    }
    for (index, Subject { step, player, order, subject }) in document.subjects.iter().enumerate() {
        schedule::validate_step("subjects", index, *step, document.steps)?;
        merged.push((*step, *order, Some(*player), Action::Subject(subject.clone())));
    }
    for (index, PresenceChange { step, player, order, presence }) in document.presence.iter().enumerate() {
        schedule::validate_step("presence", index, *step, document.steps)?;
        merged.push((*step, *order, Some(*player), Action::Presence(*presence)));
    }
    for (index, Input { step, player, order, input }) in document.inputs.iter().enumerate() {
        schedule::validate_step("inputs", index, *step, document.steps)?;
        merged.push((*step, *order, *player, Action::Input(Value::new(input.get(), index))));
    }
    for (index, Leave { step, player, order }) in document.leaves.iter().enumerate() {
        schedule::validate_step("leaves", index, *step, document.steps)?;
        merged.push((*step, *order, Some(*player), Action::Leave));
    }
    merged.sort_by_key(|(step, order, ..)| (*step, order.unwrap_or(usize::MAX)));

    let mut present = BTreeSet::new();
    let entries = merged.into_iter().map(|(step, _, player, action)| {
        let player = player.or(present.first().copied()).unwrap_or(PlayerId::FIRST);
        let entry = match action {
            Action::Join(payload) => {
                present.insert(player);
                Entry::join(player, payload)
            }
            Action::Subject(subject) => Entry::subject(player, subject),
            Action::Presence(presence) => Entry::presence(player, presence),
            Action::Input(input) => Entry::input(player, input),
            Action::Leave => {
                present.remove(&player);
                Entry::leave(player)
            }
            _ => unknown_action(),
        };
        (step, entry)
    });
    Ok(entries.collect())
}

/// Each item of a list is on a line of its own, for editors and for `diff`.
pub(crate) fn write(replay: &Replay) -> Result<String, Error> {
    let Replay { header, body, .. } = replay;
    let (mut joins, mut subjects, mut changes) = (Vec::new(), Vec::new(), Vec::new());
    let (mut inputs, mut leaves) = (Vec::new(), Vec::new());
    let rank = |(_, entry): &(Step, Entry<Value>)| match entry.action {
        Action::Join(_) => 0,
        Action::Subject(_) => 1,
        Action::Presence(_) => 2,
        Action::Input(_) => 3,
        _ => 4,
    };
    for together in body.entries.chunk_by(|(a, _), (b, _)| a == b) {
        let is_usual = together.is_sorted_by_key(rank);
        for (place, (step, entry)) in together.iter().enumerate() {
            let (step, player, order) = (*step, entry.player, (!is_usual).then_some(place));
            match &entry.action {
                Action::Join(bytes) => joins.push(Join { step, player, order, payload: payload(bytes) }),
                Action::Subject(subject) => subjects.push(Subject { step, player, order, subject: subject.clone() }),
                Action::Presence(presence) => changes.push(PresenceChange { step, player, order, presence: *presence }),
                Action::Input(input) => inputs.push(Input { step, player: Some(player), order, input: raw(input) }),
                Action::Leave => leaves.push(Leave { step, player, order }),
                _ => unknown_action(),
            }
        }
    }
    let checks = body.checks.iter().map(|&Check { step, checksum, state, .. }| StoredCheck { step, checksum, state });
    let outcomes = body.outcomes.iter().map(|(step, outcome)| Outcome { step: *step, outcome: raw(outcome) });
    let seed = match header.seed {
        seed @ ..LARGEST_EXACT_NUMBER => Seed::Number(seed),
        seed => Seed::Digits(seed.to_string()),
    };
    let mut fields = vec![
        ("format", line(&FORMAT)),
        ("version", line(&header.version(body.has_later_entries()))),
        ("game", line(&header.game)),
        ("backend", line(&header.identity)),
        ("rate", line(&header.rate)),
        ("seed", line(&seed)),
        ("steps", line(&body.steps)),
        ("assets", lines(&header.assets)),
        ("metadata", line(&body.metadata)),
        ("setup", line(&raw(&header.setup))),
        ("joins", lines(joins)),
    ];
    if !subjects.is_empty() {
        fields.push(("subjects", lines(subjects)));
    }
    if !changes.is_empty() {
        fields.push(("presence", lines(changes)));
    }
    fields.extend([
        ("inputs", lines(inputs)),
        ("leaves", lines(leaves)),
        ("checks", lines(checks)),
        ("outcomes", lines(outcomes)),
    ]);
    let fields: Vec<_> = fields.iter().map(|(name, value)| format!("  \"{name}\": {value}")).collect();
    let text = format!("{{\n{}\n}}\n", fields.join(",\n"));
    Error::unless_within(text.len(), MAX_BYTES, "bytes").map(|()| text)
}

fn payload(bytes: &[u8]) -> Option<Payload> {
    let payload = String::from_utf8(bytes.to_vec()).map_or_else(|_| Payload::Bytes(bytes.to_vec()), Payload::Text);
    (!bytes.is_empty()).then_some(payload)
}

fn raw(value: &Value) -> &RawValue {
    serde_json::from_slice(&value.bytes).expect("a JSON replay's values were read or written as JSON")
}

fn line(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("the stored types are plain data")
}

fn lines(items: impl IntoIterator<Item = impl Serialize>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| line(&item)).collect();
    if items.is_empty() { "[]".into() } else { format!("[\n    {}\n  ]", items.join(",\n    ")) }
}
