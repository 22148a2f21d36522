//! The project's own tasks. Run them as `cargo xtask NAME`.

mod bench;
mod bevy;
mod compat;
mod fuzz;
mod imports;
mod lint;
mod node;
mod npm;
mod outside;
mod shell;
mod soak;
mod suites;
mod toolchain;
mod verify;
mod wasm;
mod web;

use std::path::PathBuf;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run every test that needs only Rust
    Test {
        suite: Option<suites::Suite>,
        /// Add the parallel build, and f64 on it and on the standard build
        #[arg(long)]
        all: bool,
    },
    /// Test relays as the manual deploys them: behind HAProxy, on SQLite and on PostgreSQL
    ProxyTest,
    /// Lint and test the Bevy plugin
    BevyTest {
        /// Build the tests, and do not run them
        #[arg(long)]
        no_run: bool,
    },
    /// Check the crates' edges, the modules' imports, the formatting, clippy and the docs
    Lint,
    /// Build a project and install the command from the packages and from git, on the oldest Rust
    Outside,
    /// Check the API, the released programs and the protocol against the release
    Compat(compat::Args),
    /// Compare the bits of many builds and architectures
    Verify(verify::Args),
    /// Run the benchmarks, and print each figure beside its target
    Bench {
        /// Only these
        names: Vec<bench::Bench>,
    },
    /// Run many seeded random sessions, and a simulated day of play
    Soak {
        #[arg(default_value_t = 20_000)]
        seeds: u64,
    },
    /// Fuzz all that we parse, and the Rapier adapter
    Fuzz(fuzz::Args),
    /// Build the page, start a relay, and print the address
    Play,
    /// Test the page in Chromium and Firefox
    WebTest,
    /// Lint and type-check the page
    WebLint,
    /// Build the npm package, and write its tarball
    NpmPack {
        /// The folder for the tarball
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
    /// Lint, type-check and test the npm package, in Node, Chromium and Firefox
    NpmTest,
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Test { suite, all } => suites::test(suite, all),
        Task::ProxyTest => suites::test_deployments(),
        Task::BevyTest { no_run } => bevy::test(no_run),
        Task::Lint => lint::run(),
        Task::Outside => outside::run(),
        Task::Compat(args) => compat::run(&args),
        Task::Verify(args) => verify::run(&args),
        Task::Bench { names } => bench::run(&names),
        Task::Soak { seeds } => soak::run(seeds),
        Task::Fuzz(args) => fuzz::run(&args),
        Task::Play => web::play(),
        Task::WebTest => web::test(),
        Task::WebLint => web::lint(),
        Task::NpmPack { out } => npm::pack(&out),
        Task::NpmTest => npm::test(),
    }
}
