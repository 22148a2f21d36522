#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use lockstep_fuzz::{chunks, replays};
use lockstep3d::{Random, Scene, replay};

const MOST_GROWTH: usize = 64;

fuzz_target!(|file: &[u8]| replays::check(file));

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    match resealed_mutant(&data[..size], Random::new(seed.into())).filter(|file| file.len() <= max_size) {
        Some(file) => {
            data[..file.len()].copy_from_slice(&file);
            file.len()
        }
        None => fuzzer_mutate(data, size, max_size),
    }
});

/// Changes a file behind its digests, but now and then leaves it to be damaged as it is.
fn resealed_mutant(file: &[u8], mut random: Random) -> Option<Vec<u8>> {
    // A scene among the seeds brings in every shape and command.
    if let Ok(scene) = Scene::parse(file) {
        return replay::to_bytes(&replays::record_of(&scene)).ok();
    }
    let mut chunks = Some(chunks::open(file)).filter(|chunks| !chunks.is_empty())?;
    let [one, other] = [(); 2].map(|()| random.below(chunks.len() as u64) as usize);
    match random.below(32) {
        0 | 1 => return None,
        2 => drop(chunks.remove(one)),
        3 => chunks.insert(other, chunks[one].clone()),
        _ => {
            let (size, content) = (chunks[one].len(), &mut chunks[one]);
            // Most changes of size only break the length of the list that they are in.
            let max_size = size.max(1) + if random.chance(0.5) { MOST_GROWTH } else { 0 };
            content.resize(max_size, 0);
            let size = fuzzer_mutate(content, size, max_size);
            content.truncate(size);
        }
    }
    Some(chunks::seal(&chunks))
}
