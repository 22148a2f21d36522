use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

use lockstep_physics_api::{self as api, EventKind};
use serde::{Deserialize, Serialize};

use super::convert::{self, our_number};
use super::rapier::prelude::*;
use super::second::near_miss::is_near_miss;
use super::{State, bodies};

/// A collider, as an event needs to know it.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Named {
    pub(super) name: api::ColliderRef,
    is_sensor: bool,
}

/// Gathers one step's events, perhaps from several threads.
#[derive(Default)]
pub(super) struct Collector {
    gathered: Mutex<Gathered>,
    /// The solver's slop, if a sweep's near misses of a sensor are to be left out.
    near_miss_slop: Option<Real>,
}

#[derive(Default)]
struct Gathered {
    touches: Vec<(ColliderHandle, ColliderHandle, Touch)>,
    overflowed: BTreeSet<api::BodyId>,
    /// One whose beginning has been left out. Rapier reports its end next.
    near_miss: Option<[ColliderHandle; 2]>,
}

/// Each contact's normal is from Rapier's first collider toward its second.
enum Touch {
    Started(api::Contact),
    Stopped,
    Pressed(api::Contact, Real),
}

impl Collector {
    pub(super) fn without_near_misses(slop: Real) -> Self {
        Self { near_miss_slop: Some(slop), ..Self::default() }
    }

    fn gathered(&self) -> MutexGuard<'_, Gathered> {
        self.gathered.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn push(&self, first: ColliderHandle, second: ColliderHandle, touch: Touch) {
        self.gathered().touches.push((first, second, touch));
    }

    /// Rapier reports a crossing while its bodies are still at the start of their sweep.
    fn leaves_out(&self, event: CollisionEvent, bodies: &RigidBodySet, colliders: &ColliderSet) -> bool {
        let Some(slop) = self.near_miss_slop.filter(|_| event.sensor()) else { return false };
        let handles = [event.collider1(), event.collider2()];
        if event.stopped() {
            return self.gathered().near_miss.take_if(|missed| *missed == handles).is_some();
        }
        let [a, b] = handles.map(|handle| &colliders[handle]);
        let end = |collider: &Collider| match collider.parent() {
            Some(body) => bodies[body].next_position() * bodies::pose_on_body(collider),
            None => *collider.position(),
        };
        let poses = [a.position().inv_mul(b.position()), end(a).inv_mul(&end(b))];
        let is_missed = is_near_miss([a.shape(), b.shape()], poses, slop);
        if is_missed {
            self.gathered().near_miss = Some(handles);
        }
        is_missed
    }

    /// Notes that a collider went into a sensor and out again.
    pub(super) fn add_crossing(&self, first: ColliderHandle, second: ColliderHandle) {
        self.push(first, second, Touch::Started(api::Contact::default()));
        self.push(first, second, Touch::Stopped);
    }

    /// Notes that two colliders began or ceased to touch before this step, and nobody was told. If the
    /// step has undone that, nobody is told of either.
    pub(super) fn add_untold(&self, [first, second]: [ColliderHandle; 2], began: Option<api::Contact>) {
        let touches = &mut self.gathered().touches;
        let undoing = touches.iter().position(|(a, b, touch)| {
            let is_opposite = matches!((touch, began), (Touch::Stopped, Some(_)) | (Touch::Started(_), None));
            is_opposite && ((*a, *b) == (first, second) || (*b, *a) == (first, second))
        });
        match undoing {
            Some(index) => drop(touches.remove(index)),
            None => touches.insert(0, (first, second, began.map_or(Touch::Stopped, Touch::Started))),
        }
    }

    /// Takes out each beginning or end of a touch for which `take` gives anything. It is told which that is.
    pub(super) fn take_back<T>(&self, take: impl Fn([ColliderHandle; 2], bool) -> Option<T>) -> Vec<T> {
        let mut taken = Vec::new();
        self.gathered().touches.retain(|(first, second, touch)| {
            let item = match touch {
                Touch::Started(_) => take([*first, *second], true),
                Touch::Stopped => take([*first, *second], false),
                Touch::Pressed(..) => None,
            };
            item.map(|item| taken.push(item)).is_none()
        });
        taken
    }

    /// Notes the bodies that `pipeline` has just set aside.
    pub(super) fn add_overflows(&self, state: &State, pipeline: &PhysicsPipeline) {
        let quarantine = pipeline.quarantine();
        let parents = quarantine.colliders().iter().filter_map(|handle| state.colliders.get(*handle)?.parent());
        for body in quarantine.bodies().iter().copied().chain(parents).filter_map(|handle| state.bodies.get(handle)) {
            self.gathered().overflowed.insert(bodies::id_of(body));
        }
    }

    /// Appends the events of the step that `state` has just taken.
    pub(super) fn report(self, state: &State, events: &mut Vec<api::Event>) {
        let Gathered { touches, overflowed, .. } = self.gathered.into_inner().unwrap_or_else(PoisonError::into_inner);
        if touches.is_empty() && overflowed.is_empty() {
            return;
        }
        let kinds = touches
            .into_iter()
            .filter_map(|(first, second, touch)| state.event(first, second, touch))
            .chain(overflowed.into_iter().map(|body| EventKind::NonFinite { body }));
        let first = events.len();
        events.extend(kinds.map(|kind| api::Event::new(state.steps, kind)));
        api::Event::sort(&mut events[first..]);
    }
}

/// Of the events from `first` on, drops each end of a touch on one of `bodies` that begins again at once.
pub(super) fn drop_renewals(events: &mut Vec<api::Event>, first: usize, bodies: &BTreeSet<api::BodyId>) {
    if bodies.is_empty() {
        return;
    }
    for event in events.split_off(first) {
        let ([a, b], [c, d]) = match (events[first..].last().map(|last| last.kind), event.kind) {
            (Some(EventKind::CollisionStopped { a, b }), EventKind::CollisionStarted { a: c, b: d, .. })
            | (
                Some(EventKind::SensorExited { sensor: a, other: b }),
                EventKind::SensorEntered { sensor: c, other: d },
            ) => ([a, b], [c, d]),
            _ => {
                events.push(event);
                continue;
            }
        };
        let is_same = [a, b].map(|name| (name.body, name.index)) == [c, d].map(|name| (name.body, name.index));
        if is_same && (bodies.contains(&a.body) || bodies.contains(&b.body)) {
            events.pop();
        } else {
            events.push(event);
        }
    }
}

impl EventHandler for Collector {
    fn handle_collision_event(
        &self,
        bodies: &RigidBodySet,
        colliders: &ColliderSet,
        event: CollisionEvent,
        pair: Option<&ContactPair>,
    ) {
        if self.leaves_out(event, bodies, colliders) {
            return;
        }
        let contact = || pair.and_then(|pair| deepest_contact(colliders, pair)).unwrap_or_default();
        let touch = if event.started() { Touch::Started(contact()) } else { Touch::Stopped };
        self.push(event.collider1(), event.collider2(), touch);
    }

    fn handle_contact_force_event(
        &self,
        _: Real,
        _: &RigidBodySet,
        colliders: &ColliderSet,
        pair: &ContactPair,
        force: Real,
    ) {
        let contact = deepest_contact(colliders, pair).unwrap_or_default();
        self.push(pair.collider1, pair.collider2, Touch::Pressed(contact, force));
    }

    fn handle_soft_body_tear_event(&self, _: &SoftBodySet, _: &SoftBodyTearEvent) {}
}

pub(super) fn deepest_contact(colliders: &ColliderSet, pair: &ContactPair) -> Option<api::Contact> {
    let (manifold, contact) = pair.find_deepest_contact()?;
    let collider = *colliders.get(pair.collider1)?.position();
    let frame = manifold.subshape_pos1().map_or(collider, |part| collider * *part);
    let [point, normal] = [frame * contact.local_p1, frame.rotation * manifold.local_n1].map(convert::our_vector);
    Some(api::Contact::new(point, normal, our_number(pair.total_impulse_magnitude())))
}

impl State {
    pub(super) fn named(&self, handle: ColliderHandle) -> Option<Named> {
        let Some(collider) = self.colliders.get(handle) else {
            return self.pending.removed.get(&handle.into_raw_parts()).copied();
        };
        let (body, body_tag) = convert::read_label(self.bodies.get(collider.parent()?)?.user_data);
        let (index, tag) = convert::read_label(collider.user_data);
        let name = api::ColliderRef::new(api::BodyId::from_bits(body), index as u32, body_tag, tag);
        Some(Named { name, is_sensor: collider.is_sensor() })
    }

    fn event(&self, first: ColliderHandle, second: ColliderHandle, touch: Touch) -> Option<EventKind> {
        let mut pair = [self.named(first)?, self.named(second)?];
        let is_swapped = pair[0].name > pair[1].name;
        pair.sort_by_key(|named| (!named.is_sensor, named.name));
        let (has_sensor, [a, b]) = (pair[0].is_sensor, pair.map(|named| named.name));
        let oriented = |contact: api::Contact, impulse: f64| {
            api::Contact::new(contact.point, if is_swapped { -contact.normal } else { contact.normal }, impulse)
        };
        Some(match touch {
            Touch::Started(_) if has_sensor => EventKind::SensorEntered { sensor: a, other: b },
            Touch::Stopped if has_sensor => EventKind::SensorExited { sensor: a, other: b },
            Touch::Started(contact) => {
                // Rapier announces a contact before it is solved.
                let impulse =
                    self.narrow_phase.contact_pair(first, second).map_or(0.0, ContactPair::total_impulse_magnitude);
                EventKind::CollisionStarted { a, b, contact: oriented(contact, our_number(impulse)) }
            }
            Touch::Stopped => EventKind::CollisionStopped { a, b },
            Touch::Pressed(contact, force) => {
                EventKind::ContactForce { a, b, contact: oriented(contact, contact.impulse), force: our_number(force) }
            }
        })
    }
}
