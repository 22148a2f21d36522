//! Shows that every build of the deterministic backend gives the same bits.

mod builds;
mod reference;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use serde_json::json;

use builds::{Build, Probe};
use reference::Reference;

#[derive(clap::Args)]
pub struct Args {
    /// Add the parallel, release, native-cpu and wasm builds; optimise arm64 and wasm-simd; add f64 to those two
    /// and standard
    #[arg(long)]
    all: bool,
    /// Builds to leave out
    #[arg(long, value_delimiter = ',')]
    skip: Vec<Build>,
}

impl Args {
    /// The builds that the tests have made already, and that need only Rust.
    pub fn native(all: bool) -> Self {
        let others = [Build::Release, Build::NativeCpu, Build::Arm64, Build::WasmSimd, Build::Wasm];
        let not_here = (!cfg!(target_os = "linux")).then_some(Build::Skewed);
        Self { all, skip: others.into_iter().chain(not_here).collect() }
    }

    fn wants(&self, build: Build) -> bool {
        let only_with_all = [Build::Parallel, Build::Release, Build::NativeCpu, Build::Wasm];
        !self.skip.contains(&build) && (self.all || !only_with_all.contains(&build))
    }
}

#[derive(Default)]
struct Table(Vec<(String, Result<String>)>);

pub fn run(args: &Args) -> Result<()> {
    let (mut table, mut probes) = (Table::default(), Vec::new());
    let dev = Build::Dev.make(args.all)?;
    for build in Build::value_variants().iter().copied().filter(|build| *build != Build::Dev) {
        match args.wants(build).then(|| build.make(args.all)) {
            Some(Ok(probe)) => probes.push(probe),
            Some(Err(error)) => table.add(build.name(), Err(error)),
            None => table.add(build.name(), Ok("left out".into())),
        }
    }
    for precision in [32, 64] {
        let reference = Reference::new(&dev, precision)?;
        table.add(format!("dev f{precision}"), reference.compare(&dev));
        for probe in probes.iter().filter(|probe| precision == 32 || probe.has_f64) {
            let result = match probe.build {
                Build::Standard => standard(probe, &dev, precision),
                _ => deterministic(probe, &dev, &probes, &reference, precision),
            };
            table.add(format!("{} f{precision}", probe.build.name()), result);
        }
        table.add(format!("planted f{precision}"), reference.find_planted_difference());
    }
    table.finish()
}

fn deterministic(probe: &Probe, dev: &Probe, all: &[Probe], reference: &Reference, precision: u8) -> Result<String> {
    if probe.build == Build::Skewed {
        let [plain, skewed] = [dev, probe].map(|probe| probe.ask(precision, json!("about")));
        ensure!(plain?["platform_maths"] != skewed?["platform_maths"], "the skewed library was not loaded");
    }
    let agreed = reference.compare(probe)?;
    reference.hand_over(probe, dev)?;
    let is_foreign =
        |other: &&Probe| [Build::Arm64, Build::WasmSimd].contains(&other.build) && other.build != probe.build;
    let foreign = all.iter().filter(is_foreign).filter(|other| precision == 32 || other.has_f64);
    let mut sources = Vec::new();
    for source in [dev].into_iter().chain(foreign) {
        reference.hand_over(source, probe)?;
        sources.push(source.build.name());
    }
    Ok(format!("{agreed}; carries on from {}", sources.join(", ")))
}

fn standard(probe: &Probe, dev: &Probe, precision: u8) -> Result<String> {
    ensure!(
        probe.ask(precision, json!("about"))?["identity"]["deterministic"] == false,
        "it is not the standard build"
    );
    let own = Reference::new(probe, precision)?;
    own.compare(probe)?;
    let turned_away = json!({ "incompatible": true });
    ensure!(dev.ask(precision, json!({ "verify": own.link() }))? == turned_away, "its replay was let in");
    let knock = probe.ask(precision, json!("knock"))?;
    ensure!(dev.ask(precision, json!({ "admit": knock }))? == turned_away, "its peer was let in");
    Ok("agrees with itself; its replays and peers are turned away".into())
}

impl Table {
    fn add(&mut self, build: String, result: Result<String>) {
        self.0.push((build, result));
    }

    fn finish(self) -> Result<()> {
        for (build, result) in &self.0 {
            match result {
                Ok(found) => println!("{build:<16}{found}"),
                Err(error) => println!("{build:<16}FAILED: {error:#}"),
            }
        }
        ensure!(self.0.iter().all(|(_, result)| result.is_ok()), "verification failed");
        Ok(())
    }
}
