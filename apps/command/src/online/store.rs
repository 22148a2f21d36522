//! The options of `lockstep relay` for a store.

use std::time::Duration;

use lockstep_relay::{Store, StoreError, StoredGameError};

use crate::failure::Failure;

pub const URL_VARIABLE: &str = "LOCKSTEP_STORE";
const MEGABYTE: u64 = 1_000_000;

#[derive(clap::Args)]
#[command(next_help_heading = "Stored rooms")]
#[group(id = "stored_rooms")]
pub struct Options {
    /// Keep rooms in a database, and share them with its other relays: sqlite:PATH or postgres://...
    #[arg(long, value_name = "URL", env = URL_VARIABLE, hide_env_values = true)]
    store: Option<String>,
    /// Keep a room for this many seconds after its last play [default: 604800, a week]
    #[arg(long, value_name = "N", value_parser = super::seconds, requires = "store")]
    keep_rooms: Option<Duration>,
    /// Refuse new rooms while the store holds this many megabytes [default: 10000]
    #[arg(long, value_name = "N", requires = "store")]
    max_store_mb: Option<u64>,
    /// Where the other relays reach this one, as HOST:PORT [default: where it listens]
    #[arg(long, value_name = "ADDR", requires = "store")]
    private_address: Option<String>,
}

impl Options {
    pub async fn open(&self) -> Result<Option<Store>, Failure> {
        let Some(url) = &self.store else { return Ok(None) };
        let store = Store::open(url).await.map_err(|error| failure(url, &error))?;
        let max_bytes = self.max_store_mb.map_or(Store::DEFAULT_MAX_BYTES, |most| most.saturating_mul(MEGABYTE));
        let store = store.keep_for(self.keep_rooms.unwrap_or(Store::DEFAULT_KEEP)).max_bytes(max_bytes);
        self.private_address
            .as_deref()
            .into_iter()
            .try_fold(store, Store::private_address)
            .map(Some)
            .map_err(Failure::bad_input)
    }
}

/// Only a file's URL is quoted, as a server's may hold a password.
pub fn failure(url: &str, error: &StoreError) -> Failure {
    let store = if url.starts_with("sqlite:") { url } else { "the store" };
    match error {
        StoreError::NewerSchema { .. } | StoreError::Game(StoredGameError::Newer) => {
            Failure::Incompatible(error.to_string())
        }
        StoreError::Database(cause) => Failure::bad_input(format!("cannot use {store}: {cause}")),
        _ => Failure::bad_input(error),
    }
}
