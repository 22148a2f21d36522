//! Relays as docs/deployment.md deploys them, as real processes: behind HAProxy, on SQLite and on PostgreSQL.
//!
//! It needs those programs and the first release's command, so it runs only by name: `cargo xtask proxy-test`.
#![cfg(target_os = "linux")]

/// Makes a test of each function for each database.
macro_rules! on_both_databases {
    ($($test:ident),* $(,)?) => {
        $(mod $test {
            #[test]
            fn sqlite() {
                super::$test(&crate::database::Database::sqlite());
            }

            #[test]
            fn postgres() {
                super::$test(&crate::database::Database::postgres());
            }
        })*
    };
}

mod chaos;
mod database;
mod haproxy;
#[path = "../cli/online/processes.rs"]
mod processes;
mod with_store;
mod without_store;
