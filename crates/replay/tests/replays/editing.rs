//! The JSON form, after a person or a script has changed it.

use lockstep_core::{Entry, PlayerId, Record};
use lockstep_replay::{Error, Replay, to_json};
use serde_json::{Value, json};

use crate::game::*;

fn edited(record: &Record<Drops>, edit: impl FnOnce(&mut Value)) -> String {
    let mut json: Value = serde_json::from_str(&to_json(record).unwrap()).unwrap();
    edit(&mut json);
    serde_json::to_string_pretty(&json).unwrap()
}

fn failed_check(edit: impl FnOnce(&mut Value)) -> Option<u64> {
    verify(&parse(edited(&short_game(), edit)).unwrap()).failed_check.map(|failed| failed.recorded.step)
}

fn list<'a>(json: &'a mut Value, name: &str) -> &'a mut Vec<Value> {
    json[name].as_array_mut().unwrap()
}

#[test]
fn the_json_form_has_an_item_on_each_line() {
    let mut record = solo([(30, push(2, [1.0, 0.0, 0.0]))], 60);
    (record.identity.revision, record.identity.canary) = (1, Default::default());
    (record.checks[0].checksum, record.checks[0].state) = Default::default();
    insta::assert_snapshot!(to_json(&record).unwrap());
}

#[test]
fn a_changed_added_or_removed_input_fails_the_next_check() {
    assert_eq!(failed_check(|_| {}), None);
    assert_eq!(failed_check(|json| json["inputs"][1]["input"]["push"]["impulse"][0] = json!(2)), Some(180));
    assert_eq!(failed_check(|json| list(json, "inputs").push(json!({"step": 59, "input": "note"}))), Some(60));
    assert_eq!(failed_check(|json| list(json, "inputs").push(json!({"step": 60, "input": "note"}))), Some(120));
    assert_eq!(failed_check(|json| drop(list(json, "inputs").remove(0))), Some(120));
}

#[test]
fn an_altered_check_fails_alone() {
    for field in ["checksum", "state"] {
        let json = edited(&short_game(), |json| json["checks"][2][field] = json!("0123456789ABCDEF"));
        let verdict = verify(&parse(json).unwrap());
        assert_eq!((verdict.first_failed_step(), verdict.checks_met), (Some(180), 4));
    }
}

#[test]
fn a_check_with_no_state_compares_the_poses() {
    let strip = |json: &mut Value| {
        list(json, "checks").iter_mut().for_each(|check| drop(check.as_object_mut().unwrap().remove("state")))
    };
    assert_eq!(failed_check(strip), None);
    assert_eq!(
        failed_check(|json| list(json, "checks").push(json!({"step": 7, "checksum": "00000000000000ff"}))),
        Some(7)
    );
}

#[test]
fn lists_may_be_in_any_order() {
    let json =
        edited(&short_game(), |json| ["inputs", "checks"].into_iter().for_each(|name| list(json, name).reverse()));
    assert_same(&parse(json).unwrap(), &short_game());
}

#[test]
fn an_input_with_no_player_is_of_the_first_who_is_there() {
    let [early, late] = [3, 5].map(PlayerId::new);
    let entries = [(0, Entry::join(early, [])), (0, Entry::join(late, [])), (20, Entry::leave(early))];
    let json = edited(&record_of(&config(), &entries, 60, |_, _| {}), |json| {
        json["inputs"] = json!([{"step": 0, "input": "note"}, {"step": 30, "input": "note"}]);
    });
    let entries = parse(json).unwrap().entries;
    assert_eq!(
        [&entries[2], &entries[4]],
        [&(0, Entry::input(early, Act::Note)), &(30, Entry::input(late, Act::Note))]
    );
}

#[test]
fn a_mistake_is_named_with_its_path() {
    let refusal = |edit: fn(&mut Value)| parse(edited(&short_game(), edit)).unwrap_err().to_string();
    let refusals = [
        refusal(|json| json["inputs"][1]["input"]["push"]["impluse"] = json!([0, 0, 0])),
        refusal(|json| json["inputs"][1]["stpe"] = json!(1)),
        refusal(|json| json["inputs"][0]["step"] = json!(1_u64 << 60)),
        refusal(|json| json["inputs"][0]["step"] = json!(-1)),
        refusal(|json| json["checks"][0]["checksum"] = json!("12")),
        refusal(|json| json["outcomes"][1]["outcome"] = json!("many")),
        refusal(|json| json["steps"] = json!(200)),
        refusal(|json| json["rate"] = json!(0)),
        refusal(|json| json["setup"] = json!("\u{1b}[2J")),
        refusal(|json| drop(json.as_object_mut().unwrap().remove("checks"))),
        parse(&to_json(&short_game()).unwrap()[..40]).unwrap_err().to_string(),
    ];
    assert!(refusals[1].contains(" at line "));
    let refusals = refusals.each_ref().map(|refusal| refusal.split(" at line ").next().unwrap());
    insta::assert_snapshot!(refusals.join("\n"));
}

#[test]
fn a_later_version_is_incompatible_even_with_fields_that_are_unknown() {
    let later = edited(&short_game(), |json| json["version"] = json!(200));
    assert_eq!(Replay::parse(&later).unwrap().steps(), 300);
    for json in [later.replace("\"rate\"", "\"tempo\""), later] {
        assert!(matches!(parse(json), Err(Error::LaterFormat(200))));
    }
}
