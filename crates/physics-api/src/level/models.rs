//! Turns a file's models into bodies, and its geometries into shapes of each scale that is used.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::LevelError;
use super::contents::{Contents, Filling, Part, Piece};
use super::error::within;
use super::limits::MAX_GEOMETRY;
use crate::limits::{MAX_BODIES, MAX_COLLIDERS, MAX_REACH};
use crate::{AssetId, BodyDesc, BodyKind, ColliderDesc, PhysicsError, Shape, Trimesh, Vec3};

pub(super) struct Models<'a> {
    contents: &'a Contents,
    bodies: BTreeMap<u32, Arc<BodyDesc>>,
    /// The shape of each piece, and how far it reaches.
    scaled: BTreeMap<Scaled, Vec<(AssetId, f64)>>,
    shapes: BTreeMap<AssetId, Shape>,
}

/// All that decides the shapes of a part that has a filling.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Scaled {
    geometry: u32,
    axes: [[u32; 3]; 3],
    form: Form,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Form {
    Hull,
    Mesh { smooth: bool },
}

impl<'a> Models<'a> {
    /// Counts what the nodes would make, as a small file can stand for very many shapes.
    pub(super) fn new(contents: &'a Contents) -> Result<Self, LevelError> {
        let size = |pieces: &Vec<Piece>| pieces.iter().map(|piece| piece.points.len() + piece.triangles.len()).sum();
        let sizes: Vec<usize> = contents.geometries.iter().map(size).collect();
        let (mut bodies, mut colliders, mut items) = (0, 0, 0);
        let mut seen = BTreeSet::new();
        for (_, model) in contents.nodes.iter().filter_map(|node| node.body) {
            bodies += 1;
            within(bodies, "bodies", MAX_BODIES)?;
            for part in &contents.models[model as usize].parts {
                let scaled = Scaled::of(part);
                colliders += scaled.map_or(1, |scaled| contents.geometries[scaled.geometry as usize].len());
                within(colliders, "colliders", MAX_COLLIDERS)?;
                if let Some(scaled) = scaled.filter(|scaled| seen.insert(*scaled)) {
                    items += sizes[scaled.geometry as usize];
                    within(items, "points and triangles", MAX_GEOMETRY)?;
                }
            }
        }
        Ok(Self { contents, bodies: BTreeMap::new(), scaled: BTreeMap::new(), shapes: BTreeMap::new() })
    }

    /// A model's body, which is made and checked only once.
    pub(super) fn get(&mut self, index: u32) -> Result<Arc<BodyDesc>, PhysicsError> {
        if let Some(body) = self.bodies.get(&index) {
            return Ok(Arc::clone(body));
        }
        let model = &self.contents.models[index as usize];
        let mut body = model.body.clone();
        for part in &model.parts {
            let Some(scaled) = Scaled::of(part) else {
                body.colliders.push(part.collider.clone());
                continue;
            };
            for &(shape, reach) in self.shapes_of(scaled)? {
                // A world does not measure an asset.
                if body.kind == BodyKind::Dynamic && part.collider.position.length() + reach > MAX_REACH {
                    return Err(PhysicsError::invalid(format!("a prop may reach {MAX_REACH:e} from its origin")));
                }
                body.colliders.push(ColliderDesc { shape: shape.into(), ..part.collider.clone() });
            }
        }
        body.validate()?;
        Ok(Arc::clone(self.bodies.entry(index).or_insert(Arc::new(body))))
    }

    pub(super) fn into_shapes(self) -> BTreeMap<AssetId, Shape> {
        self.shapes
    }

    fn shapes_of(&mut self, scaled: Scaled) -> Result<&[(AssetId, f64)], PhysicsError> {
        if !self.scaled.contains_key(&scaled) {
            let mut made = Vec::new();
            for piece in &self.contents.geometries[scaled.geometry as usize] {
                let shape = scaled.shape(piece);
                shape.validate()?;
                let id = AssetId::of(&shape);
                made.push((id, shape.reach()));
                self.shapes.insert(id, shape);
            }
            self.scaled.insert(scaled, made);
        }
        Ok(&self.scaled[&scaled])
    }
}

impl Scaled {
    fn of(part: &Part) -> Option<Self> {
        let Filling { geometry, axes } = part.filling?;
        let form = match &part.collider.shape {
            Shape::Trimesh(mesh) => Form::Mesh { smooth: mesh.smooth },
            _ => Form::Hull,
        };
        Some(Self { geometry, axes: axes.map(|axis| axis.map(f32::to_bits)), form })
    }

    // The order of this arithmetic decides the bits of every stored level. Never change it.
    fn shape(&self, piece: &Piece) -> Shape {
        let [x, y, z] = self.axes.map(|axis| Vec3::from(axis.map(|bits| f64::from(f32::from_bits(bits)))));
        let points = piece.points.iter().map(|point| point.map(f64::from)).map(|[a, b, c]| x * a + y * b + z * c);
        let Form::Mesh { smooth } = self.form else { return Shape::ConvexHull { points: points.collect() } };
        let mut triangles = piece.triangles.clone();
        // A mirror would turn the mesh inside out.
        if x.cross(y).dot(z) < 0.0 {
            triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
        }
        Trimesh::new(points, triangles).smooth(smooth).into()
    }
}
