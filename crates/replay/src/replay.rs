use std::collections::BTreeMap;

use lockstep_core::{Action, Check, Config, Entry, Game, GameId, PlayerId, Presence, Record, Step, decode_text};
use lockstep_physics_api::{AssetId, Identity, Rate};

use crate::limits::{LINK_CHECKS, MAX_BYTES};
use crate::meter::Meter;
use crate::value::Value;
use crate::{Error, binary, chunk, json, link, schedule};

/// The format version, in both forms, of a replay that needs no later one.
pub(crate) const FIRST_VERSION: u32 = 1;
/// The version that adds entries for presence and subjects. A replay in edition 2 has it too: the first release reads
/// the setup before it looks at the edition, and would take a setup that it cannot read for a fault of the game.
pub(crate) const SECOND_VERSION: u32 = 2;
/// The last version that this release reads.
pub(crate) const LATEST_VERSION: u32 = SECOND_VERSION;

/// How a replay is stored. A link holds either.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Form {
    /// Compressed chunks, each with a digest.
    Binary,
    /// Text, which may be edited by hand.
    Json,
}

/// A stored record of any game, from any build.
///
/// All but its setup, inputs and outcomes can be read without the game, so a host can list replays
/// that it cannot play, or choose the game by [`game`](Self::game).
#[derive(Clone, Debug)]
pub struct Replay {
    pub(crate) form: Form,
    pub(crate) version: u32,
    pub(crate) header: Header,
    pub(crate) body: Body,
    pub(crate) max_bytes: usize,
}

/// What is known before play starts.
#[derive(Clone, Debug)]
pub(crate) struct Header {
    pub(crate) game: GameId,
    pub(crate) identity: Identity,
    pub(crate) rate: Rate,
    pub(crate) seed: u64,
    pub(crate) assets: Vec<AssetId>,
    pub(crate) setup: Value,
}

/// What play adds to the header: all of it, or one stretch.
#[derive(Clone, Debug, Default)]
pub(crate) struct Body {
    pub(crate) steps: Step,
    pub(crate) metadata: BTreeMap<String, String>,
    pub(crate) entries: Vec<(Step, Entry<Value>)>,
    pub(crate) checks: Vec<Check>,
    pub(crate) outcomes: Vec<(Step, Value)>,
}

/// How many items of each list to leave out.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Counts {
    pub(crate) entries: usize,
    pub(crate) checks: usize,
    pub(crate) outcomes: usize,
}

impl Header {
    pub(crate) fn of<G: Game>(record: &Record<G>, form: Form, meter: &Meter) -> Result<Self, Error> {
        let (Config { rate, seed, .. }, identity) = (record.config.clone(), record.identity.clone());
        let setup = Value::encode(&*record.config.setup, form, meter, &"setup")?;
        Ok(Self { game: G::declaration().id, identity, rate, seed, assets: record.assets.clone(), setup })
    }

    /// The earliest format version for a replay that starts so.
    pub(crate) fn version(&self, has_later_entries: bool) -> u32 {
        if has_later_entries || self.identity.revision > 1 { SECOND_VERSION } else { FIRST_VERSION }
    }
}

impl Body {
    pub(crate) fn of<G: Game>(record: &Record<G>, skip: Counts, form: Form, meter: &Meter) -> Result<Self, Error> {
        let (entries, outcomes) = (&record.entries[skip.entries..], &record.outcomes[skip.outcomes..]);
        let checks = record.checks[skip.checks..].to_vec();
        schedule::validate(record.steps, entries, &checks, outcomes)?;
        let mut entries = map_inputs(entries, |step, input| {
            Value::encode(input, form, meter, &format_args!("the input at step {step}"))
        })?;
        // Without those that the game ignores, the replay opens in every release.
        entries.retain(|(_, entry)| match entry.action {
            Action::Presence(_) => G::declaration().hears_presence,
            Action::Subject(_) => G::declaration().hears_subjects,
            _ => true,
        });
        let outcomes = outcomes.iter().map(|(step, outcome)| {
            Ok((*step, Value::encode(outcome, form, meter, &format_args!("the outcome at step {step}"))?))
        });
        let outcomes = outcomes.collect::<Result<_, Error>>()?;
        Ok(Self { steps: record.steps, metadata: record.metadata.clone(), entries, checks, outcomes })
    }

    /// Whether it has an entry that the first version cannot hold.
    pub(crate) fn has_later_entries(&self) -> bool {
        self.entries.iter().any(|(_, entry)| matches!(entry.action, Action::Presence(_) | Action::Subject(_)))
    }
}

fn map_inputs<A, B>(
    entries: &[(Step, Entry<A>)],
    convert: impl Fn(Step, &A) -> Result<B, Error>,
) -> Result<Vec<(Step, Entry<B>)>, Error> {
    let entries = entries.iter().map(|(step, Entry { player, action, .. })| match action {
        Action::Join(payload) => Ok((*step, Entry::join(*player, payload.clone()))),
        Action::Input(input) => Ok((*step, Entry::input(*player, convert(*step, input)?))),
        Action::Leave => Ok((*step, Entry::leave(*player))),
        Action::Presence(presence) => Ok((*step, Entry::presence(*player, *presence))),
        Action::Subject(subject) => Ok((*step, Entry::subject(*player, subject))),
        _ => unknown_action(),
    });
    entries.collect()
}

pub(crate) fn unknown_action() -> ! {
    unreachable!("this crate is pinned to the version of lockstep-core whose actions it knows")
}

impl Replay {
    /// Stores a record. It refuses a value that would not be read back to the bit.
    pub fn new<G: Game>(record: &Record<G>, form: Form) -> Result<Self, Error> {
        let meter = Meter::new(MAX_BYTES);
        let (header, body) = (Header::of(record, form, &meter)?, Body::of(record, Counts::default(), form, &meter)?);
        Ok(Self { form, version: header.version(body.has_later_entries()), header, body, max_bytes: MAX_BYTES })
    }

    /// Reads either form, a link, or a link's fragment.
    pub fn parse(source: impl AsRef<[u8]>) -> Result<Self, Error> {
        Self::parse_within(source, MAX_BYTES)
    }

    /// The same, with a lower limit than [`MAX_BYTES`].
    pub fn parse_within(source: impl AsRef<[u8]>, max_bytes: usize) -> Result<Self, Error> {
        match Self::read(source.as_ref(), max_bytes.min(MAX_BYTES))? {
            (replay, None) => Ok(replay),
            (_, Some(fault)) => Err(fault),
        }
    }

    /// Whether `source` would be read as a link, and not as a file in either form. It does not say that it is a good one.
    pub fn is_link(source: impl AsRef<[u8]>) -> bool {
        let source = source.as_ref();
        !chunk::has_magic(source) && !json::starts_an_object(source) && link::text_of(source).is_ok()
    }

    /// Reads the chunks that are whole, of a binary replay that was cut short or damaged further
    /// on. With them comes what [`parse`](Self::parse) would have said, if anything was wrong.
    pub fn recover(source: impl AsRef<[u8]>) -> Result<(Self, Option<Error>), Error> {
        Self::read(source.as_ref(), MAX_BYTES)
    }

    fn read(source: &[u8], max_bytes: usize) -> Result<(Self, Option<Error>), Error> {
        Error::unless_within(source.len(), max_bytes, "bytes")?;
        if let Some(result) = Self::read_form(source, max_bytes) {
            return result;
        }
        let text = link::text_of(source)?;
        let unknown = Error::NotAReplay("the start of the link is damaged");
        Self::read_form(&link::decode(&text)?, max_bytes).unwrap_or(Err(unknown))
    }

    fn read_form(bytes: &[u8], max_bytes: usize) -> Option<Result<(Self, Option<Error>), Error>> {
        if chunk::has_magic(bytes) {
            return Some(binary::read(bytes, max_bytes));
        }
        let read_json = || Ok((json::read(&decode_text(bytes)?, max_bytes)?, None));
        json::starts_an_object(bytes).then(read_json)
    }

    /// The record, if it is of this version of `G`. Playing it also needs the [build](Self::identity).
    pub fn record<G: Game>(&self) -> Result<Record<G>, Error> {
        self.require_format()?;
        let Self { header, body, form, .. } = self;
        if header.game != G::declaration().id {
            return Err(Error::OtherGame { needed: header.game.clone(), found: G::declaration().id });
        }
        let meter = Meter::new(self.max_bytes);
        let config = Config::new(header.setup.decode(*form, &meter, &"setup")?).seed(header.seed).rate(header.rate);
        let mut record = Record::new(header.identity.clone(), config);
        record.entries = map_inputs(&body.entries, |_, input| {
            input.decode(*form, &meter, &format_args!("inputs[{}].input", input.index))
        })?;
        for (step, outcome) in &body.outcomes {
            let outcome = outcome.decode(*form, &meter, &format_args!("outcomes[{}].outcome", outcome.index))?;
            record.outcomes.push((*step, outcome));
        }
        (record.assets, record.metadata) = (header.assets.clone(), body.metadata.clone());
        (record.steps, record.checks) = (body.steps, body.checks.clone());
        Ok(record)
    }

    /// Refuses a replay in a later format, of which only the summary may be relied on.
    ///
    /// # Errors
    ///
    /// [`Error::LaterFormat`], as [`record`](Self::record) would give.
    #[doc(hidden)]
    pub fn require_format(&self) -> Result<(), Error> {
        if (FIRST_VERSION..=LATEST_VERSION).contains(&self.version) {
            Ok(())
        } else {
            Err(Error::LaterFormat(self.version))
        }
    }

    /// A file's content, in the form that it has. To change the form, go through [`record`](Self::record).
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        self.write(binary::FILE_CHUNK_STEPS)
    }

    /// `#replay=…`, with the last thirty checks.
    pub fn to_link(&self) -> Result<String, Error> {
        let mut short = self.clone();
        short.body.checks.drain(..self.body.checks.len().saturating_sub(LINK_CHECKS));
        link::encode(&short.write(Step::MAX)?)
    }

    fn write(&self, chunk_steps: Step) -> Result<Vec<u8>, Error> {
        self.require_format()?;
        match self.form {
            Form::Binary => binary::write(self, chunk_steps),
            Form::Json => json::write(self).map(String::into_bytes),
        }
    }

    /// The form that it is in.
    pub fn form(&self) -> Form {
        self.form
    }

    /// The version of that form.
    pub fn format_version(&self) -> u32 {
        self.version
    }

    /// The rules that it was played under.
    pub fn game(&self) -> &GameId {
        &self.header.game
    }

    /// The build that played it.
    pub fn identity(&self) -> &Identity {
        &self.header.identity
    }

    /// Its steps in a second.
    pub fn rate(&self) -> Rate {
        self.header.rate
    }

    /// The seed of the game's random generator.
    pub fn seed(&self) -> u64 {
        self.header.seed
    }

    /// The assets that playing it needs.
    pub fn assets(&self) -> &[AssetId] {
        &self.header.assets
    }

    /// What the application added.
    pub fn metadata(&self) -> &BTreeMap<String, String> {
        &self.body.metadata
    }

    /// The step that it ends at.
    pub fn steps(&self) -> Step {
        self.body.steps
    }

    /// Its checks, in ascending step.
    pub fn checks(&self) -> &[Check] {
        &self.body.checks
    }

    /// Each join: its step, the player and their payload.
    pub fn joins(&self) -> impl Iterator<Item = (Step, PlayerId, &[u8])> {
        self.body.entries.iter().filter_map(|(step, entry)| match &entry.action {
            Action::Join(payload) => Some((*step, entry.player, payload.as_slice())),
            _ => None,
        })
    }

    /// Each change of presence: its step, the player and what they then were.
    #[doc(hidden)]
    pub fn presence_changes(&self) -> impl Iterator<Item = (Step, PlayerId, Presence)> {
        self.body.entries.iter().filter_map(|(step, entry)| match entry.action {
            Action::Presence(presence) => Some((*step, entry.player, presence)),
            _ => None,
        })
    }

    /// How many inputs it has.
    pub fn input_count(&self) -> usize {
        self.body.entries.iter().filter(|(_, entry)| matches!(entry.action, Action::Input(_))).count()
    }

    /// How many outcomes it has.
    pub fn outcome_count(&self) -> usize {
        self.body.outcomes.len()
    }
}
