use serde::ser::{self, Serialize};

use super::{Column, Gap, Malformed, RUN_WORDS, Run, inner_column};

/// Runs are found again through a table of this many bits of their hash.
const TABLE_BITS: u32 = 16;
// Processors make NaNs of different signs, and equal worlds must have equal bytes.
const NAN_32: u32 = 0x7fc0_0000;
const NAN_64: u64 = 0x7ff8 << 48;

type Written = Result<(), Malformed>;

/// Appends `value` to `bytes`. `left_out` says, for each value of the `gap` in turn, whether to skip it.
pub(crate) fn write(value: &impl Serialize, gap: Gap, left_out: &[bool], mut bytes: Vec<u8>) -> Vec<u8> {
    let mut writer = Writer {
        columns: vec![Column::default()],
        at: 0,
        closed: 0,
        runs: Vec::new(),
        table: vec![0; 1 << TABLE_BITS],
        floats: Vec::new(),
        gap,
        left_out,
    };
    value.serialize(&mut writer).expect("a world is plain data");
    writer.close_run();
    let Writer { columns, floats, .. } = writer;
    push_varint(&mut bytes, columns.len() as u64);
    columns.iter().for_each(|column| push_varint(&mut bytes, column.bytes.len() as u64));
    bytes.reserve_exact(columns.iter().map(|column| column.bytes.len()).sum::<usize>() + floats.as_flattened().len());
    columns.iter().for_each(|column| bytes.extend_from_slice(&column.bytes));
    bytes.extend_from_slice(floats.as_flattened());
    bytes
}

#[inline]
fn push_varint(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

struct Writer<'a> {
    columns: Vec<Column<Vec<u8>>>,
    at: usize,
    /// The `floats` past this many are the present column's open run.
    closed: usize,
    runs: Vec<Run>,
    /// One more than the place in `runs` of the latest with each hash.
    table: Vec<u32>,
    floats: Vec<[u8; 4]>,
    gap: Gap,
    left_out: &'a [bool],
}

impl<'a> Writer<'a> {
    fn number(&mut self, number: u64) -> Written {
        self.close_run();
        let column = &mut self.columns[self.at];
        let difference = number.wrapping_sub(std::mem::replace(&mut column.number, number)).cast_signed();
        push_varint(&mut column.bytes, (difference << 1 ^ difference >> 63).cast_unsigned());
        Ok(())
    }

    #[inline]
    fn word(&mut self, word: u32) -> Written {
        if self.floats.len() - self.closed == RUN_WORDS {
            self.write_run();
        }
        self.floats.push(word.to_le_bytes());
        Ok(())
    }

    #[inline]
    fn close_run(&mut self) {
        if self.floats.len() > self.closed {
            self.write_run();
        }
    }

    fn write_run(&mut self) {
        let (column, words) = (&mut self.columns[self.at], &self.floats[self.closed..]);
        // For a few words, this is quicker than the call to `memcmp` that `==` makes.
        let is_twin = |run: Run| run.of(&self.floats).iter().eq(words);
        if is_twin(column.run) {
            column.bytes.push(0);
            return self.floats.truncate(self.closed);
        }
        let mix =
            |hash: u32, word: &[u8; 4]| (hash.rotate_left(13) ^ u32::from_le_bytes(*word)).wrapping_mul(0x9e37_79b1);
        let (count, slot) =
            (self.runs.len(), &mut self.table[(words.iter().fold(0, mix) >> (32 - TABLE_BITS)) as usize]);
        let earlier = (std::mem::replace(slot, count as u32 + 1) as usize).checked_sub(1);
        // One float is no longer than the way to a distant twin.
        let reach = if words.len() == 1 { 0x7f - RUN_WORDS } else { usize::MAX };
        if let Some(earlier) = earlier.filter(|earlier| count - earlier <= reach && is_twin(self.runs[*earlier])) {
            push_varint(&mut column.bytes, (RUN_WORDS + count - earlier) as u64);
            column.run = self.runs[earlier];
            self.floats.truncate(self.closed);
        } else {
            column.bytes.push(words.len() as u8);
            column.run = Run { start: self.closed as u32, end: self.floats.len() as u32 };
            self.closed = self.floats.len();
        }
        self.runs.push(column.run);
    }

    /// Moves to the column of a field or a variant of column `outer`.
    fn enter(&mut self, outer: usize, index: usize) {
        self.close_run();
        let fresh = self.columns.len();
        self.at = inner_column(&mut self.columns[outer], index, fresh);
        if self.at == fresh {
            self.columns.push(Column::default());
        }
    }

    fn leave(&mut self, back_to: usize) -> Written {
        self.close_run();
        self.at = back_to;
        Ok(())
    }

    fn parts<'w>(&'w mut self, name: &'static str) -> Parts<'w, 'a> {
        Parts { back_to: self.at, outer: self.at, has_gap: name == self.gap.0, next: 0, writer: self }
    }

    /// Writes a length or a variant's number here, and what follows in column `index` within.
    fn headed<'w>(&'w mut self, head: Option<usize>, index: u32) -> Result<Parts<'w, 'a>, Malformed> {
        self.number(head.ok_or(Malformed)? as u64)?;
        let back_to = self.at;
        self.enter(back_to, index as usize);
        Ok(Parts { back_to, outer: self.at, has_gap: false, next: 0, writer: self })
    }
}

struct Parts<'w, 'a> {
    writer: &'w mut Writer<'a>,
    back_to: usize,
    outer: usize,
    has_gap: bool,
    next: usize,
}

impl Parts<'_, '_> {
    /// Moves to the next field's column, unless that field is left out.
    fn enter_field(&mut self, name: &'static str) -> bool {
        let writer = &mut *self.writer;
        self.next += 1;
        let is_left_out = self.has_gap && name == writer.gap.1 && writer.left_out.split_off_first() == Some(&true);
        if !is_left_out {
            writer.enter(self.outer, self.next - 1);
        }
        !is_left_out
    }
}

macro_rules! numbers {
    ($($method:ident($type:ty))*) => {$(
        fn $method(self, number: $type) -> Written {
            self.number(number as u64)
        }
    )*};
}

impl<'w, 'a> ser::Serializer for &'w mut Writer<'a> {
    type Ok = ();
    type Error = Malformed;
    type SerializeSeq = Parts<'w, 'a>;
    type SerializeTuple = Parts<'w, 'a>;
    type SerializeTupleStruct = Parts<'w, 'a>;
    type SerializeTupleVariant = Parts<'w, 'a>;
    type SerializeMap = Parts<'w, 'a>;
    type SerializeStruct = Parts<'w, 'a>;
    type SerializeStructVariant = Parts<'w, 'a>;

    numbers! {
        serialize_bool(bool) serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64)
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64)
    }

    fn is_human_readable(&self) -> bool {
        false
    }

    fn serialize_u128(self, number: u128) -> Written {
        let halves = [number as u64, (number >> 64) as u64];
        let outer = self.at;
        for (index, half) in halves.into_iter().enumerate() {
            self.enter(outer, index);
            self.number(half)?;
        }
        self.leave(outer)
    }

    #[inline]
    fn serialize_f32(self, float: f32) -> Written {
        self.word(if float.is_nan() { NAN_32 } else { float.to_bits() })
    }

    #[inline]
    fn serialize_f64(self, float: f64) -> Written {
        let bits = if float.is_nan() { NAN_64 } else { float.to_bits() };
        self.word(bits as u32).and(self.word((bits >> 32) as u32))
    }

    // A world holds no text.
    fn serialize_char(self, _: char) -> Written {
        Err(Malformed)
    }

    fn serialize_str(self, _: &str) -> Written {
        Err(Malformed)
    }

    fn serialize_bytes(self, _: &[u8]) -> Written {
        Err(Malformed)
    }

    fn serialize_none(self) -> Written {
        self.number(0)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Written {
        self.serialize_newtype_variant("", 1, "", value)
    }

    fn serialize_unit(self) -> Written {
        Ok(())
    }

    fn serialize_unit_struct(self, _: &'static str) -> Written {
        Ok(())
    }

    fn serialize_unit_variant(self, _: &'static str, variant: u32, _: &'static str) -> Written {
        self.number(variant.into())
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> Written {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T>(self, _: &'static str, variant: u32, _: &'static str, value: &T) -> Written
    where
        T: Serialize + ?Sized,
    {
        let back_to = self.headed(Some(variant as usize), variant)?.back_to;
        value.serialize(&mut *self)?;
        self.leave(back_to)
    }

    fn serialize_seq(self, length: Option<usize>) -> Result<Parts<'w, 'a>, Malformed> {
        self.headed(length, 0)
    }

    fn serialize_map(self, length: Option<usize>) -> Result<Parts<'w, 'a>, Malformed> {
        self.headed(length, 0)
    }

    #[inline]
    fn serialize_tuple(self, _: usize) -> Result<Parts<'w, 'a>, Malformed> {
        Ok(Parts { back_to: self.at, outer: self.at, has_gap: false, next: 0, writer: self })
    }

    #[inline]
    fn serialize_tuple_struct(self, _: &'static str, length: usize) -> Result<Parts<'w, 'a>, Malformed> {
        self.serialize_tuple(length)
    }

    fn serialize_struct(self, name: &'static str, _: usize) -> Result<Parts<'w, 'a>, Malformed> {
        Ok(self.parts(name))
    }

    fn serialize_tuple_variant(self, _: &str, variant: u32, _: &str, _: usize) -> Result<Parts<'w, 'a>, Malformed> {
        self.headed(Some(variant as usize), variant)
    }

    fn serialize_struct_variant(self, _: &str, variant: u32, _: &str, _: usize) -> Result<Parts<'w, 'a>, Malformed> {
        self.headed(Some(variant as usize), variant)
    }
}

macro_rules! parts {
    ($($trait:ident { $($item:ident)* } { $($field:ident)* })*) => {$(
        impl ser::$trait for Parts<'_, '_> {
            type Ok = ();
            type Error = Malformed;

            $(#[inline]
            fn $item<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
                value.serialize(&mut *self.writer)
            })*

            $(#[inline]
            fn $field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Written {
                if self.enter_field(name) { value.serialize(&mut *self.writer) } else { Ok(()) }
            })*

            #[inline]
            fn end(self) -> Written {
                self.writer.leave(self.back_to)
            }
        }
    )*};
}

parts! {
    SerializeSeq { serialize_element } {}
    SerializeTuple { serialize_element } {}
    SerializeTupleStruct { serialize_field } {}
    SerializeTupleVariant { serialize_field } {}
    SerializeMap { serialize_key serialize_value } {}
    SerializeStruct {} { serialize_field }
    SerializeStructVariant {} { serialize_field }
}
