//! Opens a room from a peer's offer, and lets peers into it.

use std::cmp::Reverse;
use std::time::Duration;

use super::errands::is_sending;
use super::members::Member;
use super::room::Room;
use super::seats::Presence;
use super::{ConnectionId, Sequencer};
use crate::Reason;
use crate::chain::{Chain, Change, Window};
use crate::wire::{self, Ask, Down, Hello, Offer, Position, Seating, Welcome};

/// How long a game that lost its sequencer waits for its players.
const GATHERING: Duration = Duration::from_secs(2);
/// How long a new game gives way to an earlier one. After a restart of the relay, a newcomer may
/// be quicker than the players who were there.
const RECLAIMABLE: Duration = Duration::from_secs(10);

/// The state of a room that is not open.
#[derive(Default)]
pub(super) struct Gathering {
    /// When the first peer came back with a game.
    since: Option<Duration>,
    /// The peer that has been asked for its offer, the id of its answer, and when.
    asked: Option<(ConnectionId, u32, Duration)>,
}

/// The game that a peer could found the room with.
fn claim(member: &Member) -> Option<Position> {
    member.hello.as_ref()?.position.filter(|position| position.has_world)
}

impl Sequencer {
    pub(super) fn greet(&mut self, id: ConnectionId, message: &[u8]) -> Result<(), Reason> {
        let hello = Hello::from_message(message)?;
        self.settings.screen(&hello)?;
        if self.is_reclaimed_by(&hello) {
            self.dissolve(&Reason::Reclaimed);
        }
        let waiting = self.members.all.values().filter(|member| member.hello.is_some()).count();
        if self.room.is_none() && waiting >= self.settings.limits.peers as usize {
            return Err(Reason::RoomFull);
        }
        self.member(id)?.hello = Some(Box::new(hello));
        if self.room.is_some() {
            return self.admit(id);
        }
        self.gather();
        Ok(())
    }

    fn is_reclaimed_by(&self, hello: &Hello) -> bool {
        let (Some(room), Some(position)) = (&self.room, hello.position) else { return false };
        let head = room.window.head();
        let is_new = head.epoch == 0 && self.clock.now() - room.opened_at < RECLAIMABLE;
        (is_new || self.settings.trusts_peers)
            && position.has_world
            && position.room != room.charter.room
            && position.turn > head.turn
            && room.charter.build.admits(&hello.build).is_ok()
    }

    /// Asks the peer with the best claim for its offer, once the others have had their time.
    pub(super) fn gather(&mut self) {
        let now = self.clock.now();
        if let Some((founder, _, since)) = self.gathering.asked
            && self.members.all.get(&founder).is_some_and(|founder| !is_sending(now, founder, since))
        {
            self.remove(founder, Some(Reason::HandshakeTimeout));
        }
        let waiting = || self.members.all.iter().filter(|(_, member)| member.hello.is_some());
        // Within a game the latest epoch wins, and between games the longest.
        let is_current = |own: &Position| {
            waiting()
                .filter_map(|(_, other)| claim(other))
                .all(|other| other.room != own.room || other.epoch <= own.epoch)
        };
        let rank = |member| claim(member).filter(is_current).map(|position| position.turn);
        let Some((&best, member)) = waiting().max_by_key(|(_, member)| (rank(member), Reverse(member.arrival))) else {
            return self.gathering = Gathering::default();
        };
        let positions = || waiting().filter_map(|(_, member)| member.hello.as_ref()?.position);
        if positions().next().is_some() {
            let is_back = |best: Position| {
                positions().filter(|other| other.room == best.room && other.is_seated).count() >= best.seats as usize
            };
            if now < *self.gathering.since.get_or_insert(now) + GATHERING && !claim(member).is_some_and(is_back) {
                return self.gathering.asked = None;
            }
        }
        if self.gathering.asked.is_none_or(|(asked, ..)| asked != best) {
            let limits = &self.settings.limits;
            // Beside its turns' bytes, an offer has their numbers, a charter and a chain.
            let limit = limits.setup_bytes.saturating_add(limits.history_bytes.saturating_mul(3));
            self.gathering.asked = self.members.ask(best, Ask::Offer, limit).map(|id| (best, id, now));
        }
    }

    /// Opens the room, if this is the offer that it waits for.
    pub(super) fn found(&mut self, founder: ConnectionId, id: u32, parcel: Option<Vec<u8>>) -> Result<(), Reason> {
        if self.gathering.asked.is_none_or(|asked| (asked.0, asked.1) != (founder, id)) {
            return Ok(());
        }
        let (now, limits) = (self.clock.now(), &self.settings.limits);
        let too_large = || Reason::too_large("a compressed setup", limits.setup_bytes);
        let parcel = parcel.ok_or_else(too_large)?;
        let Offer { mut charter, setup, recent } = wire::decode(&parcel)?;
        if setup.len() > limits.setup_bytes {
            return Err(too_large());
        }
        let hello = self.members.all.get(&founder).and_then(|member| member.hello.as_ref());
        if setup.is_empty() || hello.is_none_or(|hello| charter.build.admits(&hello.build).is_err()) {
            return Err(Reason::Malformed);
        }
        let window = match &recent {
            Some((base, turns, end)) => Window::from_offer(base.clone(), turns, *end, limits.message_bytes)?,
            None => {
                self.entropy = wire::digest(&self.entropy);
                charter.room = blake3::derive_key("lockstep room id", &self.entropy);
                Window::new(Chain::first(&charter))
            }
        };
        if window.head().seats.len() > 2 * limits.peers as usize {
            return Err(Reason::RoomFull);
        }
        let room = self.room.insert(Box::new(Room::new(now, charter, setup.into(), window)));
        if recent.is_some() {
            room.close_turn(now, Some(Change::Epoch), &mut self.members, limits);
        }
        self.gathering = Gathering::default();

        let mut waiting: Vec<_> = self.members.all.iter().filter(|(_, member)| member.hello.is_some()).collect();
        waiting.sort_by_key(|(_, member)| member.arrival);
        for id in waiting.into_iter().map(|(id, _)| *id).collect::<Vec<_>>() {
            if let Err(reason) = self.admit(id) {
                self.remove(id, Some(reason));
            }
        }
        Ok(())
    }

    fn admit(&mut self, id: ConnectionId) -> Result<(), Reason> {
        let member = self.member(id)?;
        let (arrival, hello) = (member.arrival, member.hello.clone().ok_or(Reason::Malformed)?);
        let token = wire::digest(&hello.token);
        let room = self.room.as_ref().ok_or(Reason::Abandoned)?;
        room.charter.build.admits(&hello.build)?;
        let own_seat = room.seats.find(&token).filter(|_| hello.wants_seat);
        if let Some((_, Presence::Here(other))) = own_seat {
            // A hello that was held up on an old link must not unseat the new one.
            if self.member(other)?.arrival > arrival {
                return Err(Reason::Replaced);
            }
            self.remove(other, Some(Reason::Replaced));
        }

        let (now, limits) = (self.clock.now(), &self.settings.limits);
        let room = self.room.as_mut().ok_or(Reason::Abandoned)?;
        let present = self.members.welcomed().count();
        if own_seat.is_none() && present + room.seats.held() >= limits.peers as usize {
            return Err(Reason::RoomFull);
        }
        let player = match own_seat {
            Some((player, _)) => Some(player),
            None if hello.wants_seat => Some(room.seats.add(id, token, &hello.payload, self.settings.seat_count())?),
            None => None,
        };
        if let Some(seat) = player.and_then(|player| room.seats.get_mut(player)) {
            // The peer sends again all that is not in a turn.
            seat.queue.clear();
            seat.presence = Presence::Here(id);
        }
        if present == 0 {
            room.resume(now);
        }

        let (base, head) = (room.base_for(hello.position), room.window.head());
        let inputs = |player| head.seats.get(&player).map_or(0, |seat| seat.inputs);
        let seat = player.map(|player| Seating { player, inputs: inputs(player), is_new: own_seat.is_none() });
        if let Some(member) = self.members.all.get_mut(&id) {
            (member.player, member.next_turn) = (player, Some(base.turn));
        }
        let welcome = Welcome { charter: room.charter.clone(), terms: room.terms(limits), base, head: head.turn, seat };
        self.members.send(id, &Down::Welcome(Box::new(welcome)));
        room.feed(id, &mut self.members, limits);
        Ok(())
    }
}
