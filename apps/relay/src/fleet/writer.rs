//! The one thread that renews the relay's lease and writes its rooms. It does both in one transaction, so a relay
//! that cannot write has no lease either.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::time::Duration;

use sqlx::AnyConnection;
use tokio::sync::{Notify, mpsc, watch};
use tokio::time::{Instant, sleep_until, timeout_at};

use super::batch::{self, RoomWrite};
use super::lease::{LEASE, Lease, VALIDITY};
use crate::inbox::Receipt;
use crate::metrics::StoreMetrics;
use crate::store::database::Database;
use crate::store::error::{StoreError, within};

/// Each batch has only the rooms that have come due since the last, so the work is spread out.
const WRITE_INTERVAL: Duration = Duration::from_millis(100);
/// With nothing to write, or after a failure.
const RENEWAL_INTERVAL: Duration = Duration::from_millis(500);
const WRITE_TIMEOUT: Duration = Duration::from_secs(10);
/// A transaction takes no more rooms once it has this much, so that it ends well within the lease.
const BATCH_BYTES: usize = 4 << 20;
/// A room whose write is left out of the batches for this long is stopped, so that the store never lacks much.
const MAX_LAG: Duration = Duration::from_millis(1_500);

pub(super) enum Request {
    Write(RoomWrite),
    /// It is answered or dropped once nothing of this room is waiting.
    Flush(String, Receipt),
    /// Write what is waiting, and give the lease up.
    Resign,
}

/// The way to the writer.
#[derive(Clone)]
pub(super) struct WriterHandle {
    requests: mpsc::UnboundedSender<Request>,
    urgency: Arc<Notify>,
    pub(super) lease: watch::Receiver<Option<Lease>>,
}

pub(super) struct Writer {
    database: Database,
    /// Where other relays reach this one.
    address: String,
    metrics: StoreMetrics,
    requests: mpsc::UnboundedReceiver<Request>,
    urgency: Arc<Notify>,
    lease: watch::Sender<Option<Lease>>,
    connection: Option<AnyConnection>,
    waiting: HashMap<String, RoomWrite>,
    is_resigning: bool,
    /// Why the last write failed.
    failure: Option<StoreError>,
}

impl WriterHandle {
    /// One that `is_urgent` does not wait for the next batch's time.
    pub(super) fn send(&self, request: Request, is_urgent: bool) {
        // Once the writer has resigned, the relay owns nothing.
        let _ = self.requests.send(request);
        if is_urgent {
            self.urgency.notify_one();
        }
    }
}

impl Writer {
    pub(super) fn new(database: Database, address: String, metrics: StoreMetrics) -> (Self, WriterHandle) {
        let ((sender, requests), lease) = (mpsc::unbounded_channel(), watch::Sender::new(None));
        let handle = WriterHandle { requests: sender, urgency: Arc::default(), lease: lease.subscribe() };
        let writer = Self {
            database,
            address,
            metrics,
            requests,
            urgency: Arc::clone(&handle.urgency),
            lease,
            connection: None,
            waiting: HashMap::new(),
            is_resigning: false,
            failure: None,
        };
        (writer, handle)
    }

    /// It has a thread of its own, so that a batch delays no turn, and busy rooms delay no renewal.
    pub(super) fn spawn(self) -> std::io::Result<()> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        std::thread::Builder::new().name("lockstep-store".into()).spawn(move || runtime.block_on(self.run())).map(drop)
    }

    async fn run(mut self) {
        let mut renew_at = Instant::now();
        while !(self.is_resigning && self.lease.borrow().is_none()) {
            let started = Instant::now();
            self.take_requests();
            if self.has_work() || started >= renew_at {
                self.write(started).await;
                renew_at = started + RENEWAL_INTERVAL;
            }
            if self.failure.is_some() {
                sleep_until(renew_at).await;
            } else if !self.has_work() {
                let _ = timeout_at(started + WRITE_INTERVAL, self.urgency.notified()).await;
            }
        }
    }

    fn has_work(&self) -> bool {
        !self.waiting.is_empty() || self.is_resigning || self.lease.borrow().is_none() || self.failure.is_some()
    }

    fn take_requests(&mut self) {
        // The relay may have been dropped in place of being stopped.
        self.is_resigning |= self.requests.is_closed();
        while let Ok(request) = self.requests.try_recv() {
            match request {
                // What follows a write that was refused must not reach the room's next claim.
                Request::Write(write) if write.claim.is_fenced() => {}
                Request::Write(write) => match self.waiting.entry(write.claim.room.clone()) {
                    Entry::Occupied(mut earlier) => earlier.get_mut().merge(write),
                    Entry::Vacant(place) => _ = place.insert(write),
                },
                Request::Flush(room, receipt) => {
                    if let Some(write) = self.waiting.get_mut(&room) {
                        write.receipts.push(receipt);
                    }
                }
                Request::Resign => self.is_resigning = true,
            }
        }
    }

    /// Tries one transaction. What it could not write stays waiting.
    async fn write(&mut self, started: Instant) {
        let failure = within(WRITE_TIMEOUT, self.commit_batch(started)).await.err();
        self.metrics.write_seconds.observe(started.elapsed().as_secs_f64());
        match &failure {
            Some(error) if failure != self.failure => {
                tracing::error!(%error, "cannot write to the store; rooms stop until that works again");
            }
            None if self.failure.is_some() => tracing::info!("the store works again"),
            _ => {}
        }
        self.metrics.errors.inc_by(failure.is_some().into());
        self.failure = failure;
    }

    async fn commit_batch(&mut self, started: Instant) -> Result<(), StoreError> {
        // It is put back only if all goes well.
        let mut connection = match self.connection.take() {
            Some(connection) => connection,
            None => self.database.connect().await?,
        };
        let mut transaction = self.database.begin(&mut connection).await?;
        let Some(mut lease) = self.renew_lease(&mut transaction).await? else {
            tracing::warn!("the lease ran out, and other relays may have taken its rooms");
            self.lease.send_replace(None);
            return Ok(());
        };
        let writes = self.next_batch();
        let owned = batch::write(&self.database, &mut transaction, &writes).await?;
        let is_last = self.is_resigning && writes.len() == self.waiting.len();
        if is_last {
            let resign = self.database.query("DELETE FROM lockstep_leases WHERE id = $1").bind(lease.id);
            resign.execute(&mut *transaction).await?;
        }
        transaction.commit().await?;

        for room in Vec::from_iter(writes.iter().map(|write| write.claim.room.clone())) {
            self.on_written(&room, owned.contains(&room));
        }
        self.waiting.values().filter(|write| write.since.elapsed() > MAX_LAG).for_each(|write| write.claim.on_behind());
        lease.valid_until = started + VALIDITY;
        self.lease.send_replace((!is_last).then_some(lease));
        self.connection = Some(connection);
        Ok(())
    }

    /// With no lease it takes a new one. It gives none if another relay has deleted the one that it had.
    async fn renew_lease(&mut self, connection: &mut AnyConnection) -> Result<Option<Lease>, StoreError> {
        let (held, lease_ms) = (self.lease.borrow().clone(), LEASE.as_millis() as i64);
        if let Some(lease) = held {
            let renew = self.database.query("UPDATE lockstep_leases SET expires_at = {now} + $1 WHERE id = $2");
            let renewed = renew.bind(lease_ms).bind(lease.id).execute(connection).await?;
            return Ok((renewed.rows_affected() > 0).then_some(lease));
        }
        let random = || getrandom::u64().map_err(|error| StoreError::Database(format!("no entropy: {error}")));
        let (id, secret) = (random()?.cast_signed(), format!("{:016x}{:016x}", random()?, random()?));
        let insert = self.database.query(
            "INSERT INTO lockstep_leases (id, address, secret, started_at, expires_at) VALUES ($1, $2, $3, {now}, {now} + $4)",
        );
        insert.bind(id).bind(&self.address).bind(&secret).bind(lease_ms).execute(connection).await?;
        Ok(Some(Lease { id, secret, valid_until: Instant::now() }))
    }

    /// The smallest, so that one client's large rooms hold up nobody else's.
    fn next_batch(&self) -> Vec<&RoomWrite> {
        let mut writes: Vec<_> = self.waiting.values().collect();
        writes.sort_by_cached_key(|write| write.size());
        let mut bytes = 0;
        writes.retain(|write| {
            let has_space = bytes < BATCH_BYTES;
            bytes += write.size();
            has_space
        });
        writes
    }

    fn on_written(&mut self, room: &str, is_owned: bool) {
        let Some(write) = self.waiting.remove(room) else { return };
        if !is_owned {
            tracing::warn!(?room, "the store refuses a write: the room has been deleted, or has another owner");
            self.metrics.fenced.inc();
            write.claim.on_fenced();
            return;
        }
        self.metrics.writes.inc();
        self.metrics.written_bytes.inc_by(write.size() as u64);
        for receipt in write.receipts {
            // Whoever asked may have given up.
            let _ = receipt.send(Ok(true));
        }
    }
}
