//! Standard output, for people or for scripts.

use std::fmt::Display;
use std::io::{BufWriter, ErrorKind, Write};

use serde::Serialize;

use crate::failure::Failure;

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
        let mut stdout = BufWriter::new(std::io::stdout().lock());
        match writeln!(stdout, "{}", result.trim_end()).and_then(|()| stdout.flush()) {
            // A reader such as `head` has seen enough.
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                Err(Failure::bad_input(format!("cannot write the result: {error}")))
            }
            _ => Ok(()),
        }
    }
}
