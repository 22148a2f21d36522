use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use crate::budget::BudgetArgs;
use crate::online::seconds;
use crate::predicting::Predicting;
use crate::traces::TraceArgs;

#[derive(clap::Args)]
pub struct Args {
    /// The room, as in ws://127.0.0.1:8787/rooms/lobby, or a quick match, as in .../match/PREFIX
    pub url: String,
    /// A scene file, or a game's name
    pub game: PathBuf,
    /// Play for this long once it has joined [default: until Ctrl-C]
    #[arg(long, value_name = "N", value_parser = seconds)]
    pub seconds: Option<Duration>,
    /// The seed of the bot, and of a new game if this peer creates the room [default: random]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Save a replay of the whole game, written as play goes; as JSON if FILE ends in .json
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
    /// At the end, keep the seat and save the game for --resume; FILE holds the seat's secret
    #[arg(long, value_name = "FILE")]
    pub suspend: Option<PathBuf>,
    /// Carry on from a suspended game, or from a replay in any form; it rejoins the room, or creates it
    #[arg(long, value_name = "FILE")]
    pub resume: Option<OsString>,
    /// Which player of a resumed replay to be [default: the first who has not left]
    #[arg(long, value_name = "N", requires = "resume", conflicts_with = "spectate")]
    pub player: Option<u32>,
    /// The room's password
    #[arg(long, value_name = "TEXT", env = "LOCKSTEP_PASSWORD", hide_env_values = true)]
    pub password: Option<String>,
    /// A ticket, for a relay that checks them; it takes the password's place
    #[arg(long, value_name = "JWT", env = "LOCKSTEP_TICKET", hide_env_values = true, conflicts_with = "password")]
    pub ticket: Option<String>,
    /// List the room with so many seats, if this peer owns it
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub list: Option<u32>,
    /// Watch, and take no seat
    #[arg(long)]
    pub spectate: bool,
    /// Start from a snapshot even if only one player vouches for it
    #[arg(long)]
    pub trust_snapshots: bool,
    /// Trust the authorities of this PEM file for wss, beside the system's
    #[arg(long, value_name = "FILE")]
    pub trust: Option<PathBuf>,
    /// Give up after this many seconds with no progress [default: 30 in play, and 10 before and
    /// after, not counting a wait for an absent player]
    #[arg(long, value_name = "N", value_parser = seconds)]
    pub timeout: Option<Duration>,
    #[command(flatten)]
    pub predicting: Predicting,
    #[command(flatten)]
    pub tracing: TraceArgs,
    #[command(flatten)]
    pub budget: BudgetArgs,
}
