//! `--resume`: a peer from a suspended game or a replay.

use std::ffi::OsStr;
use std::path::Path;

use lockstep3d::net::transport::secret;
use lockstep3d::net::{MAX_SUSPENDED_BYTES, Peer, PeerSettings, Suspended, SuspendedError};
use lockstep3d::replay::{self, Replay};
use lockstep3d::{Bot, DefaultBackend, Game, GameId, PlayerId, ResumeError, Step};

use super::say;
use crate::failure::Failure;
use crate::games::{BotSlot, Playable};
use crate::replays::read_source;
use crate::script::Past;

pub struct Resumed<G: Game> {
    pub peer: Peer<G, DefaultBackend>,
    /// It does not send again what was sent before.
    pub bot: Box<dyn Bot<G>>,
    pub step: Step,
}

pub fn resume<G: Game>(
    source: &OsStr,
    player: Option<u32>,
    game: &Playable<G>,
    slot: BotSlot,
    settings: PeerSettings,
) -> Result<Resumed<G>, Failure> {
    let (name, bytes) = read_source(source, MAX_SUSPENDED_BYTES.max(replay::limits::MAX_BYTES))?;
    let suspended = parse::<G>(&name, &bytes, player.map(PlayerId::new))?;
    say(format_args!("resuming {} at step {}", name.display(), suspended.steps()));
    let peer = Peer::resume(suspended.clone(), settings, secret()).map_err(|error| match error {
        ResumeError::OtherBuild(_) => Failure::Incompatible(format!("{}: {error}", name.display())),
        _ => Failure::at(&name, error),
    })?;
    // A sample takes its seed from the record. A scene's inputs make sense only in its own world.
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

fn parse<G: Game>(name: &Path, bytes: &[u8], player: Option<PlayerId>) -> Result<Suspended<G>, Failure> {
    match Suspended::<G>::from_bytes(bytes) {
        Ok(suspended) if player.is_some() && player != suspended.player() => {
            Err(Failure::at(name, "a suspended game keeps its own seat, so leave out --player"))
        }
        Ok(suspended) => Ok(suspended),
        Err(SuspendedError::NotSuspended) => parse_replay(name, bytes, player),
        Err(SuspendedError::OtherGame { needed, found }) if needed.name() != found.name() => {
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
            let advice = format!("`lockstep convert --recover` keeps its first {} steps", record.steps);
            return Err(Failure::at(name, format!("{fault}; {advice}")));
        }
        Some(fault) => return Err(failure(fault)),
    }
    Ok(Suspended::from_record(record, player))
}

fn other_game<G: Game>(name: &Path, needed: &GameId) -> Failure {
    Failure::at(name, format!("this is a game of {needed}, and GAME names {}", G::ID))
}
