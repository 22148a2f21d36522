//! Relays behind a round-robin proxy are killed, frozen, added and restarted at random, while bots come and go.
//!
//! `LOCKSTEP_SEED` chooses other faults, and `LOCKSTEP_ROUNDS` more of them.

use std::time::{Duration, Instant};

use lockstep3d::Random;
use serde_json::Value;

use crate::database::{Database, assert_played_in};
use crate::haproxy::{Proxy, documented_config, free_address};
use crate::processes::{Process, Relay, report, wait_until};

const ROOMS: [&str; 3] = ["kitchen", "100%", "café"];

on_both_databases!(no_room_splits_and_no_input_is_lost);

#[derive(Clone, Copy, Debug)]
enum Fault {
    Kill,
    Freeze,
    Restart,
    Add,
}

struct Fleet<'a> {
    database: &'a Database,
    proxy: Proxy,
    relays: Vec<Relay>,
    /// The proxy's servers at which nothing listens.
    spare_addresses: Vec<String>,
    bots: Vec<(&'static str, Process)>,
    reports: Vec<(&'static str, Value)>,
    random: Random,
}

impl<'a> Fleet<'a> {
    fn new(database: &'a Database, seed: u64) -> Self {
        let relays = Vec::from([(); 3].map(|()| database.relay("127.0.0.1:0")));
        let (address, spare) = (free_address(), free_address());
        let servers = Vec::from_iter(relays.iter().map(|relay| relay.address.as_str()));
        let config = documented_config(0, &address, &servers) + &format!("    server four {spare}\n");
        let proxy = Proxy::with_config(&config, &address);
        let (bots, reports) = (Vec::new(), Vec::new());
        Self { database, proxy, relays, spare_addresses: vec![spare], bots, reports, random: Random::new(seed) }
    }

    fn join(&mut self, room: &'static str) {
        self.bots.push((room, self.proxy.join(room, &[])));
    }

    /// One bot leaves, and another comes to its room.
    fn replace_a_bot(&mut self) {
        let (room, mut bot) = self.bots.remove(self.random.below(self.bots.len() as u64) as usize);
        bot.ask_to_stop();
        self.join(room);
        self.reports.push((room, report(&mut bot)));
    }

    fn total(&self, metric: &str) -> usize {
        self.relays.iter().map(|relay| relay.metric(metric) as usize).sum()
    }

    fn wait_for_play(&self) {
        wait_until("every bot is in", || {
            self.total("players") == self.bots.len() && self.total("rooms") == ROOMS.len()
        });
    }

    /// One that is told to stop while it is still catching up counts that as a failure.
    fn wait_for_newcomers(&self) {
        self.bots.iter().for_each(|(_, bot)| bot.wait_for("joined", 1));
    }

    /// Strikes a relay that has a room, and gives the time until every bot was in a running room again.
    fn strike(&mut self, fault: Fault) -> Duration {
        let owners = Vec::from_iter((0..self.relays.len()).filter(|index| self.relays[*index].metric("rooms") > 0));
        let mut victim = self.relays.remove(owners[self.random.below(owners.len() as u64) as usize]);
        // Not always just after it has answered.
        std::thread::sleep(Duration::from_millis(self.random.below(500)));
        let struck_at = Instant::now();
        match fault {
            Fault::Kill => self.spare_addresses.push(victim.kill()),
            Fault::Restart => {
                victim.process.ask_to_stop();
                assert_eq!(victim.process.finish().0, Some(0));
                self.relays.push(self.database.relay(&victim.address));
            }
            Fault::Add => {
                self.relays.push(victim);
                self.relays.extend(self.spare_addresses.drain(..).map(|address| self.database.relay(&address)));
            }
            Fault::Freeze => {
                victim.process.signal("STOP");
                // On SQLite, one that is frozen in a write holds up all the others.
                let is_in_write = self.database.is_locked();
                if is_in_write {
                    std::thread::sleep(Duration::from_secs(6));
                } else {
                    self.wait_for_play();
                }
                victim.process.signal("CONT");
                self.relays.push(victim);
            }
        }
        self.wait_for_play();
        let outage = struck_at.elapsed();
        self.wait_for_newcomers();
        outage
    }
}

fn no_room_splits_and_no_input_is_lost(database: &Database) {
    let setting = |name, usual| std::env::var(name).map_or(usual, |value| value.parse().unwrap());
    let mut fleet = Fleet::new(database, setting("LOCKSTEP_SEED", 1));
    ROOMS.iter().chain(&ROOMS).for_each(|room| fleet.join(room));
    fleet.wait_for_newcomers();

    for _ in 0..setting("LOCKSTEP_ROUNDS", 1) {
        let mut faults = vec![Fault::Kill, Fault::Freeze, Fault::Restart, Fault::Add];
        while !faults.is_empty() {
            let fault = faults.remove(fleet.random.below(faults.len() as u64) as usize);
            fleet.replace_a_bot();
            if fleet.random.chance(0.5) {
                fleet.wait_for_play();
            }
            println!("{fault:?}: all played again after {:.1?}", fleet.strike(fault));
        }
        fleet.strike(Fault::Add);
    }
    wait_until("all have datagrams", || fleet.total("datagram_peers") == fleet.bots.len());
    assert!(
        fleet.total("forwarded_connections") > 0
            || fleet.relays.iter().any(|it| it.process.stderr().contains("forwarded"))
    );

    fleet.bots.iter().for_each(|(_, bot)| bot.ask_to_stop());
    fleet.reports.extend(fleet.bots.iter_mut().map(|(room, bot)| (*room, report(bot))));
    fleet.relays.iter().for_each(|relay| relay.process.ask_to_stop());
    for room in ROOMS {
        let (replay, match_id) = (database.export(room), database.room(room)["match_id"].take());
        for (_, report) in fleet.reports.iter().filter(|(own, _)| *own == room) {
            assert_eq!(report["match_id"], match_id);
            assert_played_in(&replay, report);
        }
    }
}
