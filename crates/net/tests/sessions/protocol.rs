//! Version 1 of the protocol, byte by byte, as `docs/protocol.md` gives it.

use std::time::Duration;

use lockstep_net::*;

use crate::room::ms;

/// Game "g" version 1; engine "e" version "1", f32, deterministic, revision 1, a canary; no assets.
const BUILD: &[u8] = b"\x01g\x01\x01e\x011\x20\x01\x01CANARY..\x00";

struct Wire {
    sequencer: Sequencer,
    now: Duration,
}

impl Wire {
    fn send(&mut self, from: u64, parts: &[&[u8]]) -> Vec<Vec<u8>> {
        self.sequencer.receive(self.now, ConnectionId(from), &parts.concat());
        self.sent_to(from)
    }

    fn sent_to(&mut self, peer: u64) -> Vec<Vec<u8>> {
        let messages = std::iter::from_fn(|| self.sequencer.poll_output()).filter_map(|output| match output {
            Output::Send { to, message, .. } if to.0 == peer => Some(message.to_vec()),
            _ => None,
        });
        messages.collect()
    }

    fn hello(&mut self, from: u64) -> Vec<Vec<u8>> {
        self.sequencer.connect(self.now, ConnectionId(from));
        self.send(from, &[b"LSNP\x01", BUILD, b"\x01\x02Al\x00", &[from as u8; 32], b"\x00"])
    }

    fn next_turn(&mut self) -> Vec<u8> {
        self.now = self.sequencer.next_deadline().unwrap();
        self.sequencer.tick(self.now);
        self.sent_to(1).concat()
    }
}

/// Players 0 and 1, on connections 1 and 2, after turn 0.
fn founded() -> Wire {
    let mut wire = Wire { sequencer: Sequencer::new(RoomSettings::new(), [0; 32]), now: ms(7_000) };
    assert_eq!(wire.hello(1), [b"\x06\x01\x80\x80\x80\x08\x00"], "ask 1, for an offer of at most 16 MiB");
    // A room id to be filled in, the build, 60 Hz, seed 5, turns of 3 steps, and the setup's digest.
    let charter = [&[0; 32], BUILD, b"\x3c\x05\x03", &[7; 32]].concat();
    let offer = [&charter[..], b"\x05setup\x00"].concat();
    wire.send(1, &[b"\x06\x00\x01", &[offer.len() as u8]]);
    let [welcome, receipt] = &wire.send(1, &[b"\x06\x01", &[offer.len() as u8], &offer])[..] else { panic!() };

    let (room_charter, rest) = welcome[1..].split_at(charter.len());
    assert_eq!((welcome[0], &room_charter[32..], &receipt[..]), (1, &charter[32..], &b"\x08\x02"[..]));
    let terms = b"\x80\x40\xac\x02\x80\x80\x02\x80\x80\x80\x10\x80\x80\x80\x02\xb0\x09";
    let first_hash = blake3::hash(room_charter);
    assert_eq!(
        rest,
        [&terms[..], b"\x00\x00", first_hash.as_bytes(), b"\x00\x00", b"\x00", b"\x01\x00\x00\x01"].concat()
    );

    wire.hello(2);
    let join = |player: u8| [&[0, player][..], blake3::hash(&[player + 1; 32]).as_bytes(), b"\x02Al"].concat();
    assert_eq!(wire.next_turn(), [&b"\x02\x00\x4c\x00\x02"[..], &join(0), &join(1)].concat());
    wire
}

#[test]
fn a_turn_closes_every_50_ms_and_an_empty_one_is_three_bytes() {
    let mut wire = founded();
    for turn in 1..=100 {
        assert_eq!((wire.next_turn(), wire.now), (vec![2, turn, 0], ms(7_000 + 50 * u64::from(turn))));
    }
}

#[test]
fn inputs_land_at_the_step_that_they_ask_for_and_by_player_within_it() {
    let mut wire = founded();
    // Player 1 asks for steps 4, 7 and then the first that there is. Player 0 asks for 1, too late, and 4.
    for (from, step, input) in [(2, 4, b'a'), (2, 7, b'b'), (2, 0, b'c'), (1, 1, b'd'), (1, 4, b'e')] {
        wire.send(from, &[&[0, step, 1, input]]);
    }
    assert_eq!(wire.next_turn(), b"\x02\x01\x0e\x03\x00\x00\x01d\x00\x01\x01e\x01\x01\x01a\x00");
    assert_eq!(wire.send(2, &[b"\x08"]), [b"\x00\x04left\x00"]);
    assert_eq!(wire.next_turn(), b"\x02\x02\x0c\x02\x01\x01\x01b\x01\x01\x01c\x01\x01\x01");
}

#[test]
fn pings_checks_and_wants_are_answered() {
    let mut wire = founded();
    (1..=20).for_each(|_| drop(wire.next_turn()));
    assert_eq!(wire.send(1, &[b"\x01\x2a\x00"]), [b"\x03\x2a"]);
    assert!(wire.send(2, &[b"\x03\x3cPOSES...STATE...\x00\x00"]).is_empty());
    assert_eq!(wire.send(1, &[b"\x03\x3cPOSES...STATE...\x09\x00"]), [b"\x04\x3cPOSES...STATE...\x09\x02"]);
    assert_eq!(wire.send(1, &[b"\x05\x07\x00\x00"]), [&b"\x08\x00\x07\x05"[..], b"\x08\x01\x05setup"]);
}

#[test]
fn a_peer_that_comes_back_in_another_seat_does_not_vote_twice() {
    let mut wire = founded();
    (1..=20).for_each(|_| drop(wire.next_turn()));
    wire.send(1, &[b"\x03\x3cPOSES...STATE...\x00\x00"]);
    wire.send(2, &[b"\x03\x3cPOSES...WRONG...\x00\x00"]);
    wire.send(2, &[b"\x08"]);
    wire.sequencer.connect(wire.now, ConnectionId(3));
    wire.send(3, &[b"LSNP\x01", BUILD, b"\x01\x00\x00", &[2; 32], b"\x00"]);
    assert_eq!(wire.send(3, &[b"\x03\x3cPOSES...WRONG...\x00\x00"])[0], b"\x04\x3cPOSES...STATE...\x00\x01");
}

#[test]
fn a_sequencer_that_was_suspended_neither_drops_its_peers_nor_rushes() {
    let mut wire = founded();
    wire.sequencer.tick(wire.now + Duration::from_secs(3_600));
    assert_eq!((wire.sent_to(1).len(), wire.sequencer.stats().players), (30, 2));
}

#[test]
fn a_hello_that_was_held_up_on_an_old_link_does_not_unseat_the_new_one() {
    let mut wire = founded();
    [3, 4].into_iter().for_each(|link| wire.sequencer.connect(wire.now, ConnectionId(link)));
    let hello: [&[u8]; 5] = [b"LSNP\x01", BUILD, b"\x01\x00\x00", &[2; 32], b"\x00"];
    assert_eq!(wire.send(4, &hello)[0][0], 1);
    assert_eq!(Reason::from_message(&wire.send(3, &hello)[0]), Some(Reason::Replaced));
    assert_eq!(wire.send(4, &[b"\x01\x2a\x00"]), [b"\x03\x2a"]);
}

#[test]
fn a_reason_reaches_the_peer_whole_and_is_safe_to_print() {
    for reason in [
        Reason::AddressLimit,
        Reason::HandshakeTimeout,
        Reason::Matched("\x1b".into()),
        Reason::Shutdown,
        Reason::TooManyRooms,
        Reason::Denied("no\x1b[2J".into()),
        Reason::too_large("it", 3),
    ] {
        assert_eq!(Reason::from_message(&reason.to_message()), Some(reason.clone()));
        assert!(!reason.to_string().contains('\x1b'));
    }
    assert_eq!(Reason::from_message(b"\x00\x05later\x01x"), Some(Reason::Denied("later".into())));
}

/// Has connection `from` offer the lobby, and nothing else.
fn offer_lobby(wire: &mut Wire, from: u64) {
    wire.send(from, &[&postcard::to_stdvec(&(1_u8, 0xab11_0001_0000_0020_u64, 0_u8)).unwrap()]);
}

#[test]
fn only_the_owners_orders_and_no_players_word_as_an_authority_are_taken() {
    let mut wire = founded();
    (1..=2).for_each(|from| offer_lobby(&mut wire, from));
    // Kick player 0; lock; list with 2 seats; turn player 0 away; the match is over.
    let orders: [&[u8]; 5] = [b"\x01\x00\x00", b"\x02\x01", b"\x03\x01\x02\x00", b"\x05\x00\x00", b"\x06\x00"];
    orders.iter().for_each(|order| drop(wire.send(2, &[b"\x0c", order])));
    orders[3..].iter().for_each(|order| drop(wire.send(1, &[b"\x0c", order])));
    let room = wire.sequencer.summary().unwrap();
    assert_eq!((room.players, room.is_locked(), room.listing()), (2, false, None));

    orders[1..3].iter().for_each(|order| drop(wire.send(1, &[b"\x0c", order])));
    wire.send(1, &[b"\x0c\x01\x00\x01"]);
    let room = wire.sequencer.summary().unwrap();
    assert_eq!((room.players, room.is_locked(), room.listing()), (1, true, Some(&Listing::new(2))));
}

#[test]
fn chat_names_its_sender_and_too_much_of_it_ends_the_connection() {
    let mut wire = founded();
    (1..=2).for_each(|from| offer_lobby(&mut wire, from));
    assert_eq!(wire.send(2, &[b"\x0c\x00\x02hi"]), [b"\x0e\x00\x01\x00\x02hi"]);
    let flood = (0..40).flat_map(|_| wire.send(2, &[b"\x0c\x00\x02hi"])).last().unwrap();
    assert_eq!(Reason::from_message(&flood), Some(Reason::Flooding));
    let long = wire.send(1, &[b"\x0c\x00\x81\x04", &[b'x'; 513]]);
    assert_eq!(Reason::from_message(&long[0]), Some(Reason::too_large("a chat message", 512)));
}
