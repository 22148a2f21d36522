//! The turns that a room has closed: its window, and all the rest too if it is stored. Peers are sent them from here.

use std::sync::Arc;

use super::archive::Archive;
use super::connections::Connections;
use super::output::ConnectionId;
use crate::Limits;
use crate::chain::{Chain, Window};
use crate::timeouts::OVERLAP;
use crate::wire::{Down, Position, RoomConfig};

pub(super) struct Past {
    pub(super) window: Window,
    pub(super) archive: Option<Archive>,
}

impl Past {
    pub(super) fn head(&self) -> &Chain {
        self.window.head()
    }

    /// The first turn that it can still send.
    pub(super) fn first_turn(&self) -> u64 {
        self.archive.as_ref().map_or(u64::MAX, Archive::first_turn).min(self.window.base().turn)
    }

    /// Adds a turn that fits the chain, and gives the number of inputs in it.
    pub(super) fn push(&mut self, number: u64, bytes: &Arc<[u8]>) -> u64 {
        if let Some(archive) = &mut self.archive {
            archive.push_turn(number, bytes);
        }
        self.window.push(number, bytes).expect("the turn fits the chain").inputs.len() as u64
    }

    pub(super) fn trim(&mut self, config: &RoomConfig, limits: &Limits) {
        self.window.trim(config.turns_in(limits.history), limits.history_bytes);
        if let Some(archive) = &mut self.archive {
            archive.trim(limits.record_bytes, &self.window);
        }
    }

    /// Where the turns for a peer at `position` should start.
    pub(super) fn base_for(&self, position: Option<Position>, config: &RoomConfig) -> Chain {
        let (window, head) = (&self.window, self.window.head());
        if let Some(position) = position.filter(|position| position.room == config.room) {
            if let Some(chain) = window.chain_at(position.turn).filter(|chain| chain.hash == position.hash) {
                return chain;
            }
            // Chains fork only where a new sequencer took over.
            let fork = window.start_of(position.epoch.saturating_add(1).min(head.epoch));
            if let Some(chain) = fork.filter(|fork| *fork <= position.turn).and_then(|fork| window.chain_at(fork)) {
                return chain;
            }
        }
        let overlap = window.chain_at(head.turn.saturating_sub(config.turns_in(OVERLAP)));
        overlap.unwrap_or_else(|| window.base().clone())
    }

    /// The chain at the stored snapshot, unless a peer at `position` can go on from where it is.
    pub(super) fn snapshot_base_for(&self, position: Option<Position>, config: &RoomConfig) -> Option<Chain> {
        // Where the first turns are gone, a peer may keep no more than its window either.
        let has_way = |at: Position| self.first_turn() == 0 || (at.has_world && at.turn >= self.window.base().turn);
        let can_go_on = position.is_some_and(|at| at.room == config.room && has_way(at));
        let snapshot = self.archive.as_ref().filter(|_| !can_go_on)?.snapshot_for_newcomer()?;
        Some(snapshot.chain.clone())
    }

    /// Sends a connection that is behind as many turns as its queue has room for.
    pub(super) fn send_backlog(&self, id: ConnectionId, connections: &mut Connections, limits: &Limits) {
        let kept = self.first_turn()..self.head().turn;
        while let Some(connection) = connections.get_mut(id).filter(|connection| connection.can_send(limits))
            && let Some(next) = connection.next_turn().filter(|next| kept.contains(next))
        {
            let turn = match self.archive.as_ref().filter(|_| next < self.window.base().turn) {
                Some(archive) => archive.turns(next..kept.end).next(),
                None => self.window.turns().range(next..kept.end).next(),
            };
            // The last empty turn stands for all that come before it.
            let (number, bytes) = turn.unwrap_or((kept.end - 1, &[]));
            connection.on_turn_sent(number);
            connections.send(id, &Down::Turn { number, bytes });
        }
    }
}
