//! The bot that sends a scene's inputs.

use std::collections::{BTreeMap, VecDeque};

use lockstep3d::{Action, Bot, Command, Game, PlayerId, Record, SceneGame, SceneInput, Step, View, encode_data};

/// What is known of the inputs that were sent before a game was resumed.
pub enum Past<'a, G: Game> {
    /// Each of them is in this record.
    Recorded(&'a Record<G>),
    /// Only that the game had reached this step.
    Until(Step),
}

/// Sends each of a scene's inputs once its step has come.
pub struct Script(VecDeque<SceneInput>);

impl Script {
    /// `inputs` are in the order of their steps.
    pub fn new(mut inputs: Vec<SceneInput>, past: Option<Past<SceneGame>>) -> Self {
        match past {
            Some(Past::Recorded(record)) => remove_recorded(&mut inputs, record),
            Some(Past::Until(step)) => inputs.retain(|input| input.step > step),
            None => {}
        }
        Self(inputs.into())
    }
}

/// Inputs are matched by content, because the step alone does not say whether one was sent: a peer
/// that is ending sends no more, but plays on until the earlier ones have been applied.
fn remove_recorded(inputs: &mut Vec<SceneInput>, record: &Record<SceneGame>) {
    let mut applied_at: BTreeMap<_, VecDeque<Step>> = BTreeMap::new();
    for (step, entry) in &record.entries {
        if let Action::Input(command) = &entry.action {
            applied_at.entry(encode_data(command).ok()).or_default().push_back(*step);
        }
    }
    inputs.retain(|input| {
        let Some(steps) = applied_at.get_mut(&encode_data(&input.input).ok()) else { return true };
        // An input is never applied before its step, so an earlier entry is of another like it.
        steps.drain(..steps.partition_point(|step| *step < input.step));
        steps.pop_front().is_none()
    });
}

impl Bot<SceneGame> for Script {
    fn act(&mut self, _: PlayerId, view: &View<SceneGame>, inputs: &mut Vec<Command>) {
        while let Some(due) = self.0.pop_front_if(|next| next.step <= view.step) {
            inputs.push(due.input);
        }
    }
}
