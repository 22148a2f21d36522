use lockstep3d::PhysicsBackend;
use serde_json::json;

use crate::failure::{Finding, Outcome};
use crate::games::Games;
use crate::output::Output;

pub fn run<B: PhysicsBackend>(games: &Games, output: Output) -> Outcome {
    let (version, backend, parallel) = (env!("CARGO_PKG_VERSION"), B::identity(), cfg!(feature = "parallel"));
    let threads = if parallel { ", parallel" } else { "" };
    let editions = Vec::from_iter((1..).map_while(B::identity_in));
    let canaries = editions.iter().map(|edition| format!("\nedition {} canary {}", edition.revision, edition.canary));
    let names = games.names().join(", ");
    output.print(
        &json!({ "version": version, "backend": backend, "editions": editions, "parallel": parallel, "games": Vec::from_iter(games.ids()) }),
        format_args!("lockstep {version}\nbackend   {backend}{threads}{}\ngames     {names}", String::from_iter(canaries)),
    )?;
    Ok(Finding::Fine)
}
