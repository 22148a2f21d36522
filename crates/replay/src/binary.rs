//! What the chunks of the binary form hold: a header, then stretches of play.

use std::collections::BTreeMap;

use lockstep_core::{Action, Check, Entry, GameId, PlayerId, Presence, Step};
use lockstep_physics_api::{AssetId, Checksum, Identity, Rate};
use serde::{Deserialize, Serialize};

use crate::chunk::{ChunkReader, ChunkWriter, MAGIC, Next};
use crate::limits::{MAX_BYTES, MAX_ITEMS};
use crate::meter::Meter;
use crate::replay::{Body, FIRST_VERSION, Header, LATEST_VERSION, SECOND_VERSION, unknown_action};
use crate::value::Value;
use crate::{Error, Form, Replay, schedule};

/// A file that is written at once still has many chunks, so that most survive if it is cut short.
pub(crate) const FILE_CHUNK_STEPS: Step = 600;

// The three types below are the stored layout. They are frozen, but a version may add actions.

#[derive(Serialize, Deserialize)]
struct StoredHeader<'a> {
    game: GameId,
    identity: Identity,
    rate: Rate,
    seed: u64,
    assets: Vec<AssetId>,
    setup: &'a [u8],
}

/// In each list, an item's step is stored as the steps since the item before it, or since step 0.
#[derive(Serialize, Deserialize)]
struct StoredStretch<'a> {
    end: Step,
    /// All of it, if it has changed.
    metadata: Option<BTreeMap<String, String>>,
    #[serde(borrow)]
    entries: Vec<(Step, u32, StoredAction<'a>)>,
    checks: Vec<(Step, Checksum, Checksum)>,
    outcomes: Vec<(Step, &'a [u8])>,
}

#[derive(Serialize, Deserialize)]
enum StoredAction<'a> {
    Input(&'a [u8]),
    Join(&'a [u8]),
    Leave,
    /// From version 2.
    Presence(Presence),
    /// From version 2.
    Subject(&'a str),
}

pub(crate) struct Writer {
    pub(crate) chunks: ChunkWriter,
    metadata: BTreeMap<String, String>,
}

impl Writer {
    pub(crate) fn new(header: &Header, version: u32) -> Result<Self, Error> {
        let Header { game, identity, rate, seed, assets, setup } = header.clone();
        let mut chunks = ChunkWriter::new(MAGIC, version as u8, MAX_BYTES);
        chunks.push(&plain(&StoredHeader { game, identity, rate, seed, assets, setup: &setup.bytes }), false)?;
        Ok(Self { chunks, metadata: BTreeMap::new() })
    }

    /// Adds all of `body` as one chunk.
    pub(crate) fn push(&mut self, body: &Body, is_last: bool) -> Result<(), Error> {
        self.push_lists(body.steps, &body.metadata, (&body.entries, &body.checks, &body.outcomes), is_last)
    }

    fn push_lists(
        &mut self,
        end: Step,
        metadata: &BTreeMap<String, String>,
        (entries, checks, outcomes): Lists,
        is_last: bool,
    ) -> Result<(), Error> {
        let [mut entry_gap, mut check_gap, mut outcome_gap] = [gaps(), gaps(), gaps()];
        let entries = entries.iter().map(|(step, entry)| {
            let action = match &entry.action {
                Action::Input(input) => StoredAction::Input(&input.bytes),
                Action::Join(payload) => StoredAction::Join(payload),
                Action::Leave => StoredAction::Leave,
                Action::Presence(presence) => StoredAction::Presence(*presence),
                Action::Subject(subject) => StoredAction::Subject(subject),
                _ => unknown_action(),
            };
            (entry_gap(*step), entry.player.get(), action)
        });
        let stretch = StoredStretch {
            end,
            metadata: (*metadata != self.metadata).then(|| metadata.clone()),
            entries: entries.collect(),
            checks: checks.iter().map(|check| (check_gap(check.step), check.checksum, check.state)).collect(),
            outcomes: outcomes.iter().map(|(step, outcome)| (outcome_gap(*step), &*outcome.bytes)).collect(),
        };
        self.chunks.push(&plain(&stretch), is_last)?;
        self.metadata.clone_from(metadata);
        Ok(())
    }
}

type Lists<'a> = (&'a [(Step, Entry<Value>)], &'a [Check], &'a [(Step, Value)]);

fn plain(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("the stored types are plain data")
}

fn gaps() -> impl FnMut(Step) -> Step {
    let mut last = 0;
    move |step| step - std::mem::replace(&mut last, step)
}

fn sums() -> impl FnMut(Step) -> Step {
    let mut step: Step = 0;
    move |gap| {
        step = step.saturating_add(gap);
        step
    }
}

pub(crate) fn write(replay: &Replay, chunk_steps: Step) -> Result<Vec<u8>, Error> {
    fn take_while<'a, T>(list: &mut &'a [T], belongs: impl FnMut(&T) -> bool) -> &'a [T] {
        list.split_off(..list.partition_point(belongs)).unwrap_or_default()
    }

    let Replay { header, body, .. } = replay;
    let mut writer = Writer::new(header, header.version(body.has_later_entries()))?;
    let (mut entries, mut checks, mut outcomes): Lists = (&body.entries, &body.checks, &body.outcomes);
    let mut end = chunk_steps;
    while end < body.steps {
        // A step's check comes before its entries are applied, so it goes with the stretch that arrives there.
        let lists = (
            take_while(&mut entries, |(step, _)| *step < end),
            take_while(&mut checks, |check| check.step <= end),
            take_while(&mut outcomes, |(step, _)| *step < end),
        );
        writer.push_lists(end, &body.metadata, lists, false)?;
        end += chunk_steps;
    }
    writer.push_lists(body.steps, &body.metadata, (entries, checks, outcomes), true)?;
    Ok(writer.chunks.bytes)
}

/// The chunks that are whole, and what is wrong with the rest.
pub(crate) fn read(bytes: &[u8], max_bytes: usize) -> Result<(Replay, Option<Error>), Error> {
    let (mut chunks, meter) = (ChunkReader::new(bytes, max_bytes), Meter::new(max_bytes));
    let header = read_header(&mut chunks, &meter);
    let version = chunks.version().map_or(FIRST_VERSION, u32::from);
    let is_known = (FIRST_VERSION..=LATEST_VERSION).contains(&version);
    let explain = |error: Error| if is_known { error } else { Error::LaterFormat(version) };
    let (header, mut body) = (header.map_err(explain)?, Body::default());
    let fault = read_body(&mut chunks, version, &meter, &mut body).err().map(explain);
    schedule::validate(body.steps, &body.entries, &body.checks, &body.outcomes).map_err(explain)?;
    Ok((Replay { form: Form::Binary, version, header, body, max_bytes }, fault))
}

fn read_header(chunks: &mut ChunkReader, meter: &Meter) -> Result<Header, Error> {
    let Next::Chunk(content) = chunks.next()? else {
        return Err(Error::Damaged("it was cut short within its header, and is unfinished".into()));
    };
    let StoredHeader { game, identity, rate, seed, assets, setup } = unpack(&content, meter, "its header")?;
    Ok(Header { game, identity, rate, seed, assets, setup: Value::new(setup, 0) })
}

fn read_body(chunks: &mut ChunkReader, version: u32, meter: &Meter, body: &mut Body) -> Result<(), Error> {
    let mut inputs = 0..;
    loop {
        let content = match chunks.next()? {
            Next::Chunk(content) => content,
            Next::End => return Ok(()),
            Next::CutShort => return Err(Error::Unfinished { whole_steps: body.steps }),
        };
        let stretch: StoredStretch = unpack(&content, meter, "a stretch of its play")?;
        let later_entry = stretch.entries.iter().find_map(|(.., action)| match action {
            StoredAction::Presence(_) => Some("presence"),
            StoredAction::Subject(_) => Some("subject"),
            StoredAction::Input(_) | StoredAction::Join(_) | StoredAction::Leave => None,
        });
        if let Some(kind) = later_entry.filter(|_| version < SECOND_VERSION) {
            return Err(Error::Damaged(format!("it has a {kind} entry, which version {version} cannot hold")));
        }
        schedule::validate_length(stretch.end)?;
        Error::unless_within(body.entries.len() + stretch.entries.len(), MAX_ITEMS, "entries")?;
        Error::unless_within(body.outcomes.len() + stretch.outcomes.len(), MAX_ITEMS, "outcomes")?;
        let [mut entry_step, mut check_step, mut outcome_step] = [sums(), sums(), sums()];
        body.entries.extend(stretch.entries.into_iter().map(|(gap, player, action)| {
            let player = PlayerId::new(player);
            let entry = match action {
                StoredAction::Input(input) => Entry::input(player, Value::new(input, inputs.next().unwrap_or(0))),
                StoredAction::Join(payload) => Entry::join(player, payload),
                StoredAction::Leave => Entry::leave(player),
                StoredAction::Presence(presence) => Entry::presence(player, presence),
                StoredAction::Subject(subject) => Entry::subject(player, subject),
            };
            (entry_step(gap), entry)
        }));
        let checks = stretch.checks.into_iter();
        body.checks.extend(checks.map(|(gap, checksum, state)| Check::new(check_step(gap), checksum, state)));
        let outcomes = stretch.outcomes.into_iter().zip(body.outcomes.len()..);
        body.outcomes.extend(outcomes.map(|((gap, outcome), index)| (outcome_step(gap), Value::new(outcome, index))));
        body.steps = stretch.end;
        if let Some(metadata) = stretch.metadata {
            body.metadata = metadata;
        }
    }
}

fn unpack<'a, T: Deserialize<'a>>(content: &'a [u8], meter: &Meter, what: &str) -> Result<T, Error> {
    match meter.postcard(content) {
        Ok((value, [])) => Ok(value),
        Ok(_) => Err(Error::Damaged(format!("{what} has bytes to spare"))),
        Err(postcard::Error::DeserializeUnexpectedEnd) => {
            Err(Error::Damaged(format!("{what} has a length that runs past its end")))
        }
        Err(_) => Err(meter.blame(Error::Damaged(format!("{what} holds a value that is out of range")))),
    }
}
