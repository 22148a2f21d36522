//! `lockstep bake`.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use lockstep3d::bake::{self, Baked};
use lockstep3d::level::{Node, Role};
use serde_json::{Value, json};

use crate::destination;
use crate::failure::{Failure, Finding, Outcome};
use crate::output::{Output, on_one_line};

const MOST_LEFT_OUT_LISTED: usize = 8;
const ROLES: [(Role, &str); 4] =
    [(Role::Fixed, "fixed"), (Role::Prop, "prop"), (Role::Sensor, "sensor"), (Role::Marker, "marker")];

#[derive(clap::Args)]
pub struct Args {
    /// A .glb or .gltf file, with nodes whose names end in -fixed, -prop, -sensor or -marker
    model: PathBuf,
    /// The file to write [default: MODEL, ending in .level]
    out: Option<PathBuf>,
    /// Also print each node, with the id of its body
    #[arg(long)]
    nodes: bool,
}

pub fn run(args: &Args, output: Output) -> Outcome {
    let baked = bake::from_file(&args.model).map_err(|error| Failure::at(&args.model, error))?;
    let out = args.out.clone().unwrap_or_else(|| args.model.with_extension("level"));
    destination::require_file(&out, baked.buffer_files().iter().chain([&args.model]).map(PathBuf::as_path))?;
    let level = baked.level();
    fs::write(&out, level.as_bytes()).map_err(|error| Failure::at(&out, error))?;

    let json = json!({
        "path": out.display().to_string(),
        "id": level.id(),
        "bytes": level.as_bytes().len(),
        "nodes": Vec::from_iter(level.nodes().iter().map(as_json)),
        "left_out": baked.left_out(),
    });
    output.print(&json, describe(&baked, &out, args.nodes))?;
    Ok(Finding::Fine)
}

fn as_json(node: &Node) -> Value {
    json!({
        "name": node.name(),
        "label": node.label(),
        "source_index": node.source_index(),
        "role": node.role(),
        "body": node.body(),
        "colliders": collider_count(node),
        "position": node.pose().position,
        "rotation": node.pose().rotation,
        "scale": node.scale(),
    })
}

fn collider_count(node: &Node) -> usize {
    node.body_desc().map_or(0, |body| body.colliders.len())
}

fn describe(baked: &Baked, out: &Path, lists_nodes: bool) -> String {
    let (level, left_out) = (baked.level(), baked.left_out());
    let mut text = String::new();
    let mut line = |line: String| writeln!(text, "{}", on_one_line(line)).expect("a string can grow");
    if lists_nodes {
        line("      body  colliders  name".to_owned());
        for node in level.nodes() {
            let body = node.body().map_or(String::new(), |body| body.to_string());
            line(format!("{body:>10}  {:>9}  {}", collider_count(node), node.name()));
        }
    }
    let count = |role| level.nodes().iter().filter(|node| node.role() == role).count();
    let counts = ROLES.map(|(role, word)| format!("{word} {}", count(role)));
    line(format!("{}, colliders {}", counts.join(", "), level.nodes().iter().map(collider_count).sum::<usize>()));
    if !left_out.is_empty() {
        let (listed, unlisted) = left_out.split_at(left_out.len().min(MOST_LEFT_OUT_LISTED));
        let more = if unlisted.is_empty() { String::new() } else { format!(" and {} more", unlisted.len()) };
        line(format!("left out, with no role: {}{more}", listed.join(", ")));
    }
    line(format!("wrote {} bytes to {}", level.as_bytes().len(), out.display()));
    line(format!("id {}", level.id()));
    text
}
