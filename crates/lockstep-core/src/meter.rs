//! Bounds the memory and the stack that deserialising may take, whatever the type.

use std::cell::Cell;
use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, Visitor};

use crate::DataError;
use crate::limits::MAX_DEPTH;

/// Bounds the nesting and the memory of what is read through it, in any serde format.
///
/// A bound on the input's size is not enough: three bytes can stand for a body of three hundred,
/// and no bytes at all for an item of a `Vec<()>`. One meter may watch many values, which then share
/// its memory. For one value in postcard, use [`decode_data`](crate::decode_data).
#[derive(Debug)]
#[doc(hidden)]
pub struct DataMeter {
    limit: usize,
    spent: Cell<usize>,
    depth: Cell<u32>,
}

impl DataMeter {
    /// Allows [`MAX_DEPTH`] levels of nesting, and `max_memory` bytes for the items of lists and maps.
    pub fn new(max_memory: usize) -> Self {
        Self { limit: max_memory, spent: Cell::new(0), depth: Cell::new(0) }
    }

    /// Wraps `deserializer`, so that it fails once a limit is passed.
    pub fn watch<'de, D: Deserializer<'de>>(&self, deserializer: D) -> impl Deserializer<'de, Error = D::Error> {
        self.wrap(deserializer)
    }

    /// The limit that was passed, if any. Ask after a failure, as postcard drops the text of an error.
    pub fn exceeded(&self) -> Option<DataError> {
        if self.spent.get() > self.limit {
            return Some(DataError::TooLarge(self.limit));
        }
        (self.depth.get() > MAX_DEPTH).then_some(DataError::TooDeep)
    }

    fn wrap<T>(&self, inner: T) -> Metered<'_, T> {
        Metered { inner, meter: self, allocates: false }
    }

    fn spend<E: de::Error>(&self, bytes: usize) -> Result<(), E> {
        self.spent.set(self.spent.get().saturating_add(bytes.max(1)));
        if self.spent.get() > self.limit { Err(E::custom("too large")) } else { Ok(()) }
    }

    fn nested<T, E: de::Error>(&self, read: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        self.depth.set(self.depth.get() + 1);
        if self.depth.get() > MAX_DEPTH {
            return Err(E::custom("too deep"));
        }
        read().inspect(|_| self.depth.set(self.depth.get() - 1))
    }
}

/// Any of serde's reading traits, with all that it hands out wrapped in the same way.
struct Metered<'m, T> {
    inner: T,
    meter: &'m DataMeter,
    /// Whether the items here are a collection's. A struct's fields take no memory of their own.
    allocates: bool,
}

impl<'m, T> Metered<'m, T> {
    fn around<U>(&self, inner: U, allocates: bool) -> Metered<'m, U> {
        Metered { inner, meter: self.meter, allocates }
    }

    fn pay_for<V, E: de::Error>(&self, item: &V) -> Result<(), E> {
        if self.allocates { self.meter.spend(size_of_val(item)) } else { Ok(()) }
    }
}

macro_rules! forward_requests {
    ($allocates:literal: $($method:ident($($argument:ident: $type:ty),*))*) => {$(
        fn $method<V: Visitor<'de>>(self, $($argument: $type,)* visitor: V) -> Result<V::Value, D::Error> {
            let visitor = self.around(visitor, $allocates);
            self.meter.nested(|| self.inner.$method($($argument,)* visitor))
        }
    )*};
}

macro_rules! forward_leaves {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
            self.inner.$method(visitor)
        }
    )*};
}

type Names = &'static [&'static str];

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Metered<'_, D> {
    type Error = D::Error;

    forward_requests!(true: deserialize_any() deserialize_seq() deserialize_map());
    forward_requests! {
        false: deserialize_option() deserialize_tuple(length: usize)
        deserialize_unit_struct(name: &'static str) deserialize_newtype_struct(name: &'static str)
        deserialize_tuple_struct(name: &'static str, length: usize)
        deserialize_struct(name: &'static str, fields: Names) deserialize_enum(name: &'static str, variants: Names)
    }
    forward_leaves! {
        deserialize_bool deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128 deserialize_f32
        deserialize_f64 deserialize_char deserialize_str deserialize_string deserialize_bytes deserialize_byte_buf
        deserialize_unit deserialize_identifier deserialize_ignored_any
    }

    fn is_human_readable(&self) -> bool {
        self.inner.is_human_readable()
    }
}

macro_rules! forward_visits {
    ($($method:ident($($value:ident: $type:ty)?))*) => {$(
        fn $method<E: de::Error>(self $(, $value: $type)?) -> Result<V::Value, E> {
            self.inner.$method($($value)?)
        }
    )*};
}

macro_rules! wrap_visits {
    ($($method:ident($access:ident))*) => {$(
        fn $method<A: de::$access<'de>>(self, access: A) -> Result<V::Value, A::Error> {
            let access = self.around(access, self.allocates);
            self.inner.$method(access)
        }
    )*};
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Metered<'_, V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.inner.expecting(f)
    }

    forward_visits! {
        visit_bool(value: bool) visit_i64(value: i64) visit_u64(value: u64) visit_f64(value: f64)
        visit_str(value: &str) visit_borrowed_str(value: &'de str) visit_none() visit_unit()
    }
    wrap_visits! {
        visit_some(Deserializer) visit_newtype_struct(Deserializer)
        visit_seq(SeqAccess) visit_map(MapAccess) visit_enum(EnumAccess)
    }
}

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Metered<'_, S> {
    type Value = S::Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<S::Value, D::Error> {
        self.inner.deserialize(self.meter.wrap(deserializer))
    }
}

impl<'de, A: de::SeqAccess<'de>> de::SeqAccess<'de> for Metered<'_, A> {
    type Error = A::Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error> {
        let item = self.inner.next_element_seed(self.meter.wrap(seed))?;
        item.iter().try_for_each(|item| self.pay_for(item)).map(|()| item)
    }

    /// Without this, a list of one item would take the room of four.
    fn size_hint(&self) -> Option<usize> {
        self.inner.size_hint()
    }
}

impl<'de, A: de::MapAccess<'de>> de::MapAccess<'de> for Metered<'_, A> {
    type Error = A::Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error> {
        let key = self.inner.next_key_seed(self.meter.wrap(seed))?;
        key.iter().try_for_each(|key| self.pay_for(key)).map(|()| key)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        let value = self.inner.next_value_seed(self.meter.wrap(seed))?;
        self.pay_for(&value).map(|()| value)
    }
}

impl<'de, 'm, A: de::EnumAccess<'de>> de::EnumAccess<'de> for Metered<'m, A> {
    type Error = A::Error;
    type Variant = Metered<'m, A::Variant>;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self::Variant), A::Error> {
        self.inner.variant_seed(seed).map(|(name, variant)| (name, self.meter.wrap(variant)))
    }
}

impl<'de, A: de::VariantAccess<'de>> de::VariantAccess<'de> for Metered<'_, A> {
    type Error = A::Error;

    fn unit_variant(self) -> Result<(), A::Error> {
        self.inner.unit_variant()
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, A::Error> {
        self.inner.newtype_variant_seed(self.meter.wrap(seed))
    }

    fn tuple_variant<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value, A::Error> {
        self.inner.tuple_variant(length, self.meter.wrap(visitor))
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: Names, visitor: V) -> Result<V::Value, A::Error> {
        self.inner.struct_variant(fields, self.meter.wrap(visitor))
    }
}
