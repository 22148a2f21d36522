use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use crate::imports::Imports;
use crate::shell;
use crate::suites::WORKSPACE_FEATURES;

/// Each library, and all that it may depend on of ours and of Rapier's.
const EDGES: &[(&str, &[&str])] = &[
    ("lockstep-timeline", &[]),
    ("lockstep-physics-api", &[]),
    ("lockstep-core", &["lockstep-timeline", "lockstep-physics-api"]),
    ("lockstep-replay", &["lockstep-core", "lockstep-physics-api"]),
    ("lockstep-net", &["lockstep-core", "lockstep-physics-api"]),
    ("lockstep-host", &["lockstep-core", "lockstep-physics-api", "lockstep-net", "lockstep-replay"]),
    (
        "lockstep-browser",
        &["lockstep-core", "lockstep-physics-api", "lockstep-net", "lockstep-replay", "lockstep-host"],
    ),
    ("lockstep-bake", &["lockstep-core", "lockstep-physics-api", "parry3d"]),
    ("lockstep-relay", &["lockstep-net"]),
    ("lockstep-command", &["lockstep3d", "lockstep-relay"]),
    ("lockstep-backend-rapier", &["lockstep-physics-api", "rapier3d", "rapier3d-f64", "parry3d", "parry3d-f64"]),
    ("lockstep-backend-rapier-det", &["lockstep-backend-rapier"]),
    ("lockstep-tabletop", &["lockstep3d"]),
    ("lockstep-bowling", &["lockstep3d"]),
    ("lockstep-arena", &["lockstep3d"]),
    ("lockstep-rally", &["lockstep3d"]),
];

/// The source folder of a crate, and the part of it that must have no circle of imports.
const WITHOUT_CIRCLES: &[(&str, &str)] =
    &[("apps/relay/src", "crate"), ("crates/net/src", "crate::peer"), ("crates/net/src", "crate::sequencer")];

pub fn run() -> Result<()> {
    let metadata = shell::output(shell::cargo().args(["metadata", "--no-deps", "--format-version", "1"]))?;
    let forbidden = forbidden_edges(&serde_json::from_str(&metadata)?)?;
    ensure!(forbidden.is_empty(), "these dependencies cross the layers: {forbidden:?}");
    for (folder, within) in WITHOUT_CIRCLES {
        if let Some(circle) = Imports::of_crate(&shell::root().join(folder))?.circle(within)? {
            bail!("these modules of {folder} import each other: {circle}");
        }
    }

    shell::run(shell::cargo().args(["fmt", "--all", "--check"]))?;
    let workspace = ["--locked", "--workspace", "--features", WORKSPACE_FEATURES];
    shell::run(shell::cargo().arg("clippy").args(workspace).args([
        "--features=lockstep-fuzz/targets,lockstep-starter/template",
        "--all-targets",
        "--test",
        "proxy",
        "--",
        "-D",
        "warnings",
    ]))?;
    shell::run(
        shell::cargo().arg("doc").args(workspace).args(["--no-deps", "--lib"]).env("RUSTDOCFLAGS", "-D warnings"),
    )
}

fn forbidden_edges(metadata: &Value) -> Result<BTreeSet<String>> {
    let mut forbidden = BTreeSet::new();
    for package in metadata["packages"].as_array().context("cargo listed no packages")? {
        let Some((name, allowed)) = EDGES.iter().find(|(name, _)| package["name"] == *name) else { continue };
        let dependencies = package["dependencies"].as_array().into_iter().flatten();
        let names = dependencies.filter(|on| on["kind"] != "dev").filter_map(|on| on["name"].as_str());
        let layered = names.filter(|on| ["lockstep", "rapier", "parry"].iter().any(|family| on.starts_with(family)));
        forbidden.extend(layered.filter(|on| !allowed.contains(on)).map(|on| format!("{name} on {on}")));
    }
    Ok(forbidden)
}

#[test]
fn an_edge_across_the_layers_is_found() {
    let on = ["lockstep-core", "lockstep-replay", "rapier3d", "serde"].map(|name| serde_json::json!({ "name": name }));
    let metadata = serde_json::json!({ "packages": [{ "name": "lockstep-net", "dependencies": on }] });
    assert_eq!(
        Vec::from_iter(forbidden_edges(&metadata).unwrap()),
        ["lockstep-net on lockstep-replay", "lockstep-net on rapier3d"]
    );
}
