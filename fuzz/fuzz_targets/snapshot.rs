#![no_main]

use arbitrary::Arbitrary;
use libfuzzer_sys::fuzz_target;
use lockstep_fuzz::assert_printable;
use lockstep_fuzz::drops::{Act, Drops};
use lockstep_fuzz::edit::Edit;
use lockstep3d::prelude::*;
use lockstep3d::testing::Marbles;
use lockstep3d::{SavedState, Snapshot};

type Run = Simulation<Drops, Marbles>;

/// A saved game is an envelope around the game's state and its world's own envelope.
#[derive(Arbitrary, Debug)]
struct Case {
    steps: u8,
    act: Act,
    edits: Vec<(Layer, Edit)>,
}

#[derive(Arbitrary, Debug, PartialEq)]
enum Layer {
    /// Under both digests.
    World,
    /// Under the outer one.
    Game,
    /// Under neither.
    Sealed,
}

fuzz_target!(|case: Case| {
    let original = played(case.act.clone(), case.steps % 48);
    let content = case.content(&original);
    let sealed = case.reseal(&content, Layer::Game);
    let mut bytes = sealed.clone();
    case.edit(&mut bytes, Layer::Sealed);
    let Ok(saved) = SavedState::from_bytes(bytes.clone()).inspect_err(assert_printable) else { return };
    assert!(bytes == sealed, "damage was not found");

    let mut used = played(Act::Note, 2);
    let before = used.save().unwrap();
    let restored = used.restore(&saved).inspect_err(assert_printable);
    if saved == original.save().unwrap() {
        restored.unwrap();
        assert_steps_alike(used, original);
    } else if restored.is_err() {
        assert_eq!(used.save().unwrap(), before);
        assert_steps_alike(used, played(Act::Note, 2));
    } else {
        // An engine trusts its state, so a forged one is saved again, and never stepped.
        let (saved, mut fresh) = (used.save().unwrap(), played(Act::Note, 0));
        fresh.restore(&saved).unwrap();
        assert_eq!((fresh.save().unwrap(), fresh.check()), (saved, used.check()));
    }
});

impl Case {
    fn edit(&self, bytes: &mut Vec<u8>, layer: Layer) {
        self.edits.iter().filter(|(at, _)| *at == layer).for_each(|(_, edit)| edit.apply(bytes));
    }

    /// What the saved game's envelope holds, with the world's edits made.
    fn content(&self, run: &Run) -> Vec<u8> {
        let (saved, world) = (run.save().unwrap(), run.world().snapshot().unwrap());
        let content = open(saved.as_bytes());
        match content.strip_suffix(world.as_bytes()) {
            Some(game) => [game, &self.reseal(&open(world.as_bytes()), Layer::World)].concat(),
            None => content,
        }
    }

    /// The edits may fall on the magic, the version and the identity too.
    fn reseal(&self, content: &[u8], layer: Layer) -> Vec<u8> {
        let write = |mut bytes: Vec<u8>| {
            let header_size = bytes.len();
            bytes.extend(content);
            self.edit(&mut bytes, layer);
            bytes.resize(bytes.len().max(header_size), 0);
            bytes
        };
        Snapshot::seal(Marbles::identity(), write).into_bytes()
    }
}

fn open(envelope: &[u8]) -> Vec<u8> {
    Snapshot::from_bytes(envelope).unwrap().open(Marbles::identity()).unwrap().to_vec()
}

fn played(act: Act, steps: u8) -> Run {
    let mut solo = Solo::new(&Config::new(2)).unwrap();
    solo.input(act);
    solo.advance(steps.into());
    solo.simulation().clone()
}

fn assert_steps_alike(a: Run, b: Run) {
    let [a, b] = [a, b].map(|mut run| {
        (0..4).for_each(|_| _ = run.advance(&[], &mut Vec::new()));
        run.save().unwrap()
    });
    assert_eq!(a, b);
}
