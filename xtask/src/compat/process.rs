//! The `lockstep` command as a relay or a peer, in a process of its own.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::shell;

/// Long enough for a machine that is busy with other work.
pub const TIMEOUT: Duration = Duration::from_secs(90);

/// Polls until `poll` gives a value.
pub fn wait_for<T>(what: &str, mut poll: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    let start = Instant::now();
    loop {
        if let Some(value) = poll()? {
            return Ok(value);
        }
        ensure!(start.elapsed() < TIMEOUT, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(50));
    }
}

/// A process that writes to `NAME.json` and `NAME.log`, and is killed when this is dropped.
pub struct Process {
    name: String,
    child: Child,
    stdout: PathBuf,
}

impl Process {
    pub fn start(command: &mut Command, folder: &Path, name: &str) -> Result<Self> {
        let stdout = folder.join(format!("{name}.json"));
        command.arg("--json").env_remove("RUST_LOG").env_remove("LOCKSTEP_PASSWORD").stdin(Stdio::null());
        command.stdout(File::create(&stdout)?).stderr(File::create(stdout.with_extension("log"))?);
        let child = command.spawn().with_context(|| format!("cannot start {name}"))?;
        Ok(Self { name: name.to_owned(), child, stdout })
    }

    /// Sends a signal, such as `TERM`.
    pub fn signal(&self, signal: &str) -> Result<()> {
        shell::output(shell::program("sh").args(["-c", &format!("kill -{signal} {}", self.child.id())])).map(drop)
    }

    pub fn ensure_running(&mut self) -> Result<()> {
        let status = self.child.try_wait()?;
        ensure!(status.is_none(), "{} ended early: {}", self.name, self.last_words());
        Ok(())
    }

    /// Waits for it to end well, and gives what it printed.
    pub fn report(&mut self) -> Result<Value> {
        let status = wait_for(&format!("{} to end", self.name), || Ok(self.child.try_wait()?))?;
        ensure!(status.success(), "{} failed with {status}: {}", self.name, self.last_words());
        self.printed().with_context(|| format!("{} printed no JSON", self.name))
    }

    /// Waits for it to fail, and gives its exit status and what it said last.
    pub fn failure(&mut self) -> Result<(Option<i32>, String)> {
        let status = wait_for(&format!("{} to end", self.name), || Ok(self.child.try_wait()?))?;
        ensure!(!status.success(), "{} did not fail", self.name);
        Ok((status.code(), self.last_words()))
    }

    fn printed(&self) -> Option<Value> {
        serde_json::from_slice(&fs::read(&self.stdout).ok()?).ok()
    }

    fn last_words(&self) -> String {
        let log = fs::read_to_string(self.stdout.with_extension("log")).unwrap_or_default();
        log.lines().last().unwrap_or("it said nothing").to_owned()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // These fail only if it has already ended.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub struct Relay {
    _process: Process,
    address: String,
}

impl Relay {
    pub fn start(lockstep: &Path, listen: &str, options: &[&str], folder: &Path, name: &str) -> Result<Self> {
        let mut command = shell::program(lockstep);
        let mut process = Process::start(command.args(["relay", "--listen", listen]).args(options), folder, name)?;
        let report = wait_for("the relay to listen", || process.ensure_running().map(|()| process.printed()))?;
        let address = report["address"].as_str().context("the relay gave no address")?.to_owned();
        Ok(Self { _process: process, address })
    }

    pub fn address(&self) -> &str {
        &self.address
    }

    pub fn metric(&self, name: &str) -> Result<u64> {
        let mut stream = TcpStream::connect(&self.address).context("the relay has stopped")?;
        stream.set_read_timeout(Some(TIMEOUT))?;
        stream.write_all(b"GET /metrics HTTP/1.0\r\n\r\n")?;
        let mut text = String::new();
        stream.read_to_string(&mut text)?;
        let prefix = format!("lockstep_relay_{name} ");
        let value = text.lines().find_map(|line| line.strip_prefix(&prefix));
        Ok(value.with_context(|| format!("the relay has no metric {name}"))?.parse()?)
    }
}
