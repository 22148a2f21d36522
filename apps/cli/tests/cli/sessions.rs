//! `simulate` and `demo`, and the random sessions on Rapier.

#[path = "../../../../crates/net/tests/sessions/pit.rs"]
#[allow(dead_code)]
mod pit;
#[path = "../../../../crates/net/tests/sessions/random.rs"]
mod random;

use serde_json::{Value, json};

use crate::command::{self, lockstep};
use crate::nudges::{Folder, nudges_of};

const TOWER: &str = "samples/scenes/tower.json";

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

#[track_caller]
fn assert_agreement(report: &Value, peers: usize, steps: u64) {
    let list = report["peers"].as_array().unwrap();
    assert_eq!((&report["agreed"], list.len()), (&json!(true), peers), "{report}");
    assert!(list.iter().all(|peer| (&peer["step"], &peer["checksum"]) == (&list[0]["step"], &list[0]["checksum"])));
    assert!(list[0]["step"].as_u64().unwrap() >= steps && list[0]["bytes_per_second"].as_f64().unwrap() > 0.0);
    assert_eq!(report["inputs_landed"], report["inputs_sent"]);
}

#[test]
fn twenty_random_sessions_on_rapier_end_as_their_records_replay() {
    let Some(tally) = random::run_sessions::<lockstep3d::DefaultBackend>(0..20) else { return };
    assert!(["snapshots restored", "healings", "reconnections", "rollbacks"].iter().all(|what| tally[what] > 0));
}

#[test]
fn simulated_peers_send_all_of_a_scenes_inputs_through_every_fault_and_the_replay_is_met() {
    let folder = tempfile::tempdir().unwrap();
    let record = folder.path().join("churn.json");
    let scene: Value = serde_json::from_str(include_str!("../../../../samples/scenes/churn.json")).unwrap();
    let line = "simulate samples/scenes/churn.json --jitter-ms 30 --loss 0.03 --join-at 400 --drop-at 100 --restart-at 500 --record";
    let report = command::json(&[words(line), vec![record.to_str().unwrap()]].concat());

    assert_agreement(&report, 4, scene["steps"].as_u64().unwrap());
    assert_eq!(
        (&report["inputs_sent"], &report["divergences"]),
        (&json!(scene["inputs"].as_array().unwrap().len()), &json!([]))
    );
    assert_eq!(command::json(&["verify", record.to_str().unwrap()])["met"], true);
}

#[test]
fn simulated_datagrams_cut_the_lag_on_a_lossy_link_and_are_reported() {
    let folder = Folder::new();
    let scene = folder.scene(60, 1_800, 6);
    let simulate = |options: &str| {
        command::json(&[vec!["simulate", &scene], words("--latency-ms 50 --loss 0.05"), words(options)].concat())
    };
    let (stream, datagrams) = (simulate("--seed 1"), simulate("--seed 1 --datagrams"));

    assert_agreement(&datagrams, 3, 1_800);
    let p99 = |report: &Value| report["lag_ms"]["p99"].as_f64().unwrap();
    assert!(p99(&datagrams) < 0.7 * p99(&stream), "{datagrams}\n{stream}");
    assert!(stream["peers"][0]["datagrams"].is_null());
    assert!((1..=10).contains(&datagrams["peers"][0]["datagrams"]["loss_down_percent"].as_u64().unwrap()));
}

#[test]
fn a_rally_keeps_to_its_budget_and_its_lead_and_its_replay_is_met() {
    let folder = Folder::new();
    let record = folder.path("rally.replay");
    let line = "simulate rally --peers 2 --steps 360 --latency-ms 70 --datagrams --predict --partial-rollback";
    let report =
        command::json(&[words(line), words("--rollback-budget 3 --max-lead 8 --record"), vec![&record]].concat());

    assert_agreement(&report, 2, 360);
    let peer = &report["peers"][0];
    let [again, lead, delay] =
        ["steps_run_again", "lead", "input_delay"].map(|what| peer["most"][what].as_u64().unwrap());
    assert!(again == 3 && lead <= 8 && delay >= 3, "{peer}");
    for figure in ["frame_ms", "corrections"] {
        let [mean, p99, worst] = ["mean", "p99", "worst"].map(|part| peer[figure][part].as_f64().unwrap());
        assert!(0.0 < mean && mean <= p99 && p99 <= worst, "{peer}");
    }
    assert_eq!(command::json(&["verify", &record])["met"], true);
}

#[test]
fn a_setting_of_prediction_is_refused_without_it_and_a_budget_of_nothing_with_it() {
    for (options, cause) in [("--partial-rollback", "--predict"), ("--predict --rollback-budget 0", "0 is not in 1..")]
    {
        let ran = lockstep(&[vec!["simulate", TOWER], words(options)].concat());
        assert!(ran.status == 2 && ran.stderr.contains(cause), "{}", ran.stderr);
    }
}

#[test]
fn no_input_is_lost_to_a_restart() {
    let folder = Folder::new();
    let (scene, record) = (folder.scene(60, 900, 6), folder.path("record.replay"));
    let cases = [
        "--peers 2 --latency-ms 0 --join-at 600 --restart-at 600 --restart-at 613",
        "--peers 2 --seed 94 --jitter-ms 50 --restart-at 1",
    ];
    for options in cases {
        let report = command::json(&[vec!["simulate", &scene, "--record", &record], words(options)].concat());

        assert_eq!((&report["inputs_sent"], &report["inputs_landed"]), (&json!(150), &json!(150)), "{options}");
        let mut recorded = nudges_of(&folder.as_json(&record), None);
        recorded.sort_unstable();
        assert_eq!(recorded, Vec::from_iter(0..150), "{options}");
    }
}

#[test]
fn the_highest_rates_play_on_for_over_a_minute() {
    for rate in [7_000, 10_000] {
        let (folder, steps) = (Folder::new(), u64::from(rate) * 65);
        let report = command::json(&["simulate", &folder.scene(rate, steps, rate.into()), "--peers", "2"]);
        assert_agreement(&report, 2, steps);
    }
}

#[test]
fn a_corrupted_body_is_named_and_resynced_and_its_report_is_saved() {
    for extra in ["--peers=2", "--peers=3", "--predict"] {
        let folder = tempfile::tempdir().unwrap();
        let reports = folder.path().to_str().unwrap();
        let ran =
            lockstep(&["simulate", TOWER, "--steps=240", "--corrupt-at=118:5", "--json", "--reports", reports, extra]);
        let report = ran.json();

        assert_eq!((ran.status, &report["agreed"]), (1, &json!(true)));
        let [found] = &report["divergences"].as_array().unwrap()[..] else { panic!("{report}") };
        assert_eq!((&found["step"], &found["healed"]), (&json!(120), &json!(true)));
        assert!(found["bodies"].as_array().unwrap().contains(&json!(5)));
        let saved = format!("{reports}/peer-{}-step-120", found["peer"]);
        assert_eq!(
            lockstep_net::Divergence::from_json(&std::fs::read(format!("{saved}.json")).unwrap()).unwrap().step,
            120
        );
        assert_eq!(lockstep(&["verify", &format!("{saved}.replay"), "--json"]).json()["first_failed_step"], 120);
    }
}

#[test]
fn prediction_reports_its_rollbacks_and_one_seed_gives_one_session() {
    let run = |extra: &str| command::json(&words(&format!("simulate tabletop --steps 300 --latency-ms 100 {extra}")));
    let (plain, predicted) = (run("--seed=1"), run("--predict"));
    assert_agreement(&predicted, 3, 300);
    assert!(
        predicted["steps_run_again"].as_u64() > predicted["rollbacks"].as_u64()
            && predicted["rollbacks"].as_u64() > Some(0)
    );
    assert_eq!(plain["rollbacks"], 0);
    assert!((200.0..=270.0).contains(&plain["lag_ms"]["median"].as_f64().unwrap()), "{plain}");
    assert_eq!(plain, run("--seed=1"));
}

#[test]
fn a_game_that_takes_inputs_at_rest_can_be_shared() {
    assert_agreement(
        &command::json(&words("simulate bowling --steps 900 --peers 2 --join-at 500 --turn-steps 1")),
        3,
        900,
    );
}

#[test]
fn a_simulation_that_cannot_be_run_says_why() {
    let cases = [
        ("--peers=0", "1..=256"),
        ("--loss=5", "such as 0.02"),
        ("--latency-ms=NaN", "from 0 to 2000"),
        ("--corrupt-at=30", "such as 200:7"),
        ("--corrupt-at=30:999", "there is no body 999"),
        ("--join-at=61", "past the game's 60 steps"),
        ("--peers=1 --drop-at=5", "need a second peer"),
        ("--loss=1", "loses too much"),
    ];
    for (options, cause) in cases {
        let ran = lockstep(&words(&format!("simulate {TOWER} --steps=60 {options}")));
        assert!(ran.status == 2 && ran.stdout.is_empty() && ran.stderr.contains(cause), "{options}: {}", ran.stderr);
    }
}

#[test]
fn the_demo_tells_its_story_in_a_screenful() {
    let ran = lockstep(&["demo"]);
    assert_eq!(ran.status, 0, "{}{}", ran.stdout, ran.stderr);
    assert!(ran.stdout.lines().count() <= 24 && ran.stdout.lines().all(|line| line.len() <= 100), "{}", ran.stdout);
    let mut rest = ran.stdout.as_str();
    for part in [
        "Blue joins",
        "Blue starts from a snapshot",
        "Green is back",
        "Green fails the check of step 840",
        "began at step 837",
        "body 3, position.x",
        "has resynced",
        "agree to the bit",
        "meets all",
    ] {
        rest =
            rest.split_once(part).unwrap_or_else(|| panic!("{part:?} is missing or out of order in\n{}", ran.stdout)).1;
    }
}
