use lockstep_core::GameId;
use lockstep_core::printable;
use lockstep_physics_api::{AssetId, Identity, Incompatible};

use crate::wire::{self, Down, Farewell};

/// Why a peer was turned away or dropped, or gave up.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Reason {
    /// The two ends speak different versions of the protocol.
    #[error("the room speaks version {room} of the protocol, and this peer version {peer}")]
    Protocol { room: u8, peer: u8 },
    /// The room plays another game, or another version of it.
    #[error("the room plays {room}, and this peer {peer}")]
    OtherGame { room: GameId, peer: GameId },
    /// The room's build computes other bits.
    #[error("the room is on another build: {0}")]
    OtherBuild(Incompatible),
    /// The room's game has an asset that this peer lacks.
    #[error("the room needs asset {0}, which this peer lacks")]
    MissingAsset(AssetId),
    /// This peer's game cannot start from the room's setup.
    #[error("the game cannot start from the room's setup")]
    OtherSetup,
    /// The password is wrong or missing.
    #[error("the room's password is wrong or missing")]
    Password,
    /// The room has no seat or no place left.
    #[error("the room is full")]
    RoomFull,
    /// The relay has no place for another room.
    #[error("the relay has no place for another room")]
    TooManyRooms,
    /// The relay's own rules, in its words.
    #[error("turned away: {}", printable(.0))]
    Denied(String),
    /// A message could not be read, or had no place where it came.
    #[error("a message broke the protocol")]
    Malformed,
    /// Something was over its limit in bytes.
    #[error("too large: the limit for {} is {limit} bytes", printable(.what))]
    TooLarge { what: String, limit: usize },
    /// The peer sent faster than the room's limits allow.
    #[error("this peer sent faster than the room allows")]
    Flooding,
    /// The peer did not read what it was sent.
    #[error("this peer fell too far behind in reading")]
    SlowReader,
    /// Nothing came for too long.
    #[error("the connection was silent for too long")]
    Silent,
    /// The peer connected and did not say hello in time.
    #[error("the handshake took too long")]
    HandshakeTimeout,
    /// A later connection with the same secret took the seat.
    #[error("a later connection took this seat")]
    Replaced,
    /// The peer left.
    #[error("this peer left")]
    Left,
    /// The sequencer is stopping.
    #[error("the sequencer is stopping")]
    Shutdown,
    /// The room was new, and the players of an earlier game came back to it.
    #[error("an earlier game has taken the room back")]
    Reclaimed,
    /// All who had the room's world have gone, so it starts afresh.
    #[error("all who had the room's world have left")]
    Abandoned,
    /// No peer could supply the record, or a snapshot that another confirms.
    #[error("no peer has the record or a confirmed snapshot; `JoinBy::AnySnapshot` takes an unconfirmed one")]
    NoHistory,
    /// The peer desynced again after every resync.
    #[error("the game desyncs after every resync; run the sync test on it")]
    #[doc(alias = "desync")]
    OutOfStep,
    /// The game was [suspended](crate::Peer::suspend). The room holds the seat.
    #[error("the game was suspended")]
    Suspended,
    /// The game needs something that the relay or a peer lacks, as an older release would.
    #[error("incompatible: {}", printable(.0))]
    Incompatible(String),
    /// The relay asks for a ticket, and this peer's will not do.
    #[error(transparent)]
    Ticket(TicketFault),
    /// The room's owner or an admin has put this peer out.
    #[error("kicked out of this room")]
    Kicked,
    /// The room's owner or an admin lets no newcomer in.
    #[error("the room is locked")]
    Locked,
    /// This peer's address has too many rooms or seats, or has taken them too fast. The peer tries again.
    #[error("this address has too many rooms or seats just now")]
    AddressLimit,
    /// Quick match has chosen the room of this name. The sockets of [`transport`](crate::transport) go there by themselves.
    #[error("matched to the room {}", printable(.0))]
    Matched(String),
    /// The relay cannot write to its store, so the room is stopped. The peer tries again.
    #[error("the relay cannot use its store; the game goes on when it can")]
    StoreUnavailable,
    /// The room is passing from one relay to another. The peer tries again.
    #[error("the room is moving to another relay")]
    RoomMoving,
}

/// What is wrong with a ticket. None of it quotes the ticket.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum TicketFault {
    #[error("this relay needs a ticket, and none was given")]
    Missing,
    #[error("the ticket is not a JWT, or is damaged")]
    Malformed,
    #[error("the ticket is not signed")]
    Unsigned,
    #[error("the ticket is signed with another algorithm than the relay's key has")]
    Algorithm,
    #[error("the ticket's signature is wrong: it was altered, or signed with another key")]
    Signature,
    #[error(
        "the ticket's claims are wrong: it needs a `room`, a `sub` of 1 to 256 bytes and a numeric `exp`, \
         and any `role` must be player, spectator, admin or authority"
    )]
    Claims,
    #[error("the ticket is for another service: its `aud` must be `lockstep`, or be left out")]
    Audience,
    #[error("the ticket has expired")]
    Expired,
    #[error("the ticket is not valid yet")]
    Early,
    #[error("the ticket is for another room")]
    OtherRoom,
    #[error("the ticket's role does not allow this")]
    Role,
}

impl TicketFault {
    const ALL: [Self; 11] = {
        use TicketFault::*;
        [Missing, Malformed, Unsigned, Algorithm, Signature, Claims, Audience, Expired, Early, OtherRoom, Role]
    };

    /// Each has its own, as the first release shows only the label of a reason that it does not know.
    fn label(self) -> &'static str {
        match self {
            Self::Missing => "ticket_missing",
            Self::Malformed => "ticket_malformed",
            Self::Unsigned => "ticket_unsigned",
            Self::Algorithm => "ticket_algorithm",
            Self::Signature => "ticket_signature",
            Self::Claims => "ticket_claims",
            Self::Audience => "ticket_audience",
            Self::Expired => "ticket_expired",
            Self::Early => "ticket_early",
            Self::OtherRoom => "ticket_other_room",
            Self::Role => "ticket_role",
        }
    }
}

impl From<TicketFault> for Reason {
    fn from(fault: TicketFault) -> Self {
        Self::Ticket(fault)
    }
}

/// The first release stops for good at a label that it does not know. So a later reason to try again
/// is sent under a label at which that release does so, with its own as the details.
const BORROWED_LABELS: [(Reason, &str); 3] = [
    (Reason::AddressLimit, "handshake_timeout"),
    (Reason::StoreUnavailable, "shutdown"),
    (Reason::RoomMoving, "shutdown"),
];

/// The reasons with no details, which their label alone names on the wire.
const PLAIN: [Reason; 19] = [
    Reason::OtherSetup,
    Reason::Password,
    Reason::RoomFull,
    Reason::TooManyRooms,
    Reason::Malformed,
    Reason::Flooding,
    Reason::SlowReader,
    Reason::Silent,
    Reason::HandshakeTimeout,
    Reason::Replaced,
    Reason::Left,
    Reason::Shutdown,
    Reason::Reclaimed,
    Reason::Abandoned,
    Reason::NoHistory,
    Reason::OutOfStep,
    Reason::Suspended,
    Reason::Kicked,
    Reason::Locked,
];

impl Reason {
    /// A fixed word for logs and metrics, such as `room_full`.
    pub fn label(&self) -> &'static str {
        match self {
            Self::Protocol { .. } => "protocol",
            Self::OtherGame { .. } => "other_game",
            Self::OtherBuild(_) => "other_build",
            Self::MissingAsset(_) => "missing_asset",
            Self::OtherSetup => "other_setup",
            Self::Password => "password",
            Self::RoomFull => "room_full",
            Self::TooManyRooms => "too_many_rooms",
            Self::Denied(_) => "denied",
            Self::Malformed => "malformed",
            Self::TooLarge { .. } => "too_large",
            Self::Flooding => "flooding",
            Self::SlowReader => "slow_reader",
            Self::Silent => "silent",
            Self::HandshakeTimeout => "handshake_timeout",
            Self::Replaced => "replaced",
            Self::Left => "left",
            Self::Shutdown => "shutdown",
            Self::Reclaimed => "reclaimed",
            Self::Abandoned => "abandoned",
            Self::NoHistory => "no_history",
            Self::OutOfStep => "out_of_step",
            Self::Suspended => "suspended",
            Self::Incompatible(_) => "incompatible",
            Self::Ticket(fault) => fault.label(),
            Self::Kicked => "kicked",
            Self::Locked => "locked",
            Self::AddressLimit => "address_limit",
            Self::Matched(_) => "matched",
            Self::StoreUnavailable => "store_unavailable",
            Self::RoomMoving => "room_moving",
        }
    }

    /// Whether the peer stops for good. If not, it connects again, and its seat is held.
    pub fn is_final(&self) -> bool {
        use Reason::*;
        !matches!(
            self,
            SlowReader
                | Silent
                | HandshakeTimeout
                | Shutdown
                | Reclaimed
                | Abandoned
                | AddressLimit
                | Matched(_)
                | StoreUnavailable
                | RoomMoving
        )
    }

    /// The message that tells a peer this, for a server that turns it away with no sequencer.
    pub fn to_message(&self) -> Vec<u8> {
        if let Some((_, label)) = BORROWED_LABELS.iter().find(|(reason, _)| reason == self) {
            return wire::encode(&Down::Farewell(Farewell { label, details: self.label().as_bytes() }));
        }
        let details = match self {
            Self::Protocol { room, peer } => wire::encode(&(room, peer)),
            Self::OtherGame { room, peer } => wire::encode(&(room, peer)),
            Self::OtherBuild(builds) => wire::encode(&(&builds.needed, &builds.found)),
            Self::MissingAsset(asset) => wire::encode(asset),
            Self::Denied(words) | Self::Incompatible(words) | Self::Matched(words) => wire::encode(words),
            Self::TooLarge { what, limit } => wire::encode(&(what, *limit as u64)),
            _ => Vec::new(),
        };
        wire::encode(&Down::Farewell(Farewell { label: self.label(), details: &details }))
    }

    /// The reason in a sequencer's message, if that message is a farewell.
    pub fn from_message(message: &[u8]) -> Option<Self> {
        match wire::decode(message) {
            Ok(Down::Farewell(farewell)) => Some(Self::from_wire(&farewell).unwrap_or(Self::Malformed)),
            _ => None,
        }
    }

    pub(crate) fn from_wire(&Farewell { label, details }: &Farewell) -> Result<Self, Self> {
        let is_it = |(reason, borrowed): &(Self, &str)| (label, details) == (*borrowed, reason.label().as_bytes());
        if let Some((reason, _)) = BORROWED_LABELS.into_iter().find(is_it) {
            return Ok(reason);
        }
        Ok(match label {
            "protocol" => wire::decode(details).map(|(room, peer)| Self::Protocol { room, peer })?,
            "other_game" => wire::decode(details).map(|(room, peer)| Self::OtherGame { room, peer })?,
            "other_build" => {
                let (needed, found): (Identity, Identity) = wire::decode(details)?;
                found.require(&needed).err().map_or(Self::Malformed, Self::OtherBuild)
            }
            "missing_asset" => Self::MissingAsset(wire::decode(details)?),
            "denied" => Self::Denied(wire::decode(details)?),
            "incompatible" => Self::Incompatible(wire::decode(details)?),
            "matched" => Self::Matched(wire::decode(details)?),
            "too_large" => {
                let (what, limit): (&str, u64) = wire::decode(details)?;
                Self::too_large(what, usize::try_from(limit).unwrap_or(usize::MAX))
            }
            // A later release may have more reasons.
            _ => {
                let mut plain = PLAIN.into_iter().chain(TicketFault::ALL.map(Self::Ticket));
                plain.find(|reason| reason.label() == label).unwrap_or(Self::Denied(label.to_owned()))
            }
        })
    }

    pub(crate) fn needs_newer(end: &str) -> Self {
        Self::Incompatible(format!("this game needs a later release of Lockstep than the {end} has"))
    }

    /// A [`Reason::TooLarge`], for `what` such as "a message".
    pub fn too_large(what: &str, limit: usize) -> Self {
        Self::TooLarge { what: what.to_owned(), limit }
    }
}
