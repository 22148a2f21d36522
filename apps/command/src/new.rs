//! `lockstep new`.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::failure::{Failure, Finding, Outcome};
use crate::output::Output;

/// What the template calls its project and its game.
const PLACEHOLDER: &str = "starter";
const FILES: [(&str, &str); 7] = [
    // Under its own name, this would keep the folder out of our package.
    ("Cargo.toml", include_str!("../template/Cargo.toml.in")),
    ("clippy.toml", include_str!("../template/clippy.toml")),
    (".gitignore", "/target\n"),
    ("README.md", include_str!("../template/README.md")),
    ("src/lib.rs", include_str!("../template/src/lib.rs")),
    ("src/main.rs", include_str!("../template/src/main.rs")),
    ("tests/sync.rs", include_str!("../template/tests/sync.rs")),
];
/// Cargo's own folders, the project's library and its dependencies, and the game of scene files.
const TAKEN_NAMES: [&str; 9] =
    ["build", "deps", "examples", "incremental", "rules", "serde", "lockstep3d", "lockstep-command", "scene"];
/// Each crate that the project depends on, and its folder in a checkout.
const CRATES: [(&str, &str); 2] = [("lockstep3d", "crates/lockstep3d"), ("lockstep-command", "apps/command")];

#[derive(clap::Args)]
pub struct Args {
    /// The folder to make, whose name is the game's
    name: PathBuf,
    /// Where the project gets Lockstep: a checkout's folder, or a git URL [default: the checkout that this
    /// command was built from, if it is still there, and else the published version]
    #[arg(long, value_name = "DIR|URL")]
    from: Option<String>,
}

enum Origin {
    Checkout(PathBuf),
    Git(String),
    Registry,
}

pub fn run(args: &Args, output: Output) -> Outcome {
    let (folder, name, origin) = (&args.name, project_name(&args.name)?, Origin::find(args.from.as_deref())?);
    if folder.exists() && !fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none()) {
        return Err(Failure::at(folder, "it exists, and is not an empty folder; give a new name"));
    }
    for (file, template) in FILES {
        let mut text = template.replace(PLACEHOLDER, &name);
        for (package, place) in CRATES {
            text = text.replace(&format!("{{{{{package}}}}}"), &origin.dependency(place));
        }
        write(&folder.join(file), text.as_bytes())?;
    }
    // The project then starts with the versions that Lockstep is tested with.
    if let Origin::Checkout(checkout) = &origin
        && let Ok(lock) = fs::read(checkout.join("Cargo.lock"))
    {
        write(&folder.join("Cargo.lock"), &lock)?;
    }
    let path = folder.display().to_string();
    let text = format!(
        "made {path}, with its rules in src/lib.rs. In that folder, try\n  cargo test\n  cargo run -- view {name}"
    );
    output.print(&json!({ "path": path, "name": name }), text)?;
    Ok(Finding::Fine)
}

fn project_name(folder: &Path) -> Result<String, Failure> {
    let folder = std::path::absolute(folder).map_err(|error| Failure::at(folder, error))?;
    let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '-' | '_');
    if !name.starts_with(|first: char| first.is_ascii_alphabetic()) || !name.chars().all(is_allowed) {
        let rule = "it must start with a letter, and have only ASCII letters, digits, - and _";
        return Err(Failure::bad_input(format!("{name:?} cannot name a project: {rule}")));
    }
    if TAKEN_NAMES.contains(&name.as_str()) {
        return Err(Failure::bad_input(format!("{name:?} cannot name a project, as Cargo or Lockstep uses that name")));
    }
    Ok(name)
}

fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    let made = path.parent().map_or(Ok(()), fs::create_dir_all);
    made.and_then(|()| fs::write(path, bytes)).map_err(|error| Failure::at(path, error))
}

impl Origin {
    fn find(asked: Option<&str>) -> Result<Self, Failure> {
        match asked {
            Some(url) if url.contains("://") => Ok(Self::Git(url.to_owned())),
            Some(folder) => Self::checkout(Path::new(folder)).ok_or_else(|| {
                Failure::bad_input(format!("--from {folder}: this is no checkout of Lockstep, and no URL"))
            }),
            None => {
                let built_from = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2);
                // Cargo leaves this file in its own copy of a repository, which it may delete at any time.
                if built_from.is_some_and(|folder| folder.join(".cargo-ok").exists()) {
                    return Err(Failure::bad_input(
                        "this command was installed from git, so give that URL with --from",
                    ));
                }
                Ok(built_from.and_then(Self::checkout).unwrap_or(Self::Registry))
            }
        }
    }

    fn checkout(folder: &Path) -> Option<Self> {
        let has_crates = CRATES.iter().all(|(_, place)| folder.join(place).join("Cargo.toml").is_file());
        std::path::absolute(folder).ok().filter(|_| has_crates).map(Self::Checkout)
    }

    /// How a manifest names the crate that a checkout has at `place`. JSON's strings are TOML's too.
    fn dependency(&self, place: &str) -> String {
        match self {
            Self::Checkout(folder) => format!("path = {}", json!(folder.join(place).to_string_lossy())),
            Self::Git(url) => format!("git = {}", json!(url)),
            Self::Registry => format!("version = {}", json!(env!("CARGO_PKG_VERSION"))),
        }
    }
}
