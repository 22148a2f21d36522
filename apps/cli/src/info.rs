use lockstep3d::{DefaultBackend, PhysicsBackend};
use serde_json::json;

use crate::failure::{Finding, Outcome};
use crate::output::Output;

pub fn run(output: Output) -> Outcome {
    let (version, backend, parallel) =
        (env!("CARGO_PKG_VERSION"), DefaultBackend::identity(), cfg!(feature = "parallel"));
    let threads = if parallel { ", parallel" } else { "" };
    let editions = Vec::from_iter((1..).map_while(DefaultBackend::identity_in));
    let canaries = editions.iter().map(|edition| format!("\nedition {} canary {}", edition.revision, edition.canary));
    output.print(
        &json!({ "version": version, "backend": backend, "editions": editions, "parallel": parallel }),
        format_args!("lockstep {version}\nbackend   {backend}{threads}{}", String::from_iter(canaries)),
    )?;
    Ok(Finding::Fine)
}
