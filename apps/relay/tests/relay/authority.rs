//! An authority's server, in the relay's process.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use lockstep_core::Config;
use lockstep_net::transport::{AuthorityError, AuthorityServer};
use lockstep_net::{MatchResult, Reason, TicketFault};
use lockstep_physics_api::testing::Marbles;
use lockstep_relay::{AddressLimits, Relay, TicketRole};

use crate::party::*;
use crate::tally::{FINISH_AT, Tally};

pub fn server<'a>(url: &str, room: &'a str) -> AuthorityServer<'a, Tally> {
    let ticket = move || key().sign(&ticket(room, "server").with_role(TicketRole::Authority)).unwrap();
    AuthorityServer::new(url, ticket, |_, seed| Config::new(()).seed(seed))
}

/// Stops a server even if the test fails, or the test would wait for it for ever.
pub struct Stop<'a>(pub &'a AtomicBool);

impl Drop for Stop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

#[test]
fn one_server_referees_every_quick_match_under_its_prefix_and_tries_a_failed_hook_again() {
    // Four players and three of the server's connections would be too many, if those counted.
    let mut limits = AddressLimits::default();
    (limits.includes_private, limits.connections) = (true, 5);
    let relay = start(Relay::new().limits(patient_limits()).ticket_key(key()).address_limits(limits));
    let url = match_url(&relay, "/ranked-?seats=2");
    let (is_stopped, has_failed, results) = (AtomicBool::new(false), AtomicBool::new(false), Mutex::new(Vec::new()));
    let hook = |result: &MatchResult<Tally>| {
        if !has_failed.swap(true, Ordering::Relaxed) {
            return Err("the database is down");
        }
        results.lock().unwrap().push((
            result.match_id.clone(),
            result.is_finished,
            Vec::from_iter(result.players.values().cloned()),
        ));
        Ok(())
    };
    let mut players = Vec::new();
    std::thread::scope(|scope| {
        let server = scope
            .spawn(|| server(&url, "ranked-*").until(|| is_stopped.load(Ordering::Relaxed)).run::<Marbles, _>(hook));
        let stop = Stop(&is_stopped);
        for name in ["ann", "bo", "cy", "di"] {
            players.push(holder(&url, &ticket("ranked-*", name).needing_authority()));
            seat(&mut players);
        }
        assert_eq!(metric(&relay, "authorities"), 2.0);

        (0..FINISH_AT).for_each(|_| players[0].input([0; 4]).unwrap());
        play_until(&mut players, |_| results.lock().unwrap().len() == 1);
        players[2..].iter_mut().for_each(Player::close);
        play_until(&mut players, |_| results.lock().unwrap().len() == 2 && metric(&relay, "authorities") == 0.0);
        drop(stop);
        assert_eq!(server.join().unwrap(), Ok(()));
    });

    let result = |player: usize, is_finished, names: [&str; 2]| {
        (players[player].match_id().unwrap(), is_finished, names.map(String::from).to_vec())
    };
    assert_eq!(*results.lock().unwrap(), [result(0, true, ["ann", "bo"]), result(2, false, ["cy", "di"])]);
}

#[test]
fn a_server_that_the_relay_will_not_take_says_why() {
    let never = |_: &MatchResult<Tally>| Err("there is no result");
    let (guarded, open) = (start(Relay::new().ticket_key(key())), start(Relay::new()));
    for url in [guarded.room_url("final"), match_url(&guarded, "/final")] {
        let refused = AuthorityError::Refused(Reason::Ticket(TicketFault::OtherRoom));
        assert_eq!(server(&url, "semi*").run::<Marbles, _>(never), Err(refused));
    }
    let error = server(&open.room_url("final"), "*").run::<Marbles, _>(never).unwrap_err();
    assert!(error.to_string().contains("a relay that checks tickets"), "{error}");
}
