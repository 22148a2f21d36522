use serde::de::{self, DeserializeOwned, DeserializeSeed, IntoDeserializer, Visitor};

use super::{Column, Gap, Malformed, NO_GAP, RUN_WORDS, Run, inner_column};

/// `fillings` has, for each value of the `gap` in turn, its own bytes if it was left out.
pub(crate) fn read<T: DeserializeOwned>(bytes: &[u8], gap: Gap, fillings: &[Option<&[u8]>]) -> Result<T, Malformed> {
    T::deserialize(&mut Reader::new(bytes, gap, fillings)?)
}

#[inline]
fn take_varint(bytes: &mut &[u8]) -> Result<u64, Malformed> {
    let mut number = 0;
    for shift in (0..64).step_by(7) {
        let byte = *bytes.split_off_first().ok_or(Malformed)?;
        number |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Ok(number);
        }
    }
    Err(Malformed)
}

fn size(number: u64) -> Result<usize, Malformed> {
    number.try_into().map_err(|_| Malformed)
}

struct Reader<'a> {
    columns: Vec<Column<&'a [u8]>>,
    /// How many columns have been met.
    met: usize,
    at: usize,
    /// The words of the present run that have yet to be handed out.
    open: &'a [[u8; 4]],
    runs: Vec<Run>,
    floats: &'a [[u8; 4]],
    /// How many of the `floats` are in runs so far.
    closed: u32,
    gap: Gap,
    fillings: &'a [Option<&'a [u8]>],
}

impl<'a> Reader<'a> {
    fn new(mut bytes: &'a [u8], gap: Gap, fillings: &'a [Option<&'a [u8]>]) -> Result<Self, Malformed> {
        let count = take_varint(&mut bytes)?.max(1);
        let lengths: Vec<usize> = (0..count).map(|_| size(take_varint(&mut bytes)?)).collect::<Result<_, _>>()?;
        let column = |length| Some(Column { bytes: bytes.split_off(..length)?, ..Column::default() });
        let columns = lengths.into_iter().map(column).collect::<Option<_>>().ok_or(Malformed)?;
        Ok(Self {
            columns,
            met: 1,
            at: 0,
            open: &[],
            runs: Vec::new(),
            floats: bytes.as_chunks().0,
            closed: 0,
            gap,
            fillings,
        })
    }

    fn number(&mut self) -> Result<u64, Malformed> {
        let column = &mut self.columns[self.at];
        let zigzag = take_varint(&mut column.bytes)?;
        column.number = column.number.wrapping_add(zigzag >> 1 ^ (zigzag & 1).wrapping_neg());
        Ok(column.number)
    }

    #[inline]
    fn word(&mut self) -> Result<u32, Malformed> {
        if self.open.is_empty() {
            self.open_run()?;
        }
        self.open.split_off_first().map(|word| u32::from_le_bytes(*word)).ok_or(Malformed)
    }

    fn open_run(&mut self) -> Result<(), Malformed> {
        let column = &mut self.columns[self.at];
        match size(take_varint(&mut column.bytes)?)? {
            0 => {}
            length @ 1..=RUN_WORDS => {
                let end = self.closed.checked_add(length as u32).filter(|end| *end as usize <= self.floats.len());
                column.run = Run { start: self.closed, end: end.ok_or(Malformed)? };
                self.closed = column.run.end;
                self.runs.push(column.run);
            }
            back => {
                column.run = self.runs[self.runs.len().checked_sub(back - RUN_WORDS).ok_or(Malformed)?];
                self.runs.push(column.run);
            }
        }
        self.open = column.run.of(self.floats);
        Ok(())
    }

    /// Moves to the column of a field or a variant of column `outer`.
    fn enter(&mut self, outer: usize, index: usize) -> Result<(), Malformed> {
        self.at = inner_column(&mut self.columns[outer], index, self.met);
        self.met += usize::from(self.at == self.met);
        if self.met <= self.columns.len() { Ok(()) } else { Err(Malformed) }
    }

    #[inline]
    fn within<T>(
        &mut self,
        index: usize,
        read: impl FnOnce(&mut Self) -> Result<T, Malformed>,
    ) -> Result<T, Malformed> {
        let outer = self.at;
        self.enter(outer, index)?;
        let value = read(self);
        self.at = outer;
        value
    }

    #[inline]
    fn items(&mut self, left: usize) -> Items<'_, 'a> {
        Items { reader: self, left }
    }

    /// A reader for a value of the gap, if it was left out.
    fn filling(&mut self, field: Gap) -> Result<Option<Box<Self>>, Malformed> {
        let bytes = if field == self.gap { self.fillings.split_off_first().copied().flatten() } else { None };
        bytes.map(|bytes| Self::new(bytes, NO_GAP, &[]).map(Box::new)).transpose()
    }
}

macro_rules! numbers {
    ($($method:ident => $visit:ident($type:ty))*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Malformed> {
            visitor.$visit(self.number()? as $type)
        }
    )*};
}

impl<'de> de::Deserializer<'de> for &mut Reader<'_> {
    type Error = Malformed;

    numbers! {
        deserialize_u8 => visit_u8(u8) deserialize_u16 => visit_u16(u16)
        deserialize_u32 => visit_u32(u32) deserialize_u64 => visit_u64(u64)
        deserialize_i8 => visit_i8(i8) deserialize_i16 => visit_i16(i16)
        deserialize_i32 => visit_i32(i32) deserialize_i64 => visit_i64(i64)
    }

    serde::forward_to_deserialize_any!(char str string bytes byte_buf identifier ignored_any);

    fn is_human_readable(&self) -> bool {
        false
    }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Malformed> {
        Err(Malformed)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Malformed> {
        visitor.visit_bool(self.number()? != 0)
    }

    fn deserialize_u128<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Malformed> {
        let (low, high) = (self.within(0, Reader::number)?, self.within(1, Reader::number)?);
        visitor.visit_u128(u128::from(high) << 64 | u128::from(low))
    }

    #[inline]
    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Malformed> {
        visitor.visit_f32(f32::from_bits(self.word()?))
    }

    #[inline]
    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Malformed> {
        visitor.visit_f64(f64::from_bits(u64::from(self.word()?) | u64::from(self.word()?) << 32))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Malformed> {
        if self.number()? == 0 { visitor.visit_none() } else { self.within(1, |reader| visitor.visit_some(reader)) }
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Malformed> {
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Malformed> {
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Malformed> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Malformed> {
        let length = size(self.number()?)?;
        self.within(0, |reader| visitor.visit_seq(reader.items(length)))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Malformed> {
        let length = size(self.number()?)?;
        self.within(0, |reader| visitor.visit_map(reader.items(length)))
    }

    #[inline]
    fn deserialize_tuple<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value, Malformed> {
        visitor.visit_seq(self.items(length))
    }

    #[inline]
    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, Malformed> {
        visitor.visit_seq(self.items(length))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Malformed> {
        let (outer, gapped) = (self.at, (name == self.gap.0).then_some(names));
        let value = visitor.visit_seq(Fields { reader: self, outer, gapped, next: 0, filling: None });
        self.at = outer;
        value
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Malformed> {
        let number = self.number()?.try_into().map_err(|_| Malformed)?;
        visitor.visit_enum(Variant { reader: self, number })
    }
}

struct Items<'r, 'a> {
    reader: &'r mut Reader<'a>,
    left: usize,
}

impl<'de> de::SeqAccess<'de> for Items<'_, '_> {
    type Error = Malformed;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Malformed> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        seed.deserialize(&mut *self.reader).map(Some)
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.left)
    }
}

impl<'de> de::MapAccess<'de> for Items<'_, '_> {
    type Error = Malformed;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Malformed> {
        de::SeqAccess::next_element_seed(self, seed)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Malformed> {
        seed.deserialize(&mut *self.reader)
    }
}

struct Fields<'r, 'a> {
    reader: &'r mut Reader<'a>,
    outer: usize,
    /// The fields' names, if one of them is the gap.
    gapped: Option<&'static [&'static str]>,
    next: usize,
    filling: Option<Box<Reader<'a>>>,
}

impl<'a> Fields<'_, 'a> {
    fn enter_field(&mut self) -> Result<&mut Reader<'a>, Malformed> {
        let index = self.next;
        self.next += 1;
        if let Some(name) = self.gapped.and_then(|names| names.get(index))
            && let Some(filling) = self.reader.filling((self.reader.gap.0, name))?
        {
            return Ok(self.filling.insert(filling));
        }
        self.reader.enter(self.outer, index).map(|()| &mut *self.reader)
    }
}

impl<'de> de::SeqAccess<'de> for Fields<'_, '_> {
    type Error = Malformed;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Malformed> {
        seed.deserialize(self.enter_field()?).map(Some)
    }
}

struct Variant<'r, 'a> {
    reader: &'r mut Reader<'a>,
    number: u8,
}

impl<'de> de::EnumAccess<'de> for Variant<'_, '_> {
    type Error = Malformed;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), Malformed> {
        Ok((seed.deserialize(u32::from(self.number).into_deserializer())?, self))
    }
}

impl<'de> de::VariantAccess<'de> for Variant<'_, '_> {
    type Error = Malformed;

    fn unit_variant(self) -> Result<(), Malformed> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Malformed> {
        self.reader.within(self.number.into(), |reader| seed.deserialize(reader))
    }

    fn tuple_variant<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value, Malformed> {
        self.reader.within(self.number.into(), |reader| visitor.visit_seq(reader.items(length)))
    }

    fn struct_variant<V: Visitor<'de>>(self, names: &'static [&str], visitor: V) -> Result<V::Value, Malformed> {
        self.reader
            .within(self.number.into(), |reader| de::Deserializer::deserialize_struct(reader, "?", names, visitor))
    }
}
