mod admission;
mod errands;
mod founding;
mod members;
mod room;
mod seats;
mod tallies;

use std::sync::Arc;
use std::time::Duration;

pub use admission::{Applicant, RoomSettings};
use errands::{Request, Supplies};
use founding::Gathering;
use lockstep_core::Step;
use members::{Member, Members};
use room::Room;
use tallies::Ballot;

use crate::Reason;
use crate::time::SteadyClock;
use crate::wire::{self, ACK_INTERVAL, Down, Piece, Up};

/// The longest time between looks at the timeouts.
const SWEEP_INTERVAL: Duration = Duration::from_millis(250);
/// If the host is away for longer than this, the room has been paused.
const LONGEST_GAP: Duration = Duration::from_millis(1500);

/// Names a connection to a [`Sequencer`]. The host numbers them, and never uses one twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ConnectionId(pub u64);

/// What a [`Sequencer`] asks its host to do.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Output {
    /// Send one message.
    #[non_exhaustive]
    Send { to: ConnectionId, message: Arc<[u8]> },
    /// Close a connection, after what was sent on it. The peer has been told the reason.
    #[non_exhaustive]
    Close { connection: ConnectionId, reason: Reason },
}

/// A room in numbers. Totals count from the making of its sequencer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RoomStats {
    /// Open connections, those in their handshake included.
    pub connections: u32,
    /// Players who are connected.
    pub players: u32,
    /// Spectators.
    pub spectators: u32,
    /// Turns closed.
    pub turns: u64,
    /// Inputs put in turns.
    pub inputs: u64,
    /// Snapshots passed on.
    pub snapshots: u64,
    /// Times that a player was found out of step.
    pub divergences: u64,
    /// Bytes of turns that it now keeps.
    pub history_bytes: usize,
}

/// Puts one room's inputs in order. It simulates nothing and reads no input, so it serves any game.
///
/// It does no I/O. Tell it of connections and messages, call [`tick`](Self::tick) at
/// [`next_deadline`](Self::next_deadline), and after each call do what
/// [`poll_output`](Self::poll_output) gives. `now` is any monotonic clock.
pub struct Sequencer {
    settings: RoomSettings,
    entropy: [u8; 32],
    clock: SteadyClock,
    members: Members,
    room: Option<Box<Room>>,
    gathering: Gathering,
    next_sweep: Duration,
    totals: RoomStats,
}

impl Sequencer {
    /// A room that its first peer will found. `entropy` makes its game unlike any other.
    pub fn new(settings: RoomSettings, entropy: [u8; 32]) -> Self {
        let (members, room, gathering, next_sweep, totals) = Default::default();
        Self { settings, entropy, clock: SteadyClock::new(LONGEST_GAP), members, room, gathering, next_sweep, totals }
    }

    /// A connection has opened.
    pub fn connect(&mut self, now: Duration, connection: ConnectionId) {
        let now = self.clock.read(now);
        self.remove(connection, None);
        if self.is_empty() {
            self.next_sweep = now + SWEEP_INTERVAL;
        }
        // The oldest goes, so that idle sockets cannot keep a peer out.
        let mute = || self.members.all.iter().filter(|(_, member)| member.hello.is_none());
        if mute().count() >= 2 * self.settings.limits.peers as usize
            && let Some((&oldest, _)) = mute().min_by_key(|(_, member)| member.arrival)
        {
            self.remove(oldest, Some(Reason::HandshakeTimeout));
        }
        self.members.add(now, connection);
    }

    /// One whole message has arrived. A connection that it does not know is ignored.
    pub fn receive(&mut self, now: Duration, connection: ConnectionId, message: &[u8]) {
        let now = self.clock.read(now);
        if let Err(reason) = self.handle(now, connection, message) {
            self.remove(connection, Some(reason));
        }
    }

    /// A connection has closed. Its seat is held for a while.
    pub fn disconnect(&mut self, now: Duration, connection: ConnectionId) {
        self.clock.read(now);
        self.remove(connection, None);
    }

    /// Tells a peer why, and closes its connection. If the reason is final, its seat goes too.
    pub fn expel(&mut self, now: Duration, connection: ConnectionId, reason: Reason) {
        self.clock.read(now);
        self.remove(connection, Some(reason));
    }

    /// Closes the turns that are due, and acts on timeouts.
    pub fn tick(&mut self, now: Duration) {
        let now = self.clock.read(now);
        while self.next_turn_at().is_some_and(|due| due <= now) {
            self.close_turn();
        }
        self.sweep(now);
    }

    /// When to call [`tick`](Self::tick) next. An empty room needs no ticks.
    pub fn next_deadline(&self) -> Option<Duration> {
        let deadline = self.next_turn_at().map_or(self.next_sweep, |due| due.min(self.next_sweep));
        (!self.is_empty()).then(|| self.clock.to_host(deadline))
    }

    /// The next thing to do.
    pub fn poll_output(&mut self) -> Option<Output> {
        self.members.outputs.pop_front()
    }

    /// Whether it has no connections and holds no seats, so that it can be dropped.
    pub fn is_empty(&self) -> bool {
        self.members.all.is_empty() && self.room.as_ref().is_none_or(|room| room.seats.count() == 0)
    }

    /// The step at which the next turn will land, once the room is open.
    pub fn frontier(&self) -> Option<Step> {
        self.room.as_ref().map(|room| room.frontier())
    }

    /// The room in numbers.
    pub fn stats(&self) -> RoomStats {
        let players = self.members.welcomed().filter(|(_, member)| member.player.is_some()).count() as u32;
        RoomStats {
            connections: self.members.all.len() as u32,
            players,
            spectators: self.members.welcomed().count() as u32 - players,
            history_bytes: self.room.as_ref().map_or(0, |room| room.window.turns().bytes()),
            ..self.totals
        }
    }

    /// Closes a turn now, due or not.
    pub(crate) fn close_turn(&mut self) {
        if let Some(room) = &mut self.room {
            self.totals.inputs += room.close_turn(self.clock.now(), None, &mut self.members, &self.settings.limits);
            self.totals.turns += 1;
        }
    }

    /// A room with nobody in it is paused.
    fn next_turn_at(&self) -> Option<Duration> {
        self.room.as_ref().filter(|_| self.members.welcomed().next().is_some()).map(|room| room.next_turn_at())
    }

    fn member(&mut self, id: ConnectionId) -> Result<&mut Member, Reason> {
        self.members.all.get_mut(&id).ok_or(Reason::Malformed)
    }

    fn handle(&mut self, now: Duration, id: ConnectionId, message: &[u8]) -> Result<(), Reason> {
        let limits = &self.settings.limits;
        let Some(member) = self.members.all.get_mut(&id) else { return Ok(()) };
        if message.len() > limits.message_bytes {
            return Err(Reason::too_large("a message", limits.message_bytes));
        }
        member.heard_at = now;
        if member.hello.is_none() {
            return self.greet(id, message);
        }
        let (player, room) = (member.player, self.room.as_mut().ok_or(Reason::Malformed));
        match wire::decode(message)? {
            Up::Input { step, bytes } => {
                member.allow_input(now, bytes.len(), limits)?;
                return room?.take_input(player.ok_or(Reason::Malformed)?, step, bytes, limits);
            }
            Up::Ping { stamp, read } => {
                member.allow_chatter(now)?;
                member.acknowledge(now, read)?;
                self.members.send(id, &Down::Pong { stamp });
                return Ok(());
            }
            Up::Ack { read } => {
                if member.acknowledge(now, read)? < ACK_INTERVAL {
                    member.allow_chatter(now)?;
                }
                room.iter().for_each(|room| room.feed(id, &mut self.members, limits));
            }
            Up::Check(vote) => {
                member.allow_chatter(now)?;
                member.is_stranded = false;
                let token = member.hello.as_ref().ok_or(Reason::Malformed)?.token;
                let (room, ballot) = (room?, Ballot { voter: id, token, player, vote, is_told: false });
                room.tallies.count(now, ballot, room.frontier(), room.seats.count(), &mut self.members);
                return Ok(());
            }
            Up::SnapshotVote { turn, digest } => {
                member.allow_chatter(now)?;
                room?.errands.vote(id, player.ok_or(Reason::Malformed)?, turn, digest);
            }
            Up::Want { id: want_id, attempt, want } => {
                member.allow_chatter(now)?;
                room?.errands.request(Request { asker: id, id: want_id, attempt, want });
            }
            Up::Piece(piece) => {
                if let Piece::Start { id: ask, size } = piece {
                    let limit = *member.asks.get(&ask).ok_or(Reason::Malformed)?;
                    if size as usize > limit {
                        return Err(Reason::too_large("a parcel", limit));
                    }
                }
                if let Some((ask, parcel)) = member.courier.receive(now, piece)? {
                    self.answered(id, ask, Some(parcel))?;
                }
            }
            Up::Decline { id: ask } => self.answered(id, ask, None)?,
            Up::Leave => return Err(Reason::Left),
        }
        self.run_errands(now);
        Ok(())
    }

    fn answered(&mut self, donor: ConnectionId, ask: u32, parcel: Option<Vec<u8>>) -> Result<(), Reason> {
        self.member(donor)?.asks.remove(&ask).ok_or(Reason::Malformed)?;
        match &mut self.room {
            Some(room) => room.errands.answered(donor, ask, parcel, &mut self.members),
            None => self.found(donor, ask, parcel)?,
        }
        Ok(())
    }

    fn run_errands(&mut self, now: Duration) {
        let limits = &self.settings.limits;
        if let Some(room) = &mut self.room {
            room.errands.run(now, &mut self.members, &Supplies { setup: &room.setup, window: &room.window, limits });
            self.totals.snapshots += std::mem::take(&mut room.errands.snapshots);
            self.totals.divergences += std::mem::take(&mut room.tallies.found_out);
        }
        let busy = self.members.all.iter().filter(|(_, member)| member.courier.is_busy());
        for id in busy.map(|(id, _)| *id).collect::<Vec<_>>() {
            self.members.pump(now, id, limits);
        }
    }

    fn sweep(&mut self, now: Duration) {
        self.next_sweep = now + SWEEP_INTERVAL;
        let oldest_turn = self.room.as_ref().map_or(0, |room| room.window.base().turn);
        let overdue = |member: &Member| {
            let is_left_behind = member.next_turn.is_some_and(|turn| turn < oldest_turn);
            member.overdue(now, &self.settings.limits).or(is_left_behind.then_some(Reason::SlowReader))
        };
        let dropped: Vec<_> =
            self.members.all.iter().filter_map(|(id, member)| Some((*id, overdue(member)?))).collect();
        dropped.into_iter().for_each(|(id, reason)| self.remove(id, Some(reason)));

        let Some(room) = &mut self.room else { return self.gather() };
        room.seats.give_up_held(now, self.settings.limits.seat_hold);
        room.tallies.settle_overdue(now, &mut self.members);
        if room.seats.held() == 0 && self.members.welcomed().all(|(_, member)| member.is_stranded) {
            self.dissolve(&Reason::Abandoned);
        }
        self.run_errands(now);
    }

    /// Sends everyone away, so that the room can be founded again.
    fn dissolve(&mut self, reason: &Reason) {
        self.room = None;
        for id in self.members.welcomed().map(|(id, _)| id).collect::<Vec<_>>() {
            self.remove(id, Some(reason.clone()));
        }
    }

    fn remove(&mut self, id: ConnectionId, reason: Option<Reason>) {
        let Some(member) = self.members.all.remove(&id) else { return };
        if let Some(room) = &mut self.room {
            room.part(self.clock.now(), id, member.player, reason.as_ref());
            if room.seats.count() == 0 && self.members.all.values().all(|member| member.hello.is_none()) {
                self.room = None;
            }
        }
        if let Some(reason) = reason {
            self.members.outputs.push_back(Output::Send { to: id, message: reason.to_message().into() });
            self.members.outputs.push_back(Output::Close { connection: id, reason });
        }
    }
}

impl std::fmt::Debug for Sequencer {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Sequencer").field("frontier", &self.frontier()).field("stats", &self.stats()).finish()
    }
}
