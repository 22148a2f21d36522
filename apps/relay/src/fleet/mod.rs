//! A relay among those that share a store: which of them has a room, claiming one, and what they know together.

mod batch;
mod lease;
mod sweep;
pub(crate) mod tenure;
mod writer;

use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use lease::{Claim, Lease};
use lockstep_net::{Listing, Reason, StoredGame};
use sqlx::any::AnyRow;
use sqlx::{AnyPool, Row};
use tenure::Tenure;
use tokio::sync::{Semaphore, oneshot};
use writer::{Request, Writer, WriterHandle};

use crate::addresses::reachable;
use crate::metrics::StoreMetrics;
use crate::store::database::Query;
use crate::store::error::{StoreError, within};
use crate::store::{Store, read_game};

/// A peer gives up on a connection that has been silent for 5 s, and should be told the cause before that.
const QUERY_TIMEOUT: Duration = Duration::from_secs(3);
const READ_GAME_TIMEOUT: Duration = Duration::from_secs(30);
/// Beside the writer's.
const CONNECTIONS: u32 = 4;

pub(crate) struct Fleet {
    store: Store,
    pool: AnyPool,
    /// Games may be large, so they never take all of the pool.
    game_readers: Semaphore,
    writer: WriterHandle,
    metrics: StoreMetrics,
    is_full: AtomicBool,
}

/// Another relay of the fleet.
pub(crate) struct Sibling {
    pub(crate) address: String,
    pub(crate) secret: String,
}

/// A room that this relay has just taken.
pub(crate) struct Claimed {
    pub(crate) tenure: Tenure,
    pub(crate) game: Option<StoredGame>,
    /// What quick match has promised.
    pub(crate) listing: Option<Listing>,
}

impl Fleet {
    /// Takes a lease for the relay that listens at `listening`. If that fails, it goes on trying.
    pub(crate) async fn join(store: Store, listening: SocketAddr, metrics: StoreMetrics) -> Self {
        let address = store.private_address.clone().unwrap_or_else(|| reachable(listening).to_string());
        if store.private_address.is_none() && listening.ip().is_unspecified() && !store.database.is_embedded() {
            tracing::warn!(address, "relays on other machines cannot reach this one; give it a private address");
        }
        let (writer, handle) = Writer::new(store.database.clone(), address, metrics.clone());
        if let Err(error) = writer.spawn() {
            tracing::error!(%error, "cannot start writing to the store, so no room can open");
        }
        // Until it has one, it turns peers away.
        let _ = tokio::time::timeout(QUERY_TIMEOUT, handle.lease.clone().wait_for(Option::is_some)).await;
        Self {
            pool: store.database.pool(CONNECTIONS),
            game_readers: Semaphore::new(CONNECTIONS as usize / 2),
            store,
            writer: handle,
            metrics,
            is_full: AtomicBool::new(false),
        }
    }

    /// Completes when all that its rooms handed over is written, and its lease is given up.
    pub(crate) async fn leave(&self) {
        self.writer.send(Request::Resign, true);
        // This fails only if the writer has ended already.
        let _ = self.writer.lease.clone().wait_for(Option::is_none).await;
    }

    pub(crate) fn is_ready(&self) -> bool {
        self.lease().is_ok()
    }

    #[cfg(feature = "datagrams")]
    pub(crate) fn is_embedded(&self) -> bool {
        self.store.database.is_embedded()
    }

    /// Whether a request that shows `secret` comes from another relay of the fleet.
    pub(crate) fn is_secret(&self, secret: &[u8]) -> bool {
        // These hashes compare in constant time.
        self.writer
            .lease
            .borrow()
            .as_ref()
            .is_some_and(|own| blake3::hash(own.secret.as_bytes()) == blake3::hash(secret))
    }

    /// The relay that has `room`, unless that is this one or none.
    pub(crate) async fn owner_of(&self, room: &str) -> Result<Option<Sibling>, Reason> {
        let query = self.query(
            "SELECT id, address, secret FROM lockstep_rooms JOIN lockstep_leases ON id = lease
             WHERE name = $1 AND expires_at >= {now}",
        );
        self.sibling(query.bind(room)).await
    }

    /// The relay that answers quick matches, unless that is this one. It is the oldest, so that
    /// two players who ask at once are sent to one room.
    pub(crate) async fn matchmaker(&self) -> Result<Option<Sibling>, Reason> {
        let oldest =
            "SELECT id, address, secret FROM lockstep_leases WHERE expires_at >= {now} ORDER BY started_at, id LIMIT 1";
        self.sibling(self.query(oldest)).await
    }

    /// Takes `room` and reads it, unless another relay has it.
    pub(crate) async fn claim(&self, room: &str) -> Result<Claimed, Reason> {
        // This relay may have closed the room a moment ago.
        let (receipt, flushed) = oneshot::channel();
        self.writer.send(Request::Flush(room.to_owned(), receipt), true);
        let _ = tokio::time::timeout(QUERY_TIMEOUT, flushed).await.map_err(|_| Reason::StoreUnavailable)?;

        let lease = self.lease()?.id;
        let evict = self.query(
            "DELETE FROM lockstep_leases
             WHERE expires_at < {now} AND id <> $1 AND id = (SELECT lease FROM lockstep_rooms WHERE name = $2)",
        );
        self.fetch(evict.bind(lease).bind(room), |_| Ok(())).await?;
        // A room that is deleted and created again starts from the clock, above any fence that it had.
        let take = self.query(
            "INSERT INTO lockstep_rooms AS room (name, lease, fence, written_at) VALUES ($1, $2, {now}, {now})
             ON CONFLICT (name) DO UPDATE SET lease = $2, fence = room.fence + 1, summary = NULL
             WHERE room.lease IS NULL OR room.lease = $2
             RETURNING fence, listing",
        );
        let taken = self.fetch(take.bind(room).bind(lease), |row| Ok((row.try_get(0)?, row.try_get(1)?))).await?;
        let (fence, listing): (i64, Option<String>) = taken.into_iter().next().ok_or(Reason::RoomMoving)?;
        let tenure = Tenure::new(Claim::new(room, lease, fence), self.writer.clone());

        let read = async {
            let _permit = self.game_readers.acquire().await;
            read_game(&self.store.database, &mut *self.pool.acquire().await?, room).await
        };
        let game = within(READ_GAME_TIMEOUT, read).await.map_err(|error| self.report(&error))?;
        if game.is_none() && self.is_full.load(Ordering::Relaxed) {
            return Err(Reason::Denied("the relay's store is full, so it takes no new room".into()));
        }
        Ok(Claimed { tenure, game, listing: listing.and_then(|json| serde_json::from_str(&json).ok()) })
    }

    /// Lets whichever relay opens `room` know how quick match has listed it.
    pub(crate) async fn promise(&self, room: &str, listing: &Listing) -> Result<(), Reason> {
        let query = self.query(
            "INSERT INTO lockstep_rooms (name, fence, written_at, listing) VALUES ($1, {now}, {now}, $2) ON CONFLICT DO NOTHING",
        );
        self.fetch(query.bind(room).bind(serde_json::json!(listing).to_string()), |_| Ok(())).await.map(drop)
    }

    /// Of the open rooms of every relay, by name.
    pub(crate) async fn summaries(&self) -> Result<Vec<(String, Vec<u8>)>, Reason> {
        let query = self.query(
            "SELECT name, summary FROM lockstep_leases JOIN lockstep_rooms ON lease = id
             WHERE expires_at >= {now} AND length(summary) > 0",
        );
        self.fetch(query, |row| Ok((row.try_get(0)?, row.try_get(1)?))).await
    }

    pub(crate) async fn sweep_for_ever(&self) {
        loop {
            match sweep::sweep(&self.store, &self.pool, &self.metrics).await {
                Ok(bytes) => {
                    let is_full = bytes >= self.store.max_bytes;
                    if is_full {
                        tracing::error!(bytes, "the store is at its limit, and new rooms are refused");
                    }
                    self.is_full.store(is_full, Ordering::Relaxed);
                }
                Err(error) => _ = self.report(&error.into()),
            }
            tokio::time::sleep(sweep::interval(&self.store)).await;
        }
    }

    fn lease(&self) -> Result<Lease, Reason> {
        self.writer.lease.borrow().clone().filter(Lease::is_valid).ok_or(Reason::StoreUnavailable)
    }

    fn query(&self, sql: &str) -> Query<'static> {
        self.store.database.query(sql)
    }

    async fn sibling(&self, query: Query<'_>) -> Result<Option<Sibling>, Reason> {
        let own = self.lease()?.id;
        let read = |row: &AnyRow| Ok((row.try_get(0)?, Sibling { address: row.try_get(1)?, secret: row.try_get(2)? }));
        let found: Vec<(i64, Sibling)> = self.fetch(query, read).await?;
        Ok(found.into_iter().find_map(|(lease, sibling)| (lease != own).then_some(sibling)))
    }

    /// It reads every row, as SQLite commits a statement only after its last.
    async fn fetch<T>(&self, query: Query<'_>, read: fn(&AnyRow) -> Result<T, sqlx::Error>) -> Result<Vec<T>, Reason> {
        self.lease()?;
        let rows = async { query.fetch_all(&self.pool).await?.iter().map(read).collect::<Result<_, _>>() };
        within(QUERY_TIMEOUT, rows).await.map_err(|error| self.report(&error))
    }

    /// Logs `error`, and gives what to tell a peer.
    pub(crate) fn report(&self, error: &StoreError) -> Reason {
        tracing::error!(%error, "cannot use the store");
        self.metrics.errors.inc();
        match error {
            StoreError::Game(error) => Reason::Denied(error.to_string()),
            _ => Reason::StoreUnavailable,
        }
    }
}
