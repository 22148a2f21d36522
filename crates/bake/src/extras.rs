//! Flattens glTF's `extras` into the plain values that a level stores.

use std::collections::BTreeMap;

use lockstep_physics_api::level::writing::Value;
use serde_json::Value as Json;

use crate::error::Fallible;

/// A key is repeated in all that is nested under it.
const MAX_KEY_BYTES: usize = 1_024;

pub(crate) type Extras = BTreeMap<String, Value>;

/// Adds to `extras`, in place of any of the same key. Only an object has keys, so all else is skipped.
pub(crate) fn add(extras: &mut Extras, raw: &gltf::json::Extras) -> Fallible<()> {
    let Some(raw) = raw else { return Ok(()) };
    match serde_json::from_str(raw.get()).map_err(|error| format!("its extras cannot be read: {error}"))? {
        Json::Object(fields) => fields.into_iter().try_for_each(|(key, json)| flatten(extras, key, json)),
        _ => Ok(()),
    }
}

/// serde_json has bounded the depth.
fn flatten(extras: &mut Extras, key: String, json: Json) -> Fallible<()> {
    if key.len() > MAX_KEY_BYTES {
        return Err(format!("a key of its extras has more than {MAX_KEY_BYTES} bytes"));
    }
    let value = match json {
        Json::Null => return Ok(()),
        Json::Bool(flag) => Value::Flag(flag),
        Json::Number(number) => Value::Number(number.as_f64().ok_or_else(|| format!("extra {key:?} is too large"))?),
        Json::String(text) => Value::Text(text),
        Json::Array(items) => match items.iter().map(Json::as_f64).collect() {
            Some(numbers) => Value::Numbers(numbers),
            None => return (0..).zip(items).try_for_each(|(at, item)| flatten(extras, format!("{key}.{at}"), item)),
        },
        Json::Object(fields) => {
            return fields.into_iter().try_for_each(|(field, json)| flatten(extras, format!("{key}.{field}"), json));
        }
    };
    extras.insert(key, value);
    Ok(())
}
