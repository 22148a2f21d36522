//! The database that keeps rooms, as its operator sees it. What a running relay does with it is in `fleet`.

pub(crate) mod database;
pub(crate) mod error;

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use axum::http::uri::Authority;
use database::Database;
use error::{StoreError, within};
use lockstep_net::{GameOverview, StoredGame, StoredGameError};
use sqlx::any::AnyRow;
use sqlx::{AnyConnection, Connection, Row};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// A database in which rooms outlive their players and their relays. Give it to [`Relay::store`](crate::Relay::store).
///
/// Relays that share one are a fleet: each takes any room's connections.
#[derive(Clone)]
#[must_use]
#[doc(alias = "database", alias = "persistence", alias = "cluster")]
pub struct Store {
    pub(crate) database: Database,
    pub(crate) keep_for: Duration,
    pub(crate) max_bytes: u64,
    pub(crate) private_address: Option<String>,
}

/// A room in a [`Store`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StoredRoom {
    /// It is a stranger's text.
    pub name: String,
    /// Its game, if that can be read.
    pub game: Result<GameOverview, StoredGameError>,
    /// Its size, without the database's own overhead.
    pub bytes: u64,
    /// When it last changed, by the database's clock.
    pub written_at: SystemTime,
    /// The private address of the relay that it is open on.
    pub relay: Option<String>,
}

impl Store {
    /// How long a room waits, unless [`keep_for`](Self::keep_for) says otherwise: a week.
    pub const DEFAULT_KEEP: Duration = Duration::from_secs(7 * 24 * 60 * 60);
    /// What it holds, unless [`max_bytes`](Self::max_bytes) says otherwise: 10 GB.
    pub const DEFAULT_MAX_BYTES: u64 = 10_000_000_000;

    /// Connects to `sqlite:PATH` or `postgres://…`, and creates or migrates the schema. Each needs the cargo
    /// feature of its name. It keeps no connection, so it may be used on another runtime afterwards.
    ///
    /// # Errors
    ///
    /// It refuses a schema of a later release, and changes nothing in it.
    pub async fn open(url: &str) -> Result<Self, StoreError> {
        let store = Self::of(Database::at(url, true)?);
        store.connected(async |connection| store.database.migrate(connection).await).await?;
        Ok(store)
    }

    /// The same for one that a relay has used. It creates nothing and migrates nothing.
    pub async fn open_existing(url: &str) -> Result<Self, StoreError> {
        let store = Self::of(Database::at(url, false)?);
        store.connected(async |connection| store.database.require_schema(connection).await).await?;
        Ok(store)
    }

    fn of(database: Database) -> Self {
        Self { database, keep_for: Self::DEFAULT_KEEP, max_bytes: Self::DEFAULT_MAX_BYTES, private_address: None }
    }

    /// Sets how long a room waits after its last play before it is deleted. In a fleet the shortest holds.
    #[doc(alias = "ttl", alias = "retention")]
    pub fn keep_for(self, keep_for: Duration) -> Self {
        Self { keep_for, ..self }
    }

    /// Sets the size past which new rooms are refused. Each room counts as at least 4 KiB.
    pub fn max_bytes(self, max_bytes: u64) -> Self {
        Self { max_bytes, ..self }
    }

    /// Sets the `HOST:PORT` at which the other relays reach this one. By default that is where it listens,
    /// or the loopback address if it listens on every interface.
    pub fn private_address(self, address: &str) -> Result<Self, StoreError> {
        let is_whole =
            |parsed: &Authority| parsed.port().is_some() && !parsed.host().is_empty() && !address.contains('@');
        let parsed = address.parse().ok().filter(is_whole).ok_or_else(|| StoreError::Address(address.to_owned()))?;
        Ok(Self { private_address: Some(parsed.to_string()), ..self })
    }

    /// The rooms that have a game, by name.
    pub async fn rooms(&self) -> Result<Vec<StoredRoom>, StoreError> {
        let query = self.database.query(
            "SELECT name, head, config.bytes, room.bytes, written_at, address FROM lockstep_rooms room
             LEFT JOIN lockstep_parts config ON config.room = name AND number = $1
             LEFT JOIN lockstep_leases lease ON lease.id = room.lease AND expires_at >= {now}
             WHERE head IS NOT NULL",
        );
        let rows =
            self.connected(async |connection| Ok(query.bind(GameOverview::PART).fetch_all(connection).await?)).await?;
        let mut rooms = rows.iter().map(stored_room).collect::<Result<Vec<_>, _>>()?;
        rooms.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(rooms)
    }

    /// A room's game as far as it is stored, if it has one. The room may be in play meanwhile.
    pub async fn game(&self, room: &str) -> Result<Option<StoredGame>, StoreError> {
        self.connected(async |connection| read_game(&self.database, connection, room).await).await
    }

    /// Deletes a room, and says whether there was one. Peers that are still in it create it again.
    pub async fn delete(&self, room: &str) -> Result<bool, StoreError> {
        let query = self.database.query("DELETE FROM lockstep_rooms WHERE name = $1 AND head IS NOT NULL").bind(room);
        self.connected(async |connection| Ok(query.execute(connection).await?.rows_affected() > 0)).await
    }

    /// The connection is closed and not just dropped, so that SQLite tidies its files before a program exits.
    async fn connected<T>(
        &self,
        work: impl AsyncFnOnce(&mut AnyConnection) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        let mut connection = within(CONNECT_TIMEOUT, self.database.connect()).await?;
        let result = work(&mut connection).await;
        let closed = connection.close().await;
        result.and_then(|value| Ok(closed.map(|()| value)?))
    }
}

fn stored_room(row: &AnyRow) -> Result<StoredRoom, sqlx::Error> {
    let (head, config): (Vec<u8>, Option<Vec<u8>>) = (row.try_get(1)?, row.try_get(2)?);
    let count = |column: usize| row.try_get::<i64, _>(column).map(i64::unsigned_abs);
    Ok(StoredRoom {
        name: row.try_get(0)?,
        game: GameOverview::read(&head, &config.unwrap_or_default()),
        bytes: count(3)?,
        written_at: SystemTime::UNIX_EPOCH + Duration::from_millis(count(4)?),
        relay: row.try_get(5)?,
    })
}

/// It is one statement, so that the head and the parts are of one moment.
pub(crate) async fn read_game(
    database: &Database,
    connection: &mut AnyConnection,
    room: &str,
) -> Result<Option<StoredGame>, StoreError> {
    let query = database.query(
        "SELECT number, bytes FROM lockstep_parts WHERE room = $1
         UNION ALL SELECT NULL, head FROM lockstep_rooms WHERE name = $1 AND head IS NOT NULL",
    );
    let (mut head, mut parts) = (None::<Vec<u8>>, BTreeMap::new());
    for row in query.bind(room).fetch_all(connection).await? {
        match row.try_get(0)? {
            Some(number) => _ = parts.insert(number, row.try_get(1)?),
            None => head = Some(row.try_get(1)?),
        }
    }
    Ok(head.map(|head| StoredGame::read(&head, parts)).transpose()?)
}
