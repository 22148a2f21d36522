//! What the chunks of the binary form hold: a header, then stretches of play.

use std::collections::BTreeMap;

use lockstep_core::{Action, Check, Entry, GameId, PlayerId, Step};
use lockstep_physics_api::{AssetId, Checksum, Identity, Rate};
use serde::{Deserialize, Serialize};

use crate::chunk::{ChunkReader, ChunkWriter, Next};
use crate::limits::{MAX_BYTES, MAX_ITEMS};
use crate::metered::Meter;
use crate::replay::{Header, Play, VERSION, unknown_action};
use crate::value::Value;
use crate::{Error, Form, Replay, schedule};

/// A file that is written at once still has many chunks, so that most survive if it is cut short.
pub(crate) const FILE_CHUNK_STEPS: Step = 600;

// The three types below are the stored layout of version 1. They are frozen.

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
}

pub(crate) struct Writer {
    pub(crate) chunks: ChunkWriter,
    metadata: BTreeMap<String, String>,
}

impl Writer {
    pub(crate) fn new(header: &Header) -> Result<Self, Error> {
        let Header { game, identity, rate, seed, assets, setup } = header.clone();
        let mut chunks = ChunkWriter::new(VERSION as u8, MAX_BYTES);
        chunks.push(&plain(&StoredHeader { game, identity, rate, seed, assets, setup: &setup.bytes }), false)?;
        Ok(Self { chunks, metadata: BTreeMap::new() })
    }

    /// Adds all of `play` as one chunk.
    pub(crate) fn push(&mut self, play: &Play, is_last: bool) -> Result<(), Error> {
        self.push_lists(play.steps, &play.metadata, (&play.entries, &play.checks, &play.outcomes), is_last)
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

    let (play, mut writer) = (&replay.play, Writer::new(&replay.header)?);
    let (mut entries, mut checks, mut outcomes): Lists = (&play.entries, &play.checks, &play.outcomes);
    let mut end = chunk_steps;
    while end < play.steps {
        // A step's check comes before its entries land, so it goes with the stretch that arrives there.
        let lists = (
            take_while(&mut entries, |(step, _)| *step < end),
            take_while(&mut checks, |check| check.step <= end),
            take_while(&mut outcomes, |(step, _)| *step < end),
        );
        writer.push_lists(end, &play.metadata, lists, false)?;
        end += chunk_steps;
    }
    writer.push_lists(play.steps, &play.metadata, (entries, checks, outcomes), true)?;
    Ok(writer.chunks.bytes)
}

/// The chunks that are whole, and what is wrong with the rest.
pub(crate) fn read(bytes: &[u8], max_bytes: usize) -> Result<(Replay, Option<Error>), Error> {
    let (mut chunks, meter) = (ChunkReader::new(bytes, max_bytes), Meter::new(max_bytes));
    let header = read_header(&mut chunks, &meter);
    let version = chunks.version().map_or(VERSION, u32::from);
    let explain = |error: Error| if version == VERSION { error } else { Error::LaterFormat(version) };
    let (header, mut play) = (header.map_err(explain)?, Play::default());
    let fault = read_play(&mut chunks, &meter, &mut play).err().map(explain);
    schedule::validate(play.steps, &play.entries, &play.checks, &play.outcomes).map_err(explain)?;
    Ok((Replay { form: Form::Binary, version, header, play, max_bytes }, fault))
}

fn read_header(chunks: &mut ChunkReader, meter: &Meter) -> Result<Header, Error> {
    let Next::Chunk(content) = chunks.next()? else {
        return Err(Error::Damaged("it was cut short within its header, and is unfinished".into()));
    };
    let StoredHeader { game, identity, rate, seed, assets, setup } = unpack(&content, meter, "its header")?;
    Ok(Header { game, identity, rate, seed, assets, setup: Value::new(setup, 0) })
}

fn read_play(chunks: &mut ChunkReader, meter: &Meter, play: &mut Play) -> Result<(), Error> {
    let mut inputs = 0..;
    loop {
        let content = match chunks.next()? {
            Next::Chunk(content) => content,
            Next::End => return Ok(()),
            Next::CutShort => return Err(Error::Unfinished { whole_steps: play.steps }),
        };
        let stretch: StoredStretch = unpack(&content, meter, "a stretch of its play")?;
        schedule::validate_length(stretch.end)?;
        Error::unless_within(play.entries.len() + stretch.entries.len(), MAX_ITEMS, "entries")?;
        Error::unless_within(play.outcomes.len() + stretch.outcomes.len(), MAX_ITEMS, "outcomes")?;
        let [mut entry_step, mut check_step, mut outcome_step] = [sums(), sums(), sums()];
        play.entries.extend(stretch.entries.into_iter().map(|(gap, player, action)| {
            let player = PlayerId::new(player);
            let entry = match action {
                StoredAction::Input(input) => Entry::input(player, Value::new(input, inputs.next().unwrap_or(0))),
                StoredAction::Join(payload) => Entry::join(player, payload),
                StoredAction::Leave => Entry::leave(player),
            };
            (entry_step(gap), entry)
        }));
        let checks = stretch.checks.into_iter();
        play.checks.extend(checks.map(|(gap, checksum, state)| Check::new(check_step(gap), checksum, state)));
        let outcomes = stretch.outcomes.into_iter().zip(play.outcomes.len()..);
        play.outcomes.extend(outcomes.map(|((gap, outcome), index)| (outcome_step(gap), Value::new(outcome, index))));
        play.steps = stretch.end;
        if let Some(metadata) = stretch.metadata {
            play.metadata = metadata;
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
