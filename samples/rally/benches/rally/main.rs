//! What prediction costs a peer of the rally, beside a plain peer in the same room.

#[path = "../../tests/rally/comparison.rs"]
mod comparison;
mod race;

use comparison::Counts;
use lockstep_bench::{Frames, Target, now};
use lockstep3d::net::PeerSettings;

const SEEDS: u64 = 6;
const MINUTES: u64 = 10;

fn main() {
    compare_with_exact_rollback();

    let exact = PeerSettings::new().prediction(true).input_delay(2);
    let setups = [
        ("partial rollback and a budget of 3", race::bounded(), [6.0, 4.0, 0.1].map(Target::AtMost)),
        ("a budget of 3", exact.clone().rollback_budget(3), [Target::None; 3]),
        ("partial rollback", exact.clone().partial_rollback(true), [Target::None; 3]),
        ("exact rollback", exact, [Target::None; 3]),
    ];
    for (name, settings, [p99, worst, correction]) in setups {
        let races: Vec<_> = (0..SEEDS).map(|seed| race::race(settings.clone(), seed, now)).collect();
        let predicting: Frames = races.iter().flat_map(|race| race.predicting.clone()).collect();
        let plain: Frames = races.iter().flat_map(|race| race.plain.clone()).collect();
        predicting.report_mean(&format!("rally, {name}: mean frame against a plain peer's"), &plain, Target::None);
        predicting.report_p99(&format!("rally, {name}: p99 frame against a plain peer's"), &plain, p99);
        predicting.report_worst(&format!("rally, {name}: worst frame against a plain peer's"), &plain, worst);

        let mut moves: Vec<f64> = races.into_iter().flat_map(|race| race.own_corrections).collect();
        moves.sort_by(f64::total_cmp);
        let basis = format!("{} rollbacks, the worst {:.3} m", moves.len(), moves[moves.len() - 1]);
        correction.report(
            &format!("rally, {name}: p99 of its own car's corrections, m"),
            moves[moves.len() * 99 / 100],
            &basis,
        );
    }
}

fn compare_with_exact_rollback() {
    let minutes = Vec::from_iter((0..MINUTES).map(|seed| comparison::compare(seed, 8, 240, 3_600)));
    let report = |what: &str, count: fn(&Counts) -> usize| {
        let pairs = minutes.iter().map(|sides| sides.each_ref().map(count));
        let within = pairs.clone().filter(|[exact, partial]| 10 * partial.abs_diff(*exact) <= *exact).count();
        let [exact, partial] = [0, 1].map(|side| pairs.clone().map(|pair| pair[side]).sum::<usize>());
        let name = format!("minutes of the rally in which partial rollback's {what} are within a tenth of exact's");
        Target::AtLeast(MINUTES as f64).report(&name, within as f64, &format!("{partial} against {exact} in all"));
    };
    report("awake bodies", |counts| counts.awake_bodies);
    report("withdrawn notices", |counts| counts.withdrawn_notices);
}
