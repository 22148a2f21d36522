//! Whole sessions, with every kind of fault, that one seed decides.
//!
//! `LOCKSTEP_SEEDS=A..B` runs other seeds than the usual, and `LOCKSTEP_SEEDS=A` runs one.

#[path = "random/bounds.rs"]
mod bounds;
#[path = "random/judge.rs"]
mod judge;
#[path = "random/trial.rs"]
mod trial;

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use lockstep_physics_api::PhysicsBackend;
use trial::{Tally, Trial};

use super::pit;

/// What a thousand sessions must each have brought about many times.
#[allow(dead_code)]
pub const CASES: [&str; 25] = [
    "reconnections",
    "seats lost",
    "rewinds",
    "snapshots restored",
    "healings",
    "rollbacks",
    "partial rollbacks",
    "rollbacks over several frames",
    "input delays that followed the round trip",
    "predictions that came to rest",
    "restarts in quick succession",
    "joins during a restart",
    "first players who left",
    "second corruptions",
    "players who resumed",
    "peers that stopped stepping",
    "rooms that resumed",
    "games displaced",
    "inputs found only in a displaced game",
    "changes of presence in a record",
    "rooms on streams",
    "rooms on datagrams",
    "mixed rooms",
    "stored rooms",
    "datagram paths cut",
];

/// Runs the sessions of `usual`, unless the environment names others, and counts what happened in them.
pub fn run_sessions<B: PhysicsBackend>(usual: Range<u64>) -> Option<Tally> {
    let chosen = std::env::var("LOCKSTEP_SEEDS").ok().map(|seeds| {
        let number = |text: &str| text.parse::<u64>().expect("LOCKSTEP_SEEDS is A or A..B");
        seeds.split_once("..").map_or_else(|| number(&seeds)..number(&seeds) + 1, |(from, to)| number(from)..number(to))
    });
    let mut tally = Tally::new();
    let fails = |&seed: &u64| {
        let session = || match seed % 3 {
            0 => run_session::<true, B>(seed, &mut tally),
            _ => run_session::<false, B>(seed, &mut tally),
        };
        catch_unwind(AssertUnwindSafe(session)).is_err()
    };
    let failed: Vec<u64> = chosen.clone().unwrap_or(usual).filter(fails).take(10).collect();
    println!("{tally:#?}");
    assert!(failed.is_empty(), "the sessions of these seeds failed: {failed:?}");
    chosen.is_none().then_some(tally)
}

fn run_session<const HEARS_PRESENCE: bool, B: PhysicsBackend>(seed: u64, tally: &mut Tally) {
    let mut trial = Trial::<HEARS_PRESENCE, B>::new(seed);
    trial.play();
    judge::judge(&mut trial);
    for (what, times) in &trial.tally {
        *tally.entry(what).or_default() += times;
    }
}
