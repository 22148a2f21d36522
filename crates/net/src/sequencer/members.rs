//! A room's connections, and what each may send and be sent.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use super::{ConnectionId, Output};
use crate::courier::Courier;
use crate::time::{Allowance, time_for};
use crate::wire::{self, Ask, Down, Hello};
use crate::{Limits, Reason};

/// A peer sends a second's inputs at once and has another's on their way, so this is never reached.
const INPUT_BURST: Duration = Duration::from_secs(3);
/// Pings, checks, votes and wants: 100 in a second, and 1,000 at once.
const CHATTER: (Duration, Duration) = (Duration::from_millis(10), Duration::from_secs(10));

#[derive(Default)]
pub(super) struct Members {
    pub(super) all: BTreeMap<ConnectionId, Member>,
    pub(super) outputs: VecDeque<Output>,
    arrivals: u64,
}

#[derive(Default)]
pub(super) struct Member {
    /// Its place in the order of connecting.
    pub(super) arrival: u64,
    pub(super) hello: Option<Box<Hello>>,
    /// The next turn to send it, once it has been welcomed.
    pub(super) next_turn: Option<u64>,
    pub(super) player: Option<u32>,
    pub(super) heard_at: Duration,
    pub(super) courier: Courier,
    /// The parcels that it has been asked for, with the most bytes of each.
    pub(super) asks: BTreeMap<u32, usize>,
    /// For wants, as they make work for other peers.
    pub(super) favours: Allowance,
    /// For those of them that have a donor compress and send something large.
    pub(super) large_favours: Allowance,
    /// Whether it has no world, and could not be given one.
    pub(super) is_stranded: bool,
    last_ask: u32,
    sent: u64,
    read: u64,
    read_at: Duration,
    inputs: Allowance,
    input_bytes: Allowance,
    chatter: Allowance,
}

impl Member {
    pub(super) fn allow_input(&mut self, now: Duration, bytes: usize, limits: &Limits) -> Result<(), Reason> {
        if bytes > limits.input_bytes {
            return Err(Reason::too_large("an input", limits.input_bytes));
        }
        let allowed = self.inputs.spend(now, time_for(1, limits.inputs_per_second), INPUT_BURST)
            && self.input_bytes.spend(now, time_for(bytes as u64, limits.bytes_per_second), INPUT_BURST);
        allowed.then_some(()).ok_or(Reason::Flooding)
    }

    pub(super) fn allow_chatter(&mut self, now: Duration) -> Result<(), Reason> {
        self.chatter.spend(now, CHATTER.0, CHATTER.1).then_some(()).ok_or(Reason::Flooding)
    }

    /// Notes that it has read this many bytes in all, and gives how many of them are news.
    pub(super) fn acknowledge(&mut self, now: Duration, read: u64) -> Result<u64, Reason> {
        if !(self.read..=self.sent).contains(&read) {
            return Err(Reason::Malformed);
        }
        if read > self.read || read == self.sent {
            self.read_at = now;
        }
        Ok(read - std::mem::replace(&mut self.read, read))
    }

    /// Whether turns and chunks may be sent. The other half of its queue is for replies.
    pub(super) fn has_room(&self, limits: &Limits) -> bool {
        self.sent - self.read < limits.send_queue_bytes as u64 / 2
    }

    /// The limit of time or of queue that it has passed.
    pub(super) fn overdue(&self, now: Duration, limits: &Limits) -> Option<Reason> {
        let silent_for = now - self.heard_at;
        if self.hello.is_none() {
            return (silent_for >= limits.handshake).then_some(Reason::HandshakeTimeout);
        }
        if silent_for >= limits.silence {
            return Some(Reason::Silent);
        }
        let has_stopped_reading = self.heard_at.saturating_sub(self.read_at) >= limits.silence;
        (has_stopped_reading || self.sent - self.read > limits.send_queue_bytes as u64).then_some(Reason::SlowReader)
    }
}

impl Members {
    pub(super) fn add(&mut self, now: Duration, id: ConnectionId) {
        self.arrivals += 1;
        self.all.insert(id, Member { arrival: self.arrivals, heard_at: now, read_at: now, ..Member::default() });
    }

    pub(super) fn welcomed(&self) -> impl Iterator<Item = (ConnectionId, &Member)> {
        self.all.iter().filter(|(_, member)| member.next_turn.is_some()).map(|(id, member)| (*id, member))
    }

    pub(super) fn send(&mut self, to: ConnectionId, message: &Down) {
        self.send_bytes(to, wire::encode(message).into());
    }

    pub(super) fn send_bytes(&mut self, to: ConnectionId, message: Arc<[u8]>) {
        if let Some(member) = self.all.get_mut(&to) {
            member.sent += message.len() as u64;
            self.outputs.push_back(Output::Send { to, message });
        }
    }

    pub(super) fn broadcast(&mut self, message: &Down) {
        let message: Arc<[u8]> = wire::encode(message).into();
        for to in self.welcomed().map(|(id, _)| id).collect::<Vec<_>>() {
            self.send_bytes(to, Arc::clone(&message));
        }
    }

    /// Asks for a parcel of at most `limit` bytes, and gives the id that the answer will have.
    pub(super) fn ask(&mut self, to: ConnectionId, ask: Ask, limit: usize) -> Option<u32> {
        let member = self.all.get_mut(&to)?;
        member.last_ask = member.last_ask.wrapping_add(1);
        let id = member.last_ask;
        member.asks.insert(id, limit);
        self.send(to, &Down::Ask { id, limit: wire::size(limit), ask });
        Some(id)
    }

    /// Sends the receipts and chunks that may go now.
    pub(super) fn pump(&mut self, now: Duration, to: ConnectionId, limits: &Limits) {
        while let Some(member) = self.all.get_mut(&to).filter(|member| member.has_room(limits))
            && let Some(message) = member.courier.poll(now, |piece| wire::encode(&Down::Piece(piece)))
        {
            self.send_bytes(to, message.into());
        }
    }
}
