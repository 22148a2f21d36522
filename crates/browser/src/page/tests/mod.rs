//! A game as a page uses it, on the small test backend and on virtual time.

mod keeping;
mod lines;
mod playing;
mod reading;
mod tools;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use lockstep_core::SceneGame;
use lockstep_net::transport::Transport;
use lockstep_net::{Bus, Endpoint, RoomSettings};
use lockstep_physics_api::testing::Marbles;
use serde_json::{Value, json};

use super::*;
use crate::Export;

const KICK: &str = r#"{"impulse": {"body": 1, "impulse": [1, 0, 0]}}"#;

/// On a machine where steps take no time.
fn watch<B: lockstep_physics_api::PhysicsBackend>(
    export: Export<SceneGame, B>,
    replay: &[u8],
) -> Result<Box<dyn PageGame>, Error> {
    super::watch(export, replay, &WatchOptions::default(), || Duration::ZERO)
}

/// Each tab's inbox, as a `BroadcastChannel` keeps them.
type Channel = Rc<RefCell<Vec<Vec<Vec<u8>>>>>;
type Browser = Rc<RefCell<BTreeMap<String, Channel>>>;

struct Tab {
    bus: Bus,
    channel: Channel,
    index: usize,
}

impl Tab {
    fn broadcast(&mut self) {
        while let Some(message) = self.bus.poll_broadcast() {
            for (index, inbox) in self.channel.borrow_mut().iter_mut().enumerate() {
                if index != self.index {
                    inbox.push(message.clone());
                }
            }
        }
    }
}

impl Transport for Tab {
    fn exchange(&mut self, now: Duration, peer: &mut dyn Endpoint) {
        for message in self.channel.borrow_mut()[self.index].drain(..) {
            self.bus.receive(now, &message, peer);
        }
        self.bus.tick(now, peer);
        self.broadcast();
    }

    fn step_out(&mut self, now: Duration, peer: &mut dyn Endpoint) {
        self.bus.step_out(now, peer);
        self.broadcast();
    }
}

struct Page {
    host: Box<dyn PageGame>,
    now: Duration,
}

fn export() -> Export<SceneGame, Marbles> {
    Export::new()
}

fn open(options: Value) -> Result<Page, Error> {
    open_tab(options, &Browser::default())
}

fn open_tab(mut options: Value, browser: &Browser) -> Result<Page, Error> {
    let ball = json!({"id": 1, "tag": 7, "position": [0, 1, 0], "colliders": [{"shape": {"ball": {"radius": 0.5}}}]});
    let floor =
        json!({"id": 0, "kind": "fixed", "colliders": [{"shape": {"cuboid": {"half_extents": [99, 0.5, 99]}}}]});
    options["setup"] = json!({"bodies": [floor, ball]});
    Ok(Page { host: play(export(), Options::parse(&options.to_string())?, connect(browser))?, now: Duration::ZERO })
}

/// Each room's name has a channel of its own.
fn connect(browser: &Browser) -> start::Connect {
    let browser = browser.clone();
    Box::new(move |room| {
        let channel = browser.borrow_mut().entry(room.channel.clone().ok_or(Error::NoAddress)?).or_default().clone();
        let index = channel.borrow().len();
        channel.borrow_mut().push(Vec::new());
        let seed = browser.borrow().values().map(|channel| channel.borrow().len() as u8).sum::<u8>();
        Ok((Box::new(Tab { bus: Bus::new(RoomSettings::new(), [seed; 32]), channel, index }), [100 + seed; 32]))
    })
}

impl Page {
    fn status(&self) -> Value {
        serde_json::from_str(&self.host.status()).unwrap()
    }

    fn ball_x(&mut self) -> f64 {
        self.host.bodies()[BODY_STRIDE + 2]
    }

    /// Takes frames of 10 ms until `is_done`, and gives how long that took and its notices.
    fn until(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) -> (Duration, Vec<Value>) {
        let (start, mut notices) = (self.now, Vec::new());
        while !is_done(self) {
            assert!(self.now - start < Duration::from_secs(60), "{}", self.status());
            self.now += Duration::from_millis(10);
            notices.extend(serde_json::from_str::<Vec<Value>>(&self.host.frame(self.now)).unwrap());
        }
        (self.now - start, notices)
    }

    fn settle(&mut self) -> Vec<Value> {
        self.until(|page| !page.host.bodies().is_empty() && !page.host.wants_frame()).1
    }
}

/// Gives `pages` frames of 10 ms for `seconds`, and returns the first one's notices.
fn run_together(pages: &mut [&mut Page], seconds: u32) -> Vec<Value> {
    let mut now = pages.iter().map(|page| page.now).max().unwrap();
    let mut notices = Vec::new();
    for _ in 0..seconds * 100 {
        now += Duration::from_millis(10);
        for (index, page) in pages.iter_mut().enumerate() {
            page.now = now;
            let frame: Vec<Value> = serde_json::from_str(&page.host.frame(now)).unwrap();
            if index == 0 {
                notices.extend(frame);
            }
        }
    }
    notices
}

/// Two tabs that play in one room, which the first leads.
fn two_tabs() -> (Page, Page) {
    two_tabs_in(&Browser::default())
}

fn two_tabs_in(browser: &Browser) -> (Page, Page) {
    let mut first = open_tab(json!({"room": {"channel": "a"}}), browser).unwrap();
    run_together(&mut [&mut first], 3);
    let mut second = open_tab(json!({"room": {"channel": "a"}}), browser).unwrap();
    run_together(&mut [&mut first, &mut second], 3);
    (first, second)
}
