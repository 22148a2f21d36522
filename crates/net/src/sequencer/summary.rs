//! A room as a relay's list and quick match see it.

use lockstep_core::GameId;
use serde::{Deserialize, Serialize};

use super::admission::{Applicant, RoomSettings};
use super::claimant::Claimant;
use super::connections::Connections;
use super::door::Door;
use super::lobby::takes_joins;
use super::room::Room;
use crate::wire::{self, Build, Digest};
use crate::{Caller, Listing, Reason};

/// A copy of what decides who could join a room. It is for `lockstep-relay`.
// Relays pass it to each other through their store.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct RoomSummary {
    /// Players who are connected, in their seats or about to be.
    pub players: u32,
    /// Those, and the seats that are held.
    pub seats_taken: u32,
    pub seats: u32,
    pub spectators: u32,
    pub takes_joins: bool,
    pub has_authority: bool,
    /// Whether an authority has created it, or must.
    pub needs_authority: bool,
    /// Whether its result has been handed over.
    pub is_settled: bool,
    /// Its id, once it is open.
    room: Option<Digest>,
    /// Until it is open, that of the first peer to wait.
    build: Build,
    /// The builds that it needs an authority of. There are none if it has one, or has had its result.
    unrefereed_builds: Vec<Build>,
    #[serde(skip)]
    settings: RoomSettings,
    door: Door,
    seat_tokens: Vec<Digest>,
    /// Of the players who are connected.
    devices: Vec<Digest>,
}

impl RoomSummary {
    /// Of a room that `applicant` is about to create, unless that would turn it away.
    pub fn expecting(applicant: &Applicant, caller: &Caller, settings: RoomSettings) -> Result<Self, Reason> {
        settings.screen(applicant.hello(), caller)?;
        Ok(Self::unopened(applicant.hello().build.clone(), caller.awaits_authority(), settings))
    }

    fn unopened(build: Build, needs_authority: bool, settings: RoomSettings) -> Self {
        let door = Door::new(settings.listing().cloned());
        Self {
            players: 0,
            seats_taken: 0,
            seats: settings.seat_count(door.listing()) as u32,
            spectators: 0,
            takes_joins: true,
            has_authority: false,
            needs_authority,
            unrefereed_builds: Vec::new(),
            is_settled: false,
            room: None,
            build,
            settings,
            door,
            seat_tokens: Vec::new(),
            devices: Vec::new(),
        }
    }

    /// There is none of a room that is not open and that nobody waits for.
    pub(super) fn of(room: Option<&Room>, connections: &Connections, settings: &RoomSettings) -> Option<Self> {
        let mut summary = match room {
            Some(room) => Self {
                seats_taken: room.seats().count() as u32,
                seats: settings.seat_count(room.door().listing()) as u32,
                takes_joins: !room.is_settled() && takes_joins(connections),
                is_settled: room.is_settled(),
                room: Some(room.config().room),
                door: room.door().clone(),
                seat_tokens: room.seats().tokens().collect(),
                ..Self::unopened(room.config().build.clone(), room.is_vouched(), settings.clone())
            },
            None => {
                let (_, first) = connections.waiting().min_by_key(|(_, connection)| connection.arrival())?;
                Self::unopened(first.hello()?.build.clone(), connections.is_authority_awaited(), settings.clone())
            }
        };
        for (_, connection) in connections.iter() {
            let Some(hello) = connection.hello() else { continue };
            if connection.caller().is_authority() {
                summary.has_authority = true;
            } else if hello.wants_seat {
                summary.players += 1;
                summary.devices.push(wire::digest(&hello.token));
                summary.seats_taken += u32::from(connection.is_waiting());
            } else {
                summary.spectators += 1;
            }
        }
        if !summary.has_authority && !summary.is_settled {
            let demanding = connections.waiting().filter(|(_, it)| match room {
                Some(_) => it.caller().demands_authority(),
                None => it.caller().awaits_authority(),
            });
            summary.unrefereed_builds = match room.filter(|room| room.is_vouched()) {
                Some(room) => vec![room.config().build.clone()],
                None => demanding.filter_map(|(_, connection)| Some(connection.hello()?.build.clone())).collect(),
            };
        }
        Some(summary)
    }

    /// All of it but its settings.
    pub fn to_bytes(&self) -> Vec<u8> {
        wire::encode(self)
    }

    /// The summary of those bytes, for a room that has `settings`.
    pub fn from_bytes(bytes: &[u8], settings: RoomSettings) -> Option<Self> {
        Some(Self { settings, ..wire::decode(bytes).ok()? })
    }

    /// Whether it counts the player of this [`Applicant::device`].
    pub fn has_device(&self, device: &Digest) -> bool {
        self.devices.contains(device)
    }

    /// Its game.
    pub fn game(&self) -> &GameId {
        &self.build.game
    }

    /// How it is listed, if it is.
    pub fn listing(&self) -> Option<&Listing> {
        self.door.listing()
    }

    /// Whether it is locked.
    pub fn is_locked(&self) -> bool {
        self.door.is_locked()
    }

    /// Whether it needs an authority, has none, and has yet to have its result.
    pub fn lacks_authority(&self) -> bool {
        !self.unrefereed_builds.is_empty()
    }

    /// Whether it lacks one of this game and engine.
    pub fn lacks(&self, authority: &Applicant) -> bool {
        let theirs = &authority.hello().build;
        self.unrefereed_builds.iter().any(|build| build.game == theirs.game && build.identity == theirs.identity)
    }

    /// Whether it holds a seat for this peer.
    pub fn has_seat_of(&self, applicant: &Applicant, caller: &Caller) -> bool {
        self.fits(applicant, caller) && self.seat_tokens.contains(&self.claimant(applicant, caller).token())
    }

    /// Whether it would let this newcomer in, if it had a place.
    pub fn admits(&self, applicant: &Applicant, caller: &Caller) -> bool {
        self.fits(applicant, caller) && self.door.screen(&self.claimant(applicant, caller)).is_ok()
    }

    fn fits(&self, applicant: &Applicant, caller: &Caller) -> bool {
        let hello = applicant.hello();
        let has_build = match self.room {
            Some(_) => self.build.admits(&hello.build).is_ok(),
            None => self.build == hello.build,
        };
        has_build && self.settings.screen(hello, caller).is_ok() && (self.needs_authority || !caller.needs_authority)
    }

    fn claimant(&self, applicant: &Applicant, caller: &Caller) -> Claimant {
        Claimant::new(&self.room.unwrap_or_default(), applicant.hello(), caller)
    }
}
