//! Delivers each notice once, however many times its step is run.

use std::collections::BTreeMap;
use std::{fmt, io};

use lockstep_physics_api::{Checksum, Hasher};
use serde::Serialize;

use crate::check::hash_into;
use crate::{Game, Notice, NoticeKind, Step};

/// How sure a [`Forecast`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Certainty {
    /// It happened in the predicted world. It will be confirmed or withdrawn, once.
    Predicted,
    /// It happened in the confirmed world, whether it had been predicted or not.
    Confirmed,
    /// It was predicted, and did not happen.
    Withdrawn,
}

/// A [`Notice`], and how sure it is.
///
/// Play a sound when [`is_new`](Self::is_new), and keep a score from what is
/// [`Confirmed`](Certainty::Confirmed).
#[non_exhaustive]
#[doc(alias = "predicted_event")]
pub struct Forecast<G: Game> {
    /// The same in a prediction and in what confirms or withdraws it.
    pub id: u64,
    /// How sure it is.
    pub certainty: Certainty,
    /// Whether this is its first delivery: a prediction, or something confirmed that was not foreseen.
    pub is_new: bool,
    /// What happened. Once confirmed, its step and its numbers may differ a little from those predicted.
    pub notice: Notice<G>,
}

impl<G: Game> Forecast<G> {
    /// A notice that was never predicted, for a host that has prediction off.
    #[doc(alias = "unpredicted")]
    #[doc(hidden)]
    pub fn unforeseen(id: u64, notice: Notice<G>) -> Self {
        Self { id, certainty: Certainty::Confirmed, is_new: true, notice }
    }
}

// Derived, these would ask the same of the game's state.
impl<G: Game> Clone for Forecast<G> {
    fn clone(&self) -> Self {
        Self { notice: self.notice.clone(), ..*self }
    }
}

impl<G: Game> fmt::Debug for Forecast<G> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:?} #{}{}: {:?}", self.certainty, self.id, if self.is_new { " (new)" } else { "" }, self.notice)
    }
}

/// A prediction that has been delivered, and not yet settled.
struct Open<G: Game> {
    id: u64,
    delivered: Notice<G>,
    /// Its step in the last attempt that had it.
    step: Step,
    attempt: u64,
}

pub(super) struct Forecaster<G: Game> {
    open: BTreeMap<Checksum, Vec<Open<G>>>,
    /// Goes up whenever the predicted world is thrown away.
    attempt: u64,
    /// How far a correction may move a notice, for it to be the same one.
    slack: Step,
    next_id: u64,
    pub(super) forecasts: Vec<Forecast<G>>,
}

impl<G: Game> Forecaster<G> {
    pub(super) fn new(slack: Step) -> Self {
        Self { open: BTreeMap::new(), attempt: 0, slack, next_id: 0, forecasts: Vec::new() }
    }

    pub(super) fn start_attempt(&mut self) {
        self.attempt += 1;
    }

    pub(super) fn has_unmatched(&self) -> bool {
        self.open.values().flatten().any(|open| open.attempt != self.attempt)
    }

    pub(super) fn predict(&mut self, notice: &Notice<G>) {
        let (alike, attempt) = (self.open.entry(match_key(notice)).or_default(), self.attempt);
        if let Some(index) = nearest(alike, notice.step, self.slack, |open| open.attempt != attempt) {
            (alike[index].step, alike[index].attempt) = (notice.step, attempt);
            return;
        }
        alike.push(Open { id: self.next_id, delivered: notice.clone(), step: notice.step, attempt });
        self.deliver_new(Certainty::Predicted, notice);
    }

    pub(super) fn confirm(&mut self, notice: &Notice<G>) {
        let foreseen = self.open.get_mut(&match_key(notice)).and_then(|alike| {
            let index = nearest(alike, notice.step, self.slack, |_| true)?;
            Some(alike.remove(index).id)
        });
        match foreseen {
            Some(id) => self.forecasts.push(Forecast { is_new: false, ..Forecast::unforeseen(id, notice.clone()) }),
            None => self.deliver_new(Certainty::Confirmed, notice),
        }
    }

    fn deliver_new(&mut self, certainty: Certainty, notice: &Notice<G>) {
        self.forecasts.push(Forecast { id: self.next_id, certainty, is_new: true, notice: notice.clone() });
        self.next_id += 1;
    }

    /// Withdraws what the present attempt lacks. It waits until no later one could bring it back,
    /// or a sound would play again each time that the guesses changed.
    pub(super) fn withdraw_missed(&mut self, confirmed: Step, predicted: Step) {
        let (attempt, slack) = (self.attempt, self.slack);
        self.withdraw(|open| open.attempt != attempt && open.step < confirmed && open.step + slack < predicted);
    }

    pub(super) fn withdraw_all(&mut self) {
        self.withdraw(|_| true);
    }

    fn withdraw(&mut self, is_wrong: impl Fn(&Open<G>) -> bool) {
        let first = self.forecasts.len();
        self.open.retain(|_, alike| {
            self.forecasts.extend(alike.extract_if(.., |open| is_wrong(open)).map(|open| Forecast {
                id: open.id,
                certainty: Certainty::Withdrawn,
                is_new: false,
                notice: open.delivered,
            }));
            !alike.is_empty()
        });
        self.forecasts[first..].sort_by_key(|forecast| forecast.id);
    }
}

fn nearest<G: Game>(alike: &[Open<G>], step: Step, slack: Step, is_free: impl Fn(&Open<G>) -> bool) -> Option<usize> {
    let near = alike.iter().enumerate().filter(|(_, open)| is_free(open) && open.step.abs_diff(step) <= slack);
    // Of two at one step, the one in the later attempt is the one that will not be withdrawn.
    near.min_by_key(|(_, open)| (open.step.abs_diff(step), std::cmp::Reverse(open.attempt))).map(|(index, _)| index)
}

/// Equal for two notices of the same event. The least correction changes the point and the force
/// of a contact, so floats are left out of events and effects. An outcome must be exact.
fn match_key<G: Game>(notice: &Notice<G>) -> Checksum {
    let mut hasher = Hasher::new();
    let mut label = |kind: u8, detail: u32| hash_into(&mut hasher, &(notice.run, kind, detail));
    match &notice.kind {
        NoticeKind::Physics(_) => label(0, 0),
        NoticeKind::Effect(_) => label(1, 0),
        NoticeKind::Outcome(_) => label(2, 0),
        NoticeKind::Refused(player, _) => label(3, player.get()),
        NoticeKind::Joined(player) => label(4, player.get()),
        NoticeKind::Left(player) => label(5, player.get()),
        NoticeKind::Restarted => label(6, 0),
        NoticeKind::Finished => label(7, 0),
        NoticeKind::Failed(_) => label(8, 0),
        NoticeKind::Presence(player, _) => label(9, player.get()),
    }
    match &notice.kind {
        NoticeKind::Physics(event) => hash_without_floats(&mut hasher, event),
        NoticeKind::Effect(effect) => hash_without_floats(&mut hasher, effect),
        NoticeKind::Outcome(outcome) => hash_into(&mut hasher, outcome),
        NoticeKind::Presence(_, presence) => hash_into(&mut hasher, presence),
        _ => {}
    }
    hasher.finish()
}

fn hash_without_floats(hasher: &mut Hasher, value: &impl Serialize) {
    struct Hashing<'a>(&'a mut Hasher);
    struct NoFloats;

    impl io::Write for Hashing<'_> {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0.bytes(bytes);
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    impl serde_json::ser::Formatter for NoFloats {
        fn write_f32<W: ?Sized + io::Write>(&mut self, _: &mut W, _: f32) -> io::Result<()> {
            Ok(())
        }

        fn write_f64<W: ?Sized + io::Write>(&mut self, _: &mut W, _: f64) -> io::Result<()> {
            Ok(())
        }
    }

    // A value with no JSON form is known by as much of it as was written.
    let _ = value.serialize(&mut serde_json::Serializer::with_formatter(Hashing(hasher), NoFloats));
}
