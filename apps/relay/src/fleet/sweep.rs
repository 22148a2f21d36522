//! Deletes what has waited long enough, and measures what is left.

use std::time::Duration;

use sqlx::{AnyPool, Row};
use tokio::time::{Instant, sleep};

use crate::metrics::StoreMetrics;
use crate::store::Store;

/// How long a lease that has run out, or a room that never got a game, is left. A relay that
/// could not reach the store for less than this still writes the turns that it had.
const GRACE: Duration = Duration::from_secs(60);
/// What a room counts as at least, for its rows and their indexes.
const MIN_ROOM_BYTES: i64 = 4 << 10;

pub(super) fn interval(store: &Store) -> Duration {
    (store.keep_for / 4).clamp(Duration::from_secs(1), GRACE)
}

/// Gives the bytes that the store then holds.
pub(super) async fn sweep(store: &Store, pool: &AnyPool, metrics: &StoreMetrics) -> Result<u64, sqlx::Error> {
    let millis = |time: Duration| i64::try_from(time.as_millis()).unwrap_or(i64::MAX);
    let leases = store.database.query("DELETE FROM lockstep_leases WHERE expires_at < {now} - $1");
    leases.bind(millis(GRACE)).execute(pool).await?;

    let is_old = "lease IS NULL AND written_at < {now} - CASE WHEN head IS NULL THEN $1 ELSE $2 END";
    let query = |sql: String| store.database.query(&sql).bind(millis(GRACE)).bind(millis(store.keep_for));
    // On SQLite a delete holds up every relay's writes, so each takes one room and scans nothing.
    for room in query(format!("SELECT name FROM lockstep_rooms WHERE {is_old}")).fetch_all(pool).await? {
        let started = Instant::now();
        let delete = query(format!("DELETE FROM lockstep_rooms WHERE {is_old} AND name = $3"));
        metrics.swept.inc_by(delete.bind(room.try_get::<String, _>(0)?).execute(pool).await?.rows_affected());
        sleep(started.elapsed()).await;
    }

    let totals = store.database.query(
        "SELECT COUNT(*), CAST(COALESCE(SUM(CASE WHEN bytes > $1 THEN bytes ELSE $1 END), 0) AS BIGINT)
         FROM lockstep_rooms WHERE head IS NOT NULL",
    );
    let totals = totals.bind(MIN_ROOM_BYTES).fetch_one(pool).await?;
    let bytes: i64 = totals.try_get(1)?;
    metrics.rooms.set(totals.try_get(0)?);
    metrics.bytes.set(bytes);
    Ok(bytes.unsigned_abs())
}
