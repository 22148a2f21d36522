//! Who may come into an open room: its lock, its listing, and those who were kicked out.

use std::collections::VecDeque;
use std::net::IpAddr;

use serde::{Deserialize, Serialize};

use super::claimant::Claimant;
use crate::wire::{Access, Digest};
use crate::{Listing, Reason};

/// Past this the oldest is forgotten. A kick makes up to two.
const MAX_BANS: usize = 1_024;

// Stored: its fields, and a ban's variants, are frozen.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Door {
    access: Access,
    /// Whether anyone has set `access` since the room opened.
    is_access_chosen: bool,
    /// Whether it was a player who locked it, and not an admin or an authority.
    is_locked_by_owner: bool,
    bans: VecDeque<Ban>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Ban {
    /// A device's, or a subject's.
    Token(Digest),
    Address(IpAddr),
}

impl Door {
    pub(super) fn new(listing: Option<Listing>) -> Self {
        Self { access: Access { is_locked: false, listing }, ..Self::default() }
    }

    pub(super) fn access(&self) -> &Access {
        &self.access
    }

    pub(super) fn is_access_chosen(&self) -> bool {
        self.is_access_chosen
    }

    pub(super) fn set_listing(&mut self, listing: Option<Listing>) {
        self.is_access_chosen = true;
        self.access.listing = listing;
    }

    pub(super) fn set_locked(&mut self, is_locked: bool, is_by_owner: bool) {
        self.is_access_chosen = true;
        self.access.is_locked = is_locked;
        self.is_locked_by_owner = is_locked && is_by_owner;
    }

    /// For a stored room with no seat left, which no player could ever unlock.
    pub(super) fn lift_owners_lock(&mut self) {
        if self.is_locked_by_owner {
            self.set_locked(false, false);
        }
    }

    pub(super) fn banned_tokens(&self) -> impl Iterator<Item = Digest> {
        self.bans.iter().filter_map(|ban| match ban {
            Ban::Token(token) => Some(*token),
            Ban::Address(_) => None,
        })
    }

    pub(super) fn is_locked(&self) -> bool {
        self.access.is_locked
    }

    pub(super) fn listing(&self) -> Option<&Listing> {
        self.access.listing.as_ref()
    }

    /// Whether strangers are expected or kept out, so that none may put a game of their own in the room's place.
    pub(super) fn is_guarded(&self) -> bool {
        self.is_locked() || self.listing().is_some() || !self.bans.is_empty()
    }

    /// Whether one who has no seat may come in.
    pub(super) fn screen(&self, newcomer: &Claimant) -> Result<(), Reason> {
        if bans_for(newcomer).any(|ban| self.bans.contains(&ban)) {
            return Err(Reason::Kicked);
        }
        if self.is_locked() { Err(Reason::Locked) } else { Ok(()) }
    }

    pub(super) fn ban(&mut self, claimant: &Claimant) {
        bans_for(claimant).for_each(|ban| self.add(ban));
    }

    pub(super) fn ban_token(&mut self, token: Digest) {
        self.add(Ban::Token(token));
    }

    fn add(&mut self, ban: Ban) {
        self.bans.retain(|other| *other != ban);
        if self.bans.len() == MAX_BANS {
            self.bans.pop_front();
        }
        self.bans.push_back(ban);
    }
}

/// Anyone can make a new secret, so one who has no subject is known by their address too.
fn bans_for(claimant: &Claimant) -> impl Iterator<Item = Ban> {
    let address = claimant.address.filter(|_| claimant.subject.is_none());
    std::iter::once(Ban::Token(claimant.token())).chain(address.map(Ban::Address))
}
