//! Deflates the answers to state requests. A large one takes several frames.

use std::time::Duration;

use miniz_oxide::deflate::core::{CompressorOxide, TDEFLFlush, compress_to_output, create_comp_flags_from_zip_params};

use crate::timeouts::BLOB_COMPRESSING;
use crate::wire::{self, COMPRESSION_LEVEL};

/// Any frame can deflate this much, in a fraction of a millisecond.
const LEAST_BYTES: usize = 16 << 10;

#[derive(Default)]
pub(super) struct Compressor(Vec<Job>);

/// The answer to a request, which may be no longer than `limit`.
pub(super) struct Answer {
    pub(super) id: u32,
    pub(super) limit: usize,
    pub(super) bytes: Vec<u8>,
}

struct Job {
    answer: Answer,
    taken: usize,
    state: Box<CompressorOxide>,
    deflated: Vec<u8>,
}

impl Compressor {
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    /// Gives the answer back deflated if it is small, and else keeps it for the frames to come.
    pub(super) fn push(&mut self, answer: Answer) -> Option<Answer> {
        if answer.bytes.len() <= LEAST_BYTES {
            return Some(Answer { bytes: wire::compress(&answer.bytes), ..answer });
        }
        let flags = create_comp_flags_from_zip_params(COMPRESSION_LEVEL.into(), 0, 0);
        self.0.push(Job { answer, taken: 0, state: Box::new(CompressorOxide::new(flags)), deflated: Vec::new() });
        None
    }

    /// Does the work of a frame that lasted `elapsed`, and gives the answers that it completes.
    pub(super) fn on_frame(&mut self, elapsed: Duration) -> Vec<Answer> {
        let share = elapsed.div_duration_f64(BLOB_COMPRESSING);
        let done = self.0.extract_if(.., |job| job.advance(share));
        done.map(|job| Answer { bytes: job.deflated, ..job.answer }).collect()
    }
}

impl Job {
    /// Says whether it is done.
    fn advance(&mut self, share: f64) -> bool {
        let (all, rest) = (self.answer.bytes.len(), &self.answer.bytes[self.taken..]);
        let count = ((all as f64 * share) as usize).max(LEAST_BYTES).min(rest.len());
        let flush = if count == rest.len() { TDEFLFlush::Finish } else { TDEFLFlush::None };
        let (_, taken) = compress_to_output(&mut self.state, &rest[..count], flush, |bytes| {
            self.deflated.extend_from_slice(bytes);
            true
        });
        self.taken += taken;
        self.taken == all
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_answer_takes_its_time_whatever_the_frames_and_inflates_whole() {
        let bytes: Vec<u8> = (0..2_000_000_u64).map(|n| (n * n / 977) as u8).collect();
        for frames in [1, 4, 25] {
            let mut compressor = Compressor::default();
            assert!(compressor.push(Answer { id: 7, limit: 0, bytes: bytes.clone() }).is_none());
            let done: Vec<_> = (0..frames).map(|_| compressor.on_frame(BLOB_COMPRESSING / frames)).collect();

            assert_eq!(done.iter().position(|answers| !answers.is_empty()), Some(frames as usize - 1));
            assert_eq!(wire::expand(&done[frames as usize - 1][0].bytes, usize::MAX).as_ref(), Some(&bytes));
        }
    }
}
