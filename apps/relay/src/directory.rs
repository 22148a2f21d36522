//! The rooms that strangers can find: the list, quick match, and the rooms that lack an authority.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use lockstep_net::{Applicant, Caller, Listing, Reason, Role, RoomSettings, RoomSummary};
use serde_json::{Value, json};
use tokio::sync::Notify;
use tokio::time::Instant;

/// How often a room says how it stands, beside when a peer comes.
pub(crate) const REPORT_INTERVAL: Duration = Duration::from_millis(250);
/// How long a seat waits for the player who was matched to it.
const RESERVATION: Duration = Duration::from_secs(5);
/// How long a new room waits for its first player. A dial and a handshake are given up sooner.
const PROMISE: Duration = Duration::from_secs(20);
/// The least time between two authorities being sent to one room, so that one which fails there does not spin.
const AUTHORITY_INTERVAL: Duration = Duration::from_secs(3);
const MAX_LISTED: usize = 200;
/// A game's name is a stranger's text, and a room whose game has a longer one is not shown.
const MAX_GAME_NAME_BYTES: usize = 128;

#[derive(Default)]
pub(crate) struct Directory {
    rooms: Mutex<BTreeMap<String, Entry>>,
    authority_lacking: Notify,
}

#[derive(Default)]
struct Entry {
    /// As the room last said.
    reported: Option<Arc<RoomSummary>>,
    /// For a room that quick match has named: what it will be once its first player is there, and until when.
    expected: Option<(RoomSummary, Instant)>,
    /// Until when a seat is kept, by device.
    reservations: BTreeMap<[u8; 32], Instant>,
    authority_sent_at: Option<Instant>,
}

/// A peer's request for a quick match.
pub(crate) struct Search<'a> {
    pub(crate) prefix: &'a str,
    pub(crate) seats: Option<u32>,
    pub(crate) applicant: &'a Applicant,
    pub(crate) caller: &'a Caller,
}

impl Entry {
    fn summary(&self) -> Option<&RoomSummary> {
        self.reported.as_deref().or(self.expected.as_ref().map(|(summary, _)| summary))
    }

    fn set_report(&mut self, summary: Option<RoomSummary>) {
        if let Some(summary) = &summary {
            self.reservations.retain(|device, _| !summary.has_device(device));
            self.expected = None;
        }
        self.reported = summary.map(Arc::new);
    }

    /// If `search` may be sent here, how many players it would meet.
    fn company(&self, search: &Search, seats: Option<u32>) -> Option<u32> {
        let room = self.summary().filter(|room| room.listing().is_some())?;
        if room.has_seat_of(search.applicant, search.caller) && !room.is_settled {
            return Some(u32::MAX);
        }
        let reserved = self.reservations.len() as u32;
        let has_place = room.takes_joins && room.seats_taken + reserved < room.seats;
        let is_suitable = (has_place || search.applicant.role() == Role::Spectator)
            && seats.is_none_or(|seats| seats == room.seats)
            && room.admits(search.applicant, search.caller);
        Some(room.players + reserved).filter(|company| is_suitable && *company > 0)
    }
}

impl Directory {
    fn lock(&self) -> MutexGuard<'_, BTreeMap<String, Entry>> {
        self.rooms.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes a room's latest state, which is none for one that is closed or of no concern to strangers.
    pub(crate) fn report(&self, name: &str, summary: Option<RoomSummary>) {
        let lacks_authority = summary.as_ref().is_some_and(RoomSummary::lacks_authority);
        let mut rooms = self.lock();
        let entry = rooms.entry(name.to_owned()).or_default();
        entry.set_report(summary);
        if entry.summary().is_none() {
            rooms.remove(name);
        }
        if lacks_authority {
            self.authority_lacking.notify_waiters();
        }
    }

    /// Takes the state of every room at once, as a store has it.
    pub(crate) fn replace_reports(&self, summaries: Vec<(String, RoomSummary)>) {
        let mut rooms = self.lock();
        rooms.values_mut().for_each(|entry| entry.reported = None);
        for (name, summary) in summaries {
            rooms.entry(name).or_default().set_report(Some(summary));
        }
        rooms.retain(|_, entry| entry.summary().is_some());
    }

    /// The listing that quick match has promised for a room that is about to open.
    pub(crate) fn promised_listing(&self, name: &str) -> Option<Listing> {
        self.lock().get(name)?.expected.as_ref()?.0.listing().cloned()
    }

    /// The fullest open room that suits, or else `new_room`. It keeps a player's seat there for a while.
    pub(crate) fn quick_match(
        &self,
        search: &Search,
        (new_room, settings): (String, RoomSettings),
        max_rooms: usize,
    ) -> Result<String, Reason> {
        let (now, mut rooms) = (Instant::now(), self.lock());
        let searcher = search.applicant.device();
        rooms.retain(|_, entry| {
            entry.reservations.retain(|device, until| *until > now && *device != searcher);
            entry.expected.take_if(|(_, until)| *until <= now);
            entry.summary().is_some()
        });
        let settings = settings.listed_for_quick_match(search.seats);
        let expected = RoomSummary::expecting(search.applicant, search.caller, settings)?;
        let wanted_seats = search.seats.map(|_| expected.seats);

        let suitable = under(&mut rooms, search.prefix)
            .filter_map(|(name, entry)| Some((entry.company(search, wanted_seats)?, name)));
        let best = suitable.max().map(|(_, name)| name.clone());
        let name = match best {
            Some(name) => name,
            None if search.applicant.role() == Role::Spectator => {
                return Err(Reason::Denied("no open room has this game to watch".into()));
            }
            None if rooms.values().filter(|entry| entry.expected.is_some()).count() >= max_rooms => {
                return Err(Reason::TooManyRooms);
            }
            None => {
                rooms.insert(new_room.clone(), Entry { expected: Some((expected, now + PROMISE)), ..Entry::default() });
                new_room
            }
        };
        if let Some(entry) = rooms.get_mut(&name).filter(|_| search.applicant.role() == Role::Player) {
            entry.reservations.insert(searcher, now + RESERVATION);
        }
        Ok(name)
    }

    /// Completes when a room next reports that it lacks an authority.
    pub(crate) fn lack_of_authority(&self) -> impl Future<Output = ()> {
        self.authority_lacking.notified()
    }

    /// A room of this authority's game that lacks one.
    pub(crate) fn assign_authority(&self, prefix: &str, applicant: &Applicant) -> Option<String> {
        let (now, mut rooms) = (Instant::now(), self.lock());
        let lacking = under(&mut rooms, prefix).filter(|(_, entry)| {
            entry.reported.as_ref().is_some_and(|room| room.lacks(applicant))
                && entry.authority_sent_at.is_none_or(|at| now >= at + AUTHORITY_INTERVAL)
        });
        let (name, entry) = lacking.min_by_key(|(_, entry)| entry.authority_sent_at)?;
        entry.authority_sent_at = Some(now);
        Some(name.clone())
    }

    /// The listed rooms that have a player in them, the fullest first, as JSON.
    pub(crate) fn list(&self, game: Option<&str>, prefix: &str) -> Value {
        // Rooms wait for the lock, so the work is done outside it.
        let reported = |(name, entry): (&String, &mut Entry)| Some((name.clone(), entry.reported.clone()?));
        let rooms: Vec<_> = under(&mut self.lock(), prefix).filter_map(reported).collect();
        let is_shown = |room: &RoomSummary| {
            let name = room.game().name();
            room.players > 0 && name.len() <= MAX_GAME_NAME_BYTES && game.is_none_or(|game| game == name)
        };
        let shown = rooms.iter().filter(|(_, room)| is_shown(room));
        let mut listed: Vec<_> = shown.filter_map(|(name, room)| Some((name, room, room.listing()?))).collect();
        listed.sort_by_key(|(_, room, _)| Reverse((is_open(room), room.players)));
        let shown = listed.into_iter().take(MAX_LISTED).map(|(name, room, listing)| {
            json!({
                "name": name,
                "game": room.game(),
                "players": room.seats_taken,
                "seats": room.seats,
                "spectators": room.spectators,
                "open": is_open(room),
                "locked": room.is_locked(),
                "authority": room.needs_authority,
                "metadata": listing.metadata(),
            })
        });
        json!({ "rooms": shown.collect::<Vec<_>>() })
    }
}

fn is_open(room: &RoomSummary) -> bool {
    room.takes_joins && !room.is_locked() && room.seats_taken < room.seats
}

fn under<'a>(
    rooms: &'a mut BTreeMap<String, Entry>,
    prefix: &'a str,
) -> impl Iterator<Item = (&'a String, &'a mut Entry)> {
    let from_prefix = rooms.range_mut::<str, _>((Bound::Included(prefix), Bound::Unbounded));
    from_prefix.take_while(move |(name, _)| name.starts_with(prefix))
}
