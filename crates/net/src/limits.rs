use std::time::Duration;

use lockstep_core::limits::MAX_PLAYERS;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

/// What a room allows. A peer that breaks a limit is told which, and dropped.
///
/// A [`Peer`](crate::Peer) learns the limits as it joins, and paces itself to stay within them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Bytes in one message: 64 KiB, and at least 8 KiB. Anything larger travels in chunks.
    pub message_bytes: usize,
    /// Bytes in one input: 8 KiB, and at most a quarter of a message.
    pub input_bytes: usize,
    /// Inputs from one player in a second: 300.
    pub inputs_per_second: u32,
    /// Bytes of input from one player in a second: 32 KiB.
    pub bytes_per_second: u32,
    /// Players and spectators in a room: 128, and at most 512.
    pub peers: u32,
    /// Bytes in a game's compressed setup: 4 MiB.
    pub setup_bytes: usize,
    /// Bytes in a compressed snapshot: 32 MiB.
    pub snapshot_bytes: usize,
    /// Bytes of turns that a peer keeps for its record: 32 MiB. Past this, play goes on unrecorded.
    pub record_bytes: usize,
    /// How long the sequencer keeps a turn: a minute.
    pub history: Duration,
    /// Bytes of turns that the sequencer keeps: 4 MiB.
    pub history_bytes: usize,
    /// Bytes sent to a peer that it has not acknowledged: 1 MiB, and at least four messages.
    pub send_queue_bytes: usize,
    /// From connecting to saying hello: 5 s.
    pub handshake: Duration,
    /// How long a peer may say nothing before its connection is closed: 10 s.
    pub silence: Duration,
    /// How long a seat waits for a player whose connection has closed: 90 s.
    pub seat_hold: Duration,
    /// Chat messages that a room passes on in a second: 30, with 4 s of them at once. More are dropped. 0 allows none.
    pub chat_per_second: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            message_bytes: 64 * KIB,
            input_bytes: 8 * KIB,
            inputs_per_second: 300,
            bytes_per_second: 32 << 10,
            peers: 128,
            setup_bytes: 4 * MIB,
            snapshot_bytes: 32 * MIB,
            record_bytes: 32 * MIB,
            history: Duration::from_secs(60),
            history_bytes: 4 * MIB,
            send_queue_bytes: MIB,
            handshake: Duration::from_secs(5),
            silence: Duration::from_secs(10),
            seat_hold: Duration::from_secs(90),
            chat_per_second: 30,
        }
    }
}

impl Limits {
    /// These limits as a room applies them: each is moved to the nearest value in its stated range.
    #[must_use]
    #[doc(hidden)]
    pub fn workable(mut self) -> Self {
        self.message_bytes = self.message_bytes.clamp(8 * KIB, 64 * MIB);
        self.input_bytes = self.input_bytes.min(self.message_bytes / 4);
        self.inputs_per_second = self.inputs_per_second.max(1);
        self.bytes_per_second = self.bytes_per_second.max(self.input_bytes as u32).max(1);
        // Seats that are being left still count among a game's players.
        self.peers = self.peers.clamp(1, MAX_PLAYERS as u32 / 2);
        self.history_bytes = self.history_bytes.max(4 * self.message_bytes);
        self.send_queue_bytes = self.send_queue_bytes.max(4 * self.message_bytes);
        self
    }
}
