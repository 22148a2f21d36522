//! Version 1 of the protocol's messages, which `docs/protocol.md` describes.
//!
//! postcard stores no names, so every type here is frozen. An enum may gain a variant at its end,
//! behind one of the [`Abilities`].

use std::ops::Range;
use std::time::Duration;

use lockstep_core::{CHECK_INTERVAL, Check, GameId, Presence, Step};
use lockstep_physics_api::{AssetId, Checksum, Identity, Rate};
use serde::{Deserialize, Serialize};

use crate::abilities::Abilities;
use crate::chain::{Chain, MAX_INPUTS};
use crate::editions;
use crate::time::steps_in;
use crate::{DatagramOffer, Limits, Listing, Member, Reason};

/// The version of the protocol that this release speaks.
pub const PROTOCOL_VERSION: u8 = 1;
const MAGIC: &[u8; 4] = b"LSNP";

/// A peer acknowledges what it has read at least this often, in bytes.
pub(crate) const ACK_INTERVAL: u64 = 8 << 10;
/// How many checks a peer keeps, and a sequencer still judges.
pub(crate) const CHECKS_KEPT: u64 = 30;
/// Up to this rate a peer votes on every check, and above it on at most four in a second.
const MAX_RATE_FOR_EVERY_CHECK: u32 = 240;

/// Set in the step of a request for an inspection, it asks for an excerpt of the provider's trace instead. A
/// sequencer passes the step on unread, and a peer that does not know of this has no such step, and declines.
pub(crate) const TRACE_REQUEST: Step = 1 << 62;

/// The first bytes of [`Up::Blob`] and of [`Down::Blob`].
pub(crate) const UP_BLOB_TAG: u8 = 6;
pub(crate) const DOWN_BLOB_TAG: u8 = 8;

pub(crate) type Digest = [u8; 32];

/// A peer's first message, after the magic and the version.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Hello {
    pub(crate) build: Build,
    pub(crate) wants_seat: bool,
    pub(crate) payload: Vec<u8>,
    pub(crate) password: String,
    pub(crate) token: Digest,
    /// Where it had got to, if it has been in a room.
    pub(crate) position: Option<Position>,
}

/// What peers must share to agree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Build {
    pub(crate) game: GameId,
    pub(crate) identity: Identity,
    pub(crate) assets: Vec<AssetId>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Position {
    pub(crate) room: Digest,
    pub(crate) epoch: u32,
    pub(crate) turn: u64,
    pub(crate) hash: Digest,
    pub(crate) seats: u32,
    pub(crate) is_seated: bool,
    /// Whether it has the world at that turn, or all that it needs to make it.
    pub(crate) has_world: bool,
}

/// What a room is created with, and never changes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct RoomConfig {
    pub(crate) room: Digest,
    pub(crate) build: Build,
    pub(crate) rate: Rate,
    pub(crate) seed: u64,
    pub(crate) turn_steps: u8,
    /// The digest of the setup's postcard form.
    pub(crate) setup: Digest,
}

/// The limits that a peer must know.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct PeerLimits {
    pub(crate) input_bytes: u32,
    pub(crate) inputs_per_second: u32,
    pub(crate) bytes_per_second: u32,
    pub(crate) record_bytes: u32,
    pub(crate) history_bytes: u32,
    pub(crate) history_turns: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Welcome {
    pub(crate) config: RoomConfig,
    pub(crate) limits: PeerLimits,
    /// The turns that follow start here.
    pub(crate) base: Chain,
    /// The next turn that the sequencer will close.
    pub(crate) head: u64,
    pub(crate) seat: Option<SeatGrant>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct SeatGrant {
    pub(crate) player: u32,
    /// How many of its inputs are in turns before the head. It sends the rest again.
    pub(crate) inputs: u64,
    pub(crate) is_new: bool,
}

/// A [`Check`], in a form that cannot gain fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Hashes {
    pub(crate) step: Step,
    poses: Checksum,
    state: Checksum,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Vote {
    pub(crate) hashes: Hashes,
    /// Goes up whenever the peer replaces its world, so that old verdicts are told apart.
    pub(crate) generation: u32,
    /// Whether the peer has just worked this out again from step 0.
    pub(crate) replayed: bool,
}

/// What a peer lacks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum StateRequest {
    Setup,
    Snapshot { unconfirmed: bool },
    History(Span),
    Inspection(Step),
}

/// What the sequencer asks a provider for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum ProviderRequest {
    Offer,
    Snapshot { turn: u64 },
    History(Span),
    Inspection(Step),
}

/// Some turns, and the checks and outcomes of some steps. Either may be empty.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Span {
    pub(crate) turns: Range<u64>,
    pub(crate) steps: Range<Step>,
}

/// The turns of a stretch that are not empty, each with its number.
pub(crate) type Turns<'a> = Vec<(u64, &'a [u8])>;

/// The blob that a room is created from.
#[derive(Serialize, Deserialize)]
pub(crate) struct Offer<'a> {
    pub(crate) config: RoomConfig,
    /// Compressed.
    pub(crate) setup: &'a [u8],
    /// For a game that is under way.
    pub(crate) recent: Option<RecentTurns<'a>>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct RecentTurns<'a> {
    pub(crate) base: Chain,
    #[serde(borrow)]
    pub(crate) turns: Turns<'a>,
    /// The next turn's number.
    pub(crate) end: u64,
}

/// The blob that answers a [`Span`], before it is compressed.
#[derive(Serialize, Deserialize)]
pub(crate) struct History<'a> {
    pub(crate) turns: Turns<'a>,
    pub(crate) results: &'a [u8],
}

/// A part of a blob, in either direction.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum BlobPart<'a> {
    Start { id: u32, size: u32 },
    Chunk(&'a [u8]),
    Receipt,
}

/// Every version starts its messages to a peer with this one, unchanged.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Farewell<'a> {
    pub(crate) label: &'a str,
    pub(crate) details: &'a [u8],
}

/// A player who is not [`Presence::Here`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Absence {
    pub(crate) player: u32,
    pub(crate) presence: Presence,
    /// For one who is away, how much longer the seat is held.
    pub(crate) held_ms: u64,
}

/// What a room's owner has chosen.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Access {
    pub(crate) is_locked: bool,
    pub(crate) listing: Option<Listing>,
}

/// How the room is run, and this peer's part in that.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct LobbyState {
    pub(crate) owner: Option<u32>,
    pub(crate) access: Access,
    /// False while `access` is only what the relay starts a room with, as after a restart.
    pub(crate) is_access_chosen: bool,
    pub(crate) has_authority: bool,
    pub(crate) is_vouched: bool,
    pub(crate) may_moderate: bool,
    pub(crate) is_authority: bool,
}

/// What a peer says of the room, as against the game.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum LobbyRequest<'a> {
    Chat(&'a str),
    Kick(Member),
    Lock(bool),
    List(Option<Listing>),
    /// Whether its rules would take a newcomer now.
    TakesJoins(bool),
    /// From an authority: the rules have turned this player away.
    TurnAway {
        player: u32,
        cause: &'a str,
    },
    /// From an authority: the result has been handed over.
    MatchOver {
        is_finished: bool,
    },
}

/// From a peer, after its hello.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Up<'a> {
    /// `step` is the step that it asks for, or 0 for the first that there is.
    Input {
        step: Step,
        bytes: &'a [u8],
    },
    Ping {
        stamp: u64,
        read: u64,
    },
    Ack {
        read: u64,
    },
    Check(Vote),
    /// No digest abstains.
    SnapshotVote {
        turn: u64,
        digest: Option<Digest>,
    },
    Request {
        id: u32,
        attempt: u32,
        request: StateRequest,
    },
    Blob(BlobPart<'a>),
    Decline {
        id: u32,
    },
    Leave,
    /// Needs [`Abilities::PRESENCE`].
    Hidden(bool),
    /// Needs [`Abilities::NICKNAMES`].
    Nickname(&'a str),
    /// It has no datagram path, and could open one. Needs [`Abilities::DATAGRAMS`].
    RequestDatagrams,
    /// Needs [`Abilities::LOBBY`].
    Lobby(LobbyRequest<'a>),
}

/// From the sequencer.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Down<'a> {
    Farewell(Farewell<'a>),
    Welcome(Box<Welcome>),
    /// Turns that the numbers skip are empty.
    Turn {
        number: u64,
        bytes: &'a [u8],
    },
    Pong {
        stamp: u64,
    },
    Verdict {
        hashes: Hashes,
        generation: u32,
        votes: u32,
    },
    Desync {
        player: u32,
        step: Step,
    },
    Provide {
        id: u32,
        limit: u32,
        request: ProviderRequest,
    },
    /// The snapshot that will answer request `id`.
    SnapshotChosen {
        id: u32,
        turn: u64,
        digest: Digest,
        votes: u32,
    },
    Blob(BlobPart<'a>),
    Unavailable {
        id: u32,
    },
    /// All of them, whenever they change. Needs [`Abilities::PRESENCE`].
    Absences(Vec<Absence>),
    /// Needs [`Abilities::NICKNAMES`].
    Nickname {
        player: u32,
        text: &'a str,
    },
    /// Answers [`Up::RequestDatagrams`].
    DatagramOffer(DatagramOffer),
    /// After a welcome, and whenever it changes. This and the two below need [`Abilities::LOBBY`].
    Lobby(LobbyState),
    Chat {
        from: Member,
        nickname: Option<&'a str>,
        text: &'a str,
    },
    /// Follows each pong while it is what keeps the peer from being welcomed.
    AwaitingAuthority,
}

pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("messages are plain data")
}

/// Reads a value that takes up all of `bytes`.
pub(crate) fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, Reason> {
    match postcard::take_from_bytes(bytes) {
        Ok((value, [])) => Ok(value),
        _ => Err(Reason::Malformed),
    }
}

/// A size as the wire holds it.
pub(crate) fn size(bytes: usize) -> u32 {
    u32::try_from(bytes).unwrap_or(u32::MAX)
}

pub(crate) fn digest(bytes: &[u8]) -> Digest {
    blake3::hash(bytes).into()
}

/// A peer deflates in the middle of a frame. Level 1 is quicker still, but far larger.
pub(crate) const COMPRESSION_LEVEL: u8 = 2;

pub(crate) fn compress(bytes: &[u8]) -> Vec<u8> {
    miniz_oxide::deflate::compress_to_vec(bytes, COMPRESSION_LEVEL)
}

pub(crate) fn expand(bytes: &[u8], limit: usize) -> Option<Vec<u8>> {
    miniz_oxide::inflate::decompress_to_vec_with_limit(bytes, limit).ok()
}

impl Hello {
    pub(crate) fn to_message(&self) -> Vec<u8> {
        [MAGIC.as_slice(), &[PROTOCOL_VERSION], &encode(self)].concat()
    }

    pub(crate) fn from_message(message: &[u8]) -> Result<Self, Reason> {
        match message.strip_prefix(MAGIC).and_then(<[u8]>::split_first) {
            Some((&PROTOCOL_VERSION, hello)) => decode(hello),
            Some((&peer, _)) => Err(Reason::Protocol { room: PROTOCOL_VERSION, peer }),
            None => Err(Reason::Malformed),
        }
    }
}

impl Welcome {
    /// Whether its counts are ones that a room could have reached.
    pub(crate) fn validate(&self) -> Result<(), Reason> {
        if self.seat.is_some_and(|seat| seat.inputs >= MAX_INPUTS) {
            return Err(Reason::Malformed);
        }
        self.base.validate()
    }
}

impl Build {
    /// Whether `peer` can play in a room of this build.
    pub(crate) fn admits(&self, peer: &Self) -> Result<(), Reason> {
        if self.game != peer.game {
            return Err(Reason::OtherGame { room: self.game.clone(), peer: peer.game.clone() });
        }
        peer.identity.require(&self.identity).map_err(Reason::OtherBuild)?;
        let needed = self.identity_in_play();
        let found = peer.later_editions().find(|identity| identity.revision == needed.revision);
        found.as_ref().unwrap_or(&peer.identity).require(&needed).map_err(Reason::OtherBuild)?;
        match self.real_assets().find(|asset| peer.assets.binary_search(asset).is_err()) {
            Some(missing) => Err(Reason::MissingAsset(missing)),
            None => Ok(()),
        }
    }

    /// Of a room's build: the identity in the room's edition.
    pub(crate) fn identity_in_play(&self) -> Identity {
        self.later_editions().next().unwrap_or_else(|| self.identity.clone())
    }

    fn later_editions(&self) -> impl Iterator<Item = Identity> {
        self.assets.iter().filter_map(|asset| editions::identity_of(*asset, &self.identity))
    }

    /// Its assets, without the markers of editions and abilities.
    pub(crate) fn real_assets(&self) -> impl Iterator<Item = AssetId> {
        let is_marker = |asset: AssetId| {
            Abilities::from_marker(asset).is_some() || editions::identity_of(asset, &self.identity).is_some()
        };
        self.assets.iter().copied().filter(move |asset| !is_marker(*asset))
    }
}

impl RoomConfig {
    /// The first half of the room's id, in hex.
    pub(crate) fn match_id(&self) -> String {
        blake3::Hash::from_bytes(self.room).to_hex()[..32].to_owned()
    }

    pub(crate) fn turn_steps(&self) -> Step {
        self.turn_steps.max(1).into()
    }

    /// The step at which `turn` starts.
    pub(crate) fn step_of(&self, turn: u64) -> Step {
        turn.saturating_mul(self.turn_steps())
    }

    /// The steps of `turn`.
    pub(crate) fn steps_of(&self, turn: u64) -> Range<Step> {
        self.step_of(turn)..self.step_of(turn + 1)
    }

    /// The turns in `time`, rounded up.
    pub(crate) fn turns_in(&self, time: Duration) -> u64 {
        steps_in(time, self.rate).div_ceil(self.turn_steps())
    }

    /// The steps from one checksum vote to the next.
    pub(crate) fn vote_interval(&self) -> Step {
        CHECK_INTERVAL * Step::from(self.rate.get().div_ceil(MAX_RATE_FOR_EVERY_CHECK))
    }

    /// What the sequencer and every peer must have to read this room's turns.
    pub(crate) fn needs(&self) -> Abilities {
        self.build.assets.last().and_then(|asset| Abilities::from_marker(*asset)).unwrap_or_default()
    }

    pub(crate) fn set_needs(&mut self, needs: Abilities) {
        self.build.assets.retain(|asset| Abilities::from_marker(*asset).is_none());
        if needs != Abilities::NONE {
            self.build.assets.push(needs.to_marker());
        }
    }
}

impl PeerLimits {
    pub(crate) fn new(limits: &Limits, history_turns: u64) -> Self {
        Self {
            input_bytes: size(limits.input_bytes),
            inputs_per_second: limits.inputs_per_second,
            bytes_per_second: limits.bytes_per_second,
            record_bytes: size(limits.record_bytes),
            history_bytes: size(limits.history_bytes),
            history_turns: u32::try_from(history_turns).unwrap_or(u32::MAX),
        }
    }
}

impl From<Check> for Hashes {
    fn from(check: Check) -> Self {
        Self { step: check.step, poses: check.checksum, state: check.state }
    }
}

impl From<Hashes> for Check {
    fn from(hashes: Hashes) -> Self {
        Self::new(hashes.step, hashes.poses, hashes.state)
    }
}
