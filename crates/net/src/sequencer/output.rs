//! What a sequencer gives its host, and what its parts give it.

use std::sync::Arc;

use crate::Reason;

/// Names a connection to a [`Sequencer`](crate::Sequencer). The host numbers them, and never uses one twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ConnectionId(pub u64);

/// What a [`Sequencer`](crate::Sequencer) asks its host to do.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Output {
    /// Send one message.
    #[non_exhaustive]
    Send { to: ConnectionId, message: Arc<[u8]> },
    /// Close a connection, after what was sent on it. The peer has been told the reason.
    #[non_exhaustive]
    Close { connection: ConnectionId, reason: Reason },
}

/// What a message leaves for the sequencer itself to do.
pub(super) enum Consequence {
    None,
    /// Its sender is waiting, and may now be let in.
    Admit,
    AdvanceTransfers,
    /// Its sender has sent the blob of this id, or declined to.
    Blob(u32, Option<Vec<u8>>),
    Expel(Vec<ConnectionId>, Reason),
    /// The match is over, and the next to come start another.
    CloseRoom,
}

/// A room in numbers. Totals count from the making of its sequencer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RoomStats {
    /// Open connections, those in their handshake included.
    pub connections: u32,
    /// Players who are connected.
    pub players: u32,
    /// Spectators.
    pub spectators: u32,
    /// Authorities.
    pub authorities: u32,
    /// Turns closed.
    pub turns: u64,
    /// Inputs put in turns.
    pub inputs: u64,
    /// Snapshots passed on.
    pub snapshots: u64,
    /// Times that a player desynced.
    #[doc(alias = "desyncs")]
    pub divergences: u64,
    /// Bytes of turns that it now keeps.
    pub history_bytes: usize,
    /// Peers whose datagrams are arriving.
    pub datagram_peers: u32,
    /// Datagrams that peers have sent, as their numbers show.
    pub datagrams_up: u64,
    /// Those of them that were lost.
    pub datagrams_lost_up: u64,
    /// Datagrams sent to peers, as far as those have reported.
    pub datagrams_down: u64,
    /// Those of them that were lost.
    pub datagrams_lost_down: u64,
}
