//! Ends that have no abilities, as those of the first release. `cargo xtask compat` runs the real ones.

use std::time::Duration;

use lockstep_core::{Config, Game};
use lockstep_net::*;
use lockstep_physics_api::testing::Marbles;

use crate::pit::{Pit, WatchfulPit};
use crate::room::*;

/// A peer whose offer is taken out, so that the sequencer sees an old peer and the peer an old relay.
struct Unable<G: Game> {
    peer: Peer<G, Marbles>,
    /// The first byte of each message from the sequencer.
    kinds: Vec<u8>,
    farewell: Option<Reason>,
}

impl<G: Game> Endpoint for Unable<G> {
    fn connected(&mut self, now: Duration) {
        self.peer.connected(now);
    }

    fn receive(&mut self, now: Duration, message: &[u8]) {
        self.kinds.push(message[0]);
        self.farewell = self.farewell.take().or(Reason::from_message(message));
        self.peer.receive(now, message);
    }

    fn disconnected(&mut self, now: Duration) {
        self.peer.disconnected(now);
    }

    fn poll_transmit(&mut self) -> Option<Vec<u8>> {
        let message = self.peer.poll_transmit()?;
        let is_offer = matches!(postcard::from_bytes::<(u8, u64)>(&message), Ok((1, stamp)) if stamp >> 48 == 0xab11);
        Some(if is_offer { vec![1, 0, 0] } else { message })
    }

    fn link(&self) -> Link {
        self.peer.link()
    }

    fn poll_datagram_offer(&mut self) -> Option<DatagramOffer> {
        self.peer.poll_datagram_offer()
    }
}

fn visit<G: Game<Setup = u32>, R: Game>(room: &mut RoomOf<R>) -> Unable<G> {
    let mut peer = Peer::new(&Config::new(2), PeerSettings::new(), [7; 32]).unwrap();
    peer.set_hidden(true);
    peer.set_nickname("Old").unwrap();
    let link = room.network_mut().add_link(steady().datagrams(true));
    let mut guest = Unable { peer, kinds: Vec::new(), farewell: None };
    run_beside(room, link, &mut guest, secs(6), |guest, now| _ = guest.peer.frame_at(now));
    guest
}

#[test]
fn an_end_with_no_abilities_is_sent_only_the_messages_of_the_first_release() {
    let mut room = room_of(2);
    room.freeze(1, secs(60));
    room.peer_mut(0).set_nickname("New").unwrap();
    let guest = visit::<Pit, _>(&mut room);

    assert!(events(&room, 0).any(|event| matches!(event, SessionEvent::Presence { .. })));
    assert!(guest.kinds.iter().all(|kind| *kind <= 9), "{:?}", guest.kinds);
    assert_eq!(*guest.peer.status(), Status::Playing);
}

#[test]
fn a_game_that_hears_of_presence_turns_an_old_peer_away_before_it_is_seated() {
    let mut room = RoomOf::<WatchfulPit>::new(&Config::new(2), RoomSettings::new(), 1);
    join(&mut room, PeerSettings::new());
    let guest = visit::<Pit, _>(&mut room);

    assert!(matches!(guest.farewell, Some(Reason::Incompatible(cause)) if cause.contains("than the peer has")));
    assert_eq!(finish(&mut room).entries.len(), 1);
}

#[test]
fn a_game_that_hears_of_presence_refuses_an_old_relay() {
    let guest = visit::<WatchfulPit, _>(&mut empty_room(RoomSettings::new()));
    let Status::Closed(reason) = guest.peer.status() else { panic!("it is {}", guest.peer.status()) };
    assert_eq!(reason.to_string(), "incompatible: this game needs a later release of Lockstep than the relay has");
}

#[test]
fn rules_that_differ_in_hearing_presence_are_incompatible_and_do_not_desync() {
    let mut room = room_of(1);
    let mut guest = Peer::<WatchfulPit, Marbles>::new(&Config::new(2), PeerSettings::new(), [7; 32]).unwrap();
    let link = room.network_mut().add_link(steady());
    run_beside(&mut room, link, &mut guest, secs(1), |guest, now| _ = guest.frame_at(now));
    assert!(matches!(guest.status(), Status::Closed(Reason::Incompatible(cause)) if cause.contains("presence")));
}
