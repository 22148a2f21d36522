use lockstep3d::{DefaultBackend, PhysicsBackend};
use serde_json::json;

use crate::failure::{Finding, Outcome};
use crate::output::Output;

pub fn run(output: Output) -> Outcome {
    let (version, backend, parallel) =
        (env!("CARGO_PKG_VERSION"), DefaultBackend::identity(), cfg!(feature = "parallel"));
    let threads = if parallel { ", parallel" } else { "" };
    output.print(
        &json!({ "version": version, "backend": backend, "parallel": parallel }),
        format_args!(
            "lockstep {version}\nbackend   {backend}{threads}\nrevision  {}\ncanary    {}",
            backend.revision, backend.canary
        ),
    )?;
    Ok(Finding::Fine)
}
