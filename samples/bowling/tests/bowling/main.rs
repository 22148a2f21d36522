//! Bowling's rules, on the backend that it ships with.

use lockstep_bowling::*;
use lockstep3d::prelude::*;
use lockstep3d::{RapierDet32, SyncTest};

type Alley = Solo<Bowling, RapierDet32>;

const POCKET: Roll = Roll { start: 180, line: -95, speed: 850 };
const GUTTER: Roll = Roll { start: 450, line: 400, speed: 600 };
const CORNER: Roll = Roll { start: 450, line: 30, speed: 600 };

fn alley() -> Alley {
    let mut alley = Solo::new(&Config::new(())).unwrap();
    settle(&mut alley);
    alley
}

fn settle(alley: &mut Alley) {
    for _ in 0..600 {
        alley.advance(1);
        if alley.simulation().takes_input() {
            return;
        }
    }
    panic!("the alley did not come to rest in ten seconds");
}

fn roll(alley: &mut Alley, roll: Roll) -> Rolled {
    alley.input(roll);
    settle(alley);
    alley.record().outcomes.last().unwrap().1
}

fn refusal(alley: &mut Alley, roll: Roll) -> Option<Refusal> {
    alley.input(roll);
    alley.advance(1).iter().find_map(|notice| match &notice.kind {
        NoticeKind::Refused(_, refusal) => Some(refusal.clone()),
        _ => None,
    })
}

fn whole_game(mut bot: Bowler) -> Alley {
    let mut alley = alley();
    while !alley.simulation().is_finished() {
        assert!(alley.simulation().step() < 15_000, "the game did not end");
        alley.consult(&mut bot);
        alley.advance(1);
    }
    alley
}

#[test]
fn a_gutter_ball_touches_no_pin() {
    let mut alley = alley();
    for line in [GUTTER.line, 90, 800] {
        assert_eq!(roll(&mut alley, Roll { line, ..GUTTER }), Rolled { pins: 0, hardest_force: 0.0 });
        assert_eq!(alley.simulation().game().standing().len(), 10);
    }
}

#[test]
fn the_second_ball_meets_only_the_pins_that_the_first_left() {
    let mut alley = alley();
    let first = roll(&mut alley, CORNER);
    assert!((1..5).contains(&first.pins) && first.hardest_force > 100.0, "{first:?}");

    let standing = alley.simulation().game().standing().clone();
    let on_deck = alley.drawn_bodies().filter_map(|body| match Piece::from_tag(body.tag) {
        Some(Piece::Pin { number }) => Some(number),
        _ => None,
    });
    assert_eq!(standing, on_deck.collect());
    assert!(standing.len() == usize::from(PINS - first.pins) && !standing.contains(&9));

    let second = roll(&mut alley, POCKET);
    assert_eq!(alley.simulation().game().sheet().frames()[0].rolls, [first.pins, second.pins]);
    assert_eq!(alley.simulation().game().standing().len(), 10);
}

#[test]
fn a_ball_in_the_pocket_takes_most_pins_and_can_strike() {
    let pins = [-110, -105, -100, -95, -90, -85].map(|line| roll(&mut alley(), Roll { line, ..POCKET }).pins);
    assert!(pins.iter().all(|pins| *pins >= 6) && pins.contains(&PINS), "{pins:?}");
}

#[test]
fn a_roll_before_rest_or_past_a_limit_is_refused() {
    let mut alley = alley();
    for bad in [Roll { start: 451, ..POCKET }, Roll { line: i16::MIN, ..POCKET }, Roll { speed: 0, ..POCKET }] {
        assert!(matches!(refusal(&mut alley, bad), Some(Refusal::Rules(_))), "{bad:?}");
    }
    assert_eq!(refusal(&mut alley, POCKET), None);
    assert_eq!(refusal(&mut alley, POCKET), Some(Refusal::NotAtRest));
}

#[test]
fn a_whole_game_has_ten_frames_and_the_same_rolls_whatever_the_pauses() {
    let [mut first, second] = [1, 2].map(|pauses| whole_game(Bowler::new(7).pauses(pauses)));
    let rolls = |alley: &Alley| -> Vec<_> {
        alley.record().outcomes.iter().map(|(_, rolled)| (rolled.pins, rolled.hardest_force.to_bits())).collect()
    };
    assert_ne!(first.record().steps, second.record().steps);
    assert_eq!(rolls(&first), rolls(&second));

    let sheet = first.simulation().game().sheet();
    let pins: u16 = rolls(&first).iter().map(|(pins, _)| u16::from(*pins)).sum();
    assert!(sheet.frames().len() == 10 && pins > 50 && sheet.score() >= pins, "{sheet:?}");
    assert_eq!(refusal(&mut first, POCKET), Some(Refusal::Finished));
}

#[test]
fn a_bot_passes_the_sync_test() {
    let test = SyncTest::<Bowling>::new(&Config::new(())).bot(PlayerId::FIRST, Bowler::new(3));
    assert!(test.run::<RapierDet32>(1_200).unwrap().outcomes.len() >= 2);
}
