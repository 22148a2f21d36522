//! The statements that write many rooms in one transaction.

use std::collections::HashSet;
use std::sync::Arc;

use lockstep_net::RoomChanges;
use sqlx::any::AnyRow;
use sqlx::{AnyConnection, Row};

use tokio::time::Instant;

use super::lease::Claim;
use crate::inbox::Receipt;
use crate::store::database::{Database, Query};

/// A round trip for each room would take too long, and SQLite is slow to prepare many more than this.
const ROWS_PER_STATEMENT: usize = 64;

/// What is waiting to be written of one room.
pub(super) struct RoomWrite {
    pub(super) claim: Arc<Claim>,
    pub(super) since: Instant,
    pub(super) changes: Option<RoomChanges>,
    /// If it has changed. It is empty for a room that is of no concern to strangers.
    pub(super) summary: Option<Vec<u8>>,
    /// Whether the relay then gives the room up.
    pub(super) is_last: bool,
    /// Each is answered once it is written.
    pub(super) receipts: Vec<Receipt>,
}

impl RoomWrite {
    pub(super) fn size(&self) -> usize {
        self.changes.as_ref().map_or(0, RoomChanges::size) + self.summary.as_ref().map_or(0, Vec::len)
    }

    pub(super) fn merge(&mut self, later: Self) {
        later.changes.into_iter().for_each(|changes| RoomChanges::merge(&mut self.changes, changes));
        self.summary = later.summary.or(self.summary.take());
        self.is_last |= later.is_last;
        self.receipts.extend(later.receipts);
    }
}

/// Writes the rooms whose claims still hold, and gives their names.
pub(super) async fn write(
    database: &Database,
    connection: &mut AnyConnection,
    writes: &[&RoomWrite],
) -> Result<HashSet<String>, sqlx::Error> {
    let mut statements = Statements { database, connection };
    let heads = "WITH new (room, claimed_lease, claimed_fence, new_summary, new_head, new_bytes) AS (VALUES {rows})
        UPDATE lockstep_rooms SET summary = COALESCE(new_summary, summary), head = COALESCE(new_head, head),
            bytes = COALESCE(new_bytes, bytes),
            written_at = CASE WHEN new_head IS NULL THEN written_at ELSE {now} END
        FROM new WHERE name = room AND lease = claimed_lease AND fence = claimed_fence RETURNING name";
    let written = statements.run(heads, 6, writes, |query, RoomWrite { claim, summary, changes, .. }| {
        let (head, bytes) = changes.as_ref().map(|changes| (changes.head.clone(), changes.room_bytes as i64)).unzip();
        query.bind(&claim.room).bind(claim.lease).bind(claim.fence).bind(summary.clone()).bind(head).bind(bytes)
    });
    let owned = written.await?.iter().map(|row| row.try_get(0)).collect::<Result<HashSet<String>, _>>()?;

    // Those rows are now locked, so the rest needs no fence.
    let (mut new_games, mut stored, mut deleted, mut released) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for write in writes.iter().filter(|write| owned.contains(&write.claim.room)) {
        let room = write.claim.room.as_str();
        released.extend(write.is_last.then_some(room));
        let Some(changes) = &write.changes else { continue };
        new_games.extend(changes.is_new_game.then_some(room));
        for (number, part) in &changes.parts {
            match part {
                Some(bytes) => stored.push((room, *number, bytes)),
                None => deleted.push((room, *number)),
            }
        }
    }
    let clear = "DELETE FROM lockstep_parts WHERE room IN (VALUES {rows})";
    statements.run(clear, 1, &new_games, |query, room| query.bind(*room)).await?;
    let delete = "DELETE FROM lockstep_parts WHERE (room, number) IN (SELECT * FROM (VALUES {rows}) AS deleted)";
    statements.run(delete, 2, &deleted, |query, (room, number)| query.bind(*room).bind(number)).await?;
    let store = "INSERT INTO lockstep_parts (room, number, bytes) VALUES {rows}
        ON CONFLICT (room, number) DO UPDATE SET bytes = excluded.bytes";
    statements
        .run(store, 3, &stored, |query, (room, number, bytes)| query.bind(*room).bind(number).bind(*bytes))
        .await?;
    let release = "UPDATE lockstep_rooms SET lease = NULL, summary = NULL WHERE name IN (VALUES {rows})";
    statements.run(release, 1, &released, |query, room| query.bind(*room)).await?;
    Ok(owned)
}

struct Statements<'a> {
    database: &'a Database,
    connection: &'a mut AnyConnection,
}

impl Statements<'_> {
    /// Runs `sql` for all of `rows`, some at a time in place of `{rows}`. `bind` gives a row's `columns` values.
    async fn run<T>(
        &mut self,
        sql: &str,
        columns: usize,
        rows: &[T],
        bind: fn(Query<'static>, &T) -> Query<'static>,
    ) -> Result<Vec<AnyRow>, sqlx::Error> {
        let mut returned = Vec::new();
        for rows in rows.chunks(ROWS_PER_STATEMENT) {
            let parameters: Vec<_> = (1..=rows.len() * columns).map(|number| format!("${number}")).collect();
            let tuples: Vec<_> = parameters.chunks(columns).map(|row| format!("({})", row.join(", "))).collect();
            let query = self.database.query(&sql.replace("{rows}", &tuples.join(", ")));
            returned.extend(rows.iter().fold(query, bind).fetch_all(&mut *self.connection).await?);
        }
        Ok(returned)
    }
}
