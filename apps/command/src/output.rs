//! What the command prints, for people or for scripts. Nothing reaches a terminal that could drive it.

use std::fmt::{self, Display};
use std::io::{BufWriter, ErrorKind, Write};
use std::sync::OnceLock;

use serde::Serialize;

use crate::budget::watchdog;
use crate::failure::Failure;

static PROGRAM: OnceLock<&str> = OnceLock::new();

/// The command's name, for advice on what to run next.
pub fn program() -> &'static str {
    PROGRAM.get().unwrap_or(&"lockstep")
}

pub fn set_program(name: &'static str) {
    PROGRAM.get_or_init(|| name);
}

#[derive(Clone, Copy, Debug)]
pub struct Output {
    pub json: bool,
}

impl Output {
    pub fn new(json: bool) -> Self {
        Self { json }
    }

    /// Prints a command's result in the form that was asked for. `text` needs no last line break.
    pub fn print(self, json: &impl Serialize, text: impl Display) -> Result<(), Failure> {
        let result =
            if self.json { serde_json::to_string(json).map_err(Failure::bad_input)? } else { text.to_string() };
        // A result is printed whole or not at all.
        watchdog::stop();
        let mut stdout = BufWriter::new(std::io::stdout().lock());
        match writeln!(stdout, "{}", escaped(result.trim_end())).and_then(|()| stdout.flush()) {
            // A reader such as `head` has seen enough.
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                Err(Failure::bad_input(format!("cannot write the result: {error}")))
            }
            _ => Ok(()),
        }
    }
}

/// Reports news on standard error. If that is closed, the work goes on.
pub fn say(news: fmt::Arguments) {
    let _ = writeln!(std::io::stderr(), "{}", escaped(&news.to_string()));
}

/// For a stranger's text in a line of ours, where a line break could pass for more of our own.
pub fn on_one_line(text: impl Display) -> String {
    text.to_string().replace('\n', "\\n")
}

/// The escapes are JSON's, so a script reads the same text as without them.
fn escaped(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for letter in text.chars() {
        if lockstep3d::is_printable(letter) || matches!(letter, '\n' | '\t') {
            safe.push(letter);
        } else {
            safe += &format!("\\u{:04x}", u32::from(letter));
        }
    }
    safe
}
