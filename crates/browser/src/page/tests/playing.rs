use lockstep_net::Wait;

use super::*;

#[test]
fn a_rest_asks_for_nothing_and_its_length_is_not_made_up() {
    let mut page = open(json!({})).unwrap();
    assert_eq!(page.settle(), [json!({"kind": "joined", "step": 0, "player": 0})]);
    assert!(!page.host.needs_timer());

    let step = page.status()["step"].clone();
    page.host.input(KICK).unwrap();
    page.host.frame(page.now + Duration::from_secs(100));
    assert!(page.host.wants_frame() && page.status()["step"] == step);
}

#[test]
fn a_link_replays_to_the_same_bodies_and_seeks_while_paused() {
    let mut live = open(json!({"seed": 3, "rate": 120})).unwrap();
    live.host.input(KICK).unwrap();
    live.settle();
    assert_eq!(live.host.bodies()[BODY_STRIDE..][..2], [1.0, 7.0]);

    let mut replay = Page { host: watch(export(), live.host.link().unwrap().as_bytes()).unwrap(), now: Duration::ZERO };
    replay.settle();
    let checks = live.status()["step"].as_u64().unwrap().div_ceil(60);
    assert_eq!(replay.host.bodies(), live.host.bodies());
    assert_eq!(
        (&replay.status()["replay"]["checksMet"], replay.host.file().unwrap()),
        (&json!(checks), live.host.file().unwrap())
    );

    replay.host.control(Control::Paused(true)).unwrap();
    replay.host.control(Control::Seek(5)).unwrap();
    replay.settle();
    assert!(replay.status()["step"] == 5 && replay.ball_x() < live.ball_x());
    assert_eq!(replay.host.input(KICK).unwrap_err().to_string(), "this works only in a live game");
}

#[test]
fn a_bad_request_says_what_is_wrong() {
    let fault = |options| open(options).err().unwrap().to_string();
    assert!(fault(json!({"sead": 1})).starts_with("bad options: unknown field `sead`"));
    assert!(fault(json!({"rate": 0})).contains("a rate must be from 1"));
    assert_eq!(fault(json!({"bot": 1})), "this game was exported with no bot");

    let mut page = open(json!({})).unwrap();
    assert!(
        page.host.input(r#"{"kick": 1}"#).unwrap_err().to_string().starts_with("bad input: unknown variant `kick`")
    );
    assert_eq!(page.host.control(Control::Seek(1)).unwrap_err().to_string(), "this works only in a replay");
    page.host.input(r#"{"remove": {"body": 9}}"#).unwrap();
    assert!(page.settle().iter().any(|notice| notice["kind"] == "refused" && notice["reason"] == "there is no body 9"));
}

#[test]
fn added_latency_delays_an_input_and_prediction_hides_it() {
    let lag = |prediction: bool| {
        let mut page = open(json!({"room": {"channel": "a", "playerName": "Ann", "prediction": prediction}})).unwrap();
        page.host.control(Control::AddedLatencyMs(300)).unwrap();
        page.until(|page| page.status()["step"].as_u64() > Some(300));
        page.settle();
        let status = page.status();
        assert_eq!(status["players"], json!([{"id": 0, "name": "Ann", "displayName": "Ann", "presence": "here"}]));
        assert!((300..=340).contains(&status["session"]["roundTripMs"].as_u64().unwrap()), "{status}");
        assert!(page.host.needs_timer());

        page.host.input(KICK).unwrap();
        page.until(|page| page.ball_x() > 0.0).0.as_millis()
    };
    let (plain, predicted) = (lag(false), lag(true));
    assert!(plain >= 300 && predicted <= 40, "{plain} ms, and {predicted} ms with prediction");
}

#[test]
fn the_blend_is_the_part_of_a_step_that_has_passed() {
    let mut page = open(json!({"rate": 50})).unwrap();
    page.host.frame(Duration::ZERO);
    page.host.frame(Duration::from_millis(25));
    assert_eq!((page.status()["step"].as_u64(), page.host.blend()), (Some(1), 0.25));
}

#[test]
fn a_hidden_player_is_marked_and_announced_once() {
    let (mut first, mut second) = two_tabs();
    for (is_hidden, presence) in [(true, "hidden"), (false, "here")] {
        second.host.set_hidden(is_hidden);
        let notices = run_together(&mut [&mut first, &mut second], 2);

        let [notice] = &notices[..] else { panic!("{notices:?}") };
        assert_eq!(json!([notice["kind"], notice["player"], notice["presence"]]), json!(["presence", 1, presence]));
        assert_eq!(first.status()["players"][1]["presence"], presence);
    }
}

#[test]
fn a_page_says_what_it_waits_for_until_it_plays() {
    let mut page = open(json!({"room": {"channel": "a"}})).unwrap();
    assert_eq!(page.status()["session"]["waitingFor"], Wait::Connection.to_string());
    page.until(|page| page.status()["session"]["phase"] == "playing");
    assert_eq!(page.status()["session"]["waitingFor"], Value::Null);
}

#[test]
fn a_lagging_page_says_how_far_behind_it_is_and_keeps_drawing() {
    let (mut first, mut slow) = two_tabs();
    assert_eq!(slow.status()["session"]["laggingByMs"], Value::Null);
    // A frame takes a second of steps at most, so one every two seconds falls behind.
    for _ in 0..3 {
        first.host.input(KICK).unwrap();
        run_together(&mut [&mut first], 2);
        slow.host.frame(first.now);
    }

    let session = &slow.status()["session"];
    assert!((2000..=3200).contains(&session["laggingByMs"].as_u64().unwrap_or(0)), "{session}");
    assert_eq!(session["phase"], "playing");
    slow.host.bodies();
    assert!(slow.host.wants_frame());
}

#[test]
fn a_displaced_game_is_a_problem_and_can_be_watched_or_played_on_after_a_reload() {
    let browser = Browser::default();
    let mut first = open_tab(json!({"room": {"channel": "a"}}), &browser).unwrap();
    first.host.input(KICK).unwrap();
    run_together(&mut [&mut first], 3);
    let frozen_at = first.status()["step"].as_u64();

    // While it is frozen, two others find no room, and play a game of their own.
    first.host.step_out(first.now);
    let [mut second, mut third] = [(); 2].map(|()| open_tab(json!({"room": {"channel": "a"}}), &browser).unwrap());
    second.now = first.now;
    run_together(&mut [&mut second, &mut third], 30);
    browser.borrow()["a"].borrow_mut()[0].clear();
    let notices = run_together(&mut [&mut first, &mut second, &mut third], 10);

    assert_eq!(notices.iter().filter(|notice| notice["cause"] == "displaced").count(), 1, "{notices:?}");
    let mut replay =
        Page { host: watch(export(), &first.host.displaced_file(0).unwrap()).unwrap(), now: Duration::ZERO };
    replay.settle();
    assert_eq!(first.status()["session"]["displaced"], json!([{"steps": replay.status()["step"]}]));
    assert!(replay.status()["step"].as_u64() >= frozen_at);
    assert!(replay.ball_x() > 0.0);
    assert_eq!([&replay, &first].map(|page| page.status()["players"].as_array().unwrap().len()), [1, 3]);
    assert_eq!(first.host.displaced_file(1).unwrap_err().to_string(), "there is no displaced game 1");

    let saved: Value = serde_json::from_str(&first.host.save().unwrap()).unwrap();
    let mut reloaded = open_tab(json!({"room": {"channel": "a"}, "saved": saved}), &browser).unwrap();
    assert_eq!(reloaded.status()["session"]["displaced"], first.status()["session"]["displaced"]);
    reloaded.host.play_alone(Some(0)).unwrap();
    assert_eq!(reloaded.host.file().unwrap(), first.host.displaced_file(0).unwrap());
    assert!(reloaded.status()["session"].is_null());
}

#[test]
fn a_page_chats_and_moderates_and_is_told_why_it_cannot() {
    let (mut first, mut second) = two_tabs();
    let call = |page: &mut Page, call: Value| match serde_json::from_value(call) {
        Ok(call) => page.host.call_lobby(call).map_err(|error| error.to_string()),
        Err(error) => Err(error.to_string()),
    };
    call(&mut second, json!({"chat": "gg"})).unwrap();
    call(&mut first, json!({"list": {"seats": 4}})).unwrap();
    assert!(call(&mut second, json!({"lock": true})).unwrap_err().contains("only the room's owner"));
    let wordy = json!({"list": {"seats": 4, "metadata": {"title": "x".repeat(512)}}});
    assert!(call(&mut first, wordy).unwrap_err().contains("at most 512 bytes"));

    let notices = run_together(&mut [&mut first, &mut second], 1);
    assert!(notices.contains(&json!({"kind": "chat", "from": {"player": 1}, "nickname": null, "text": "gg"})));
    let lobby = second.status()["session"]["lobby"].take();
    assert_eq!((&lobby["owner"], &lobby["listing"]), (&json!(0), &json!({"seats": 4, "metadata": {}})));
}
