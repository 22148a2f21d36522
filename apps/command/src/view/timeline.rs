//! What happened at each step of a replay, in four lanes: inputs, events, outcomes and checks.

use lockstep3d::{Action, Check, Entry, Game, Notice, NoticeKind, Record, Step};
use serde_json::{Value, json};

use crate::events::{Described, to_json};

/// Past this many, later events are not kept.
const MAX_EVENTS: usize = 500_000;
/// A lane is drawn with a mark for each of this many parts of the replay that has anything in it.
const MARKS: Step = 2_000;
/// For one lane at one step.
const MOST_LISTED: usize = 50;
const MAX_LINE_BYTES: usize = 400;

pub struct Timeline<G: Game> {
    events: Vec<Notice<G>>,
    /// As replaying gave them, whatever the record claims.
    outcomes: Vec<Notice<G>>,
}

/// Some things in the order of their steps.
struct Lane<'a> {
    name: &'static str,
    length: usize,
    step_of: Box<dyn Fn(usize) -> Step + 'a>,
    /// The index of the first that is at a step or later.
    index_from: Box<dyn Fn(Step) -> usize + 'a>,
    describe: Box<dyn Fn(usize) -> String + 'a>,
}

impl<G: Game> Timeline<G> {
    pub fn new() -> Self {
        Self { events: Vec::new(), outcomes: Vec::new() }
    }

    pub fn add(&mut self, notices: &[Notice<G>]) {
        for notice in notices {
            match notice.kind {
                NoticeKind::Outcome(_) => self.outcomes.push(notice.clone()),
                _ if self.events.len() < MAX_EVENTS => self.events.push(notice.clone()),
                _ => {}
            }
        }
    }

    /// The step from which events are missing, if any are.
    pub fn unlisted_from(&self) -> Option<Step> {
        self.events.get(MAX_EVENTS - 1).map(|last| last.step)
    }

    /// Each lane's name, its count, and the steps to mark.
    pub fn lanes(&self, record: &Record<G>) -> Vec<Value> {
        let part = record.steps.div_ceil(MARKS).max(1);
        let overview = |lane: Lane| {
            let marks = std::iter::successors(lane.first_from(0), |step| lane.first_from(step + part));
            json!({ "name": lane.name, "count": lane.length, "marks": Vec::from_iter(marks) })
        };
        self.all_lanes(record, None).map(overview).into()
    }

    /// What each lane has at `step`, and the nearest steps before and after it that have anything.
    pub fn at(&self, step: Step, record: &Record<G>, replayed: Check) -> Vec<Value> {
        let moment = |lane: Lane| {
            let here = (lane.index_from)(step)..(lane.index_from)(step + 1);
            let mut lines = Vec::from_iter(
                here.clone().take(MOST_LISTED).map(|index| shortened((lane.describe)(index), MAX_LINE_BYTES)),
            );
            lines.extend((here.len() > MOST_LISTED).then(|| format!("and {} more", here.len() - MOST_LISTED)));
            let previous = here.start.checked_sub(1).map(&lane.step_of);
            json!({ "lines": lines, "previous": previous, "next": lane.first_from(step + 1) })
        };
        self.all_lanes(record, Some(replayed)).map(moment).into()
    }

    fn all_lanes<'a>(&'a self, record: &'a Record<G>, replayed: Option<Check>) -> [Lane<'a>; 4] {
        let describe_event = |notice: &Notice<G>| match Described::new(notice) {
            Described { kind: "event" | "outcome", text, .. } => text,
            Described { kind, text, .. } => format!("{kind} {text}"),
        };
        [
            Lane::new("inputs", &record.entries, |(step, _)| *step, |(_, entry)| describe_entry::<G>(entry)),
            Lane::new("events", &self.events, |notice| notice.step, describe_event),
            Lane::new("outcomes", &self.outcomes, |notice| notice.step, describe_event),
            Lane::new("checks", &record.checks, |check| check.step, move |check| describe_check(check, replayed)),
        ]
    }
}

impl<'a> Lane<'a> {
    fn new<T>(
        name: &'static str,
        items: &'a [T],
        step_of: fn(&T) -> Step,
        describe: impl Fn(&T) -> String + 'a,
    ) -> Self {
        Self {
            name,
            length: items.len(),
            step_of: Box::new(move |index| step_of(&items[index])),
            index_from: Box::new(move |step| items.partition_point(|item| step_of(item) < step)),
            describe: Box::new(move |index| describe(&items[index])),
        }
    }

    fn first_from(&self, step: Step) -> Option<Step> {
        Some((self.index_from)(step)).filter(|index| *index < self.length).map(&self.step_of)
    }
}

fn describe_entry<G: Game>(Entry { player, action, .. }: &Entry<G::Input>) -> String {
    match action {
        Action::Input(input) => format!("player {player}: {}", to_json(input)),
        Action::Join(name) if name.is_empty() => format!("player {player} joins"),
        Action::Join(name) => format!("player {player} joins as {:?}", String::from_utf8_lossy(name)),
        other => format!("player {player}: {other:?}"),
    }
}

fn describe_check(recorded: &Check, replayed: Option<Check>) -> String {
    let is_met = replayed.is_some_and(|replayed| recorded.is_met_by(replayed));
    format!("{} {}", recorded.checksum, if is_met { "is met" } else { "is NOT met" })
}

pub fn shortened(mut text: String, max_bytes: usize) -> String {
    if text.len() > max_bytes {
        text.truncate(text.floor_char_boundary(max_bytes));
        text.push('…');
    }
    text
}
