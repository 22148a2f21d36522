//! The `Context` of `context.ts`: what it asks for, and the answers. Change both together.

use lockstep_browser::shared::{PageHit, parse_request, query};
use lockstep3d::level::{Extras, Node};
use lockstep3d::{AssetId, BodyId, Character, Command, Context, Movement, PlayerId, Random, Refusal, Vec3, WorldDesc};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;

use crate::plain::Plain;
use crate::script::Script;

/// What a call is addressed to. Each has a type of its own, so that an error's path starts where its author's does.
pub const WORLD: u8 = 0;
pub const RANDOM: u8 = 1;
const COMMAND: u8 = 2;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Request {
    Run,
    Rate,
    Players,
    NewWorld(WorldDesc),
    FreshBodyId(Option<PlayerId>),
    FreshJointId,
    MoveCharacter(Walk),
    SweepCharacter(Walk),
    Level(AssetId),
    RequireLevel(AssetId),
    TurnAway(PlayerId, String),
    Outcome(Plain),
    Effect(Plain),
    Finish,
}

#[derive(Deserialize)]
struct Walk {
    body: BodyId,
    translation: Vec3,
    character: Character,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Draw {
    Below(u64),
    Between(f64, f64),
}

/// A number comes back as it is, and anything larger as JSON.
pub fn answer(to: u8, json: &str, cx: &mut Context<Script>) -> Result<JsValue, JsValue> {
    match to {
        WORLD => Ok(query(json, cx.world())?),
        RANDOM => draw(json, cx.random()),
        COMMAND => Ok(cx.apply(parse::<Command>(json)?).map(|()| JsValue::UNDEFINED).map_err(JsError::from)?),
        _ => Ok(parse::<Request>(json)?.answer(cx)?),
    }
}

pub fn draw(json: &str, random: &mut Random) -> Result<JsValue, JsValue> {
    Ok(match parse(json)? {
        Draw::Below(bound) => (random.below(bound) as f64).into(),
        Draw::Between(min, max) => random.between(min, max).into(),
    })
}

/// A call that is malformed throws a string, where one that the world refuses throws an `Error`.
pub fn parse<T: DeserializeOwned>(json: &str) -> Result<T, JsValue> {
    parse_request(json).map_err(|error| error.to_string().into())
}

impl Request {
    fn answer(self, cx: &mut Context<Script>) -> Result<JsValue, JsError> {
        let text = |value: Value| Ok(value.to_string().into());
        let id = |bits: u64| Ok((bits as f64).into());
        match self {
            Self::Run => return Ok(cx.run().into()),
            Self::Rate => return Ok(cx.rate().get().into()),
            Self::Players => return text(cx.players().map(PlayerId::get).collect()),
            Self::FreshBodyId(None) => return id(cx.fresh_body_id().to_bits()),
            Self::FreshBodyId(Some(player)) => return id(cx.fresh_body_id_for(player).to_bits()),
            Self::FreshJointId => return id(cx.fresh_joint_id().to_bits()),
            Self::MoveCharacter(Walk { body, translation, character }) => {
                return text(movement(cx.move_character(body, translation, &character)?));
            }
            Self::SweepCharacter(Walk { body, translation, character }) => {
                return text(movement(cx.world().sweep_character(body, translation, &character)?));
            }
            Self::Level(id) => {
                let level = cx.level(id)?;
                let nodes: Value = level.nodes().iter().map(node).collect();
                return text(json!({"extras": extras(level.extras()), "nodes": nodes}));
            }
            Self::RequireLevel(id) => drop(cx.level(id)?),
            Self::NewWorld(desc) => cx.new_world(&desc)?,
            Self::TurnAway(player, cause) => cx.turn_away(player, Refusal::new(cause)),
            Self::Outcome(outcome) => cx.outcome(outcome),
            Self::Effect(effect) => cx.effect(effect),
            Self::Finish => cx.finish(),
        }
        Ok(JsValue::UNDEFINED)
    }
}

fn movement(movement: Movement) -> Value {
    let bumps = movement.bumps.iter().map(|bump| json!({"hit": PageHit::from(bump.hit), "remaining": bump.remaining}));
    json!({"translation": movement.translation, "grounded": movement.grounded, "bumps": Value::from_iter(bumps)})
}

fn node(node: &Node) -> Value {
    json!({
        "name": node.name(),
        "label": node.label(),
        "sourceIndex": node.source_index(),
        "role": node.role(),
        "position": node.pose().position,
        "rotation": node.pose().rotation,
        "scale": node.scale(),
        "extras": extras(node.extras()),
        "body": node.body_desc(),
    })
}

fn extras(extras: &Extras) -> Value {
    let value = |key| {
        let number = extras.number(key).map(Value::from);
        let flag = || extras.flag(key).map(Value::from);
        let text = || extras.text(key).map(Value::from);
        number.or_else(flag).or_else(text).or_else(|| extras.numbers(key).map(Value::from))
    };
    extras.keys().filter_map(|key| Some((key, value(key)?))).collect()
}
