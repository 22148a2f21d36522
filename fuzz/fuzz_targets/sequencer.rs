#![no_main]

use libfuzzer_sys::fuzz_target;
use lockstep_fuzz::room::{Direction, Script};

fuzz_target!(|script: Script| script.run(Direction::ToSequencer));
