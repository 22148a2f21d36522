use std::collections::BTreeMap;
use std::sync::Arc;

use super::contents::Value;

/// The custom properties of a node or a level. Each getter gives nothing if the key is missing, or
/// holds another kind of value.
///
/// What is nested has a key with dots: `{"door": {"speed": 2}}` gives `door.speed`.
#[derive(Clone, Debug, Default, PartialEq)]
#[doc(alias("custom properties", "user data"))]
pub struct Extras(pub(super) Arc<BTreeMap<String, Value>>);

impl Extras {
    /// A number, whole or not. It is always finite.
    pub fn number(&self, key: &str) -> Option<f64> {
        self.0.get(key)?.number()
    }

    /// A boolean, or the 0 or 1 that older Blenders write for one.
    pub fn flag(&self, key: &str) -> Option<bool> {
        self.0.get(key)?.flag()
    }

    /// A string.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.0.get(key)?.text()
    }

    /// A list of numbers, such as a vector or a colour.
    pub fn numbers(&self, key: &str) -> Option<&[f64]> {
        match self.0.get(key)? {
            Value::Numbers(numbers) => Some(numbers),
            _ => None,
        }
    }

    /// Every key, in ascending order.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }
}
