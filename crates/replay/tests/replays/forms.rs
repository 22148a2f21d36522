use lockstep_core::{Action, Entry, PlayerId, Record};
use lockstep_replay::{Form, Replay, to_bytes, to_json, to_link};

use crate::game::*;

#[test]
fn a_record_goes_through_every_form_unchanged() {
    for seed in 0..24 {
        let record = random_game(seed, 1 + seed * 71);
        let json_link = Replay::new(&record, Form::Json).unwrap().to_link().unwrap();
        let texts = [to_json(&record).unwrap(), to_link(&record).unwrap(), json_link];
        for source in texts.map(String::into_bytes).into_iter().chain([to_bytes(&record).unwrap()]) {
            assert_same(&parse(source).unwrap(), &record);
        }
        assert!(verify(&record).is_met(), "seed {seed}");
    }
}

#[test]
fn a_file_keeps_every_check_and_a_link_the_last_thirty() {
    let record = random_game(1, 2_400);
    assert_eq!(parse(to_bytes(&record).unwrap()).unwrap().checks.len(), 40);
    let linked = parse(to_link(&record).unwrap()).unwrap();
    assert_eq!((&linked.checks[..], &linked.outcomes), (&record.checks[10..], &record.outcomes));
    assert_eq!(verify(&linked).checks_met, 30);
}

#[test]
fn a_record_is_whole_wherever_it_ends() {
    for steps in [0, 1, 59, 60, 61, 600, 601] {
        let mut record = solo([(steps.max(1) - 1, push(1, [0.0, 3.0, 0.0]))], steps);
        // An entry of the last step has not landed, and is kept all the same.
        record.entries.push((steps, Entry::input(PlayerId::FIRST, Act::Note)));
        for source in [to_bytes(&record).unwrap(), to_json(&record).unwrap().into()] {
            let read = parse(source).unwrap();
            assert_same(&read, &record);
            let verdict = verify(&read);
            assert_eq!((verdict.is_met(), verdict.steps, verdict.checks_met), (true, steps, steps as usize / 60));
        }
    }
}

#[test]
fn the_summary_is_read_without_the_game() {
    let record = random_game(3, 700);
    let inputs = record.entries.iter().filter(|(_, entry)| matches!(entry.action, Action::Input(_))).count();
    for source in [to_bytes(&record).unwrap(), to_json(&record).unwrap().into()] {
        let replay = Replay::parse(&source).unwrap();
        assert_eq!((replay.game().name(), replay.identity()), ("drops", &record.identity));
        assert_eq!((replay.steps(), replay.seed(), replay.checks()), (700, record.config.seed, &record.checks[..]));
        assert_eq!((replay.input_count(), replay.outcome_count()), (inputs, record.outcomes.len()));
        assert_eq!((replay.metadata(), replay.to_bytes().unwrap()), (&record.metadata, source));
    }
}

#[test]
fn a_number_that_json_cannot_hold_is_refused_rather_than_lost() {
    let record = solo([(5, Act::Drop { height: f64::NAN })], 60);
    let error = to_json(&record).unwrap_err().to_string();
    assert!(error.starts_with("the input at step 5: ") && error.contains("NaN"), "{error}");
    assert_same(&parse(to_bytes(&record).unwrap()).unwrap(), &record);
}

#[test]
fn a_messy_link_reads_like_a_clean_one() {
    for steps in 300..303 {
        let record = random_game(5, steps);
        let link = to_link(&record).unwrap();
        let value = link.strip_prefix("#replay=").unwrap();
        let broken = |mark: &str| {
            link.chars().enumerate().map(|(at, c)| format!("{c}{}", if at % 7 == 3 { mark } else { "" })).collect()
        };
        let escaped = |percent: &str| link.bytes().map(|byte| format!("{percent}{byte:02X}")).collect();
        let messes: [String; 26] = [
            format!("https://example.com/play?replay=no&x=%20{link}"),
            format!("replay={value}"),
            value.into(),
            format!("#game=drops&replay={value}&speed=2"),
            format!("{link}."),
            format!("{link}==."),
            format!("{link}%3D\r\n"),
            format!("<https://example.com/{link}>"),
            format!("\u{feff}  \"{link}\"\n"),
            format!("#replay={}", value.replace('-', "+").replace('_', "/")),
            broken(" "),
            broken("\r\n"),
            broken("%0A"),
            broken("\u{200b}"),
            escaped("%"),
            escaped("%25"),
            format!("On Monday #3 wrote:\n> look\n> {}\n>\nNice", broken("\r\n> ")),
            broken("\n>> > "),
            format!("{link} is my best so far"),
            format!("{link}\n-- \nSent from my phone"),
            format!("{link}/"),
            format!("_https://example.com/{link}_"),
            format!("__{value}__"),
            format!("> {value}"),
            link.replace('_', "\\_"),
            format!("{} and more", Replay::new(&record, Form::Json).unwrap().to_link().unwrap()),
        ];
        for mess in messes {
            assert_same(&parse(&mess).unwrap_or_else(|error| panic!("{error}: {mess}")), &record);
        }
        assert_same(&parse([link.as_bytes(), b"\nGr\xfc\xdfe"].concat()).unwrap(), &record);
    }
}

#[test]
fn text_reads_alike_however_it_was_saved() {
    let record = random_game(2, 300);
    for text in [to_json(&record).unwrap(), to_link(&record).unwrap() + "\n"] {
        for mark in ["", "\u{feff}"] {
            let text = format!("{mark}{}", text.replace('\n', "\r\n"));
            let wide = |bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
            for saved in [wide(u16::to_le_bytes), wide(u16::to_be_bytes), text.clone().into_bytes()] {
                assert_same(&parse(saved).unwrap(), &record);
            }
        }
    }
}

/// The fixtures were written once, by the first release of the format. Never write them again.
#[test]
fn files_of_version_1_still_open() {
    let json: Record<Drops> = parse(include_bytes!("fixtures/v1.json")).unwrap();
    assert_eq!((json.steps, json.config.seed, *json.config.setup), (700, u64::MAX, 3));
    assert_eq!((json.checks.len(), json.metadata["title"].as_str()), (11, "first"));
    let guest = PlayerId::new(4);
    let entries = [
        (0, Entry::join(PlayerId::FIRST, [])),
        (70, Entry::input(PlayerId::FIRST, Act::Drop { height: 4.0 })),
        (70, Entry::join(guest, "guest")),
        (650, Entry::input(guest, push(2, [0.1 + 0.2, 0.0, -0.0]))),
        (650, Entry::leave(guest)),
    ];
    assert_eq!((&json.entries[..], json.outcomes.len()), (&entries[..], 4));
    assert_same(&parse(include_bytes!("fixtures/v1.replay")).unwrap(), &json);
    assert_same(&parse(include_bytes!("fixtures/v1.link")).unwrap(), &json);
}
