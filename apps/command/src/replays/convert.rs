//! `lockstep convert` and `lockstep link`. Neither takes a step, so both work on another build's replay.

use std::ffi::OsString;
use std::path::PathBuf;

use lockstep3d::Game;
use lockstep3d::replay::{Form, Replay};
use serde_json::json;

use super::source::{self, Source};
use crate::budget::BudgetArgs;
use crate::failure::{Failure, Finding, Outcome};
use crate::games::{Games, RulesTask};
use crate::input::Input;
use crate::output::Output;

#[derive(clap::Args)]
pub struct Args {
    #[arg(help = source::HELP)]
    replay: OsString,
    /// The file to write: JSON if it ends in .json, and else the binary form
    out: PathBuf,
    /// Keep what is whole of an unfinished or damaged file
    #[arg(long)]
    recover: bool,
    #[command(flatten)]
    budget: BudgetArgs,
}

#[derive(clap::Args)]
pub struct LinkArgs {
    #[arg(help = source::HELP)]
    replay: OsString,
    /// The address of the page that plays it
    #[arg(long, value_name = "URL", default_value = "", hide_default_value = true)]
    page: String,
    #[command(flatten)]
    budget: BudgetArgs,
}

pub fn run(args: &Args, games: &Games, output: Output) -> Outcome {
    args.budget.guard_one(&args.replay, |input| convert(input, args, games, output))
}

fn convert(input: Input, args: &Args, games: &Games, output: Output) -> Outcome {
    let (source, fault) = if args.recover { Source::recover(input)? } else { (Source::parse(input)?, None) };
    source.replay.require_format().map_err(|error| source.failure(error))?;
    let replay = in_form(&source, games, Form::for_path(&args.out))?;
    replay.save(&args.out).map_err(|error| Failure::of_replay(&args.out, &error))?;

    let (path, fault) = (args.out.display().to_string(), fault.map(|fault| fault.to_string()));
    let mut text = fault.as_ref().map_or(String::new(), |fault| format!("{fault}\n"));
    text += &format!("wrote {} steps to {path}", replay.steps());
    output.print(&json!({"path": path, "steps": replay.steps(), "recovered_from": fault}), text)?;
    Ok(Finding::Fine)
}

pub fn link(args: &LinkArgs, games: &Games, output: Output) -> Outcome {
    args.budget.guard_one(&args.replay, |input| print_link(&Source::parse(input)?, args, games, output))
}

fn print_link(source: &Source, args: &LinkArgs, games: &Games, output: Output) -> Outcome {
    let replay = match in_form(source, games, Form::Binary) {
        // Only its own game can shorten JSON, but a link may hold that as it is.
        Err(Failure::Incompatible(_)) => source.replay.clone(),
        replay => replay?,
    };
    let page = args.page.split_once('#').map_or(args.page.as_str(), |(page, _)| page);
    let link = page.to_owned() + &replay.to_link().map_err(|error| source.failure(error))?;
    output.print(&json!({"link": link}), &link)?;
    Ok(Finding::Fine)
}

pub struct Recode<'a> {
    source: &'a Source,
    form: Form,
    result: &'a mut Replay,
}

impl Recode<'_> {
    pub fn run<G: Game>(self) -> Outcome {
        let Self { source, form, result } = self;
        *result = Replay::new(&source.record::<G>()?, form).map_err(|error| source.failure(error))?;
        Ok(Finding::Fine)
    }
}

fn in_form(source: &Source, games: &Games, form: Form) -> Result<Replay, Failure> {
    let mut replay = source.replay.clone();
    match source.with_rules(games, RulesTask::Convert(Recode { source, form, result: &mut replay })) {
        // Copying needs no game.
        Err(Failure::Incompatible(_)) if form == source.replay.form() => Ok(replay),
        outcome => outcome.map(|_| replay),
    }
}
