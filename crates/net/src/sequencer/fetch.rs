//! One blob, which is asked of one provider after another.

use std::collections::VecDeque;
use std::time::Duration;

use super::connections::{Connections, PendingBlob};
use super::output::ConnectionId;
use crate::timeouts::PROVIDER_QUIET;
use crate::wire::ProviderRequest;

/// Blobs on their way from providers, for a room's peers and from one provider.
pub(super) const MAX_FETCHES: usize = 4;

pub(super) struct Fetch {
    blob: ProviderRequest,
    /// In bytes.
    limit: usize,
    providers: VecDeque<ConnectionId>,
    pending: Option<PendingBlob>,
}

impl Fetch {
    /// Each `attempt` starts with another provider, so that one bad provider cannot block it.
    pub(super) fn new(blob: ProviderRequest, limit: usize, providers: Vec<ConnectionId>, attempt: u32) -> Self {
        let mut providers = VecDeque::from(providers);
        providers.rotate_left((attempt as usize).checked_rem(providers.len()).unwrap_or(0));
        Self { blob, limit, providers, pending: None }
    }

    pub(super) fn blob(&self) -> &ProviderRequest {
        &self.blob
    }

    /// Whether blob `id` of `provider` is the one that it waits for. It then waits for it no longer.
    pub(super) fn on_answer(&mut self, provider: ConnectionId, id: u32) -> bool {
        self.pending.take_if(|pending| pending.is(provider, id)).is_some()
    }

    /// Goes on to the next provider if this one has failed. It gives false when none is left.
    pub(super) fn advance(&mut self, now: Duration, connections: &mut Connections) -> bool {
        if self.pending.is_some_and(|pending| pending.is_coming(now, connections)) {
            return true;
        }
        while let Some(provider) = self.providers.pop_front() {
            if connections.get(provider).is_some_and(|provider| provider.blobs_owed() < MAX_FETCHES) {
                self.pending = connections.request_blob(now, provider, self.blob.clone(), self.limit);
                return true;
            }
        }
        false
    }
}

/// Those who may be asked for `blob`, the best first.
pub(super) fn providers_of(
    blob: &ProviderRequest,
    now: Duration,
    asker: Option<ConnectionId>,
    connections: &Connections,
) -> Vec<ConnectionId> {
    let mut providers: Vec<_> = connections.admitted().filter(|(id, _)| Some(*id) != asker).collect();
    // Turns prove themselves by their hash. For all else an authority's word is the only one taken.
    let is_only_turns = matches!(blob, ProviderRequest::History(span) if span.steps.is_empty());
    if !is_only_turns && providers.iter().any(|(_, provider)| provider.caller().is_authority()) {
        providers.retain(|(_, provider)| provider.caller().is_authority());
    }
    providers.sort_by_key(|(_, provider)| {
        let is_quiet = now - provider.heard_at() > PROVIDER_QUIET;
        (is_quiet, !provider.caller().is_authority(), provider.player().is_none(), provider.player())
    });
    providers.into_iter().map(|(id, _)| id).collect()
}
