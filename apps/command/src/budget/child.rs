//! The second run of this program. It gets its inputs by standard input, which then stays open for as long as its parent lives.

use std::io::{self, Read, Write};
use std::process::{Command, ExitStatus, Stdio};

use crate::failure::{Failure, Finding, Outcome};
use crate::input::Input;

/// It is set in the child's environment.
const MARK: &str = "LOCKSTEP_WITHIN_BUDGET";

pub fn is_this_process() -> bool {
    std::env::var_os(MARK).is_some()
}

/// Runs the child to its end. It prints its own result, or its own error.
pub fn run(inputs: &[Input], names: &str) -> Outcome {
    let status = spawn_and_wait(inputs).map_err(|error| {
        Failure::bad_input(format!(
            "cannot start a process to hold {names} to a budget: {error}; --no-budget does without"
        ))
    })?;
    match status.code() {
        Some(0) => Ok(Finding::Fine),
        Some(1) => Ok(Finding::Desync),
        Some(code @ (2 | 3)) => Err(Failure::Reported(code as u8)),
        _ => Err(Failure::bad_input(format!(
            "{names}: it crashed the process that held it to a budget ({status}); --no-budget plays it in this one"
        ))),
    }
}

fn spawn_and_wait(inputs: &[Input]) -> io::Result<ExitStatus> {
    let mut command = Command::new(std::env::current_exe()?);
    let mut child = command.args(std::env::args_os().skip(1)).env(MARK, "1").stdin(Stdio::piped()).spawn()?;
    let mut pipe = child.stdin.take().expect("it was asked for");
    let sent = inputs.iter().try_for_each(|input| {
        write_part(&mut pipe, input.name.to_string_lossy().as_bytes())?;
        write_part(&mut pipe, &input.bytes)
    });
    // A child that has stopped reading has failed, and its status says how.
    if sent.is_err() {
        drop(pipe);
    }
    child.wait()
}

/// In the child: takes so many inputs, and from then on ends when the parent does.
pub fn receive(count: usize) -> Result<Vec<Input>, Failure> {
    let read_input =
        |_| Ok(Input { name: String::from_utf8_lossy(&read_part()?).into_owned().into(), bytes: read_part()? });
    let inputs = (0..count).map(read_input).collect::<io::Result<_>>();
    let inputs = inputs.map_err(|error| Failure::bad_input(format!("{MARK} is set, and no input came: {error}")))?;
    std::thread::spawn(|| {
        // It returns when the pipe closes or fails, and either means that the parent has gone.
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        std::process::exit(2)
    });
    Ok(inputs)
}

fn write_part(pipe: &mut impl Write, bytes: &[u8]) -> io::Result<()> {
    pipe.write_all(&(bytes.len() as u64).to_le_bytes())?;
    pipe.write_all(bytes)
}

fn read_part() -> io::Result<Vec<u8>> {
    let (mut length, mut bytes) = ([0; 8], Vec::new());
    io::stdin().read_exact(&mut length)?;
    io::stdin().take(u64::from_le_bytes(length)).read_to_end(&mut bytes)?;
    Ok(bytes)
}
