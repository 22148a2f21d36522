//! `--resume`: a peer from a suspended game or a replay.

use std::ffi::OsStr;
use std::path::Path;

use lockstep3d::net::transport::secret;
use lockstep3d::net::{MAX_SUSPENDED_BYTES, Peer, PeerSettings, Suspended, SuspendedError};
use lockstep3d::replay::{self, Replay};
use lockstep3d::{Bot, Game, GameId, PhysicsBackend, PlayerId, ResumeError, Step};

use super::{Args, say};
use crate::budget;
use crate::failure::{Failure, Finding, Outcome};
use crate::games::{BotSlot, Past, Playable};
use crate::input::Input;
use crate::output::program;
use crate::progress::Progress;
use crate::replays::Source;

pub struct Resumed<G: Game, B> {
    pub peer: Peer<G, B>,
    /// It does not send again what was sent before.
    pub bot: Box<dyn Bot<G>>,
    pub step: Step,
}

pub fn resume<G: Game, B: PhysicsBackend>(
    source: &OsStr,
    args: &Args,
    game: &Playable<G>,
    slot: BotSlot,
    settings: PeerSettings,
) -> Result<Resumed<G, B>, Failure> {
    let input = budget::read_inputs(&[source], MAX_SUSPENDED_BYTES.max(replay::limits::MAX_BYTES))?.remove(0);
    args.budget.rehearse(&input, |input| play_through::<G, B>(input, game))?;
    let Input { name, bytes } = input;
    let suspended = parse::<G>(&name, &bytes, args.player.map(PlayerId::new))?;
    say(format_args!("resuming {} at step {}", name.display(), suspended.steps()));
    let peer = Peer::resume(suspended.clone(), settings, secret()).map_err(|error| match error {
        ResumeError::OtherBuild(_) => Failure::Incompatible(format!("{}: {error}", name.display())),
        _ => Failure::at(&name, error),
    })?;
    // A game takes its seed from the record. A scene's inputs make sense only in its own world.
    let config = peer.simulation().config();
    if game.is_scripted() && (&config.setup, config.rate) != (&game.config.setup, game.config.rate) {
        return Err(Failure::at(&name, format!("it was played with another world or rate than that of {}", game.name)));
    }
    let past = match suspended.record() {
        Ok(record) => Past::Known { record, pending: suspended.pending_inputs() },
        Err(_) => Past::Until(suspended.steps()),
    };
    Ok(Resumed { peer, bot: game.bot_after(slot, past), step: suspended.steps() })
}

/// Takes the steps that resuming a replay will, and a second more. What cannot be played is left for resuming to refuse.
fn play_through<G: Game, B: PhysicsBackend>(input: Input, game: &Playable<G>) -> Outcome {
    if let Ok((source, _)) = Source::recover(input)
        && let Ok(mut playback) = source.playback::<G, B>(&game.assets)
    {
        source.seek(&mut playback, Step::MAX)?;
        let (mut simulation, record) = (playback.simulation().clone(), playback.record());
        let waiting = record.entries.iter().filter(|(step, _)| *step == record.steps);
        let mut entries = Vec::from_iter(waiting.map(|(_, entry)| entry.clone()));
        let first_second = record.steps..record.steps + Step::from(record.config.rate.get());
        let mut progress = Progress::over(first_second.clone());
        for _ in first_second {
            simulation.advance(&std::mem::take(&mut entries), &mut Vec::new());
            progress.step();
        }
    }
    Ok(Finding::Fine)
}

fn parse<G: Game>(name: &Path, bytes: &[u8], player: Option<PlayerId>) -> Result<Suspended<G>, Failure> {
    match Suspended::<G>::from_bytes(bytes) {
        Ok(suspended) if player.is_some() && player != suspended.player() => {
            Err(Failure::at(name, "a suspended game keeps its own seat, so leave out --player"))
        }
        Ok(suspended) => Ok(suspended),
        Err(SuspendedError::NotSuspended) => parse_replay(name, bytes, player),
        Err(SuspendedError::OtherGame { needed, found, .. }) if needed.name() != found.name() => {
            Err(other_game::<G>(name, &needed))
        }
        Err(error @ (SuspendedError::LaterFormat(_) | SuspendedError::OtherGame { .. })) => {
            Err(Failure::Incompatible(format!("{}: {error}", name.display())))
        }
        Err(error) => Err(Failure::at(name, error)),
    }
}

fn parse_replay<G: Game>(name: &Path, bytes: &[u8], player: Option<PlayerId>) -> Result<Suspended<G>, Failure> {
    let failure = |error| Failure::of_replay(name, &error);
    let (replay, fault) = Replay::recover(bytes).map_err(failure)?;
    if replay.game().name() != G::ID.name() {
        return Err(other_game::<G>(name, replay.game()));
    }
    let record = replay.record().map_err(failure)?;
    match fault {
        None => {}
        // This is what a crash leaves. A link is one stretch, so one that is cut short has nothing whole.
        Some(fault @ replay::Error::Unfinished { whole_steps: 1.. }) => {
            say(format_args!("{}: {fault}; recovered that much", name.display()));
        }
        Some(fault @ replay::Error::Damaged(_)) if record.steps > 0 => {
            let advice = format!("`{} convert --recover` keeps its first {} steps", program(), record.steps);
            return Err(Failure::at(name, format!("{fault}; {advice}")));
        }
        Some(fault) => return Err(failure(fault)),
    }
    Ok(Suspended::from_record(record, player))
}

fn other_game<G: Game>(name: &Path, needed: &GameId) -> Failure {
    Failure::at(name, format!("this is a game of {needed}, and GAME names {}", G::ID))
}
