//! Partial rollback beside exact rollback, on one race. The benchmark does this for longer.

use std::time::Duration;

use lockstep_rally::{Input, Racer, Rally, Setup};
use lockstep3d::prelude::*;
use lockstep3d::{Certainty, Entry, Prediction};

pub type Race = Simulation<Rally, RapierDet32>;

/// As at a round trip of 140 ms, with turns of three steps.
const LEAD: Step = 9;
const TURN: Step = 3;

/// What one way of rolling back came to.
#[derive(Debug, Default)]
pub struct Counts {
    /// Summed over the frames.
    pub awake_bodies: usize,
    pub withdrawn_notices: usize,
}

pub fn start(laps: u8, seed: u64) -> Race {
    Race::start(&Config::new(Setup { laps, ..Setup::default() }).seed(seed), &lockstep_rally::assets()).unwrap()
}

/// Has bots play on from step 0, with no lag, and gives each step's entries.
pub fn play(race: &mut Race, bots: u32, steps: Step, notices: &mut Vec<Notice<Rally>>) -> Vec<Vec<Entry<Input>>> {
    let mut bots =
        Vec::from_iter((0..bots).map(|id| (PlayerId::new(id), Racer::new(8 * race.config().seed + u64::from(id)))));
    let take_step = |step| {
        let mut entries = Vec::new();
        for (player, bot) in &mut bots {
            let mut inputs = Vec::new();
            bot.act(*player, &race.view(), &mut inputs);
            // The level takes its first step alone.
            entries.extend((step == 1).then(|| Entry::join(*player, [])));
            entries.extend(inputs.into_iter().map(|input| Entry::input(*player, input)));
        }
        race.advance(&entries, notices);
        entries
    };
    (0..steps).map(take_step).collect()
}

/// The first bot's predictions from step `from` on: with exact rollback, and with partial.
pub fn compare(seed: u64, bots: u32, from: Step, steps: Step) -> [Counts; 2] {
    let record = play(&mut start(2, seed), bots, from + steps + LEAD + TURN, &mut Vec::new());
    let mut confirmed = start(2, seed);
    record[..from as usize].iter().for_each(|entries| _ = confirmed.advance(entries, &mut Vec::new()));
    let mut sides = [(); 2].map(|()| (Prediction::new(&confirmed), Counts::default()));
    sides[1].0.set_partial_rollback(true);
    for frame in from..from + steps {
        for step in confirmed.step()..frame / TURN * TURN {
            let mut notices = Vec::new();
            let stepped = confirmed.advance(&record[step as usize], &mut notices);
            sides.iter_mut().for_each(|(prediction, _)| prediction.confirm(&stepped));
        }
        let own = |step: Step| {
            record[step as usize]
                .iter()
                .filter(|entry| entry.player == PlayerId::FIRST)
                .map(move |entry| (step, entry.clone()))
        };
        let guess = Vec::from_iter((confirmed.step()..frame + LEAD).flat_map(own));
        for (prediction, counts) in &mut sides {
            let forecasts = prediction.predict(&confirmed, &guess, frame + LEAD, Duration::ZERO);
            counts.withdrawn_notices += forecasts.iter().filter(|told| told.certainty == Certainty::Withdrawn).count();
            counts.awake_bodies += prediction.simulation().world().awake_bodies().count();
        }
    }
    sides.map(|(_, counts)| counts)
}
