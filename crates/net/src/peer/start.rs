//! Puts a peer together, for a new game or a suspended one.

use lockstep_core::{Check, Config, Game, Record, Refusal, ResumeError, SavedState, Simulation, Step, encode_data};
use lockstep_physics_api::{Assets, PhysicsBackend};

use super::checks::Checks;
use super::client::{Client, Credentials, Progress};
use super::coverage::Coverage;
use super::game::LocalGame;
use super::import::{Claim, Imported, import};
use super::inputs::InputQueue;
use super::membership::Membership;
use super::settings::PeerSettings;
use super::suspended::{Origin, Suspended, SuspendedRoom, SuspendedSession};
use crate::abilities::Abilities;
use crate::wire::{self, Build, Digest, RoomConfig};
use crate::{Role, editions};

type Started<G, B> = (Client, LocalGame<G, B>);

pub(super) fn new_game<G: Game, B: PhysicsBackend>(
    config: &Config<G>,
    settings: PeerSettings,
    secret: &[u8; 32],
) -> Result<Started<G, B>, Refusal> {
    let simulation = Simulation::start(config, &settings.assets)?;
    let record = Record::of(&simulation);
    let room = Membership::new(room_config::<G, B>(&record, &settings)?, InputQueue::default());
    Ok(assemble(simulation, record, settings, seat_token(secret), room, None))
}

pub(super) fn resume<G: Game, B: PhysicsBackend>(
    suspended: Suspended<G>,
    settings: PeerSettings,
    secret: &[u8; 32],
) -> Result<Started<G, B>, ResumeError> {
    let Suspended { mut record, steps, state, origin } = suspended;
    let (simulation, token, room, progress) = match origin {
        Origin::Record(player) => {
            let claim = match player {
                _ if settings.role == Role::Spectator => Claim::Nobody,
                Some(player) => Claim::Player(player),
                None => Claim::FirstPlayer,
            };
            let token = seat_token(secret);
            let Imported { config, log, player } =
                import(&record, claim, &token, room_config::<G, B>(&record, &settings)?)?;
            let simulation = Simulation::resume(&record, state.as_ref(), &settings.assets)?;
            let progress = Progress { step: steps, checks: Checks::default(), coverage: Coverage::Whole };
            (simulation, token, Membership::resumed(config, log, player, InputQueue::default()), Some(progress))
        }
        Origin::Session(session) => {
            let SuspendedSession { token, player, inputs, room } = *session;
            let inputs = InputQueue::from_stored(inputs, player.is_some());
            match room {
                None => {
                    let simulation = restore(&record, 0, None, &settings)?;
                    (simulation, token, Membership::new(room_config::<G, B>(&record, &settings)?, inputs), None)
                }
                Some(SuspendedRoom { config, log, mut coverage, confirmed }) => {
                    let simulation = restore(&record, steps, state.as_ref(), &settings)?;
                    if simulation.step() != steps {
                        coverage.doubt_from(0);
                    }
                    let was_voted_on =
                        |check: &Check| coverage.trusts_world() && check.step.is_multiple_of(config.vote_interval());
                    let earlier = record.checks.iter().copied().filter(was_voted_on);
                    let checks = Checks::resumed(confirmed.min(simulation.step()), earlier);
                    let progress = Progress { step: steps, checks, coverage };
                    (simulation, token, Membership::resumed(config, log, player, inputs), Some(progress))
                }
            }
        }
    };
    // The other peers' records have no closing check, and entries at the last step are still to be applied.
    record.checks.retain(|check| Check::is_due(check.step));
    record.entries.retain(|(step, _)| *step < steps);
    Ok(assemble(simulation, record, settings, token, room, progress))
}

/// The game at `steps` from its `state`, or with none at step 0. The record need not be whole, and
/// a state that had desynced is not refused: the room will find that out, and resync it.
fn restore<G: Game, B: PhysicsBackend>(
    record: &Record<G>,
    steps: Step,
    state: Option<&SavedState>,
    settings: &PeerSettings,
) -> Result<Simulation<G, B>, ResumeError> {
    let mut bare = Record::new(record.identity.clone(), record.config.clone());
    bare.assets.clone_from(&record.assets);
    bare.steps = if state.is_some() { steps } else { 0 };
    Simulation::resume(&bare, state, &settings.assets)
}

fn seat_token(secret: &[u8; 32]) -> Digest {
    blake3::derive_key("lockstep seat token", secret)
}

fn needs_of<G: Game>() -> Abilities {
    let presence = if G::declaration().hears_presence { Abilities::PRESENCE } else { Abilities::NONE };
    if G::declaration().hears_subjects { presence.union(Abilities::SUBJECTS) } else { presence }
}

/// The config of a new room for the game of `record`. The room has no id yet.
fn room_config<G: Game, B: PhysicsBackend>(record: &Record<G>, settings: &PeerSettings) -> Result<RoomConfig, Refusal> {
    let setup = encode_data(&*record.config.setup);
    let setup = setup.map_err(|error| Refusal::new(format!("the setup cannot be sent: {error}")))?;
    let mut assets = record.assets.clone();
    assets.extend(editions::marker(&record.identity));
    assets.sort_unstable();
    let mut config = RoomConfig {
        room: [0; 32],
        build: Build { game: G::declaration().id, identity: B::identity().clone(), assets },
        rate: record.config.rate,
        seed: record.config.seed,
        turn_steps: settings.turn_steps,
        setup: wire::digest(&setup),
    };
    config.set_needs(settings.needs(needs_of::<G>()));
    Ok(config)
}

/// Of a peer that can play the editions up to `edition`.
pub(super) fn build_of<G: Game, B: PhysicsBackend>(assets: &Assets, edition: u32) -> Build {
    let assets = assets.ids().chain(editions::markers::<B>(edition)).collect();
    Build { game: G::declaration().id, identity: B::identity().clone(), assets }
}

fn assemble<G: Game, B: PhysicsBackend>(
    simulation: Simulation<G, B>,
    record: Record<G>,
    settings: PeerSettings,
    token: Digest,
    room: Membership,
    progress: Option<Progress>,
) -> Started<G, B> {
    let build = build_of::<G, B>(&settings.assets, simulation.identity().revision);
    let credentials = Credentials { build, game_needs: needs_of::<G>(), token };
    let mut game = LocalGame::new(simulation, record, settings.is_authority);
    game.set_tracing(settings.trace_bytes);
    (Client::new(settings, credentials, room, progress), game)
}
