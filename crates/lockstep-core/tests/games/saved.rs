use lockstep_core::*;
use lockstep_physics_api::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::probe::*;

fn entry() -> impl Strategy<Value = Entry<Order>> {
    let player = || (0..4_u32).prop_map(PlayerId::new);
    let orders = [kick(), Order::Draw, Order::Score, Order::Look(0.0), Order::Wait(5), Order::Restart, Order::Refuse];
    let order = prop_oneof![3 => proptest::sample::select(orders.to_vec()), 1 => (-2.0..2.0).prop_map(Order::Spawn)];
    prop_oneof![
        8 => (player(), order).prop_map(|(player, order)| Entry::input(player, order)),
        1 => player().prop_map(|player| Entry::join(player, "name")),
        1 => player().prop_map(Entry::leave),
    ]
}

fn carries_on_alike<const AT_REST: bool>(script: &[(u64, Entry<Order>)]) {
    let (mut unbroken, mut used, mut copy) = (joined::<AT_REST>(), joined(), joined());
    for (pause, entry) in script {
        for entries in std::iter::repeat_n(&[][..], *pause as usize).chain([std::slice::from_ref(entry)]) {
            let (saved, mut fresh) = (unbroken.save().unwrap(), start(unbroken.config()));
            fresh.restore(&SavedState::from_bytes(saved.as_bytes()).unwrap()).unwrap();
            used.restore(&saved).unwrap();
            copy.clone_from(&unbroken);
            let [expected, others @ ..] = [&mut unbroken, &mut fresh, &mut used, &mut copy].map(|game| {
                let mut notices = Vec::new();
                game.advance(entries, &mut notices);
                (notices, game.check(), game.save().unwrap().digest())
            });
            others.iter().for_each(|other| assert_eq!(*other, expected));
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_restored_or_copied_game_carries_on_as_the_unbroken_one(script in prop::collection::vec((0..50_u64, entry()), 12)) {
        carries_on_alike::<false>(&script);
        carries_on_alike::<true>(&script);
    }
}

#[test]
fn a_save_holds_the_events_not_yet_handled() {
    let (mut game, mut restored) = (playing(), playing());
    while game.advance(&[], &mut Vec::new()).notices.is_empty() {}
    restored.restore(&game.save().unwrap()).unwrap();
    wait(&mut restored, 1);
    assert!(matches!(restored.game().calls.last(), Some(Call::Step { events }) if events.len() == 1));
}

#[test]
fn a_save_of_step_zero_starts_the_game_again() {
    let (opening, mut game) = (start::<false>(&Config::new(world())), playing());
    game.restore(&opening.save().unwrap()).unwrap();
    assert_eq!(game.check(), opening.check());
    assert_eq!(land(&mut game, &[]), [NoticeKind::Effect("welcome".into())]);
}

#[test]
fn a_state_of_anything_else_is_refused_and_changes_nothing() {
    let mut game = playing();
    let before = game.save().unwrap();
    let saved_with = |config: Config<Probe>| start(&config).save().unwrap();
    let cases = [
        (saved_with(Config::new(world()).seed(1)), SaveError::OtherConfig),
        (saved_with(Config::new(world()).rate(Rate::new(240).unwrap())), SaveError::OtherConfig),
        (saved_with(Config::new(WorldDesc::new())), SaveError::OtherConfig),
        (
            joined::<true>().save().unwrap(),
            SaveError::OtherGame { needed: Probe::<true>::ID, found: Probe::<false>::ID },
        ),
        (SavedState::from_bytes(game.world().snapshot().unwrap().into_bytes()).unwrap(), SaveError::NotASavedGame),
    ];
    for (saved, error) in cases {
        assert_eq!(game.restore(&saved), Err(error));
        assert_eq!(game.save().unwrap(), before);
    }
}

#[test]
fn a_state_with_any_byte_changed_or_cut_off_is_refused() {
    let bytes = playing().save().unwrap().into_bytes();
    for index in 0..bytes.len() {
        let mut flipped = bytes.clone();
        flipped[index] ^= 0x10;
        assert!(SavedState::from_bytes(flipped).is_err(), "byte {index} changed");
        assert!(SavedState::from_bytes(&bytes[..index]).is_err(), "cut at byte {index}");
    }
}
