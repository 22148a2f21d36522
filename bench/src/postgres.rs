use std::net::TcpListener;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

/// PostgreSQL will not run as root.
const NOBODY: u32 = 65_534;

/// A PostgreSQL server with its default settings, in a temporary folder and on loopback, until it is dropped.
/// It is Debian's if that is installed, and else the one on the `PATH`. Every failure is a panic.
pub struct Postgres {
    folder: TempDir,
    port: u16,
    user: Option<u32>,
}

impl Postgres {
    /// Creates one, and starts it.
    pub fn create() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let user = (folder.path().metadata().unwrap().uid() == 0).then_some(NOBODY);
        std::os::unix::fs::chown(&folder, user, user).unwrap();
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let server = Self { folder, port, user };
        run(server.program("initdb").args([
            "--username=relay",
            "--auth=trust",
            "--encoding=UTF8",
            "--no-locale",
            "--no-sync",
        ]));
        server.start();
        server
    }

    /// For `--store`.
    pub fn url(&self) -> String {
        format!("postgres://relay@127.0.0.1:{}/postgres", self.port)
    }

    /// Starts it again after a [`crash`](Self::crash).
    pub fn start(&self) {
        let options = format!("-c listen_addresses=127.0.0.1 -c port={} -c unix_socket_directories=", self.port);
        run(self.program("pg_ctl").args(["start", "--log=server.log", "--options", &options]));
    }

    /// Stops it with no checkpoint.
    pub fn crash(&self) {
        run(&mut self.stop_command());
    }

    /// What `statement` gives, as text.
    pub fn query(&self, statement: &str) -> String {
        run(self.program("psql").args([
            "--no-psqlrc",
            "--tuples-only",
            "--no-align",
            "--command",
            statement,
            &self.url(),
        ]))
    }

    /// Of its main process, whose children the others are.
    pub fn process_id(&self) -> u32 {
        let file = std::fs::read_to_string(self.folder.path().join("data/postmaster.pid")).unwrap();
        file.lines().next().unwrap().parse().unwrap()
    }

    fn stop_command(&self) -> Command {
        let mut command = self.program("pg_ctl");
        command.args(["stop", "--mode=immediate"]);
        command
    }

    fn program(&self, name: &str) -> Command {
        let versions = Path::new("/usr/lib/postgresql").read_dir().into_iter().flatten().flatten();
        let path = versions.map(|version| version.path().join("bin").join(name)).filter(|path| path.exists()).max();
        let mut command = Command::new(path.unwrap_or_else(|| PathBuf::from(name)));
        command.current_dir(&self.folder).env("PGDATA", "data");
        if let Some(user) = self.user {
            command.uid(user).gid(user);
        }
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        // It may have been stopped already.
        let _ = self.stop_command().output();
    }
}

fn run(command: &mut Command) -> String {
    let output =
        command.output().unwrap_or_else(|error| panic!("cannot run {command:?}; is PostgreSQL installed? {error}"));
    assert!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}
