#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use lockstep_fuzz::replays;
use lockstep3d::{Scene, replay};

fuzz_target!(|file: &[u8]| replays::check(file));

// A scene among the seeds becomes its replay, which brings in every shape and command.
fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, _seed: u32| {
    let json = Scene::parse(&data[..size]).ok().and_then(|scene| replay::to_json(&replays::record_of(&scene)).ok());
    match json.filter(|json| json.len() <= max_size) {
        Some(json) => {
            data[..json.len()].copy_from_slice(json.as_bytes());
            json.len()
        }
        None => fuzzer_mutate(data, size, max_size),
    }
});
