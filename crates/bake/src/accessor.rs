//! Reads the numbers that an accessor points to.

use gltf::json::accessor::sparse::Sparse;
use gltf::json::accessor::{ComponentType, Type};
use gltf::json::buffer::View;
use gltf::json::validation::Checked;
use gltf::json::{Accessor, Index};
use lockstep_physics_api::limits::MAX_MESH_ITEMS;

use crate::buffers::Buffers;
use crate::document::{Document, follow};
use crate::error::Fallible;

/// A mesh at the limit may have a vertex for each corner of each triangle.
const MAX_COUNT: u64 = 3 * MAX_MESH_ITEMS as u64;

/// Where a run of items is.
struct Run {
    view: Index<View>,
    offset: u64,
    count: u64,
    component: ComponentType,
    is_normalized: bool,
}

pub(crate) fn positions(document: &Document, buffers: &mut Buffers, index: Index<Accessor>) -> Fallible<Vec<[f64; 3]>> {
    read(document, buffers, index, Type::Vec3)
}

pub(crate) fn indices(document: &Document, buffers: &mut Buffers, index: Index<Accessor>) -> Fallible<Vec<usize>> {
    let numbers = read(document, buffers, index, Type::Scalar)?;
    let whole = |[number]: [f64; 1]| match number >= 0.0 && number.fract() == 0.0 {
        true => Ok(number as usize),
        false => Err(format!("accessors[{index}] has {number} as an index")),
    };
    numbers.into_iter().map(whole).collect()
}

fn read<const N: usize>(
    document: &Document,
    buffers: &mut Buffers,
    index: Index<Accessor>,
    expected: Type,
) -> Fallible<Vec<[f64; N]>> {
    let accessor = follow(&document.accessors, "accessors", index)?;
    let count = accessor.count.0;
    let component = match (accessor.type_, accessor.component_type) {
        (Checked::Valid(found), Checked::Valid(component)) if found == expected => component.0,
        _ => return Err(format!("accessors[{index}] does not hold {expected:?} items of a known type")),
    };
    if count > MAX_COUNT {
        return Err(format!("accessors[{index}] has {count} items, and the limit is {MAX_COUNT}"));
    }
    let is_normalized = accessor.normalized;
    let mut items = match accessor.buffer_view {
        Some(view) => {
            let offset = accessor.byte_offset.map_or(0, |offset| offset.0);
            Run { view, offset, count, component, is_normalized }.read(document, buffers)?
        }
        None => vec![[0.0; N]; count as usize],
    };
    if let Some(Sparse { count, indices, values, .. }) = &accessor.sparse {
        let bad = || format!("accessors[{index}] has bad sparse indices");
        let Checked::Valid(index_type) = indices.component_type else { return Err(bad()) };
        if count.0 > accessor.count.0 {
            return Err(bad());
        }
        let values =
            Run { view: values.buffer_view, offset: values.byte_offset.0, count: count.0, component, is_normalized };
        let (view, offset) = (indices.buffer_view, indices.byte_offset.0);
        let places = Run { view, offset, count: count.0, component: index_type.0, is_normalized: false };
        for ([place], value) in places.read(document, buffers)?.into_iter().zip(values.read(document, buffers)?) {
            *items.get_mut(place as usize).ok_or_else(bad)? = value;
        }
    }
    Ok(items)
}

impl Run {
    fn read<const N: usize>(&self, document: &Document, buffers: &mut Buffers) -> Fallible<Vec<[f64; N]>> {
        let view = follow(&document.views, "bufferViews", self.view)?;
        let name = format!("bufferViews[{}]", self.view);
        let start = view.byte_offset.map_or(0, |offset| offset.0);
        let bytes = slice(buffers.get(view.buffer)?, start, view.byte_length.0);
        let bytes = bytes.ok_or_else(|| format!("{name} runs past the end of its buffer"))?;

        let size = self.component.size();
        let stride = view.byte_stride.map_or(size * N, |stride| stride.0);
        if stride < size * N {
            return Err(format!("{name} has a stride of {stride}, for items of {} bytes", size * N));
        }
        let Some(last) = self.count.checked_sub(1) else { return Ok(Vec::new()) };
        let length = last.saturating_mul(stride as u64).saturating_add((size * N) as u64);
        let bytes = slice(bytes, self.offset, length).ok_or_else(|| format!("its data runs past the end of {name}"))?;
        Ok(bytes.chunks(stride).map(|item| std::array::from_fn(|part| self.number(&item[part * size..]))).collect())
    }

    fn number(&self, bytes: &[u8]) -> f64 {
        let (two, four) = (|| [bytes[0], bytes[1]], || [bytes[0], bytes[1], bytes[2], bytes[3]]);
        let (number, largest): (f64, f64) = match self.component {
            ComponentType::I8 => (bytes[0].cast_signed().into(), i8::MAX.into()),
            ComponentType::U8 => (bytes[0].into(), u8::MAX.into()),
            ComponentType::I16 => (i16::from_le_bytes(two()).into(), i16::MAX.into()),
            ComponentType::U16 => (u16::from_le_bytes(two()).into(), u16::MAX.into()),
            ComponentType::U32 => (u32::from_le_bytes(four()).into(), u32::MAX.into()),
            ComponentType::F32 => return f32::from_le_bytes(four()).into(),
        };
        if self.is_normalized { (number / largest).max(-1.0) } else { number }
    }
}

fn slice(bytes: &[u8], start: u64, length: u64) -> Option<&[u8]> {
    bytes.get(usize::try_from(start).ok()?..)?.get(..usize::try_from(length).ok()?)
}
