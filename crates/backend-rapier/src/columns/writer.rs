use serde::ser::{self, Serialize};

use super::{Column, Gap, Malformed, RUN_WORDS, Run, inner_column};

/// Runs are found again through a table of this many bits of their hash.
const TABLE_BITS: u32 = 16;
// Processors make NaNs of different signs, and equal worlds must have equal bytes.
const NAN_32: u32 = 0x7fc0_0000;
const NAN_64: u64 = 0x7ff8 << 48;

type Written = Result<(), Malformed>;

/// Appends `value` to `bytes`. `left_out` says, for each value of the `gap` in turn, whether to skip it.
pub(crate) fn write(value: &impl Serialize, gap: Gap, left_out: &[bool], bytes: Vec<u8>) -> Vec<u8> {
    let mut writer = Writer::new(gap, left_out.to_vec());
    writer.write_some(value, usize::MAX);
    writer.append_to(bytes)
}

#[inline]
fn push_varint(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

/// It can pause between the items of a list that is in no other list, and be given the same value again.
/// Every value of its gap must then be in such an item.
pub(crate) struct Writer {
    columns: Vec<Column<Vec<u8>>>,
    at: usize,
    /// The `floats` past this many are the present column's open run.
    closed: usize,
    runs: Vec<Run>,
    /// One more than the place in `runs` of the latest with each hash.
    table: Vec<u32>,
    floats: Vec<[u8; 4]>,
    gap: Gap,
    left_out: std::vec::IntoIter<bool>,
    progress: Progress,
}

/// How far a [`Writer`] has got, in the items between which it can pause.
#[derive(Default)]
struct Progress {
    written: usize,
    /// Those that this pass has come to.
    met: usize,
    /// Whether this pass is still going over what an earlier one wrote.
    is_seeking: bool,
    is_in_item: bool,
    /// It pauses once it has written this many runs of floats.
    pause_at: usize,
    is_paused: bool,
    is_done: bool,
}

impl Writer {
    pub(crate) fn new(gap: Gap, left_out: Vec<bool>) -> Self {
        Self {
            columns: vec![Column::default()],
            at: 0,
            closed: 0,
            runs: Vec::new(),
            table: vec![0; 1 << TABLE_BITS],
            floats: Vec::new(),
            gap,
            left_out: left_out.into_iter(),
            progress: Progress::default(),
        }
    }

    /// Goes on with `value` for about this many more runs of floats, and says whether it is all written.
    pub(crate) fn write_some(&mut self, value: &impl Serialize, runs: usize) -> bool {
        if !self.progress.is_done {
            let Progress { written, is_paused, .. } = self.progress;
            let pause_at = self.runs.len().saturating_add(runs.max(1));
            self.progress = Progress { written, is_seeking: is_paused, pause_at, ..Progress::default() };
            self.at = 0;
            self.progress.is_done = value.serialize(&mut *self).is_ok();
            assert!(self.progress.is_done || self.progress.is_paused, "a world is plain data");
        }
        self.progress.is_done
    }

    /// Appends what it has written.
    pub(crate) fn append_to(&mut self, mut bytes: Vec<u8>) -> Vec<u8> {
        self.close_run();
        let (columns, floats) = (&self.columns, self.floats.as_flattened());
        push_varint(&mut bytes, columns.len() as u64);
        columns.iter().for_each(|column| push_varint(&mut bytes, column.bytes.len() as u64));
        bytes.reserve_exact(columns.iter().map(|column| column.bytes.len()).sum::<usize>() + floats.len());
        columns.iter().for_each(|column| bytes.extend_from_slice(&column.bytes));
        bytes.extend_from_slice(floats);
        bytes
    }

    /// Comes to an item before which it can pause, and says whether to write it.
    fn begin_item(&mut self) -> Result<bool, Malformed> {
        let progress = &mut self.progress;
        progress.met += 1;
        if progress.met <= progress.written {
            return Ok(false);
        }
        progress.is_seeking = false;
        if self.runs.len() >= progress.pause_at {
            progress.is_paused = true;
            return Err(Malformed);
        }
        progress.written += 1;
        Ok(true)
    }

    fn number(&mut self, number: u64) -> Written {
        if self.progress.is_seeking {
            return Ok(());
        }
        self.close_run();
        let column = &mut self.columns[self.at];
        let difference = number.wrapping_sub(std::mem::replace(&mut column.number, number)).cast_signed();
        push_varint(&mut column.bytes, (difference << 1 ^ difference >> 63).cast_unsigned());
        Ok(())
    }

    #[inline]
    fn word(&mut self, word: u32) -> Written {
        if self.progress.is_seeking {
            return Ok(());
        }
        if self.floats.len() - self.closed == RUN_WORDS {
            self.write_run();
        }
        self.floats.push(word.to_le_bytes());
        Ok(())
    }

    #[inline]
    fn close_run(&mut self) {
        if self.floats.len() > self.closed && !self.progress.is_seeking {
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

    fn parts(&mut self, name: &'static str) -> Parts<'_> {
        Parts { back_to: self.at, outer: self.at, has_gap: name == self.gap.0, next: 0, writer: self }
    }

    /// Writes a length or a variant's number here, and what follows in column `index` within.
    fn headed(&mut self, head: Option<usize>, index: u32) -> Result<Parts<'_>, Malformed> {
        self.number(head.ok_or(Malformed)? as u64)?;
        let back_to = self.at;
        self.enter(back_to, index as usize);
        Ok(Parts { back_to, outer: self.at, has_gap: false, next: 0, writer: self })
    }
}

pub(crate) struct Parts<'w> {
    writer: &'w mut Writer,
    back_to: usize,
    outer: usize,
    has_gap: bool,
    next: usize,
}

impl Parts<'_> {
    /// Moves to the next field's column, unless that field is left out.
    fn enter_field(&mut self, name: &'static str) -> bool {
        let writer = &mut *self.writer;
        self.next += 1;
        let is_left_out = self.has_gap && name == writer.gap.1 && writer.left_out.next() == Some(true);
        if !is_left_out {
            writer.enter(self.outer, self.next - 1);
        }
        !is_left_out
    }

    #[inline]
    fn part<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        value.serialize(&mut *self.writer)
    }

    #[inline]
    fn item<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        let is_outermost = !self.writer.progress.is_in_item;
        if is_outermost && !self.writer.begin_item()? {
            return Ok(());
        }
        self.writer.progress.is_in_item = true;
        value.serialize(&mut *self.writer)?;
        self.writer.progress.is_in_item = !is_outermost;
        Ok(())
    }
}

macro_rules! numbers {
    ($($method:ident($type:ty))*) => {$(
        fn $method(self, number: $type) -> Written {
            self.number(number as u64)
        }
    )*};
}

impl<'w> ser::Serializer for &'w mut Writer {
    type Ok = ();
    type Error = Malformed;
    type SerializeSeq = Parts<'w>;
    type SerializeTuple = Parts<'w>;
    type SerializeTupleStruct = Parts<'w>;
    type SerializeTupleVariant = Parts<'w>;
    type SerializeMap = Parts<'w>;
    type SerializeStruct = Parts<'w>;
    type SerializeStructVariant = Parts<'w>;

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

    fn serialize_seq(self, length: Option<usize>) -> Result<Parts<'w>, Malformed> {
        self.headed(length, 0)
    }

    fn serialize_map(self, length: Option<usize>) -> Result<Parts<'w>, Malformed> {
        self.headed(length, 0)
    }

    #[inline]
    fn serialize_tuple(self, _: usize) -> Result<Parts<'w>, Malformed> {
        Ok(Parts { back_to: self.at, outer: self.at, has_gap: false, next: 0, writer: self })
    }

    #[inline]
    fn serialize_tuple_struct(self, _: &'static str, length: usize) -> Result<Parts<'w>, Malformed> {
        self.serialize_tuple(length)
    }

    fn serialize_struct(self, name: &'static str, _: usize) -> Result<Parts<'w>, Malformed> {
        Ok(self.parts(name))
    }

    fn serialize_tuple_variant(self, _: &str, variant: u32, _: &str, _: usize) -> Result<Parts<'w>, Malformed> {
        self.headed(Some(variant as usize), variant)
    }

    fn serialize_struct_variant(self, _: &str, variant: u32, _: &str, _: usize) -> Result<Parts<'w>, Malformed> {
        self.headed(Some(variant as usize), variant)
    }
}

macro_rules! parts {
    ($($trait:ident { $($item:ident: $write:ident)* } { $($field:ident)* })*) => {$(
        impl ser::$trait for Parts<'_> {
            type Ok = ();
            type Error = Malformed;

            $(#[inline]
            fn $item<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
                self.$write(value)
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
    SerializeSeq { serialize_element: item } {}
    SerializeTuple { serialize_element: part } {}
    SerializeTupleStruct { serialize_field: part } {}
    SerializeTupleVariant { serialize_field: part } {}
    SerializeMap { serialize_key: item serialize_value: item } {}
    SerializeStruct {} { serialize_field }
    SerializeStructVariant {} { serialize_field }
}
