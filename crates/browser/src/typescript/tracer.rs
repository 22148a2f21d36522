use std::any::type_name;
use std::collections::{BTreeMap, VecDeque};

use lockstep_physics_api::AssetId;
use serde::de::value::Error;
use serde::de::{self, DeserializeSeed, Error as _, IntoDeserializer, Visitor};

use super::{Declarations, UNKNOWN};

/// A type whose first variant holds itself has no end.
const MAX_DEPTH: usize = 64;

/// The variant to take in each enum, by its Rust name. The others take their first.
pub(super) type Choices = BTreeMap<&'static str, usize>;

/// One pass through a type.
pub(super) struct Trace<'a> {
    pub(super) declarations: &'a mut Declarations,
    pub(super) choices: Choices,
    /// The passes that will reach the variants that this one goes by.
    pub(super) to_try: &'a mut VecDeque<Choices>,
    /// The named types that it is inside.
    pub(super) within: Vec<&'static str>,
}

/// A deserialiser that makes up a value, and writes down what was asked of it.
pub(super) struct Tracer<'a, 'b> {
    pub(super) trace: &'a mut Trace<'b>,
    pub(super) written: &'a mut String,
    /// Inside a type that holds itself, it makes the smallest value and defines nothing.
    pub(super) is_shallow: bool,
}

/// The parts of a tuple, a struct, a list or a map, in order.
struct Parts<'a, 'b> {
    trace: &'a mut Trace<'b>,
    written: std::slice::IterMut<'a, String>,
    is_shallow: bool,
    /// Whether it may end early, as a list or a map may.
    is_open: bool,
}

struct Variant<'a, 'b> {
    name: &'static str,
    tracer: Tracer<'a, 'b>,
}

impl<'b> Tracer<'_, 'b> {
    fn parts<T>(
        self,
        count: usize,
        is_open: bool,
        visit: impl FnOnce(Parts) -> Result<T, Error>,
        write: impl FnOnce(&[String]) -> String,
    ) -> Result<T, Error> {
        let mut forms = vec![UNKNOWN.to_owned(); count];
        let value = visit(Parts { trace: self.trace, written: forms.iter_mut(), is_shallow: self.is_shallow, is_open });
        *self.written = write(&forms);
        value
    }

    fn fields<'de, V: Visitor<'de>>(self, names: &[&str], visitor: V) -> Result<V::Value, Error> {
        let write = |forms: &[String]| {
            let fields: Vec<_> = names.iter().zip(forms).map(|(name, form)| format!("{}: {form}", key(name))).collect();
            format!("{{ {} }}", fields.join("; "))
        };
        self.parts(names.len(), false, |parts| visitor.visit_seq(parts), write)
    }

    /// Writes the type's name, and defines one of its alternatives as what `visit` writes.
    fn named<T>(
        self,
        name: &str,
        alternatives: usize,
        visit: impl FnOnce(Tracer<'_, 'b>, usize) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let (trace, rust_name) = (self.trace, type_name::<T>());
        let is_new;
        (*self.written, is_new) = trace.declarations.declare(rust_name, name, alternatives);
        for other in (1..alternatives).filter(|_| is_new) {
            trace.to_try.push_back(trace.choices.clone().into_iter().chain([(rust_name, other)]).collect());
        }
        if trace.within.len() == MAX_DEPTH {
            return Err(Error::custom("too deep"));
        }
        let is_shallow = self.is_shallow || trace.within.contains(&rust_name);
        let choice = trace.choices.get(rust_name).copied().filter(|_| !is_shallow).unwrap_or(0);
        let mut form = UNKNOWN.to_owned();
        trace.within.push(rust_name);
        let value = visit(Tracer { trace, written: &mut form, is_shallow }, choice);
        trace.within.pop();
        if !is_shallow {
            trace.declarations.define(rust_name, choice, form);
        }
        value
    }

    /// Traces one value, and writes `wrap` of its type.
    fn wrapped<T>(
        self,
        visit: impl FnOnce(Tracer<'_, 'b>) -> Result<T, Error>,
        wrap: impl FnOnce(String) -> String,
    ) -> Result<T, Error> {
        let mut form = UNKNOWN.to_owned();
        let value = visit(Tracer { trace: self.trace, written: &mut form, is_shallow: self.is_shallow });
        *self.written = wrap(form);
        value
    }
}

/// A property's name, in quotes if it needs them.
fn key(name: &str) -> String {
    let is_plain = name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    if is_plain { name.to_owned() } else { format!("{name:?}") }
}

macro_rules! plain {
    ($($method:ident: $form:literal, $visit:ident($($value:expr)?);)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            *self.written = $form.into();
            visitor.$visit($($value)?)
        }
    )*};
}

impl<'de> de::Deserializer<'de> for Tracer<'_, '_> {
    type Error = Error;

    // 1 passes more checks than 0 does.
    plain! {
        deserialize_bool: "boolean", visit_bool(false);
        deserialize_u8: "number", visit_u8(1);
        deserialize_u16: "number", visit_u16(1);
        deserialize_u32: "number", visit_u32(1);
        deserialize_u64: "number", visit_u64(1);
        deserialize_u128: "number", visit_u128(1);
        deserialize_i8: "number", visit_i8(1);
        deserialize_i16: "number", visit_i16(1);
        deserialize_i32: "number", visit_i32(1);
        deserialize_i64: "number", visit_i64(1);
        deserialize_i128: "number", visit_i128(1);
        deserialize_f32: "number", visit_f32(1.0);
        deserialize_f64: "number", visit_f64(1.0);
        deserialize_char: "string", visit_char('1');
        deserialize_string: "string", visit_str("1");
        deserialize_identifier: "string", visit_str("1");
        deserialize_bytes: "number[]", visit_bytes(&[]);
        deserialize_byte_buf: "number[]", visit_bytes(&[]);
        deserialize_unit: "null", visit_unit();
        deserialize_any: "unknown", visit_unit();
        deserialize_ignored_any: "unknown", visit_unit();
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        *self.written = "string".into();
        let digits = if type_name::<V::Value>() == type_name::<AssetId>() { 64 } else { 1 };
        visitor.visit_str(&"1".repeat(digits))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.is_shallow {
            return visitor.visit_none();
        }
        self.wrapped(|inner| visitor.visit_some(inner), |form| format!("{form} | null"))
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.parts(1, true, |parts| visitor.visit_seq(parts), |forms| format!("Array<{}>", forms[0]))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.parts(2, true, |parts| visitor.visit_map(parts), |forms| format!("{{ [key: string]: {} }}", forms[1]))
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value, Error> {
        self.parts(length, false, |parts| visitor.visit_seq(parts), |forms| format!("[{}]", forms.join(", ")))
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &str, visitor: V) -> Result<V::Value, Error> {
        self.named(name, 1, |inner, _| visitor.visit_newtype_struct(inner))
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(self, name: &str, len: usize, visitor: V) -> Result<V::Value, Error> {
        self.named(name, 1, |inner, _| inner.deserialize_tuple(len, visitor))
    }

    fn deserialize_struct<V: Visitor<'de>>(self, name: &str, fields: &[&str], visitor: V) -> Result<V::Value, Error> {
        self.named(name, 1, |inner, _| inner.fields(fields, visitor))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        if variants.is_empty() {
            *self.written = "never".into();
            return Err(Error::custom("it has no value"));
        }
        self.named(name, variants.len(), |tracer, index| visitor.visit_enum(Variant { name: variants[index], tracer }))
    }
}

impl Parts<'_, '_> {
    fn next<'de, S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        let Some(written) = self.written.next().filter(|_| !(self.is_open && self.is_shallow)) else { return Ok(None) };
        seed.deserialize(Tracer { trace: self.trace, written, is_shallow: self.is_shallow }).map(Some)
    }
}

impl<'de> de::SeqAccess<'de> for Parts<'_, '_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        self.next(seed).or_else(|error| if self.is_open { Ok(None) } else { Err(error) })
    }
}

impl<'de> de::MapAccess<'de> for Parts<'_, '_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        Ok(self.next(seed).unwrap_or(None))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        self.next(seed)?.ok_or_else(|| Error::custom("a value with no key"))
    }
}

impl<'de> de::EnumAccess<'de> for Variant<'_, '_> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), Error> {
        Ok((seed.deserialize(self.name.into_deserializer())?, self))
    }
}

impl<'b> Variant<'_, 'b> {
    fn holding<T>(self, visit: impl FnOnce(Tracer<'_, 'b>) -> Result<T, Error>) -> Result<T, Error> {
        self.tracer.wrapped(visit, |form| format!("{{ {}: {form} }}", key(self.name)))
    }
}

impl<'de> de::VariantAccess<'de> for Variant<'_, '_> {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        *self.tracer.written = format!("{:?}", self.name);
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        self.holding(|inner| seed.deserialize(inner))
    }

    fn tuple_variant<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value, Error> {
        self.holding(|inner| de::Deserializer::deserialize_tuple(inner, length, visitor))
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: &[&str], visitor: V) -> Result<V::Value, Error> {
        self.holding(|inner| inner.fields(fields, visitor))
    }
}
