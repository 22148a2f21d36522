//! One peer's connection, as the sequencer sees it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use lockstep_core::{PlayerId, Presence};

use super::rate_limits::RateLimits;
use crate::abilities::Abilities;
use crate::lane::Lane;
use crate::timeouts::{AWAY, PROVIDER_IDLE_TIMEOUT, PROVIDER_TIMEOUT};
use crate::transfer::BulkTransfer;
use crate::wire::{self, BlobPart, Down, Hello, LobbyState};
use crate::{Caller, Limits, MAX_NICKNAME_BYTES, Member, Reason};

pub(super) struct Connection {
    phase: Phase,
    caller: Caller,
    /// Its place in the order of connecting.
    arrival: u64,
    /// Known from its first ping.
    abilities: Option<Abilities>,
    heard_at: Duration,
    is_hidden: bool,
    /// Whether it has no world, and nobody could give it one.
    is_stranded: bool,
    /// Whether it has voted on a check, and so has had a world.
    has_voted: bool,
    /// The turn of the stored snapshot that its turns begin at, until it has asked for that.
    promised_snapshot: Option<u64>,
    /// The version of the room's absences that it was last sent.
    absences_sent: Option<u64>,
    nickname: Option<String>,
    /// It has been sent the room's nicknames up to this version.
    nicknames_sent: u64,
    lobby_sent: Option<LobbyState>,
    /// What it last said of its rules.
    takes_joins: Option<bool>,
    rate_limits: RateLimits,
    transfer: BulkTransfer,
    lane: Lane,
    datagram_request: DatagramRequest,
    /// The blobs that it has been asked to provide, with the most bytes of each.
    blobs_owed: BTreeMap<u32, usize>,
    last_blob_id: u32,
    bytes_sent: u64,
    bytes_read: u64,
    read_at: Duration,
}

enum Phase {
    /// It has yet to say hello.
    Handshake,
    /// It waits for the room to open or for an authority, or the room waits to hear its abilities.
    Waiting {
        hello: Box<Hello>,
    },
    Admitted {
        hello: Box<Hello>,
        player: Option<u32>,
        next_turn: u64,
    },
}

/// How far its request for a datagram path has got.
#[derive(Clone, Copy, PartialEq)]
enum DatagramRequest {
    None,
    Received,
    /// The host has been told, and may make an offer.
    Reported,
}

impl Connection {
    pub(super) fn new(now: Duration, arrival: u64, caller: Caller) -> Self {
        Self {
            phase: Phase::Handshake,
            caller,
            arrival,
            abilities: None,
            heard_at: now,
            is_hidden: false,
            is_stranded: false,
            has_voted: false,
            promised_snapshot: None,
            absences_sent: None,
            nickname: None,
            nicknames_sent: 0,
            lobby_sent: None,
            takes_joins: None,
            rate_limits: RateLimits::default(),
            transfer: BulkTransfer::default(),
            lane: Lane::of_sequencer(),
            datagram_request: DatagramRequest::None,
            blobs_owed: BTreeMap::new(),
            last_blob_id: 0,
            bytes_sent: 0,
            bytes_read: 0,
            read_at: now,
        }
    }

    pub(super) fn on_hello(&mut self, hello: Hello) {
        self.phase = Phase::Waiting { hello: Box::new(hello) };
    }

    pub(super) fn on_admitted(&mut self, player: Option<u32>, next_turn: u64) {
        self.phase = match std::mem::replace(&mut self.phase, Phase::Handshake) {
            Phase::Waiting { hello } => Phase::Admitted { hello, player, next_turn },
            _ => unreachable!("only a waiting connection is admitted"),
        };
    }

    pub(super) fn hello(&self) -> Option<&Hello> {
        match &self.phase {
            Phase::Handshake => None,
            Phase::Waiting { hello } | Phase::Admitted { hello, .. } => Some(hello),
        }
    }

    pub(super) fn is_waiting(&self) -> bool {
        matches!(self.phase, Phase::Waiting { .. })
    }

    pub(super) fn is_admitted(&self) -> bool {
        matches!(self.phase, Phase::Admitted { .. })
    }

    pub(super) fn player(&self) -> Option<u32> {
        match self.phase {
            Phase::Admitted { player, .. } => player,
            _ => None,
        }
    }

    pub(super) fn caller(&self) -> &Caller {
        &self.caller
    }

    pub(super) fn member(&self) -> Member {
        self.player().map_or(Member::Spectator(self.arrival as u32), |player| Member::Player(PlayerId::new(player)))
    }

    /// The next turn to send it.
    pub(super) fn next_turn(&self) -> Option<u64> {
        match self.phase {
            Phase::Admitted { next_turn, .. } => Some(next_turn),
            _ => None,
        }
    }

    pub(super) fn on_turn_sent(&mut self, number: u64) {
        if let Phase::Admitted { next_turn, .. } = &mut self.phase {
            *next_turn = number + 1;
        }
    }

    pub(super) fn arrival(&self) -> u64 {
        self.arrival
    }

    pub(super) fn rate_limits(&mut self) -> &mut RateLimits {
        &mut self.rate_limits
    }

    pub(super) fn on_message(&mut self, now: Duration) {
        self.heard_at = now;
    }

    pub(super) fn heard_at(&self) -> Duration {
        self.heard_at
    }

    /// Gives the stamp of the pong. The first ping may offer abilities, and the pong then agrees on them.
    pub(super) fn on_ping(&mut self, stamp: u64) -> u64 {
        if self.abilities.is_some() {
            return stamp;
        }
        let shared = Abilities::from_offer(stamp).map(|offered| offered.intersection(Abilities::ALL));
        self.abilities = Some(shared.unwrap_or_default());
        shared.map_or(stamp, Abilities::to_answer)
    }

    pub(super) fn abilities(&self) -> Option<Abilities> {
        self.abilities
    }

    pub(super) fn has(&self, abilities: Abilities) -> bool {
        self.abilities.unwrap_or_default().contains(abilities)
    }

    pub(super) fn on_hidden(&mut self, is_hidden: bool) -> Result<(), Reason> {
        if !self.has(Abilities::PRESENCE) {
            return Err(Reason::Malformed);
        }
        self.is_hidden = is_hidden;
        Ok(())
    }

    pub(super) fn presence(&self, now: Duration) -> Presence {
        if now - self.heard_at >= AWAY {
            Presence::Away
        } else if self.is_hidden {
            Presence::Hidden
        } else {
            Presence::Here
        }
    }

    pub(super) fn lacks_absences(&self, version: u64) -> bool {
        self.is_admitted() && self.has(Abilities::PRESENCE) && self.absences_sent != Some(version)
    }

    pub(super) fn on_absences_sent(&mut self, version: u64) {
        self.absences_sent = Some(version);
    }

    pub(super) fn on_nickname(&mut self, text: &str) -> Result<(), Reason> {
        if !self.has(Abilities::NICKNAMES) {
            return Err(Reason::Malformed);
        }
        if text.len() > MAX_NICKNAME_BYTES {
            return Err(Reason::too_large("a nickname", MAX_NICKNAME_BYTES));
        }
        self.nickname = Some(text.to_owned());
        Ok(())
    }

    pub(super) fn nickname(&self) -> Option<&str> {
        self.nickname.as_deref()
    }

    pub(super) fn lacks_nickname(&self, version: u64) -> bool {
        self.is_admitted() && self.has(Abilities::NICKNAMES) && self.nicknames_sent < version
    }

    pub(super) fn on_nickname_sent(&mut self, version: u64) {
        self.nicknames_sent = version;
    }

    pub(super) fn lobby_sent(&self) -> Option<&LobbyState> {
        self.lobby_sent.as_ref()
    }

    pub(super) fn on_lobby_sent(&mut self, state: LobbyState) {
        self.lobby_sent = Some(state);
    }

    pub(super) fn takes_joins(&self) -> Option<bool> {
        self.takes_joins
    }

    pub(super) fn set_takes_joins(&mut self, takes_joins: bool) {
        self.takes_joins = Some(takes_joins);
    }

    pub(super) fn lane(&self) -> &Lane {
        &self.lane
    }

    pub(super) fn lane_mut(&mut self) -> &mut Lane {
        &mut self.lane
    }

    pub(super) fn on_datagrams_requested(&mut self) -> Result<(), Reason> {
        if !self.is_admitted() || !self.has(Abilities::DATAGRAMS) {
            return Err(Reason::Malformed);
        }
        self.datagram_request = DatagramRequest::Received;
        Ok(())
    }

    /// Whether it has a request that the host has not been told of. It then counts as told.
    pub(super) fn report_datagram_request(&mut self) -> bool {
        let is_new = self.datagram_request == DatagramRequest::Received;
        if is_new {
            self.datagram_request = DatagramRequest::Reported;
        }
        is_new
    }

    /// Whether it is waiting for an offer. It then counts as answered, and as having no path yet.
    pub(super) fn answer_datagram_request(&mut self) -> bool {
        let is_waiting = std::mem::replace(&mut self.datagram_request, DatagramRequest::None) != DatagramRequest::None;
        if is_waiting {
            self.lane.set_path(None);
        }
        is_waiting
    }

    pub(super) fn is_stranded(&self) -> bool {
        self.is_stranded
    }

    pub(super) fn on_stranded(&mut self) {
        self.is_stranded = true;
    }

    pub(super) fn on_vote(&mut self) {
        self.is_stranded = false;
        self.has_voted = true;
    }

    pub(super) fn has_voted(&self) -> bool {
        self.has_voted
    }

    pub(super) fn promise_snapshot(&mut self, turn: Option<u64>) {
        self.promised_snapshot = turn;
    }

    pub(super) fn take_promised_snapshot(&mut self) -> Option<u64> {
        self.promised_snapshot.take()
    }

    pub(super) fn on_sent(&mut self, bytes: usize) {
        self.bytes_sent += bytes as u64;
    }

    /// It has read this many bytes in all. Gives how many of them are newly acknowledged.
    pub(super) fn on_ack(&mut self, now: Duration, read: u64) -> Result<u64, Reason> {
        if !(self.bytes_read..=self.bytes_sent).contains(&read) {
            return Err(Reason::Malformed);
        }
        let newly_read = read - self.bytes_read;
        if newly_read > 0 || read == self.bytes_sent {
            self.read_at = now;
        }
        self.bytes_read = read;
        Ok(newly_read)
    }

    /// Whether turns and chunks may be sent. The other half of its queue is for replies.
    pub(super) fn can_send(&self, limits: &Limits) -> bool {
        self.bytes_sent - self.bytes_read < limits.send_queue_bytes as u64 / 2
    }

    /// The limit of time or of queue that it has passed.
    pub(super) fn expired(&self, now: Duration, limits: &Limits) -> Option<Reason> {
        let silent_for = now - self.heard_at;
        if matches!(self.phase, Phase::Handshake) {
            return (silent_for >= limits.handshake).then_some(Reason::HandshakeTimeout);
        }
        if silent_for >= limits.silence {
            return Some(Reason::Silent);
        }
        let has_stopped_reading = self.heard_at.saturating_sub(self.read_at) >= limits.silence;
        let is_over_queue = self.bytes_sent - self.bytes_read > limits.send_queue_bytes as u64;
        (has_stopped_reading || is_over_queue).then_some(Reason::SlowReader)
    }

    /// Expects a blob of at most `limit` bytes, and gives its id.
    pub(super) fn expect_blob(&mut self, limit: usize) -> u32 {
        self.last_blob_id = self.last_blob_id.wrapping_add(1);
        self.blobs_owed.insert(self.last_blob_id, limit);
        self.last_blob_id
    }

    pub(super) fn blobs_owed(&self) -> usize {
        self.blobs_owed.len()
    }

    /// Takes in a part of a blob that was asked for, and gives the blob that it completes.
    pub(super) fn on_blob_part(&mut self, now: Duration, part: BlobPart) -> Result<Option<(u32, Vec<u8>)>, Reason> {
        if let BlobPart::Start { id, size } = part {
            let limit = *self.blobs_owed.get(&id).ok_or(Reason::Malformed)?;
            if size as usize > limit {
                return Err(Reason::too_large("a blob", limit));
            }
        }
        self.transfer.receive(now, part)
    }

    /// Blob `id` has arrived, or has been declined.
    pub(super) fn on_blob_settled(&mut self, id: u32) -> Result<(), Reason> {
        self.blobs_owed.remove(&id).map(drop).ok_or(Reason::Malformed)
    }

    /// Whether it is keeping up with a blob that it was asked for at `asked_at`.
    pub(super) fn is_providing(&self, now: Duration, asked_at: Duration) -> bool {
        let progress_at = asked_at.max(self.transfer.last_chunk_at());
        now - progress_at < PROVIDER_IDLE_TIMEOUT && now - asked_at < PROVIDER_TIMEOUT
    }

    pub(super) fn send_blob(&mut self, id: u32, blob: Arc<[u8]>) {
        self.transfer.send(id, blob);
    }

    pub(super) fn is_receiving_blob(&self) -> bool {
        self.transfer.blobs_queued() > 0
    }

    /// The next receipt or chunk that may go now.
    pub(super) fn poll_blob_part(&mut self, now: Duration, limits: &Limits) -> Option<Vec<u8>> {
        if !self.transfer.is_busy() || !self.can_send(limits) {
            return None;
        }
        self.transfer.poll(now, |part| wire::encode(&Down::Blob(part)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn connection() -> Connection {
        Connection::new(Duration::ZERO, 1, Caller::anonymous())
    }

    #[test]
    fn an_offer_is_answered_with_what_both_ends_have() {
        let from_a_later_release = Abilities::PRESENCE.to_offer() | 1 << 20;
        let mut connection = connection();
        assert_eq!(connection.on_ping(from_a_later_release), Abilities::PRESENCE.to_answer());
        assert_eq!(connection.abilities(), Some(Abilities::PRESENCE));
    }

    #[test]
    fn a_peer_that_offers_nothing_at_first_never_gains_an_ability() {
        let (mut connection, offer) = (connection(), Abilities::ALL.to_offer());
        assert_eq!((connection.on_ping(42), connection.on_ping(offer)), (42, offer));
        assert_eq!(connection.on_hidden(true), Err(Reason::Malformed));
    }

    #[test]
    fn silence_outweighs_being_hidden() {
        let mut connection = connection();
        connection.on_ping(Abilities::ALL.to_offer());
        connection.on_hidden(true).unwrap();
        assert_eq!(connection.presence(AWAY / 2), Presence::Hidden);
        assert_eq!(connection.presence(AWAY), Presence::Away);
    }

    #[test]
    fn it_cannot_acknowledge_more_than_it_was_sent_or_go_back() {
        let mut connection = connection();
        connection.on_sent(100);
        assert_eq!(connection.on_ack(Duration::ZERO, 60), Ok(60));
        assert_eq!(connection.on_ack(Duration::ZERO, 59), Err(Reason::Malformed));
        assert_eq!(connection.on_ack(Duration::ZERO, 101), Err(Reason::Malformed));
    }
}
