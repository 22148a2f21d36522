//! Sessions with no server, on a broadcast channel.

use std::time::Duration;

use lockstep_core::{Bot, Random};
use lockstep_net::*;
use lockstep_physics_api::testing::Marbles;

use crate::pit::{Fidget, Pit, moves_of, replay};
use crate::room::*;

const FRAME: Duration = ms(16);

struct Tab {
    peer: PitPeer,
    bus: Bus,
    bot: Option<Box<dyn Bot<Pit>>>,
    inbox: Vec<Vec<u8>>,
    is_frozen: bool,
    events: Vec<SessionEvent>,
}

struct Browser {
    tabs: Vec<Tab>,
    now: Duration,
    random: Random,
    loss: f64,
}

impl Browser {
    /// Tabs that were opened a second apart, and have played for a while.
    fn with_tabs(count: usize) -> Self {
        let mut browser = Self { tabs: Vec::new(), now: Duration::ZERO, random: Random::new(1), loss: 0.0 };
        for _ in 0..count {
            browser.open();
            browser.run(secs(1));
        }
        browser.run(secs(6));
        browser
    }

    fn open(&mut self) {
        let (index, entropy) = (self.tabs.len(), std::array::from_fn(|_| self.random.bits() as u8));
        let (peer, bus) = (lone_peer(PeerSettings::new(), index as u8), Bus::new(RoomSettings::new(), entropy));
        self.tabs.push(Tab {
            peer,
            bus,
            bot: Fidget::boxed(index, 1),
            inbox: Vec::new(),
            is_frozen: false,
            events: Vec::new(),
        });
    }

    fn broadcast(&mut self, from: usize) {
        while let Some(message) = self.tabs[from].bus.poll_broadcast() {
            for to in (0..self.tabs.len()).filter(|to| *to != from && !self.random.chance(self.loss)) {
                self.tabs[to].inbox.push(message.clone());
            }
        }
    }

    fn run(&mut self, time: Duration) {
        let end = self.now + time;
        while self.now < end {
            self.now += FRAME;
            for index in 0..self.tabs.len() {
                let Tab { peer, bus, bot, inbox, is_frozen: false, events } = &mut self.tabs[index] else { continue };
                inbox.drain(..).for_each(|message| bus.receive(self.now, &message, peer));
                bus.tick(self.now, peer);
                peer.frame_at(self.now);
                bot.iter_mut().for_each(|bot| peer.consult(bot.as_mut()));
                bus.tick(self.now, peer);
                events.extend(std::iter::from_fn(|| peer.poll_event()));
                self.broadcast(index);
            }
        }
    }

    fn step_out(&mut self, index: usize) {
        let tab = &mut self.tabs[index];
        tab.bus.step_out(self.now, &mut tab.peer);
        tab.is_frozen = true;
        self.broadcast(index);
    }

    fn step_in(&mut self, index: usize) {
        self.tabs[index].inbox.clear();
        self.tabs[index].is_frozen = false;
    }

    fn leaders(&self) -> Vec<usize> {
        (0..self.tabs.len()).filter(|index| !self.tabs[*index].is_frozen && self.tabs[*index].bus.is_leader()).collect()
    }

    fn step(&self, index: usize) -> u64 {
        self.tabs[index].peer.simulation().step()
    }

    /// These tabs are in one game, whose record replays, and has each of their inputs once.
    #[track_caller]
    fn assert_agreement(&mut self, tabs: &[usize]) {
        self.tabs.iter_mut().for_each(|tab| tab.bot = None);
        self.run(secs(8));
        let record = self.tabs[tabs[0]].peer.record().unwrap();
        assert!(replay::<Pit, Marbles>(record).0 == *record);
        for &index in tabs {
            let peer = &self.tabs[index].peer;
            assert_eq!(*peer.status(), Status::Playing);
            assert!(peer.record().unwrap().entries == record.entries && peer.divergences().is_empty());
            assert!(record.checks.contains(&peer.checks().nth(peer.checks().count() - 2).unwrap()));
            assert_eq!(moves_of(record, index), Vec::from_iter(0..peer.stats().inputs_sent as u32), "tab {index}");
        }
    }
}

#[test]
fn the_tab_that_has_been_there_longest_leads() {
    let mut browser = Browser::with_tabs(3);
    browser.open();
    browser.run(secs(2));
    assert_eq!(browser.leaders(), [0]);
    browser.assert_agreement(&[0, 1, 2, 3]);
}

#[test]
fn tabs_that_open_at_one_moment_elect_one_leader() {
    let mut browser = Browser::with_tabs(0);
    (0..4).for_each(|_| browser.open());
    browser.run(secs(3));
    assert_eq!(browser.leaders().len(), 1);
    browser.assert_agreement(&[0, 1, 2, 3]);
}

#[test]
fn when_the_leader_closes_the_next_takes_over_at_once() {
    let mut browser = Browser::with_tabs(3);
    let before = browser.step(1);
    browser.tabs[0].peer.leave();
    browser.run(secs(1));

    assert_eq!(browser.leaders(), [1]);
    assert!(browser.step(1) > before + 40 && browser.tabs[1].peer.simulation().players().count() == 2);
    browser.assert_agreement(&[1, 2]);
}

#[test]
fn when_the_leader_vanishes_the_next_takes_over_and_keeps_the_lead_if_it_wakes() {
    let mut browser = Browser::with_tabs(3);
    let before = browser.step(1);
    browser.tabs[0].is_frozen = true;
    browser.run(secs(5));
    assert!(browser.leaders() == [1] && browser.step(1) > before + 60);

    browser.tabs[0].is_frozen = false;
    browser.run(secs(3));
    assert_eq!(browser.leaders(), [1]);
    browser.assert_agreement(&[0, 1, 2]);
    assert!(!browser.tabs[1].events.iter().any(|event| matches!(event, SessionEvent::Rewound { .. })));
}

#[test]
fn a_hidden_tab_hands_the_lead_and_the_game_to_a_new_one() {
    let mut browser = Browser::with_tabs(1);
    browser.tabs[0].bus.set_hidden(true);
    browser.run(secs(1));
    assert_eq!(browser.leaders(), [0]);
    browser.open();
    browser.run(secs(2));

    assert!(browser.leaders() == [1] && browser.step(1) > 480);
    browser.assert_agreement(&[0, 1]);
}

#[test]
fn switching_between_tabs_that_step_out_never_loses_the_game() {
    let mut browser = Browser::with_tabs(1);
    browser.step_out(0);
    // This one finds nobody, and starts a game of its own.
    browser.open();
    browser.run(secs(3));
    browser.step_out(1);
    browser.step_in(1);
    browser.tabs[1].bot = None;
    browser.run(secs(1));
    browser.step_in(0);
    browser.run(secs(5));

    assert!(
        browser.step(1) > 480
            && browser.tabs[1].events.iter().any(|event| matches!(event, SessionEvent::Rewound { to: 0, .. }))
    );
    browser.assert_agreement(&[0]);
}

#[test]
fn a_channel_that_drops_messages_loses_no_input() {
    let mut browser = Browser::with_tabs(3);
    browser.loss = 0.02;
    browser.tabs[1].inbox.push(b"some other script's message".to_vec());
    browser.run(secs(30));
    browser.loss = 0.0;
    assert!(browser.tabs[2].events.iter().filter(|event| **event == SessionEvent::Resumed).count() > 5);
    browser.assert_agreement(&[0, 1, 2]);
}
