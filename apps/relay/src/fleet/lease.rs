//! A relay's right to its rooms, and one room's hold on that.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::time::Instant;

/// How long after its last renewal the others may take a relay's rooms.
pub(super) const LEASE: Duration = Duration::from_secs(4);
/// How long after it asked for that renewal the relay itself goes on. It is less than the 5 s that a peer
/// will go back without counting its game as displaced, so a room that moves with none of these turns loses nothing.
pub(super) const VALIDITY: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub(super) struct Lease {
    pub(super) id: i64,
    /// What another relay shows to pass a connection on to this one.
    pub(super) secret: String,
    pub(super) valid_until: Instant,
}

/// What every write of a room carries.
pub(super) struct Claim {
    pub(super) room: String,
    pub(super) lease: i64,
    pub(super) fence: i64,
    is_fenced: AtomicBool,
    is_behind: AtomicBool,
}

impl Lease {
    pub(super) fn is_valid(&self) -> bool {
        Instant::now() < self.valid_until
    }
}

impl Claim {
    pub(super) fn new(room: &str, lease: i64, fence: i64) -> Arc<Self> {
        Arc::new(Self {
            room: room.to_owned(),
            lease,
            fence,
            is_fenced: AtomicBool::default(),
            is_behind: AtomicBool::default(),
        })
    }

    /// Whether the store has refused a write of it: the room has been deleted, or has another owner.
    pub(super) fn is_fenced(&self) -> bool {
        self.is_fenced.load(Ordering::Relaxed)
    }

    /// Whether its writes have had to wait so long that its room must stop.
    pub(super) fn is_behind(&self) -> bool {
        self.is_behind.load(Ordering::Relaxed)
    }

    pub(super) fn on_behind(&self) {
        self.is_behind.store(true, Ordering::Relaxed);
    }

    pub(super) fn on_fenced(&self) {
        self.is_fenced.store(true, Ordering::Relaxed);
    }
}
