//! What one build gives in one precision, to hold the others to.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::builds::Probe;

/// The cases that are saved on one build and carried on by another, one for each edition, and where.
const TRAVELLERS: [(&str, usize); 2] = [("gallery", 150), ("derby", 150)];

pub struct Reference<'a> {
    probe: &'a Probe,
    precision: u8,
    links: BTreeMap<String, String>,
    steps: BTreeMap<String, Vec<Value>>,
}

impl<'a> Reference<'a> {
    pub fn new(probe: &'a Probe, precision: u8) -> Result<Self> {
        let links = serde_json::from_value(probe.ask(precision, json!("cases"))?)?;
        let mut reference = Self { probe, precision, links, steps: BTreeMap::new() };
        for case in reference.links.keys() {
            let steps = reference.steps_on(probe, case, json!({}))?;
            reference.steps.insert(case.clone(), steps);
        }
        Ok(reference)
    }

    pub fn link(&self) -> &str {
        &self.links["gallery"]
    }

    /// Plays every case on `other`, and says how much agreed.
    pub fn compare(&self, other: &Probe) -> Result<String> {
        self.links.keys().try_for_each(|case| self.compare_case(other, case, json!({}), 0))?;
        let [ours, theirs] = [self.probe, other].map(|probe| probe.ask(self.precision, json!("about")));
        ensure!(ours?["editions"] == theirs?["editions"], "its canary differs");
        let steps = self.steps.values().flatten();
        let digests = steps.clone().filter(|step| !step[3].is_null()).count();
        Ok(format!("{} steps and {digests} snapshots of {} cases agree", steps.count(), self.links.len()))
    }

    /// Saves each traveller on `from`, and plays the rest of it on `to`.
    pub fn hand_over(&self, from: &Probe, to: &Probe) -> Result<()> {
        for (case, step) in TRAVELLERS {
            let saved = self.play(from, case, json!({ "to": step }))?["saved"].take();
            ensure!(saved.is_string(), "{} saved nothing", from.build.name());
            self.compare_case(to, case, json!({ "from": saved }), step)
                .with_context(|| format!("from a snapshot of {}", from.build.name()))?;
        }
        Ok(())
    }

    /// Nudges one body, which verification must then find and name.
    pub fn find_planted_difference(&self) -> Result<String> {
        let found = self.compare_case(self.probe, "gallery", json!({ "plant": 100 }), 0).err();
        let found = found.context("it went unseen")?.to_string();
        ensure!(found.starts_with("gallery, step 100: body 30, position.y"), "it was misplaced: {found}");
        Ok(format!("found in {found}"))
    }

    fn compare_case(&self, other: &Probe, case: &str, mut options: Value, skipped: usize) -> Result<()> {
        let (ours, theirs) = (&self.steps[case][skipped..], self.steps_on(other, case, options.clone())?);
        ensure!(!ours.is_empty() && ours.len() == theirs.len(), "{case}: {} steps, not {}", theirs.len(), ours.len());
        let Some((parted, _)) = ours.iter().zip(&theirs).find(|(ours, theirs)| ours != theirs) else { return Ok(()) };
        options["to"] = parted[0].clone();
        let ours = self.play(self.probe, case, json!({ "to": parted[0] }))?["inspection"].take();
        let theirs = self.play(other, case, options)?["inspection"].take();
        let differences = self.probe.ask(self.precision, json!({ "differences": [ours, theirs] }))?;
        bail!("{case}, step {}: {}", parted[0], differences[0].as_str().unwrap_or("only the snapshots differ"))
    }

    fn steps_on(&self, probe: &Probe, case: &str, options: Value) -> Result<Vec<Value>> {
        Ok(serde_json::from_value(self.play(probe, case, options)?["steps"].take())?)
    }

    fn play(&self, probe: &Probe, case: &str, mut options: Value) -> Result<Value> {
        options["link"] = self.links[case].as_str().into();
        probe.ask(self.precision, json!({ "play": options })).context(case.to_owned())
    }
}
