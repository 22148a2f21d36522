//! Structs that can gain fields without breaking a program or a stored file.
//!
//! postcard has no field tags, so a derived struct is frozen once it has been stored. A struct
//! made by `description!` is written as a map: keyed by name in text formats, and by a fixed
//! number in binary ones, with defaults left out. A field's number and default never change.

use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, Visitor};
use serde::ser::{Serialize, SerializeMap};

/// Unlike `==`, this tells -0.0 from 0.0, so that leaving a default out never changes a bit.
pub(crate) fn is_default<T: Serialize + PartialEq>(value: &T, default: &T) -> bool {
    let (mut left, mut right) = ([0; 96], [0; 96]);
    value == default && postcard::to_slice(value, &mut left) == postcard::to_slice(default, &mut right)
}

pub(crate) fn write_field<M: SerializeMap>(
    map: &mut M,
    as_text: bool,
    (number, name): (u8, &str),
    value: &impl Serialize,
) -> Result<(), M::Error> {
    if as_text { map.serialize_entry(name, value) } else { map.serialize_entry(&number, value) }
}

/// Reads a field's key in either form, and gives its number.
#[derive(Clone, Copy)]
pub(crate) struct Key {
    pub(crate) names: &'static [&'static str],
    pub(crate) numbers: &'static [u8],
}

impl<'de> DeserializeSeed<'de> for Key {
    type Value = u8;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<u8, D::Error> {
        if deserializer.is_human_readable() {
            deserializer.deserialize_str(self)
        } else {
            <u8 as de::Deserialize>::deserialize(deserializer)
        }
    }
}

impl Visitor<'_> for Key {
    type Value = u8;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("the name of a field")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<u8, E> {
        match self.names.iter().position(|known| *known == name) {
            Some(index) => Ok(self.numbers[index]),
            None => Err(E::unknown_field(&name.escape_debug().to_string(), self.names)),
        }
    }
}

/// Declares the struct, a setter for each optional field, `with_defaults` and both serde traits.
///
/// An optional field is `number name: Type = default, setter's argument type;`.
macro_rules! description {
    (
        $(#[$meta:meta])*
        pub struct $name:ident ($what:literal) {
            required { $($(#[$req_meta:meta])* $req_number:literal $req:ident: $req_type:ty;)* }
            optional { $($(#[$meta_of:meta])* $number:literal $field:ident: $type:ty = $default:expr, $argument:ty;)* }
        }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[$req_meta])* pub $req: $req_type,)*
            $($(#[$meta_of])* pub $field: $type,)*
        }

        impl $name {
            fn with_defaults($($req: $req_type),*) -> Self {
                Self { $($req,)* $($field: $default,)* }
            }

            $(
                $(#[$meta_of])*
                #[must_use]
                pub fn $field(mut self, $field: $argument) -> Self {
                    self.$field = $field.into();
                    self
                }
            )*
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                use serde::ser::SerializeMap;
                use $crate::description::{is_default, write_field};

                $(let $field = !is_default::<$type>(&self.$field, &$default);)*
                let required: &[u8] = &[$($req_number),*];
                let count = required.len() $(+ usize::from($field))*;
                let as_text = serializer.is_human_readable();
                let mut map = serializer.serialize_map(Some(count))?;
                $(write_field(&mut map, as_text, ($req_number, stringify!($req)), &self.$req)?;)*
                $(if $field {
                    write_field(&mut map, as_text, ($number, stringify!($field)), &self.$field)?;
                })*
                map.end()
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                use serde::de::{Error, MapAccess, Visitor};

                struct Fields;

                impl<'de> Visitor<'de> for Fields {
                    type Value = $name;

                    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                        f.write_str($what)
                    }

                    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<$name, A::Error> {
                        let key = $crate::description::Key {
                            names: &[$(stringify!($req),)* $(stringify!($field),)*],
                            numbers: &[$($req_number,)* $($number,)*],
                        };
                        $(let mut $req: Option<$req_type> = None;)*
                        $(let mut $field: Option<$type> = None;)*
                        while let Some(number) = map.next_key_seed(key)? {
                            let (name, repeated) = match number {
                                $($req_number => (stringify!($req), $req.replace(map.next_value()?).is_some()),)*
                                $($number => (stringify!($field), $field.replace(map.next_value()?).is_some()),)*
                                _ => return Err(Error::custom(format_args!(
                                    "{} has a field {number}, which this version does not know", $what
                                ))),
                            };
                            if repeated {
                                return Err(Error::duplicate_field(name));
                            }
                        }
                        Ok($name {
                            $($req: $req.ok_or_else(|| Error::missing_field(stringify!($req)))?,)*
                            $($field: $field.unwrap_or($default),)*
                        })
                    }
                }

                deserializer.deserialize_map(Fields)
            }
        }
    };
}

pub(crate) use description;
