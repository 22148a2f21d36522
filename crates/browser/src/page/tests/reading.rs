//! What a page reads from its game, and the assets that it brings.

use lockstep_backend_rapier_det::RapierDet32;
use lockstep_core::{Context, Game, GameId, PlayerId, Refusal};
use lockstep_physics_api::Assets;

use super::*;

/// Counts its inputs, and makes an effect of each.
#[derive(Clone, serde::Serialize, Deserialize)]
struct Counter(u32);

impl Game for Counter {
    const ID: GameId = GameId::new("counter", 1);
    type Setup = ();
    type Input = ();
    type Outcome = u32;
    type Effect = u32;

    fn start(_: &(), _: &mut Context<Self>) -> Result<Self, Refusal> {
        Ok(Self(0))
    }

    fn input(&mut self, _: PlayerId, _: &(), cx: &mut Context<Self>) -> Result<(), Refusal> {
        self.0 += 1;
        cx.effect(self.0);
        cx.outcome(self.0);
        Ok(())
    }
}

fn counter(prediction: bool) -> Page {
    let options = json!({"setup": null, "room": {"channel": "a", "prediction": prediction}}).to_string();
    let host = play(Export::<Counter, Marbles>::new(), Options::parse(&options).unwrap(), connect(&Browser::default()));
    let mut page = Page { host: host.unwrap(), now: Duration::ZERO };
    page.host.control(Control::AddedLatencyMs(300)).unwrap();
    run_together(&mut [&mut page], 8);
    page
}

fn cast_ray(host: &dyn PageGame, ray: Value) -> Result<Value, lockstep_physics_api::PhysicsError> {
    let query: Query = parse_request(&json!({ "castRay": ray }).to_string())?;
    let Answer::Json(hit) = query.answer(host.world())? else { panic!("a hit is JSON") };
    Ok(serde_json::from_str(&hit).unwrap())
}

#[test]
fn the_predicted_state_has_an_input_before_the_confirmed_one() {
    let mut page = counter(true);
    page.host.input("null").unwrap();
    page.until(|page| page.host.predicted_state().unwrap() == "1");
    assert_eq!(page.host.state().unwrap(), "0");
    page.until(|page| page.host.state().unwrap() == "1");
}

#[test]
fn a_page_that_steps_again_gets_the_outcomes_that_it_missed_and_not_the_effects() {
    let mut page = counter(false);
    page.host.set_stepping(false);
    page.host.input("null").unwrap();
    run_together(&mut [&mut page], 5);
    page.host.set_stepping(true);
    page.host.input("null").unwrap();

    let notices = run_together(&mut [&mut page], 2);
    let values = |kind: &str| notices.iter().filter_map(|notice| notice.get(kind).cloned()).collect::<Value>();
    assert_eq!([values("outcome"), values("effect")], [json!([1, 2]), json!([2])]);
}

#[test]
fn a_ray_finds_the_first_body_that_it_is_allowed_to() {
    let mut page = open(json!({})).unwrap();
    page.settle();
    let cast = |mut ray: Value| {
        ray["origin"] = json!([0, 5, 0]);
        cast_ray(&*page.host, ray)
    };
    let ball = json!({"body": 1, "tag": 7, "collider": 0, "colliderTag": 0, "distance": 3.5, "point": [0.0, 1.5, 0.0], "normal": [0.0, 1.0, 0.0]});
    assert_eq!(cast(json!({"direction": [0, -2, 0]})).unwrap(), ball);
    assert_eq!(cast(json!({"direction": [0, -1, 0], "exclude": 1})).unwrap()["body"], 0);
    assert_eq!(cast(json!({"direction": [0, -1, 0], "maxDistance": 3})).unwrap(), Value::Null);
    assert!(cast(json!({"direction": [0, 0, 0]})).unwrap_err().to_string().starts_with("direction"));
}

#[test]
fn an_asset_that_the_page_loaded_is_played_with_and_needed_by_the_replay() {
    let (mut loaded, mut exported) = (Assets::new(), Assets::new());
    let ids =
        [(&mut loaded, r#"{"ball": {"radius": 2}}"#), (&mut exported, "\u{feff}{\"ball\": {\"radius\": 3.0}}\r\n")]
            .map(|(assets, file)| load_asset(assets, file.as_bytes()).unwrap());
    let bodies = [0, 1].map(|id| json!({"id": id, "kind": "fixed", "colliders": [{"shape": {"asset": ids[id]}}]}));
    let options = Options::parse(&json!({"setup": {"bodies": bodies}}).to_string()).unwrap();
    let export = Export::<SceneGame, RapierDet32>::new;
    let with_both = || export().assets(all_assets(loaded.clone(), &exported));
    let mut host = play(with_both(), options, connect(&Browser::default())).unwrap();
    host.frame(Duration::ZERO);
    host.frame(Duration::from_millis(20));

    let hit = cast_ray(&*host, json!({"origin": [0, 9, 0], "direction": [0, -1, 0], "exclude": 1})).unwrap();
    assert_eq!(hit["distance"], 7.0);
    assert!(watch(with_both(), &host.file().unwrap()).is_ok());
    let error = watch(export().assets(exported.clone()), &host.file().unwrap()).err().unwrap();
    assert_eq!(error.to_string(), format!("this replay needs asset {}, which is missing", ids[0]));
}

#[test]
fn a_bad_asset_is_refused_with_the_place() {
    let fault = |file: &str| load_asset(&mut Assets::new(), file.as_bytes()).unwrap_err().to_string();
    assert!(fault(r#"{"ball": {"radius": "big"}}"#).starts_with("bad asset: ball.radius"));
    assert!(fault(r#"{"ball": {"radius": -1}}"#).contains("radius"));
    assert!(fault("<!doctype html>").starts_with("bad asset: expected value"));
}

#[test]
fn a_damaged_link_is_refused_in_a_players_words_wherever_the_damage_is() {
    let mut page = open(json!({})).unwrap();
    page.host.input(KICK).unwrap();
    page.settle();
    let link = page.host.link().unwrap();
    for at in "#replay=".len()..link.len() - 1 {
        let changed = format!("{}{}{}", &link[..at], if &link[at..=at] == "A" { 'g' } else { 'A' }, &link[at + 1..]);
        for damaged in [&changed, &link[..at]] {
            let error = watch(export(), damaged.as_bytes()).err().unwrap().to_string();
            // A change to the version makes it a later release's.
            let has_advice = error.ends_with("send the whole of it again.") || error.ends_with("where it was made.");
            assert!(has_advice && !error.contains("byte"), "at {at}: {error}");
        }
    }
}
