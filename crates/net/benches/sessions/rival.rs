//! Two GGRS peers over a link in memory that loses packets, on virtual time.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

use ggrs::{GgrsRequest, Message, P2PSession, PlayerType, SessionBuilder, SessionState};
use lockstep_core::Random;

const FRAME: Duration = Duration::from_nanos(16_666_667);
const FRAMES: u32 = 3_600;
/// So wide that it never waits for the other peer, as ours never do.
const PREDICTION_WINDOW: usize = 60;

struct Types;

impl ggrs::Config for Types {
    type Input = u32;
    type InputPredictor = ggrs::PredictRepeatLast;
    type State = ();
    type Address = ();
}

type Queue = Rc<RefCell<VecDeque<(Duration, Message)>>>;

/// What the link's two ends share.
struct Wire {
    now: Cell<Duration>,
    one_way: Duration,
    loss: Cell<f64>,
    random: RefCell<Random>,
}

struct Socket {
    wire: Rc<Wire>,
    inbox: Queue,
    outbox: Queue,
}

impl ggrs::NonBlockingSocket<()> for Socket {
    fn send_to(&mut self, message: &Message, (): &()) {
        if !self.wire.random.borrow_mut().chance(self.wire.loss.get()) {
            self.outbox.borrow_mut().push_back((self.wire.now.get() + self.wire.one_way, message.clone()));
        }
    }

    fn receive_all_messages(&mut self) -> Vec<((), Message)> {
        let mut inbox = self.inbox.borrow_mut();
        let arrived = inbox.iter().take_while(|(due, _)| *due <= self.wire.now.get()).count();
        inbox.drain(..arrived).map(|(_, message)| ((), message)).collect()
    }
}

fn session(me: usize, wire: &Rc<Wire>, queues: &[Queue; 2]) -> P2PSession<Types> {
    let socket = Socket { wire: Rc::clone(wire), inbox: Rc::clone(&queues[me]), outbox: Rc::clone(&queues[1 - me]) };
    let builder = SessionBuilder::new().with_max_prediction_window(PREDICTION_WINDOW);
    let builder = builder.with_disconnect_timeout(Duration::from_secs(3_600));
    let builder =
        builder.add_player(PlayerType::Local, me).unwrap().add_player(PlayerType::Remote(()), 1 - me).unwrap();
    builder.start_p2p_session(socket).unwrap()
}

/// For each frame of a minute on both peers, the time from giving its input until the frame is confirmed.
pub fn lags(one_way: Duration, loss: f64, seed: u64) -> Vec<Duration> {
    let wire = Rc::new(Wire { now: Cell::default(), one_way, loss: Cell::new(0.0), random: Random::new(seed).into() });
    let queues = [Queue::default(), Queue::default()];
    let mut sessions = [0, 1].map(|me| session(me, &wire, &queues));
    // Its handshake repeats by the wall clock, so the loss starts after that.
    while sessions.iter().any(|session| session.current_state() != SessionState::Running) {
        wire.now.update(|now| now + FRAME);
        sessions.iter_mut().for_each(P2PSession::poll_remote_clients);
    }
    wire.loss.set(loss);

    let (mut lags, mut confirmed) = (Vec::new(), [0; 2]);
    for frame in 0..FRAMES {
        wire.now.update(|now| now + FRAME);
        for (me, session) in sessions.iter_mut().enumerate() {
            session.add_local_input(me, frame).unwrap();
            for request in session.advance_frame().unwrap() {
                if let GgrsRequest::SaveGameState { cell, frame } = request {
                    cell.save(frame, None, None);
                }
            }
            let count = (session.confirmed_frame() + 1) as u32;
            lags.extend((confirmed[me]..count).map(|given| FRAME * (frame - given)));
            confirmed[me] = count;
        }
    }
    lags
}
