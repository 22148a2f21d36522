//! What tells one person from another across their connections.

use std::net::IpAddr;

use crate::Caller;
use crate::wire::{self, Digest, Hello};

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Claimant {
    /// The hash of the secret in its hello, which names one device.
    pub(super) device: Digest,
    pub(super) subject: Option<Subject>,
    pub(super) address: Option<IpAddr>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Subject {
    pub(super) name: String,
    pub(super) token: Digest,
}

impl Claimant {
    /// For the room with this id.
    pub(super) fn new(room: &Digest, hello: &Hello, caller: &Caller) -> Self {
        let subject = caller.subject.as_ref().map(|name| Subject { name: name.clone(), token: token_of(room, name) });
        Self { device: wire::digest(&hello.token), subject, address: caller.address }
    }

    /// What the turns hold of a seat that it takes. So a new sequencer knows a subject's seat too.
    pub(super) fn token(&self) -> Digest {
        self.subject.as_ref().map_or(self.device, |subject| subject.token)
    }
}

/// No hello's secret hashes to this, as the hash is in another mode.
pub(super) fn token_of(room: &Digest, subject: &str) -> Digest {
    blake3::Hasher::new_derive_key("lockstep seat of a subject")
        .update(room)
        .update(subject.as_bytes())
        .finalize()
        .into()
}
