//! The bot that sends a scene's inputs.

use std::collections::{BTreeMap, VecDeque};

use lockstep3d::{Action, Bot, Command, PlayerId, Record, SceneGame, SceneInput, Step, View, encode_data};

use super::playable::Past;

/// Sends each of a scene's inputs once its step has come.
pub struct Script(VecDeque<SceneInput>);

impl Script {
    /// `inputs` are in the order of their steps.
    pub fn new(mut inputs: Vec<SceneInput>, past: Option<Past<SceneGame>>) -> Self {
        match past {
            Some(Past::Known { record, pending }) => remove_sent(&mut inputs, record, &pending),
            Some(Past::Until(step)) => inputs.retain(|input| input.step > step),
            None => {}
        }
        Self(inputs.into())
    }
}

/// Inputs are matched by content, because the step alone does not say whether one was sent: a peer
/// that is ending sends no more, but plays on until the earlier ones have been applied.
fn remove_sent(inputs: &mut Vec<SceneInput>, record: &Record<SceneGame>, pending: &[Command]) {
    let mut applied_at: BTreeMap<_, VecDeque<Step>> = BTreeMap::new();
    for (step, entry) in &record.entries {
        if let Action::Input(command) = &entry.action {
            applied_at.entry(encode_data(command).ok()).or_default().push_back(*step);
        }
    }
    for command in pending {
        applied_at.entry(encode_data(command).ok()).or_default().push_back(Step::MAX);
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

#[cfg(test)]
mod tests {
    use lockstep3d::{Config, DefaultBackend, Entry, PhysicsBackend, Scene, WorldDesc};

    use super::*;

    #[test]
    fn a_resumed_script_keeps_just_the_inputs_that_were_not_sent() {
        let inputs = [0, 10, 20, 30].map(|step| format!(r#"{{"step": {step}, "input": {{"wake": {{"body": 1}}}}}}"#));
        let scene = format!(r#"{{"steps": 40, "bodies": [{{"id": 1}}], "inputs": [{}]}}"#, inputs.join(","));
        let inputs = Scene::parse(scene.as_bytes()).unwrap().inputs;
        let wake = inputs[0].input.clone();
        let mut record = Record::new(DefaultBackend::identity().clone(), Config::new(WorldDesc::new()));
        // Two players each sent the first input. The second was on its way, and the third was due.
        record.entries = [0, 1].map(|player| (3, Entry::input(PlayerId::new(player), wake.clone()))).into();
        record.steps = 22;
        let steps_left =
            |past| Vec::from_iter(Script::new(inputs.clone(), Some(past)).0.iter().map(|input| input.step));

        assert_eq!(steps_left(Past::Known { record: &record, pending: vec![wake] }), [20, 30]);
        assert_eq!(steps_left(Past::Until(22)), [30]);
    }
}
