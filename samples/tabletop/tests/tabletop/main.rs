//! The tabletop's rules, on the backend that it ships with.

use lockstep_tabletop::*;
use lockstep3d::prelude::*;
use lockstep3d::{RapierDet32, SyncTest};

type Table = Solo<Tabletop, RapierDet32>;

const AT_THE_TOWER: Input = Input::Throw { bearing: 0, target: [0, 100, 0] };
const WIDE: Input = Input::Throw { bearing: 0, target: [700, 300, 0] };

fn table(floors: u8) -> Table {
    Solo::new(&Config::new(Setup { floors })).unwrap()
}

fn bodies(table: &Table, is_wanted: fn(Piece) -> bool) -> Vec<BodyState> {
    table.drawn_bodies().filter(|body| is_wanted(Piece::from_tag(body.tag).unwrap())).collect()
}

fn balls(table: &Table) -> Vec<BodyState> {
    bodies(table, |piece| matches!(piece, Piece::Ball { .. }))
}

fn blocks(table: &Table) -> Vec<BodyState> {
    bodies(table, |piece| matches!(piece, Piece::Block { .. }))
}

#[test]
fn a_tower_left_alone_stands_and_falls_asleep() {
    for floors in [1, Setup::default().floors, MAX_FLOORS] {
        let mut table = table(floors);
        let built = blocks(&table);
        table.advance(300);
        assert!(!table.wants_frame(), "{floors} floors");
        for (before, after) in built.iter().zip(blocks(&table)) {
            assert!((before.position - after.position).length() < 0.05, "{floors} floors: {before:?} to {after:?}");
        }
    }
}

#[test]
fn a_ball_flies_through_its_target_from_every_side() {
    for bearing in [0, 64, 171, 255] {
        let mut table = table(1);
        table.input(Input::Throw { bearing, target: [50, 200, -30] });
        table.advance(27);
        let miss = (balls(&table)[0].position - Vec3::new(0.5, 2.0, -0.3)).length();
        assert!(miss < 0.05, "bearing {bearing} missed by {miss}");
    }
}

#[test]
fn blocks_that_leave_the_table_count_for_the_thrower_and_the_rest_settle() {
    let mut table = table(7);
    table.input(AT_THE_TOWER);
    let impacts = table.advance(1_200).iter().filter(|notice| matches!(notice.kind, NoticeKind::Effect(_))).count();

    let game = table.simulation().game();
    assert!(impacts > 0 && game.round().fallen > 0, "{game:?}");
    assert_eq!(game.scores()[&PlayerId::FIRST], game.round().fallen);
    assert_eq!(game.blocks_left() as usize, blocks(&table).len());
    assert!(!table.wants_frame());
}

#[test]
fn a_ball_that_leaves_the_table_is_removed() {
    let mut table = table(1);
    table.input(WIDE);
    table.advance(10);
    assert_eq!(balls(&table).len(), 1);
    table.advance(170);
    assert_eq!((balls(&table).len(), table.simulation().game().round()), (0, Round { throws: 1, fallen: 0 }));
}

#[test]
fn the_oldest_ball_makes_way_past_the_limit() {
    let mut table = table(1);
    table.input(WIDE);
    table.advance(1);
    let oldest = balls(&table)[0].id;
    (0..MAX_BALLS).for_each(|_| table.input(WIDE));
    table.advance(1);
    assert_eq!(balls(&table).len(), MAX_BALLS);
    assert_eq!(table.simulation().world().body(oldest), None);
}

#[test]
fn a_rebuild_starts_a_new_run_and_records_the_round() {
    let mut table = table(7);
    table.input(AT_THE_TOWER);
    table.advance(240);
    let before = table.simulation().game().clone();
    table.input(Input::Rebuild);
    table.advance(1);

    let game = table.simulation().game();
    assert_eq!(table.record().outcomes, [(240, before.round())]);
    assert_eq!((table.simulation().run(), blocks(&table).len(), balls(&table).len()), (1, 56, 0));
    assert_eq!((game.round(), game.scores()), (Round::default(), before.scores()));
}

#[test]
fn a_bad_setup_or_throw_is_refused() {
    for floors in [0, MAX_FLOORS + 1] {
        assert!(Table::new(&Config::new(Setup { floors })).is_err());
    }
    let mut table = table(1);
    table.input(Input::Throw { bearing: 0, target: [0, i16::MIN, 0] });
    let refusal = NoticeKind::Refused(PlayerId::FIRST, Refusal::new("that target is out of reach"));
    assert!(table.advance(1).iter().any(|notice| notice.kind == refusal));
    assert_eq!(balls(&table), []);
}

#[test]
fn a_tag_names_its_piece() {
    for piece in [Piece::Table, Piece::Block { floor: 15 }, Piece::Ball { player: PlayerId::new(u32::MAX) }] {
        assert_eq!(Piece::from_tag(piece.tag()), Some(piece));
    }
    assert_eq!(Piece::from_tag(0), None);
}

#[test]
fn two_bots_pass_the_sync_test() {
    let test = SyncTest::<Tabletop>::new(&Config::new(Setup { floors: 4 }))
        .bot(PlayerId::new(0), Thrower::new(1))
        .bot(PlayerId::new(1), Thrower::new(2));
    let record = test.run::<RapierDet32>(840).unwrap();
    assert!(record.outcomes.iter().any(|(_, round)| round.throws >= 5 && round.fallen > 0), "{:?}", record.outcomes);
}
