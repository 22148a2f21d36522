//! Tries each stated limit from both sides, and measures how cost grows below it.
//!
//! Each limit has a process of its own, which `prlimit` holds to a cap on memory and time.

mod files;
mod rooms;
mod world;

use std::process::{Command, ExitCode};
use std::time::Duration;

use lockstep_bench::{Target, time};

const CAPS: [&str; 2] = ["--as=6000000000", "--cpu=120"];
/// Ten times the work may cost this many times as much: sorting, and caches that no longer hold it.
const STEEPEST_GROWTH: f64 = 20.0;

type Outcome = Result<(), Box<dyn std::error::Error>>;

struct Limit {
    name: &'static str,
    most: usize,
    /// The size of a large but ordinary use, if cost grows with it.
    usual: Option<usize>,
    /// What the refusal must say.
    words: &'static str,
    /// Makes something of this size, and hands it to the product inside [`Cost::of`].
    attempt: fn(usize, &mut Cost) -> Outcome,
}

#[derive(Default)]
struct Cost {
    time: Duration,
    peak_bytes: u64,
}

impl Cost {
    fn of(&mut self, work: impl FnOnce() -> Outcome) -> Outcome {
        let mut outcome = Ok(());
        self.peak_bytes = allocation_counter::measure(|| self.time = time(|| outcome = work())).bytes_max;
        outcome
    }
}

impl Limit {
    fn accepted(&self, size: usize) -> Cost {
        let mut cost = Cost::default();
        (self.attempt)(size, &mut cost).unwrap_or_else(|error| panic!("{size} {} were refused: {error}", self.name));
        cost
    }

    fn report(&self) {
        let (at, mut past) = (self.accepted(self.most), Cost::default());
        let refusal = (self.attempt)(self.most + 1, &mut past).expect_err("one more was accepted").to_string();
        assert!(refusal.contains(self.words), "one more was refused for another reason: {refusal}");
        let megabytes = at.peak_bytes as f64 / 1e6;
        let basis =
            format!("{:.2?} and {megabytes:.0} MB at the limit; one more refused in {:.2?}", at.time, past.time);
        Target::None.report(&format!("limit: {}", self.name), self.most as f64, &basis);

        let Some(usual) = self.usual else { return };
        let quickest = |size| (0..3).map(|_| self.accepted(size)).min_by_key(|cost| cost.time).expect("it ran");
        let (small, large) = (quickest(usual), quickest(10 * usual));
        for (what, ratio) in [
            ("time", large.time.div_duration_f64(small.time)),
            ("memory", large.peak_bytes as f64 / small.peak_bytes as f64),
        ] {
            let name = format!("{what} for ten times the {}", self.name);
            Target::AtMost(STEEPEST_GROWTH).report(&name, ratio, &format!("{} against {usual}", 10 * usual));
        }
    }
}

fn main() -> ExitCode {
    let limits = || world::LIMITS.iter().chain(files::LIMITS).chain(rooms::LIMITS);
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with("--")).unwrap_or_default();
    if std::env::args().any(|argument| argument == "--capped") {
        limits().filter(|limit| limit.name == filter).for_each(Limit::report);
        return ExitCode::SUCCESS;
    }
    let fails = |name: &&str| {
        let mut capped = Command::new("prlimit");
        capped.args(CAPS).arg(std::env::current_exe().unwrap()).args([name, "--capped"]);
        !capped.status().expect("this needs prlimit, from util-linux").success()
    };
    let failed: Vec<_> = limits().map(|limit| limit.name).filter(|name| name.contains(&filter)).filter(fails).collect();
    if failed.is_empty() {
        return ExitCode::SUCCESS;
    }
    eprintln!("these limits failed, or broke a cap: {failed:?}");
    ExitCode::FAILURE
}
