//! Joins a mesh's primitives into one surface, with each vertex once.

use std::collections::HashMap;

use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked;
use lockstep_physics_api::Vec3;
use lockstep_physics_api::level::writing::Piece;
use lockstep_physics_api::limits::{MAX_LENGTH, MAX_MESH_ITEMS};

use crate::accessor;
use crate::buffers::Buffers;
use crate::document::Document;
use crate::error::Fallible;

/// The result has a triangle or more, none of them without area, and no point that is not used.
pub(crate) fn read(document: &Document, buffers: &mut Buffers, mesh: &gltf::json::Mesh) -> Fallible<Piece> {
    if let Some(extension) = document.compression {
        return Err(format!("its mesh is compressed with {extension}; export it with compression off"));
    }
    let mut welded = Welded::default();
    for primitive in &mesh.primitives {
        let mode = match primitive.mode {
            Checked::Valid(mode @ (Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan)) => mode,
            // Loose edges and points have no surface.
            Checked::Valid(_) => continue,
            Checked::Invalid => return Err("its mesh has a primitive of an unknown mode".to_owned()),
        };
        let points = points(document, buffers, primitive, mesh.weights.as_deref().unwrap_or_default())?;
        let indices = match primitive.indices {
            Some(indices) => accessor::indices(document, buffers, indices)?,
            None => (0..points.len()).collect(),
        };
        if let Some(index) = indices.iter().find(|index| **index >= points.len()) {
            return Err(format!("its mesh names vertex {index}, and has only {}", points.len()));
        }
        for triangle in triangles(mode, &indices)? {
            welded.add(triangle.map(|index| points[index]))?;
        }
    }
    if welded.piece.triangles.is_empty() {
        return Err("its mesh has no faces".to_owned());
    }
    Ok(welded.piece)
}

/// The vertices as they are seen, with the mesh's shape keys at their `weights`.
fn points(
    document: &Document,
    buffers: &mut Buffers,
    primitive: &Primitive,
    weights: &[f32],
) -> Fallible<Vec<[f32; 3]>> {
    let positions = primitive.attributes.get(&Checked::Valid(Semantic::Positions));
    let mut points = accessor::positions(document, buffers, *positions.ok_or("its mesh has no positions")?)?;
    for (target, &weight) in primitive.targets.iter().flatten().zip(weights) {
        let Some(moves) = target.positions.filter(|_| weight != 0.0) else { continue };
        let moves = accessor::positions(document, buffers, moves)?;
        if moves.len() != points.len() {
            return Err(format!("a shape key of its mesh moves {} vertices of {}", moves.len(), points.len()));
        }
        for (point, by) in points.iter_mut().zip(moves) {
            *point = (Vec3::from(*point) + Vec3::from(by) * f64::from(weight)).to_array();
        }
    }
    let is_in_range = |point: &[f64; 3]| point.iter().all(|part| part.abs() <= MAX_LENGTH);
    if let Some(point) = points.iter().find(|point| !is_in_range(point)) {
        return Err(format!("its mesh has a vertex at {point:?}; each part must be a number within ±{MAX_LENGTH:e}"));
    }
    // Adding zero makes -0 and 0 one vertex.
    Ok(points.into_iter().map(|point| point.map(|part| part as f32 + 0.0)).collect())
}

fn triangles(mode: Mode, indices: &[usize]) -> Fallible<Vec<[usize; 3]>> {
    let threes = indices.windows(3).map(|three| [three[0], three[1], three[2]]);
    Ok(match mode {
        Mode::TriangleStrip => {
            threes.enumerate().map(|(at, [a, b, c])| if at.is_multiple_of(2) { [a, b, c] } else { [a, c, b] }).collect()
        }
        Mode::TriangleFan => threes.map(|[_, b, c]| [b, c, indices[0]]).collect(),
        _ if indices.len().is_multiple_of(3) => threes.step_by(3).collect(),
        _ => return Err(format!("its mesh has {} corners, which do not make whole triangles", indices.len())),
    })
}

/// An exporter repeats a vertex for each normal, material and texture seam. Smoothing needs to know
/// which triangles are neighbours.
#[derive(Default)]
struct Welded {
    piece: Piece,
    index_of: HashMap<[u32; 3], u32>,
}

impl Welded {
    fn add(&mut self, corners: [[f32; 3]; 3]) -> Fallible<()> {
        let [a, b, c] = corners.map(|corner| Vec3::from(corner.map(f64::from)));
        if (b - a).cross(c - a) == Vec3::ZERO {
            return Ok(());
        }
        let Piece { points, triangles } = &mut self.piece;
        triangles.push(corners.map(|corner| {
            *self.index_of.entry(corner.map(f32::to_bits)).or_insert_with(|| {
                points.push(corner);
                points.len() as u32 - 1
            })
        }));
        if points.len().max(triangles.len()) > MAX_MESH_ITEMS {
            return Err(format!("its mesh has more than {MAX_MESH_ITEMS} vertices or triangles; split it"));
        }
        Ok(())
    }
}
