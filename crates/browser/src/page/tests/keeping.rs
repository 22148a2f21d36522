//! Sharing, saving and hiding, none of which may lose the game.

use super::*;

fn room(name: &str) -> RoomOptions {
    serde_json::from_value(json!({"channel": name})).unwrap()
}

fn names(page: &Page) -> Value {
    page.status()["players"].as_array().unwrap().iter().map(|player| player["displayName"].clone()).collect()
}

fn saved(page: &mut Page) -> Value {
    serde_json::from_str(&page.host.save().unwrap()).unwrap()
}

#[test]
fn a_solo_game_is_shared_where_it_stands_with_its_players_name() {
    let browser = Browser::default();
    let mut host = open_tab(json!({"playerName": "Ann"}), &browser).unwrap();
    host.host.input(KICK).unwrap();
    host.settle();
    let ball_x = host.ball_x();

    host.host.share(&room("a")).unwrap();
    run_together(&mut [&mut host], 2);
    let mut friend = open_tab(json!({"room": {"channel": "a", "playerName": "Ann"}}), &browser).unwrap();
    run_together(&mut [&mut host, &mut friend], 3);

    assert!(ball_x > 0.0);
    assert_eq!([host.ball_x(), friend.ball_x()], [ball_x; 2]);
    assert_eq!([names(&host), names(&friend)], [json!(["Ann", "Ann 2"]), json!(["Ann", "Ann 2"])]);
}

#[test]
fn players_who_move_to_another_room_keep_their_seats_names_and_settings() {
    let (mut first, mut second) = two_tabs();
    second.host.rename("Ben").unwrap();
    second.host.control(Control::AddedLatencyMs(200)).unwrap();
    first.host.input(KICK).unwrap();

    for page in [&mut first, &mut second] {
        page.host.share(&room("b")).unwrap();
    }
    let notices = run_together(&mut [&mut first, &mut second], 6);

    assert!(notices.iter().all(|notice| notice["kind"] != "problem" && notice["kind"] != "left"), "{notices:?}");
    assert_eq!((names(&first), &second.status()["me"]), (json!(["Player 1", "Ben"]), &json!(1)));
    assert!(second.ball_x() > 0.0 && second.status()["session"]["roundTripMs"].as_u64() >= Some(200));
}

#[test]
fn a_game_that_cannot_be_shared_goes_on_and_one_in_a_room_can_go_on_alone() {
    let mut page = open(json!({})).unwrap();
    assert!(matches!(page.host.share(&RoomOptions::default()), Err(Error::NoAddress)));
    page.host.share(&room("a")).unwrap();
    page.host.input(KICK).unwrap();
    assert_eq!(page.status()["session"]["inputsWaiting"], 1);

    page.host.play_alone(None).unwrap();
    page.settle();
    assert!(page.ball_x() > 0.0 && page.status()["session"].is_null());
}

#[test]
fn a_saved_game_carries_on_with_its_last_input_and_its_names() {
    let mut page = open(json!({"playerName": "Ann"})).unwrap();
    page.host.rename("Annie").unwrap();
    page.host.input(KICK).unwrap();
    let mut resumed = open(json!({"playerName": "Other", "saved": saved(&mut page)})).unwrap();
    page.settle();
    resumed.settle();

    assert_eq!(resumed.host.bodies(), page.host.bodies());
    assert_eq!(
        resumed.status()["players"],
        json!([{"id": 0, "name": "Ann", "displayName": "Annie", "presence": "here"}])
    );
}

#[test]
fn a_damaged_save_and_a_long_name_are_refused_with_the_cause() {
    let mut page = open(json!({})).unwrap();
    let mut save = saved(&mut page);
    save["game"] = save["game"].as_str().unwrap()[..80].into();
    assert!(open(json!({"saved": save})).err().unwrap().to_string().contains("damaged"));

    let name = "n".repeat(257);
    assert_eq!(page.host.rename(&name).unwrap_err().to_string(), "a name may have at most 256 bytes");
    assert!(open(json!({"playerName": name})).err().unwrap().to_string().contains("at most 256 bytes"));
}

#[test]
fn a_player_who_is_back_too_late_is_told_once_that_the_seat_was_lost() {
    for (seconds_away, me, causes) in [(80, 1, json!([])), (100, 2, json!(["seatLost"]))] {
        let browser = Browser::default();
        let (mut first, mut second) = two_tabs_in(&browser);
        let save = saved(&mut second);
        second.host.step_out(second.now);
        run_together(&mut [&mut first], seconds_away);

        let mut back = open_tab(json!({"room": {"channel": "a"}, "saved": save}), &browser).unwrap();
        let notices = run_together(&mut [&mut back, &mut first], 5);
        assert_eq!(notices.iter().filter_map(|notice| notice.get("cause").cloned()).collect::<Value>(), causes);
        assert_eq!((&back.status()["me"], &back.status()["session"]["phase"]), (&json!(me), &json!("playing")));
    }
}

#[test]
fn a_page_that_is_not_stepping_has_all_the_play_after_the_other_has_gone() {
    let (mut front, mut hidden) = two_tabs();
    hidden.host.set_stepping(false);
    let stopped_at = hidden.status()["step"].clone();
    front.host.input(KICK).unwrap();
    run_together(&mut [&mut front, &mut hidden], 70);
    front.host.step_out(front.now);
    run_together(&mut [&mut hidden], 5);
    assert!(hidden.status()["step"] == stopped_at && !hidden.host.is_catching_up());

    hidden.host.set_stepping(true);
    hidden.until(|page| page.host.is_catching_up());
    hidden.until(|page| !page.host.is_catching_up());
    assert!(front.ball_x() > 0.0 && hidden.ball_x() == front.ball_x());
}
