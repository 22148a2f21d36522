use std::time::Duration;

use lockstep_net::StoredGameError;

/// Why a [`Store`](crate::Store) cannot be used. None of it quotes the URL, which may hold a password.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum StoreError {
    /// The URL cannot be read.
    #[error("the store's URL is wrong: {0}; give sqlite:PATH or postgres://USER:PASSWORD@HOST/DATABASE")]
    Url(String),
    /// The cargo feature of this name is off.
    #[error("this build lacks that kind of store; build it with `--features {0}`")]
    NotBuilt(&'static str),
    /// The text is no address for [`Store::private_address`](crate::Store::private_address).
    #[error("{0:?} is not an address at which other relays can reach this one; give HOST:PORT")]
    Address(String),
    /// A later release has migrated the database.
    #[error("the store has version {found} of the schema, and this release knows only {known}; use a later release")]
    #[non_exhaustive]
    NewerSchema { found: i64, known: i64 },
    /// The database has failed, in its own words.
    #[error("{0}")]
    Database(String),
    /// A room's game cannot be read.
    #[error(transparent)]
    Game(#[from] StoredGameError),
}

// For this crate alone: sqlx is not part of its API.
#[doc(hidden)]
impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        Self::Database(error.as_database_error().map_or_else(|| error.to_string(), |error| error.message().to_owned()))
    }
}

/// The result of `work`, unless the database takes longer than `limit` over it.
pub(crate) async fn within<T, E: Into<StoreError>>(
    limit: Duration,
    work: impl Future<Output = Result<T, E>>,
) -> Result<T, StoreError> {
    let too_slow = |_| StoreError::Database(format!("the database has not answered in {limit:?}"));
    tokio::time::timeout(limit, work).await.map_err(too_slow)?.map_err(Into::into)
}
