//! A peer's side of the lobby: what the room has said of itself, and what this peer asks of it.

use std::collections::BTreeSet;
use std::time::Duration;

use lockstep_core::PlayerId;

use super::connection::Connection;
use super::replica::Replica;
use crate::abilities::Abilities;
use crate::timeouts::TAKES_JOINS_INTERVAL;
use crate::wire::{Access, LobbyRequest, LobbyState, Up};
use crate::{Listing, Lobby, LobbyError, Member};

/// Of the rules' cause for turning a player away, an authority sends this many characters.
const MAX_CAUSE_CHARS: usize = 256;

#[derive(Default)]
pub(super) struct LobbyView {
    /// As the sequencer has said since the last welcome.
    state: Option<LobbyState>,
    /// What it last heard or asked for, to tell a sequencer that does not know.
    access: Option<Access>,
    is_awaiting_authority: bool,
    /// What this connection's sequencer takes the rules' answer to be.
    takes_joins_sent: Option<bool>,
    next_report_at: Duration,
    /// The players that it has had the sequencer turn away, as an authority.
    turned_away_sent: BTreeSet<PlayerId>,
}

impl LobbyView {
    pub(super) fn new(listing: Option<Listing>) -> Self {
        Self { access: listing.map(|listing| Access { is_locked: false, listing: Some(listing) }), ..Self::default() }
    }

    pub(super) fn lobby(&self) -> Option<Lobby> {
        let state = self.state.as_ref()?;
        let Access { is_locked, listing } = state.access.clone();
        let LobbyState { owner, may_moderate, has_authority, is_vouched, .. } = *state;
        Some(Lobby { owner: owner.map(PlayerId::new), may_moderate, is_locked, listing, has_authority, is_vouched })
    }

    pub(super) fn is_vouched(&self) -> bool {
        self.state.as_ref().is_some_and(|state| state.is_vouched)
    }

    /// Whether only an authority can find this peer wrong, or give it a snapshot.
    pub(super) fn is_refereed(&self) -> bool {
        self.state.as_ref().is_some_and(|state| state.is_vouched || state.has_authority)
    }

    pub(super) fn is_awaiting_authority(&self) -> bool {
        self.is_awaiting_authority
    }

    pub(super) fn set_awaiting_authority(&mut self, is_awaiting: bool) {
        self.is_awaiting_authority = is_awaiting;
    }

    pub(super) fn on_welcome(&mut self) {
        *self = Self { access: self.access.take(), ..Self::default() };
    }

    pub(super) fn on_state(&mut self, state: LobbyState, connection: &mut Connection) {
        match self.access.as_ref().filter(|_| !state.is_access_chosen) {
            None => self.access = Some(state.access.clone()),
            Some(known) if state.may_moderate && *known != state.access => {
                connection.send(&Up::Lobby(LobbyRequest::Lock(known.is_locked)));
                connection.send(&Up::Lobby(LobbyRequest::List(known.listing.clone())));
            }
            Some(_) => {}
        }
        self.state = Some(state);
    }

    pub(super) fn kick(&self, member: Member, connection: &mut Connection) -> Result<(), LobbyError> {
        self.require_moderator(connection)?;
        connection.send(&Up::Lobby(LobbyRequest::Kick(member)));
        Ok(())
    }

    pub(super) fn set_locked(&mut self, is_locked: bool, connection: &mut Connection) -> Result<(), LobbyError> {
        self.require_moderator(connection)?;
        if std::mem::replace(&mut self.access.get_or_insert_default().is_locked, is_locked) != is_locked {
            connection.send(&Up::Lobby(LobbyRequest::Lock(is_locked)));
        }
        Ok(())
    }

    pub(super) fn set_listing(
        &mut self,
        listing: Option<Listing>,
        connection: &mut Connection,
    ) -> Result<(), LobbyError> {
        self.require_moderator(connection)?;
        if std::mem::replace(&mut self.access.get_or_insert_default().listing, listing.clone()) != listing {
            connection.send(&Up::Lobby(LobbyRequest::List(listing)));
        }
        Ok(())
    }

    fn require_moderator(&self, connection: &Connection) -> Result<(), LobbyError> {
        require_lobby(connection)?;
        let state = self.state.as_ref().ok_or(LobbyError::NotConnected)?;
        if state.may_moderate { Ok(()) } else { Err(LobbyError::NotAllowed) }
    }

    /// Tells the sequencer what the rules of a live world say of newcomers, if that has changed.
    pub(super) fn report_rules(&mut self, now: Duration, replica: &dyn Replica, connection: &mut Connection) {
        let Some(state) = self.state.as_ref().filter(|_| connection.is_welcomed() && now >= self.next_report_at) else {
            return;
        };
        self.next_report_at = now + TAKES_JOINS_INTERVAL;
        let takes_joins = replica.takes_joins();
        if self.takes_joins_sent.replace(takes_joins) != Some(takes_joins) {
            connection.send(&Up::Lobby(LobbyRequest::TakesJoins(takes_joins)));
        }
        if !state.is_authority {
            return;
        }
        let turned_away = replica.turned_away();
        for (player, cause) in turned_away.iter().filter(|(player, _)| !self.turned_away_sent.contains(player)) {
            let cause: String = cause.chars().take(MAX_CAUSE_CHARS).collect();
            connection.send(&Up::Lobby(LobbyRequest::TurnAway { player: player.get(), cause: &cause }));
        }
        self.turned_away_sent = turned_away.iter().map(|(player, _)| *player).collect();
    }
}

/// Whether a request to the lobby could be sent now.
pub(super) fn require_lobby(connection: &Connection) -> Result<(), LobbyError> {
    match connection.abilities().filter(|_| connection.is_welcomed()) {
        None => Err(LobbyError::NotConnected),
        Some(abilities) if abilities.contains(Abilities::LOBBY) => Ok(()),
        Some(_) => Err(LobbyError::Unsupported),
    }
}
