//! The same session on GGRS, with Rapier called directly and no checksums.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::marker::PhantomData;
use std::rc::Rc;
use std::time::Duration;

use ggrs::{GgrsRequest, Message, P2PSession, PlayerType, SessionBuilder, SessionState};
use lockstep3d::{BodyId, BodyKind, Checksum, Shape, Step, WorldDesc};
use rapier3d::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// With right guesses, sparse saving runs its whole window again this often, so a wide one is best.
pub const SPARSE_PERIOD: Step = 48;

/// What two players do, as GGRS takes it.
pub trait Players: Copy + 'static {
    type Input: Copy + PartialEq + Default + Serialize + DeserializeOwned;
    /// The frames that an input takes to reach the other player.
    const LATE: Step;

    fn input(self, player: usize, step: Step) -> Self::Input;
    /// The impulses of an input, each with the id of its body.
    fn pushes(player: usize, input: Self::Input) -> impl Iterator<Item = (u32, [f32; 3])>;
}

#[derive(Clone, Copy, PartialEq)]
pub enum Saving {
    /// With bincode, at every step.
    Serialised,
    /// A clone, at every step.
    Cloned,
    /// A clone, of confirmed steps only.
    Sparse,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct PlainWorld {
    islands: IslandManager,
    broad_phase: BroadPhaseBvh,
    narrow_phase: NarrowPhase,
    bodies: RigidBodySet,
    colliders: ColliderSet,
    impulse_joints: ImpulseJointSet,
    multibody_joints: MultibodyJointSet,
    soft_bodies: SoftBodySet,
}

enum Saved {
    Bytes(Vec<u8>),
    Copy(Box<PlainWorld>),
}

struct Types<P>(PhantomData<P>);

impl<P: Players> ggrs::Config for Types<P> {
    type Input = P::Input;
    type InputPredictor = ggrs::PredictDefault;
    type State = Saved;
    type Address = ();
}

type Queue = Rc<RefCell<VecDeque<(Step, Message)>>>;

/// One end of a link in memory. A message takes `delay` frames.
struct Socket {
    frame: Rc<Cell<Step>>,
    delay: Step,
    inbox: Queue,
    outbox: Queue,
}

impl ggrs::NonBlockingSocket<()> for Socket {
    fn send_to(&mut self, message: &Message, (): &()) {
        self.outbox.borrow_mut().push_back((self.frame.get() + self.delay, message.clone()));
    }

    fn receive_all_messages(&mut self) -> Vec<((), Message)> {
        let mut inbox = self.inbox.borrow_mut();
        let arrived = inbox.iter().take_while(|(due, _)| *due <= self.frame.get()).count();
        inbox.drain(..arrived).map(|(_, message)| ((), message)).collect()
    }
}

pub struct Rival<P: Players> {
    local: P2PSession<Types<P>>,
    /// It only sends inputs, and has no world.
    remote: P2PSession<Types<P>>,
    clock: Rc<Cell<Step>>,
    script: P,
    saving: Saving,
    world: PlainWorld,
    handles: BTreeMap<BodyId, RigidBodyHandle>,
    pipeline: PhysicsPipeline,
    ccd_solver: CCDSolver,
}

fn session<P: Players>(me: usize, saving: Saving, socket: Socket) -> P2PSession<Types<P>> {
    let window = if saving == Saving::Sparse { P::LATE + SPARSE_PERIOD } else { P::LATE + 2 };
    let builder = SessionBuilder::<Types<P>>::new()
        .with_max_prediction_window(window as usize)
        .with_sparse_saving_mode(saving == Saving::Sparse)
        .with_disconnect_timeout(Duration::from_secs(3_600));
    let builder =
        builder.add_player(PlayerType::Local, me).unwrap().add_player(PlayerType::Remote(()), 1 - me).unwrap();
    builder.start_p2p_session(socket).unwrap()
}

fn build(desc: &WorldDesc) -> (PlainWorld, BTreeMap<BodyId, RigidBodyHandle>) {
    let (mut world, mut handles) = (PlainWorld::default(), BTreeMap::new());
    let vector = |vector: lockstep3d::Vec3| Vector::from_array(vector.to_array().map(|part| part as f32));
    for body in &desc.bodies {
        let collider = match body.colliders[0].shape {
            Shape::Cuboid { half_extents } => {
                let half = vector(half_extents);
                ColliderBuilder::cuboid(half.x, half.y, half.z)
            }
            Shape::Ball { radius } => ColliderBuilder::ball(radius as f32),
            _ => panic!("these worlds are of boxes and balls"),
        };
        let builder =
            if body.kind == BodyKind::Fixed { RigidBodyBuilder::fixed() } else { RigidBodyBuilder::dynamic() };
        let builder = builder.translation(vector(body.position)).linear_damping(body.linear_damping as f32);
        let handle = world.bodies.insert(builder.can_sleep(body.can_sleep));
        world.colliders.insert_with_parent(
            collider.density(body.colliders[0].density as f32),
            handle,
            &mut world.bodies,
        );
        handles.insert(body.id, handle);
    }
    (world, handles)
}

impl<P: Players> Rival<P> {
    pub fn new(desc: &WorldDesc, script: P, saving: Saving) -> Self {
        let (clock, to_local, to_remote) = (Rc::new(Cell::new(0)), Queue::default(), Queue::default());
        let socket = |delay, inbox: &Queue, outbox: &Queue| Socket {
            frame: Rc::clone(&clock),
            delay,
            inbox: Rc::clone(inbox),
            outbox: Rc::clone(outbox),
        };
        let mut local = session(0, saving, socket(0, &to_local, &to_remote));
        let mut remote = session(1, Saving::Cloned, socket(P::LATE, &to_remote, &to_local));
        while [&local, &remote].iter().any(|session| session.current_state() != SessionState::Running) {
            clock.set(clock.get() + 1);
            local.poll_remote_clients();
            remote.poll_remote_clients();
        }
        let ((world, handles), pipeline, ccd_solver) = (build(desc), PhysicsPipeline::new(), CCDSolver::new());
        Self { local, remote, clock, script, saving, world, handles, pipeline, ccd_solver }
    }

    pub fn remote_frame(&mut self) {
        self.clock.set(self.clock.get() + 1);
        self.remote.add_local_input(1, self.script.input(1, self.remote.current_frame() as Step)).unwrap();
        for request in self.remote.advance_frame().unwrap() {
            if let GgrsRequest::SaveGameState { cell, frame } = request {
                cell.save(frame, None, None);
            }
        }
    }

    pub fn frame(&mut self) {
        self.local.add_local_input(0, self.script.input(0, self.local.current_frame() as Step)).unwrap();
        for request in self.local.advance_frame().unwrap() {
            match request {
                GgrsRequest::SaveGameState { cell, frame } => cell.save(frame, Some(self.save()), None),
                GgrsRequest::LoadGameState { cell, .. } => self.load(&cell.data().unwrap()),
                GgrsRequest::AdvanceFrame { inputs } => self.step(inputs.into_iter().map(|(input, _)| input)),
            }
        }
    }

    fn save(&self) -> Saved {
        match self.saving {
            Saving::Serialised => Saved::Bytes(bincode::serialize(&self.world).unwrap()),
            Saving::Cloned | Saving::Sparse => Saved::Copy(Box::new(self.world.clone())),
        }
    }

    fn load(&mut self, saved: &Saved) {
        self.world = match saved {
            Saved::Bytes(bytes) => bincode::deserialize(bytes).unwrap(),
            Saved::Copy(world) => PlainWorld::clone(world),
        };
        // The old ones index the old world's bodies.
        (self.pipeline, self.ccd_solver) = (PhysicsPipeline::new(), CCDSolver::new());
    }

    fn step(&mut self, inputs: impl Iterator<Item = P::Input>) {
        let world = &mut self.world;
        for (body, impulse) in inputs.enumerate().flat_map(|(player, input)| P::pushes(player, input)) {
            world.bodies[self.handles[&body.into()]].apply_impulse(Vector::from_array(impulse), true);
        }
        self.pipeline.step(
            Vector::new(0.0, -9.81, 0.0),
            &IntegrationParameters::default(),
            &mut world.islands,
            &mut world.broad_phase,
            &mut world.narrow_phase,
            &mut world.bodies,
            &mut world.colliders,
            &mut world.impulse_joints,
            &mut world.multibody_joints,
            &mut world.soft_bodies,
            &mut self.ccd_solver,
            &(),
            &(),
        );
    }

    pub fn checksum(&self) -> Checksum {
        Checksum::of_poses(self.handles.values().map(|handle| {
            let pose = self.world.bodies[*handle].position();
            lockstep3d::Pose::new(pose.translation.to_array().map(f64::from), pose.rotation.to_array().map(f64::from))
        }))
    }
}
