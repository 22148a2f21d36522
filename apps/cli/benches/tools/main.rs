//! What tracing, instant replay, ghosts and the budget cost, on a race of eight bots.

mod budget;

use std::time::Duration;

use lockstep_bench::{Pairs, Target, time};
use lockstep_rally::{Effect, Phase, Racer, Rally, Setup};
use lockstep3d::prelude::*;
use lockstep3d::replay::{Ghost, GhostRecorder, Playback};
use lockstep3d::{Entry, Host, Trace};

type RallyPlayback = Playback<Rally, DefaultBackend>;

const FRAME: Duration = Duration::from_nanos(16_666_667);
const MINUTE: Step = 3_600;

fn main() {
    let (record, laps) = race(10 * MINUTE);
    let mut short = record.clone();
    short.steps = MINUTE;
    short.entries.retain(|(step, _)| *step < MINUTE);
    short.checks.retain(|check| check.step <= MINUTE);
    short.outcomes.retain(|(step, _)| *step < MINUTE);

    tracing(&short);
    instant_replay(&record);
    ghost(&record, &laps);
    budget::bench(&short);
}

/// The record, and for the first player's car in the first round, its body and the steps at which it began a lap.
fn race(steps: Step) -> (Record<Rally>, Vec<(Step, BodyId)>) {
    let mut game =
        Simulation::<Rally, DefaultBackend>::start(&Config::new(Setup::default()), &lockstep_rally::assets()).unwrap();
    let mut bots = Vec::from_iter((0..8).map(|seat| (PlayerId::new(seat), Racer::new(seat.into()))));
    let mut entries = Vec::from_iter(bots.iter().map(|(player, _)| Entry::join(*player, [])));
    let (mut record, mut laps) = (Record::of(&game), Vec::new());
    while game.step() < steps {
        let mut notices = Vec::new();
        record.append(&game.advance(&std::mem::take(&mut entries), &mut notices));
        for (player, bot) in &mut bots {
            let mut inputs = Vec::new();
            bot.act(*player, &game.view(), &mut inputs);
            entries.extend(inputs.into_iter().map(|input| Entry::input(*player, input)));
        }
        let is_off = matches!(game.game().phase(), Phase::Racing { .. }) && laps.is_empty();
        let is_lap = |notice: &Notice<Rally>| {
            matches!(notice.kind, NoticeKind::Effect(Effect::Lap { player: PlayerId::FIRST, .. }))
        };
        if is_off || notices.iter().any(is_lap) {
            laps.push((game.step(), game.game().drivers()[&PlayerId::FIRST].car.body()));
        }
    }
    (record, laps)
}

fn playback(record: &Record<Rally>) -> RallyPlayback {
    let mut playback = Playback::with_assets(record.clone(), &lockstep_rally::assets()).unwrap();
    playback.set_keyframe_budget(0);
    playback
}

fn tracing(record: &Record<Rally>) {
    let traced = || {
        let mut playback = playback(record);
        playback.set_tracing(Some(Trace::DEFAULT_BYTES));
        playback
    };
    // A second at a time, side by side, so that both meet the same machine.
    let (mut ours, mut plain) = (traced(), playback(record));
    let pairs = Pairs::measure(60, || time(|| ours.advance(60).len()), || time(|| plain.advance(60).len()));
    pairs.report("a second of the rally, traced against untraced", Target::AtMost(1.3));

    let held_by =
        |mut playback: RallyPlayback| allocation_counter::measure(|| playback.seek(MINUTE).unwrap()).bytes_max as f64;
    let mut small = playback(record);
    small.set_tracing(Some(8_000_000));
    let held = (held_by(small) - held_by(playback(record))) / 1e6;
    Target::AtMost(8.2).report(
        "MB that a trace of 8 MB takes at most, with its copy of the bodies",
        held,
        "a minute of the rally",
    );
    let kept = ours.simulation().trace().unwrap().detailed_steps();
    Target::None.report(
        "seconds of the rally whose fields a trace of 64 MB keeps",
        (kept.end - kept.start) as f64 / 60.0,
        "of 60",
    );
}

fn instant_replay(record: &Record<Rally>) {
    let [mut keeping, mut plain] = [0, 1].map(|_| Host::<Rally, DefaultBackend>::replay(playback(record)));
    keeping.keep_recent(Duration::from_secs(5));
    let play_second =
        |host: &mut Host<_, _>| time(|| (0..60).map(|_| host.frame_with(Duration::ZERO, FRAME).len()).sum::<usize>());
    let mut frames = Pairs::default();
    for minute in 1..=record.steps / MINUTE {
        let mut starts = Pairs::default();
        for _ in 0..60 {
            frames.add(play_second(&mut keeping), play_second(&mut plain));
            let first_frame = |mut replay: lockstep3d::InstantReplay<_, _>| (replay.frame(FRAME).len(), replay);
            starts.add(time(|| keeping.instant_replay(Duration::from_secs(5)).map(first_frame)), FRAME);
        }
        if minute == 1 || minute == record.steps / MINUTE {
            starts.report(
                &format!("starting an instant replay in minute {minute}, with its first step, in frames"),
                Target::AtMost(2.0),
            );
        }
    }
    frames.report("a second of the rally, keeping five against keeping none", Target::None);
    let copy = allocation_counter::measure(|| std::mem::forget(keeping.simulation().clone())).bytes_current;
    Target::None.report("MB that each second of it takes", 2.0 * copy as f64 / 1e6, "two copies of the game");
}

fn ghost(record: &Record<Rally>, laps: &[(Step, BodyId)]) {
    let ((from, car), (to, _)) = (laps[0], laps[1]);
    let mut playback = playback(record);
    let bytes = Ghost::cut(&mut playback, from..to, GhostRecorder::new([car])).unwrap().to_bytes().unwrap();
    let ghost = Ghost::from_bytes(&bytes).unwrap();
    Target::AtMost(20.0).report(
        "KB in the ghost of a lap",
        bytes.len() as f64 / 1e3,
        &format!("{:.1?}", ghost.duration()),
    );

    let error_at = |step: Step| {
        playback.seek(step).unwrap();
        let drawn = ghost.bodies_at(FRAME * (step - from) as u32).next().unwrap();
        (drawn.pose.position - playback.simulation().world().body(car).unwrap().position).length()
    };
    Target::None.report(
        "mm that it is ever from the car",
        1e3 * (from..to).map(error_at).fold(0.0, f64::max),
        "at every step",
    );
}
