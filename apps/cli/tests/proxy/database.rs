//! A store of either kind, and the commands that read it.

use std::process::Command;

use lockstep_bench::Postgres;
use serde_json::Value;
use tempfile::TempDir;

use crate::processes::{Process, Relay, wait_until};

pub struct Database {
    pub url: String,
    pub server: Option<Postgres>,
    folder: TempDir,
}

/// Runs a command that must end well, and gives its report.
#[track_caller]
pub fn run(args: &[&str]) -> Value {
    let (status, stdout) = Process::lockstep(args).finish();
    assert_eq!(status, Some(0), "{args:?}: {stdout}");
    serde_json::from_str(&stdout).unwrap()
}

impl Database {
    pub fn sqlite() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { url: format!("sqlite:{}", folder.path().join("rooms.db").display()), server: None, folder }
    }

    pub fn postgres() -> Self {
        let server = Postgres::create();
        Self { url: server.url(), server: Some(server), folder: tempfile::tempdir().unwrap() }
    }

    pub fn file(&self, name: &str) -> String {
        self.folder.path().join(name).display().to_string()
    }

    pub fn relay(&self, listen: &str) -> Relay {
        Relay::start(listen, &["--store", &self.url, "--datagrams", "127.0.0.1:0"])
    }

    /// What `statement` gives, by the database's own client.
    pub fn query(&self, statement: &str) -> String {
        let Some(server) = &self.server else {
            let mut sqlite = Command::new("sqlite3");
            sqlite.args(["-cmd", ".timeout 60000", &self.file("rooms.db"), statement]);
            let (status, stdout) = Process::start(&mut sqlite).finish();
            assert_eq!(status, Some(0));
            return stdout.trim().to_owned();
        };
        server.query(statement)
    }

    /// Whether a write would have to wait for a process that is in the middle of one. PostgreSQL ends such a write itself.
    pub fn is_locked(&self) -> bool {
        let mut sqlite = Command::new("sqlite3");
        sqlite.args(["-cmd", ".timeout 500", &self.file("rooms.db"), "BEGIN IMMEDIATE"]);
        self.server.is_none() && Process::start(&mut sqlite).finish().0 != Some(0)
    }

    /// Its entry in `lockstep rooms`, or null.
    pub fn room(&self, name: &str) -> Value {
        let rooms = run(&["rooms", "--store", &self.url]);
        rooms["rooms"].as_array().unwrap().iter().find(|room| room["name"] == name).cloned().unwrap_or_default()
    }

    /// The room's replay as JSON, once no relay has it. It must meet the stored verdicts, and verify.
    #[track_caller]
    pub fn export(&self, room: &str) -> Value {
        wait_until("the room is given up", || self.room(room)["state"] == "waiting");
        let path = self.file("export.json");
        let export = run(&["rooms", "export", room, &path, "--store", &self.url]);
        assert!(export["met"] == true && export["verdicts"].as_u64() > Some(0), "{export}");
        assert_eq!(run(&["verify", &path])["met"], true);
        serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
    }
}

/// A bot's checks must all be those of `replay`, and each of its inputs must be there once.
#[track_caller]
pub fn assert_played_in(replay: &Value, report: &Value) {
    let checks = replay["checks"].as_array().unwrap();
    assert!(report["checks"].as_array().unwrap().iter().all(|check| checks.contains(check)), "another game: {report}");
    // A replay leaves out the player of an entry if that is player 0.
    let is_own =
        |entry: &&Value| report["player"] == entry["player"].as_u64().unwrap_or(0) && entry.get("input").is_some();
    assert_eq!(report["inputs_sent"], replay["inputs"].as_array().unwrap().iter().filter(is_own).count(), "{report}");
}
