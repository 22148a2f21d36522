#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use lockstep_fuzz::assert_printable;
use lockstep_fuzz::drops::Drops;
use lockstep_fuzz::replays::assert_same_record;
use lockstep3d::{Record, replay};

const LINK: &str = include_str!("../../crates/replay/tests/replays/fixtures/v1.link");
const MARKS: [&str; 8] = [" ", "\r\n", "\t", "\u{a0}", "\u{ad}", "\u{200b}", "%20", "%250A"];
const ENDINGS: [&str; 8] = ["", ".", "=", "==", "%3D", ")!", ">", "&room=1"];
const STARTS: [&str; 4] = ["https://example.com/?a=b#replay=", "#room=1&replay=", "replay=", ""];

static RECORD: LazyLock<Record<Drops>> = LazyLock::new(|| replay::parse(LINK).unwrap());

fuzz_target!(|bytes: &[u8]| {
    if let Ok(mut record) = replay::parse::<Drops>(bytes).inspect_err(assert_printable) {
        let again = replay::parse(replay::to_link(&record).unwrap()).unwrap();
        record.checks.drain(..record.checks.len().saturating_sub(30));
        assert_same_record(&again, &record);
    }
    if let [start, ending, mishaps @ ..] = bytes {
        let link = [pick(&STARTS, *start), &mangled(mishaps), pick(&ENDINGS, *ending)].concat();
        assert_same_record(&replay::parse(&link).expect(&link), &RECORD);
    }
});

/// The link's digits after what mail and chat programs do, with a byte to choose for each.
fn mangled(mishaps: &[u8]) -> String {
    let (_, digits) = LINK.trim().split_once("replay=").unwrap();
    let mishaps = mishaps.iter().copied().chain(std::iter::repeat(0));
    let mangle = |(digit, mishap): (char, u8)| match mishap % 8 {
        1 => format!("{digit}{}", pick(&MARKS, mishap / 8)),
        2 => format!("%{:02x}", u32::from(digit)),
        3 => format!("%25{:02X}", u32::from(digit)),
        4 => digit.to_string().replace('-', "+").replace('_', "/"),
        _ => digit.to_string(),
    };
    digits.chars().zip(mishaps).map(mangle).collect()
}

fn pick(choices: &[&'static str], byte: u8) -> &'static str {
    choices[usize::from(byte) % choices.len()]
}
