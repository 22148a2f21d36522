//! Relays and peers as real processes, on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use serde_json::Value;

/// Long enough for a machine that is busy with other work.
const PATIENCE: Duration = Duration::from_secs(120);

#[track_caller]
pub fn wait_until(what: &str, mut is_done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(start.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(25));
    }
}

/// A process that is killed when this is dropped. A failing test shows its standard error.
pub struct Process {
    child: Child,
    stderr: Arc<Mutex<String>>,
    reader: Option<JoinHandle<()>>,
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child = child.unwrap_or_else(|error| panic!("cannot start {:?}: {error}", command.get_program()));
        let (lines, stderr) = (BufReader::new(child.stderr.take().unwrap()).lines(), Arc::<Mutex<String>>::default());
        let kept = Arc::clone(&stderr);
        let keep = move || lines.map_while(Result::ok).for_each(|line| kept.lock().unwrap().push_str(&(line + "\n")));
        Self { child, stderr, reader: Some(std::thread::spawn(keep)) }
    }

    pub fn lockstep(args: &[&str]) -> Self {
        Self::logging("info", args)
    }

    pub fn logging(level: &str, args: &[&str]) -> Self {
        Self::start(Command::new(env!("CARGO_BIN_EXE_lockstep")).env("RUST_LOG", level).args(args).arg("--json"))
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn stderr(&self) -> String {
        self.stderr.lock().unwrap().clone()
    }

    /// Waits until it has said `words` this many times.
    #[track_caller]
    pub fn wait_for(&self, words: &str, times: usize) {
        wait_until(&format!("it says {words:?}"), || self.stderr().matches(words).count() >= times);
    }

    /// Sends SIGTERM.
    #[cfg(unix)]
    pub fn ask_to_stop(&self) {
        self.signal("TERM");
    }

    #[cfg(unix)]
    pub fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// Waits for its end, and gives its exit status and its standard output.
    #[track_caller]
    pub fn finish(&mut self) -> (Option<i32>, String) {
        let mut pipe = self.child.stdout.take().unwrap();
        let stdout = std::thread::spawn(move || std::io::read_to_string(&mut pipe).unwrap());
        wait_until("it ends", || self.child.try_wait().unwrap().is_some());
        self.reader.take().unwrap().join().unwrap();
        (self.child.wait().unwrap().code(), stdout.join().unwrap())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            eprintln!("--- process {} ---\n{}", self.id(), self.stderr());
        }
    }
}

pub struct Relay {
    pub process: Process,
    pub address: String,
}

impl Relay {
    pub fn start(listen: &str, options: &[&str]) -> Self {
        Self::of(Process::lockstep(&[&["relay", "--listen", listen], options].concat()))
    }

    pub fn of(mut process: Process) -> Self {
        let mut line = String::new();
        BufReader::new(process.child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let address = serde_json::from_str::<Value>(&line).unwrap()["address"].as_str().unwrap().to_owned();
        Self { process, address }
    }

    /// Kills it with no warning, and gives the address that it had.
    pub fn kill(self) -> String {
        self.address
    }

    /// The whole response.
    pub fn get(&self, path: &str) -> String {
        let (mut stream, mut text) = (TcpStream::connect(&self.address).unwrap(), String::new());
        write!(stream, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
        stream.read_to_string(&mut text).unwrap();
        text
    }

    pub fn metric(&self, name: &str) -> u64 {
        let text = self.get("/metrics");
        text.lines().find_map(|line| line.strip_prefix(&format!("lockstep_relay_{name} "))).unwrap().parse().unwrap()
    }

    /// Waits until `players` are in, and have then played for two checks and sent some inputs.
    #[track_caller]
    pub fn wait_for_play(&self, players: u64) {
        wait_until("all are in", || self.metric("players") == players);
        let goals = [("turns_total", 45), ("inputs_total", 2)].map(|(name, more)| (name, self.metric(name) + more));
        wait_until("they have played", || goals.iter().all(|(name, goal)| self.metric(name) >= *goal));
    }
}

/// Stops the peers, which must have been in one game, agreed, and had every input land. Gives their reports.
#[cfg(unix)]
#[track_caller]
pub fn stop_and_compare(peers: &mut [Process]) -> Vec<Value> {
    peers.iter().for_each(|peer| peer.wait_for("joined", 1));
    peers.iter().for_each(Process::ask_to_stop);
    let reports: Vec<Value> = peers.iter_mut().map(report).collect();
    let checks = |report: &Value| report["checks"].as_array().unwrap().clone();
    for report in &reports[1..] {
        let (ours, theirs) = (checks(report), checks(&reports[0]));
        let shared = |all: &[Value], others: &[Value]| -> Vec<Value> {
            all.iter().filter(|check| others.iter().any(|other| other["step"] == check["step"])).cloned().collect()
        };
        assert_eq!(shared(&ours, &theirs), shared(&theirs, &ours));
        assert!(!shared(&ours, &theirs).is_empty(), "{report}");
    }
    let mut players: Vec<_> = reports.iter().map(|report| report["player"].as_u64().unwrap()).collect();
    players.sort_unstable();
    assert_eq!(players, (0..peers.len() as u64).collect::<Vec<_>>(), "a seat was lost, or the room split");
    reports
}

/// The report of a peer that must end well.
#[track_caller]
pub fn report(peer: &mut Process) -> Value {
    let (status, stdout) = peer.finish();
    assert_eq!(status, Some(0), "{stdout}");
    let report: Value = serde_json::from_str(&stdout).unwrap();
    assert_eq!((&report["agreed"], &report["inputs_landed"]), (&Value::Bool(true), &report["inputs_sent"]));
    report
}
