//! The size of a link, the cost of verifying, and seeking in a long replay.

use std::time::Duration;

use lockstep_bench::{Pairs, Target, time};
use lockstep_tabletop::{Setup, Tabletop, Thrower};
use lockstep3d::prelude::*;
use lockstep3d::replay::{self, Form, Playback, Replay};
use lockstep3d::{Entry, Runner, Scene};

const TEN_MINUTES: Step = 36_000;

fn main() {
    let tabletop = link_size();
    let pile = Scene::parse(include_bytes!("../../../samples/scenes/pile-100.json")).unwrap();
    let mut player = runner(&repeated(&pile, pile.steps));
    let mut pile_record = Record::of(player.simulation());
    player.run_to(pile.steps, |stepped| pile_record.append(&stepped));
    verifying("tabletop", &tabletop, 21);
    verifying("100 bodies", &pile_record, 11);
    seeking(&pile);
}

fn link_size() -> Record<Tabletop> {
    let mut solo = Solo::<Tabletop, DefaultBackend>::new(&Config::new(Setup::default()).seed(1)).unwrap();
    let mut bot = Thrower::new(1);
    for _ in 0..840 {
        // Five throws and a rebuild follow the join.
        if solo.record().entries.len() < 7 {
            solo.consult(&mut bot);
        }
        solo.advance(1);
    }
    let record = solo.record();
    assert_eq!((record.entries.len(), record.outcomes.len(), record.checks.len()), (7, 1, 14));
    let length = |form| Replay::new(record, form).unwrap().to_link().unwrap().len() as f64 - 1.0;
    let (link, json_link) = (length(Form::Binary), length(Form::Json));
    let json = replay::to_json(record).unwrap().split_whitespace().map(str::len).sum::<usize>() as f64;
    let game = "five throws, a rebuild and 14 checks";
    Target::AtMost(600.0).report("tabletop link, characters after the #", link, game);
    let basis = format!("{json} characters of JSON with no white space, {json_link} as a link");
    Target::AtMost(0.5).report("tabletop link against its JSON form", link / json, &basis);
    record.clone()
}

/// The scene's inputs, over and over.
fn repeated(scene: &Scene, steps: Step) -> Record<SceneGame> {
    let mut record = Record::new(DefaultBackend::identity().clone(), scene.config());
    record.steps = steps;
    record.entries.push((0, Entry::join(PlayerId::FIRST, [])));
    for start in (0..steps).step_by(scene.steps as usize) {
        let inputs = scene.inputs.iter().map(|input| (start + input.step, input.input.clone()));
        record.entries.extend(inputs.map(|(step, input)| (step, Entry::input(PlayerId::FIRST, input))));
    }
    record
}

fn runner<G: Game>(record: &Record<G>) -> Runner<G, DefaultBackend> {
    Runner::new(Simulation::start(&record.config, &Assets::new()).unwrap(), record.timeline())
}

/// Ours reads the file too. The plain run hashes nothing.
fn verifying<G: Game>(name: &str, record: &Record<G>, rounds: usize) {
    let bytes = replay::to_bytes(record).unwrap();
    let verify = || {
        let verdict = replay::verify::<G, DefaultBackend>(&replay::parse(&bytes).unwrap(), &Assets::new()).unwrap();
        assert_eq!(verdict.checks_met as Step, record.steps / 60);
    };
    let plain = || runner(record).run_to(record.steps, |_| {});
    Pairs::measure(rounds, || time(verify), || time(plain))
        .report(&format!("verifying against a plain run, {name}"), Target::AtMost(1.05));
}

fn seeking(pile: &Scene) {
    let record = repeated(pile, 10 * TEN_MINUTES);
    let plain = time(|| runner(&record).run_to(TEN_MINUTES, |_| {}));
    let mut playback = Playback::<SceneGame, DefaultBackend>::new(record).unwrap();
    let (first_play, megabytes) = play_to(&mut playback, TEN_MINUTES);
    let basis = format!("{first_play:.2?} against {plain:.2?}, one run each");
    Target::None.report("first play with keyframes against a plain run", first_play.div_duration_f64(plain), &basis);
    Target::AtMost(256.0).report("keyframes of ten minutes, MB", megabytes, "100 bodies that never sleep; the peak");

    let mut random = Random::new(1);
    let mut seeks: Vec<_> = (0..400).map(|_| time(|| playback.seek(random.below(TEN_MINUTES)).unwrap())).collect();
    seeks.sort();
    let (median, slowest) = (seeks[seeks.len() / 2], seeks[seeks.len() - 1]);
    let basis = format!("{slowest:.2?} against {plain:.2?}; the median of 400 is {median:.2?}");
    Target::AtMost(0.01).report("slowest seek against the ten minutes", slowest.div_duration_f64(plain), &basis);

    let (_, megabytes) = play_to(&mut playback, 10 * TEN_MINUTES);
    Target::AtMost(256.0).report("keyframes of a hundred minutes, MB", megabytes, "the same pile; the peak");
}

/// The time taken, and the most megabytes of keyframes on the way.
fn play_to(playback: &mut Playback<SceneGame, DefaultBackend>, step: Step) -> (Duration, f64) {
    let mut peak = 0;
    let taken = time(|| {
        while !playback.seek_toward(step, 1).unwrap() {
            peak = peak.max(playback.keyframe_bytes());
        }
    });
    (taken, peak as f64 / 1e6)
}
