//! What play accepts can be stored, and what cannot be stored is reported.

use std::collections::BTreeMap;

use lockstep_core::limits::MAX_DEPTH;
use lockstep_core::*;
use lockstep_physics_api::testing::Marbles;
use lockstep_physics_api::*;
use lockstep_replay::{Playback, parse, to_bytes, to_json, verify};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Nest {
    End,
    In(Box<Nest>),
}

fn nest(levels: u32) -> Nest {
    (1..levels).fold(Nest::End, |inner, _| Nest::In(Box::new(inner)))
}

/// Gives each input back as an outcome, one level deeper.
#[derive(Clone, Serialize, Deserialize)]
struct Echo {
    inputs: u32,
}

impl Game for Echo {
    const ID: GameId = GameId::new("echo", 1);
    type Setup = Nest;
    type Input = Nest;
    type Outcome = Nest;
    type Effect = ();

    fn start(_: &Nest, _: &mut Context<Self>) -> Result<Self, Refusal> {
        Ok(Self { inputs: 0 })
    }

    fn input(&mut self, _: PlayerId, input: &Nest, cx: &mut Context<Self>) -> Result<(), Refusal> {
        self.inputs += 1;
        cx.outcome(Nest::In(Box::new(input.clone())));
        Ok(())
    }
}

#[test]
fn data_is_encoded_and_decoded_up_to_one_limit_on_nesting() {
    assert_eq!(decode_data(&encode_data(&nest(MAX_DEPTH)).unwrap()), Ok(nest(MAX_DEPTH)));
    assert_eq!(encode_data(&nest(MAX_DEPTH + 1)), Err(DataError::TooDeep));
    assert_eq!(decode_data::<Nest>(&vec![1; 1 << 20]), Err(DataError::TooDeep));
}

#[test]
fn data_that_is_cut_short_overlong_or_huge_is_refused() {
    assert_eq!(decode_data::<Nest>(&[1]), Err(DataError::Malformed));
    assert_eq!(decode_data::<Nest>(&[0, 0]), Err(DataError::Malformed));
    // Each of five items takes one byte here, and 264 in memory.
    let (meter, bytes) = (DataMeter::new(1_000), [5, 0, 0, 0, 0, 0]);
    let mut deserializer = postcard::Deserializer::from_bytes(&bytes);
    assert!(Vec::<Option<[u64; 32]>>::deserialize(meter.watch(&mut deserializer)).is_err());
    assert_eq!(meter.exceeded(), Some(DataError::TooLarge(1_000)));
}

#[test]
fn an_input_or_an_outcome_past_the_limit_is_refused_in_play_and_the_game_can_be_saved() {
    let mut solo = Solo::<Echo, Marbles>::new(&Config::new(nest(MAX_DEPTH))).unwrap();
    solo.advance(1);
    let mut send = |levels| {
        solo.input(nest(levels));
        solo.advance(1).iter().map(|notice| notice.kind.clone()).collect::<Vec<_>>()
    };
    let too_deep = |what| Refusal::NotStorable(what, DataError::TooDeep);

    assert_eq!(send(MAX_DEPTH - 1), [NoticeKind::Outcome(nest(MAX_DEPTH))]);
    assert_eq!(send(MAX_DEPTH), [NoticeKind::Failed(too_deep("an outcome"))]);
    assert_eq!(send(MAX_DEPTH + 1), [NoticeKind::Refused(PlayerId::FIRST, too_deep("the input"))]);
    assert_eq!(solo.simulation().game().inputs, 2);
    let record = parse::<Echo>(to_bytes(&solo.closed_record()).unwrap()).unwrap();
    assert_eq!(
        verify::<_, Marbles>(&record, &Assets::new()).unwrap().to_string(),
        "met: checks 1, outcomes 1, steps 4 (0 unchecked)"
    );
}

#[test]
fn a_setup_past_the_limit_is_refused_at_the_start() {
    let refusal = Solo::<Echo, Marbles>::new(&Config::new(nest(MAX_DEPTH + 1))).err().unwrap();
    assert_eq!(refusal.to_string(), "the setup cannot be stored: it is nested too deeply: the limit is 128 levels");
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Flattened {
    #[serde(flatten)]
    fields: BTreeMap<String, u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Untagged {
    Number(u32),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Holding {
    Nothing,
    /// postcard cannot write it.
    Flattened(Flattened),
    /// postcard writes it, and cannot read it.
    Untagged(Untagged),
}

/// Its state is its setup, or its last input.
#[derive(Clone, Serialize, Deserialize)]
struct Holder(Holding);

impl Game for Holder {
    const ID: GameId = GameId::new("holder", 1);
    type Setup = Holding;
    type Input = Holding;
    type Outcome = ();
    type Effect = ();

    fn start(setup: &Holding, _: &mut Context<Self>) -> Result<Self, Refusal> {
        Ok(Self(setup.clone()))
    }

    fn input(&mut self, _: PlayerId, input: &Holding, _: &mut Context<Self>) -> Result<(), Refusal> {
        self.0 = input.clone();
        Ok(())
    }
}

fn flattened() -> Holding {
    Holding::Flattened(Flattened::default())
}

fn is_about_the_state(refusal: &Refusal) -> bool {
    matches!(refusal, Refusal::NotStorable("the game's state", DataError::Unsupported(_)))
}

fn failed_steps(notices: &[Notice<Holder>]) -> Vec<Step> {
    let failures =
        notices.iter().filter(|notice| matches!(&notice.kind, NoticeKind::Failed(cause) if is_about_the_state(cause)));
    failures.map(|notice| notice.step).collect()
}

#[test]
fn a_state_that_cannot_be_written_is_refused_at_the_start() {
    let refusal = Solo::<Holder, Marbles>::new(&Config::new(flattened())).err().unwrap();
    assert!(is_about_the_state(&refusal) && refusal.to_string().contains("flatten"), "{refusal}");
}

#[test]
fn a_state_that_cannot_be_read_back_is_reported_with_the_first_step() {
    let mut solo = Solo::<Holder, Marbles>::new(&Config::new(Holding::Untagged(Untagged::Number(1)))).unwrap();
    assert_eq!(failed_steps(solo.advance(200)), [0]);
}

#[test]
fn a_state_that_becomes_unwritable_is_reported_once_at_the_next_check() {
    let mut solo = Solo::<Holder, Marbles>::new(&Config::new(Holding::Nothing)).unwrap();
    assert_eq!(failed_steps(solo.advance(70)), [0; 0]);
    solo.input(flattened());
    assert_eq!(failed_steps(solo.advance(200)), [120]);

    let record = parse::<Holder>(to_json(solo.record()).unwrap()).unwrap();
    let resumed = Solo::<Holder, Marbles>::resume(record, None, None, &Assets::new());
    assert!(matches!(resumed, Err(ResumeError::Refused(cause)) if is_about_the_state(&cause)));
}

#[test]
fn a_stored_replay_of_an_unwritable_state_is_met_seeks_and_says_so() {
    let mut playback =
        Playback::<Holder, Marbles>::new(parse(include_str!("fixtures/v1-flatten.json")).unwrap()).unwrap();
    playback.seek(130).unwrap();
    playback.seek(10).unwrap();

    let verdict = playback.verdict();
    assert_eq!((playback.step(), verdict.is_met(), verdict.checks_met), (10, true, 3));
    assert!(matches!(&verdict.first_rules_error, Some((60, cause)) if is_about_the_state(cause)));
}
