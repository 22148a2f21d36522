//! Turns what the walk found into a level.

use lockstep_physics_api::level::writing::{Filling, Model, Part, StoredNode, Writer};
use lockstep_physics_api::level::{FIRST_BODY, Level, LevelError, Role};
use lockstep_physics_api::{ColliderDesc, Pose, Shape, Trimesh, Vec3};

use crate::buffers::Buffers;
use crate::document::Document;
use crate::error::Fallible;
use crate::extras::{self, Extras};
use crate::geometry::{Geometries, Stored};
use crate::name::{Form, Primitive};
use crate::primitive::{self, Bounds};
use crate::walk::{Member, Thing};
use crate::{BakeError, settings};

struct Assembly<'a, 'b> {
    document: &'a Document,
    geometries: Geometries<'a, 'b>,
    writer: Writer,
    next_body: u32,
}

pub(crate) fn assemble(document: &Document, buffers: &mut Buffers, mut things: Vec<Thing>) -> Result<Level, BakeError> {
    if things.is_empty() {
        return Err(BakeError::of_file("no node has a role; end some names in -fixed, -prop, -sensor or -marker"));
    }
    // An exporter's order is not one that an author can see or choose.
    things.sort_by(|a, b| a.name.order().cmp(&b.name.order()));
    let geometries = Geometries::new(document, buffers);
    let mut assembly = Assembly { document, geometries, writer: Writer::default(), next_body: FIRST_BODY };
    let nodes: Vec<StoredNode> = things.iter().map(|thing| assembly.node(thing)).collect::<Result<_, _>>()?;

    let mut own_extras = Extras::new();
    let added = extras::add(&mut own_extras, &document.scene_extras);
    added.map_err(|cause| BakeError::of_file(format!("the scene: {cause}")))?;
    let own_extras = assembly.writer.add_extras(&own_extras);
    assembly.writer.finish(&nodes, own_extras).map_err(|error| match error {
        LevelError::Node { name, cause, .. } => BakeError::at(&name, cause),
        other => BakeError::of_file(other),
    })
}

impl Assembly<'_, '_> {
    fn node(&mut self, thing: &Thing) -> Result<StoredNode, BakeError> {
        let body = if thing.role == Role::Marker { None } else { Some(self.body(thing)?) };
        Ok(StoredNode {
            name: self.document.name(thing.node).into_owned(),
            label: thing.name.label.clone(),
            source_index: thing.node as u32,
            role: thing.role,
            position: narrow(thing.pose.position),
            rotation: thing.pose.rotation.to_array().map(|part| part as f32),
            scale: narrow(thing.scale),
            extras: self.writer.add_extras(&thing.extras),
            body,
        })
    }

    /// The body's id, and its model.
    fn body(&mut self, thing: &Thing) -> Result<(u32, u32), BakeError> {
        let document = self.document;
        let at_thing = |cause: String| document.error(thing.node, cause);
        let body = settings::body(thing.role, &thing.extras).map_err(at_thing)?;
        let mut parts = Vec::new();
        for member in thing.members() {
            parts.push(self.part(thing.role, member).map_err(|cause| document.error(member.node, cause))?);
        }
        if thing.role == Role::Prop && parts.iter().all(|part| part.collider.density == 0.0) {
            return Err(at_thing("a prop needs a density above 0, even if it has a mass".to_owned()));
        }
        let id = settings::body_id(&thing.extras).map_err(at_thing)?.unwrap_or_else(|| {
            self.next_body += 1;
            self.next_body - 1
        });
        Ok((id, self.writer.add_model(&Model { body, parts })))
    }

    fn part(&mut self, role: Role, member: &Member) -> Fallible<Part> {
        let node = &self.document.nodes[member.node];
        if node.skin.is_some() {
            return Err("its mesh is skinned; apply its armature, or give the body a -collider".to_owned());
        }
        let (pose, scaling) = member.place.split()?;
        let empty_hull = Shape::ConvexHull { points: Vec::new() };
        let (shape, geometry) = match (form_of(role, member, node.mesh.is_some())?, node.mesh) {
            (Form::Primitive(primitive), mesh) => {
                let bounds = mesh.map_or(Ok(Bounds::OF_EMPTY), |mesh| self.geometries.bounds(mesh))?;
                if primitive != Primitive::Box || !scaling.is_sheared() {
                    let (shape, fitted) = primitive::fit(primitive, bounds, &scaling)?;
                    let pose =
                        Pose::new(pose.position + pose.rotation * fitted.position, pose.rotation * fitted.rotation);
                    return Ok(Part { collider: collider(member, shape, pose), filling: None });
                }
                (empty_hull, self.writer.add_geometry(&[bounds.corners()]))
            }
            (_, None) => return Err("it has no mesh; give it one, or a primitive shape such as -box".to_owned()),
            (Form::Mesh, Some(mesh)) => {
                let empty_mesh = Trimesh::new(Vec::<Vec3>::new(), []).smooth(member.surface.smooth);
                (empty_mesh.into(), self.geometries.store(mesh, Stored::Triangles, &mut self.writer)?)
            }
            (Form::Hull, Some(mesh)) => (empty_hull, self.geometries.store(mesh, Stored::Hull, &mut self.writer)?),
            (Form::Parts, Some(mesh)) => {
                let parts = Stored::Parts { at_most: member.surface.max_parts };
                (empty_hull, self.geometries.store(mesh, parts, &mut self.writer)?)
            }
        };
        let filling = Filling { geometry, axes: scaling.axes.map(narrow) };
        Ok(Part { collider: collider(member, shape, pose), filling: Some(filling) })
    }
}

fn form_of(role: Role, member: &Member, has_mesh: bool) -> Fallible<Form> {
    let may_be_a_cube = !has_mesh && (member.is_collider || role == Role::Sensor);
    match member.surface.form {
        Some(form @ Form::Primitive(_)) => Ok(form),
        _ if may_be_a_cube => Ok(Form::Primitive(Primitive::Box)),
        Some(Form::Mesh) if role != Role::Fixed => {
            Err("a -mesh has no inside, so it must be -fixed; use -hull or -parts".to_owned())
        }
        Some(form) => Ok(form),
        None if role == Role::Fixed => Ok(Form::Mesh),
        None => Ok(Form::Hull),
    }
}

fn collider(member: &Member, shape: Shape, pose: Pose) -> ColliderDesc {
    let mut collider = member.surface.collider.clone().position(pose.position).rotation(pose.rotation);
    collider.shape = shape;
    collider
}

fn narrow(vector: Vec3) -> [f32; 3] {
    vector.to_array().map(|part| part as f32)
}
