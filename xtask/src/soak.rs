//! More of the seeded random sessions than the tests run, and a longer one.

use anyhow::Result;

use crate::suites::Suite;
use crate::{bench, shell};

/// The tests run the seeds below this.
const FIRST_SEED: u64 = 1_000;
/// One session on Rapier for so many on the test backend, as in the tests.
const RAPIER_SHARE: u64 = 50;

/// Runs `seeds` sessions on the test backend, and a share of them on Rapier. A failure prints its seed.
pub fn run(seeds: u64) -> Result<()> {
    for (test, seeds) in [("sessions", seeds), ("cli", seeds.div_ceil(RAPIER_SHARE))] {
        let mut cargo = Suite::Workspace.cargo_test(false);
        cargo.env("LOCKSTEP_SEEDS", format!("{FIRST_SEED}..{}", FIRST_SEED.saturating_add(seeds)));
        shell::run(cargo.args(["--test", test, "random_sessions", "--", "--nocapture"]))?;
    }
    shell::run(&mut bench::in_workspace("day"))
}
