//! A game as a page uses it, on the small test backend and on virtual time.

use std::time::Duration;

use lockstep_core::SceneGame;
use lockstep_net::transport::Transport;
use lockstep_net::{Bus, Endpoint, RoomSettings};
use lockstep_physics_api::testing::Marbles;
use serde_json::{Value, json};

use super::*;

const KICK: &str = r#"{"impulse": {"body": 1, "impulse": [1, 0, 0]}}"#;

/// A room that this page leads alone.
struct LoneTab(Bus);

impl Transport for LoneTab {
    fn exchange(&mut self, now: Duration, peer: &mut dyn Endpoint) {
        self.0.tick(now, peer);
        while self.0.poll_broadcast().is_some() {}
    }
}

struct Page {
    host: Box<dyn PageGame>,
    now: Duration,
}

fn export() -> Export<SceneGame, Marbles> {
    Export::new()
}

fn open(mut options: Value) -> Result<Page, Error> {
    let ball = json!({"id": 1, "tag": 7, "position": [0, 1, 0], "colliders": [{"shape": {"ball": {"radius": 0.5}}}]});
    let floor =
        json!({"id": 0, "kind": "fixed", "colliders": [{"shape": {"cuboid": {"half_extents": [99, 0.5, 99]}}}]});
    options["setup"] = json!({"bodies": [floor, ball]});
    let connect = |_: &RoomOptions| Ok((Box::new(LoneTab(Bus::new(RoomSettings::new(), [1; 32]))) as _, [2; 32]));
    Ok(Page { host: play(export(), &Options::parse(&options.to_string())?, connect)?, now: Duration::ZERO })
}

impl Page {
    fn status(&self) -> Value {
        serde_json::from_str(&self.host.status()).unwrap()
    }

    fn ball_x(&mut self) -> f64 {
        self.host.bodies()[BODY_STRIDE + 2]
    }

    /// Takes frames of 10 ms until `is_done`, and gives how long that took and its notices.
    fn until(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) -> (Duration, Vec<Value>) {
        let (start, mut notices) = (self.now, Vec::new());
        while !is_done(self) {
            assert!(self.now - start < Duration::from_secs(60), "{}", self.status());
            self.now += Duration::from_millis(10);
            notices.extend(serde_json::from_str::<Vec<Value>>(&self.host.frame(self.now)).unwrap());
        }
        (self.now - start, notices)
    }

    fn settle(&mut self) -> Vec<Value> {
        self.until(|page| !page.host.bodies().is_empty() && !page.host.wants_frame()).1
    }
}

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
        assert_eq!(status["players"], json!([{"id": 0, "name": "Ann"}]));
        assert!((300..=340).contains(&status["session"]["roundTripMs"].as_u64().unwrap()), "{status}");
        assert!(page.host.needs_timer());

        page.host.input(KICK).unwrap();
        page.until(|page| page.ball_x() > 0.0).0.as_millis()
    };
    let (plain, predicted) = (lag(false), lag(true));
    assert!(plain >= 300 && predicted <= 40, "{plain} ms, and {predicted} ms with prediction");
}
