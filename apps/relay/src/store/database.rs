//! Connects to a store's database, and keeps its schema. All that differs between SQLite and PostgreSQL is here.

use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use sqlx::any::{AnyArguments, AnyConnectOptions, AnyPoolOptions};
use sqlx::migrate::{MigrateError, Migration, MigrationType, Migrator};
use sqlx::{Any, AnyConnection, AnyPool, AssertSqlSafe, ConnectOptions, Connection, SqlSafeStr, Transaction};

use super::error::StoreError;

/// A migration is never edited once it is released. A change is a new one at the end.
const MIGRATIONS: [(&str, &str); 1] = [("rooms", include_str!("migrations/1_rooms.sql"))];
const LATEST_SCHEMA: i64 = MIGRATIONS.len() as i64;
/// Relays that start at once on a new SQLite file all switch it to WAL, which waits for no lock.
const WAL_ATTEMPTS: u32 = 20;
const WAL_RETRY: Duration = Duration::from_millis(50);
const SQLITE_BUSY: &str = "5";

pub(crate) type Query<'a> = sqlx::query::Query<'a, Any, AnyArguments>;

#[derive(Clone)]
pub(crate) struct Database {
    options: AnyConnectOptions,
    dialect: &'static Dialect,
}

struct Dialect {
    feature: &'static str,
    is_built: bool,
    is_embedded: bool,
    /// Milliseconds since 1970.
    now: &'static str,
    blob: &'static str,
    begin_write: &'static str,
    /// It keeps other migrations out until its end.
    begin_migration: &'static str,
}

const SQLITE: Dialect = Dialect {
    feature: "sqlite",
    is_built: cfg!(feature = "sqlite"),
    is_embedded: true,
    now: "CAST(unixepoch('subsec') * 1000 AS INTEGER)",
    blob: "BLOB",
    begin_write: "BEGIN IMMEDIATE",
    begin_migration: "BEGIN IMMEDIATE",
};

const POSTGRES: Dialect = Dialect {
    feature: "postgres",
    is_built: cfg!(feature = "postgres"),
    is_embedded: false,
    now: "CAST(EXTRACT(EPOCH FROM statement_timestamp()) * 1000 AS BIGINT)",
    blob: "BYTEA",
    // A relay that freezes in a write must lose its locks before its lease ends.
    begin_write: "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '2s'",
    // The lock's number is "lockstep" in ASCII.
    begin_migration: "BEGIN; SET LOCAL client_min_messages = warning; SELECT pg_advisory_xact_lock(7813573191660758384)",
};

impl Database {
    pub(super) fn at(url: &str, may_create: bool) -> Result<Self, StoreError> {
        let (dialect, url) = match url.split_once(':') {
            Some(("sqlite", path)) => (&SQLITE, sqlite_url(path, may_create)?),
            Some(("postgres" | "postgresql", rest)) if rest.starts_with("//") => (&POSTGRES, url.to_owned()),
            _ => return Err(StoreError::Url("it starts with neither `sqlite:` nor `postgres://`".into())),
        };
        if !dialect.is_built {
            return Err(StoreError::NotBuilt(dialect.feature));
        }
        sqlx::any::install_default_drivers();
        let options: AnyConnectOptions = url.parse().map_err(|error| StoreError::Url(format!("{error}")))?;
        Ok(Self { options: options.disable_statement_logging(), dialect })
    }

    /// Whether all its relays are on this machine.
    pub(crate) fn is_embedded(&self) -> bool {
        self.dialect.is_embedded
    }

    pub(crate) async fn connect(&self) -> Result<AnyConnection, sqlx::Error> {
        self.options.connect().await
    }

    pub(crate) fn pool(&self, connections: u32) -> AnyPool {
        AnyPoolOptions::new().max_connections(connections).connect_lazy_with(self.options.clone())
    }

    /// The statement, in which `{now}` stands for the database's clock.
    pub(crate) fn query(&self, sql: &str) -> Query<'static> {
        sqlx::query(AssertSqlSafe(sql.replace("{now}", self.dialect.now)))
    }

    pub(crate) async fn begin<'a>(
        &self,
        connection: &'a mut AnyConnection,
    ) -> Result<Transaction<'a, Any>, sqlx::Error> {
        connection.begin_with(self.dialect.begin_write).await
    }

    /// Refuses a schema that this release cannot read, and changes nothing.
    pub(super) async fn require_schema(&self, connection: &mut AnyConnection) -> Result<(), StoreError> {
        let latest = sqlx::query_scalar("SELECT MAX(version) FROM lockstep_migrations").fetch_one(connection).await;
        match latest.map_err(|error| {
            StoreError::Database(format!("no relay seems to have used it: {}", StoreError::from(error)))
        })? {
            LATEST_SCHEMA => Ok(()),
            found if found > LATEST_SCHEMA => Err(StoreError::NewerSchema { found, known: LATEST_SCHEMA }),
            _ => Err(StoreError::Database("its schema is of an earlier release; start a relay on it first".into())),
        }
    }

    /// Brings the schema up to this release's.
    pub(super) async fn migrate(&self, connection: &mut AnyConnection) -> Result<(), StoreError> {
        if self.is_embedded() {
            use_write_ahead_log(connection).await?;
        }
        let migrations = MIGRATIONS.iter().zip(1..).map(|((name, sql), version)| {
            // A migration is known by its checksum, which must not depend on how git checked it out.
            let sql = AssertSqlSafe(sql.replace('\r', "").replace("BYTEA", self.dialect.blob)).into_sql_str();
            Migration::new(version, (*name).into(), MigrationType::Simple, sql, false)
        });
        let mut migrator = Migrator::with_migrations(migrations.collect());
        migrator.dangerous_set_table_name("lockstep_migrations");
        migrator.set_locking(false);

        let mut transaction = connection.begin_with(self.dialect.begin_migration).await?;
        migrator.run_direct(None, &mut *transaction, false).await.map_err(|error| match error {
            MigrateError::VersionMissing(found) => StoreError::NewerSchema { found, known: LATEST_SCHEMA },
            error => StoreError::Database(error.to_string()),
        })?;
        Ok(transaction.commit().await?)
    }
}

/// The path is taken as it is written, and sqlx wants it escaped.
fn sqlite_url(path: &str, may_create: bool) -> Result<String, StoreError> {
    let path = path.strip_prefix("//").unwrap_or(path);
    let file = std::path::absolute(path).ok().filter(|_| path != ":memory:");
    let file = file.ok_or_else(|| StoreError::Url("`sqlite:` must be followed by a file's path".into()))?;
    let escaped = percent_encode(file.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    Ok(format!("sqlite:{escaped}?mode={}", if may_create { "rwc" } else { "rw" }))
}

/// With it, readers and the writer do not wait for each other. The file keeps the setting.
async fn use_write_ahead_log(connection: &mut AnyConnection) -> Result<(), sqlx::Error> {
    let mut attempts = 0;
    loop {
        attempts += 1;
        match sqlx::raw_sql("PRAGMA journal_mode = WAL").execute(&mut *connection).await {
            Err(sqlx::Error::Database(error))
                if error.code().as_deref() == Some(SQLITE_BUSY) && attempts < WAL_ATTEMPTS =>
            {
                tokio::time::sleep(WAL_RETRY).await;
            }
            result => return result.map(drop),
        }
    }
}
