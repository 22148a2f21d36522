//! Walks the scene, and finds each node that has a role, with the meshes that belong to it.

use lockstep_physics_api::level::Role;
use lockstep_physics_api::{Pose, Vec3};

use crate::BakeError;
use crate::document::{Document, follow};
use crate::error::Fallible;
use crate::extras::{self, Extras};
use crate::name::{Name, Purpose};
use crate::settings::{self, Surface};
use crate::transform::Transform;

const INSTANCING: &str = "EXT_mesh_gpu_instancing";

#[derive(Default)]
pub(crate) struct Walked {
    pub(crate) things: Vec<Thing>,
    pub(crate) left_out: Vec<String>,
}

/// A node that has a role.
pub(crate) struct Thing {
    pub(crate) node: usize,
    pub(crate) name: Name,
    pub(crate) role: Role,
    pub(crate) pose: Pose,
    pub(crate) scale: Vec3,
    pub(crate) extras: Extras,
    members: Vec<Member>,
}

/// A node that may give a body colliders: a mesh, or an empty that stands for a cube.
#[derive(Clone)]
pub(crate) struct Member {
    pub(crate) node: usize,
    /// From the node's frame to the body's.
    pub(crate) place: Transform,
    pub(crate) surface: Surface,
    /// Whether it is a `-collider`, or is below one.
    pub(crate) is_collider: bool,
    /// The index of its thing.
    thing: usize,
}

/// What a node takes from its parent.
#[derive(Clone)]
struct Inherited {
    world: Transform,
    member: Option<Member>,
}

impl Thing {
    /// Its `-collider`s if it has any, and else all of its meshes.
    pub(crate) fn members(&self) -> impl Iterator<Item = &Member> {
        let has_colliders = self.members.iter().any(|member| member.is_collider);
        self.members.iter().filter(move |member| member.is_collider == has_colliders)
    }
}

pub(crate) fn walk(document: &Document) -> Result<Walked, BakeError> {
    let mut walked = Walked::default();
    let top = Inherited { world: Transform::IDENTITY, member: None };
    // A stack of our own, as nodes may be nested to any depth.
    let mut waiting: Vec<_> = document.roots.iter().rev().map(|node| (*node, top.clone())).collect();
    while let Some((node, parent)) = waiting.pop() {
        let visited = walked.visit(document, node, parent).map_err(|cause| document.error(node, cause))?;
        if let Some(inherited) = visited {
            waiting.extend(document.children(node).rev().map(|child| (child, inherited.clone())));
        }
    }
    for thing in &mut walked.things {
        // A body's own empty is a cube only if nothing below it gives it a shape.
        if thing.members.len() > 1 {
            thing.members.retain(|member| member.node != thing.node || document.nodes[member.node].mesh.is_some());
        }
    }
    Ok(walked)
}

impl Walked {
    /// Gives what the node's children inherit, or nothing if they are ignored.
    fn visit(&mut self, document: &Document, index: usize, parent: Inherited) -> Fallible<Option<Inherited>> {
        let node = &document.nodes[index];
        let name = Name::parse(&document.name(index));
        let extras = extras_of(document, index)?;
        let purpose = settings::purpose(&name, &extras)?;
        if purpose == Some(Purpose::Ignore) {
            return Ok(None);
        }
        if node.extensions.as_ref().is_some_and(|extensions| extensions.others.contains_key(INSTANCING)) {
            return Err(format!("it uses {INSTANCING}; export with GPU instances off, or end its name in -ignore"));
        }
        let local = Transform::of(node)?;
        let world = parent.world.nest(local);

        if let Some(Purpose::Role(role)) = purpose {
            let member = self.add_thing(index, name, role, world, extras)?;
            return Ok(Some(Inherited { world, member }));
        }
        let is_collider = purpose == Some(Purpose::Collider);
        let Some(mut member) = parent.member else {
            if is_collider {
                return Err("a collider must be below a node that is -fixed, a -prop or a -sensor".to_owned());
            }
            self.left_out.extend(node.mesh.map(|_| document.name(index).into_owned()));
            return Ok(Some(Inherited { world, member: None }));
        };
        member.node = index;
        member.place = member.place.nest(local);
        member.is_collider |= is_collider;
        member.surface.update(&name, &extras)?;
        if node.mesh.is_some() || (is_collider && document.children(index).next().is_none()) {
            self.things[member.thing].members.push(member.clone());
        }
        Ok(Some(Inherited { world, member: Some(member) }))
    }

    /// Gives the node as a member of its own body, if it has one.
    fn add_thing(
        &mut self,
        node: usize,
        name: Name,
        role: Role,
        world: Transform,
        extras: Extras,
    ) -> Fallible<Option<Member>> {
        let (pose, place) = world.split()?;
        let member = if role == Role::Marker {
            if let Some(word) = &name.after_role {
                return Err(format!("a marker has no shape, so {word:?} goes before the role"));
            }
            None
        } else {
            let mut surface = Surface::of_role(role);
            surface.update(&name, &extras)?;
            Some(Member { node, place, surface, is_collider: false, thing: self.things.len() })
        };
        let members = Vec::from_iter(member.clone());
        self.things.push(Thing { node, name, role, pose, scale: place.scale(), extras, members });
        Ok(member)
    }
}

/// Those of the mesh, which its copies share, and over them the node's own.
fn extras_of(document: &Document, node: usize) -> Fallible<Extras> {
    let (node, mut extras) = (&document.nodes[node], Extras::new());
    if let Some(mesh) = node.mesh {
        extras::add(&mut extras, &follow(&document.meshes, "meshes", mesh)?.extras)?;
    }
    extras::add(&mut extras, &node.extras).map(|()| extras)
}
