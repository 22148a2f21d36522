//! A game among strangers, and a room whose machines may be players or authorities.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::time::Duration;

use lockstep_core::*;
use lockstep_net::*;
use lockstep_physics_api::testing::Marbles;
use serde::{Deserialize, Serialize};

use crate::room::{ms, secs, steady};

thread_local! {
    /// What each point is worth beyond 1, on the machine whose frame this is.
    static LOCAL_BONUS: Cell<u32> = const { Cell::new(0) };
}

pub type Contest = ContestGame<false>;

/// The first to the setup's number of points wins.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ContestGame<const HEARS_SUBJECTS: bool> {
    goal: u32,
    has_started: bool,
    pub points: BTreeMap<PlayerId, u32>,
    pub subjects: BTreeMap<PlayerId, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Act {
    Score,
    /// Lets nobody else in.
    Start,
    /// The rules catch it, and put the player out.
    Cheat,
}

impl<const HEARS_SUBJECTS: bool> Game for ContestGame<HEARS_SUBJECTS> {
    const ID: GameId = GameId::new("contest", 1);
    const HEARS_SUBJECTS: bool = HEARS_SUBJECTS;
    type Setup = u32;
    type Input = Act;
    /// The winner.
    type Outcome = PlayerId;
    type Effect = ();

    fn start(&goal: &u32, _: &mut Context<Self>) -> Result<Self, Refusal> {
        Ok(Self { goal, has_started: false, points: BTreeMap::new(), subjects: BTreeMap::new() })
    }

    fn takes_joins(&self) -> Result<(), Refusal> {
        if self.has_started { Err(Refusal::new("the race has started")) } else { Ok(()) }
    }

    fn identify(&mut self, player: PlayerId, subject: &str, cx: &mut Context<Self>) -> Result<(), Refusal> {
        match subject {
            "gatecrasher" => cx.turn_away(player, Refusal::new("you are not invited")),
            _ => drop(self.subjects.insert(player, subject.to_owned())),
        }
        Ok(())
    }

    fn input(&mut self, player: PlayerId, act: &Act, cx: &mut Context<Self>) -> Result<(), Refusal> {
        if *act == Act::Cheat {
            cx.turn_away(player, Refusal::new("no cheating"));
            return Err(Refusal::new("no cheating"));
        }
        self.has_started |= *act == Act::Start;
        let points = self.points.entry(player).or_default();
        *points += u32::from(*act == Act::Score) * (1 + LOCAL_BONUS.get());
        if *points >= self.goal {
            cx.outcome(player);
            cx.finish();
        }
        Ok(())
    }
}

pub fn holder(subject: &str) -> Caller {
    Caller::verified(subject, TicketRole::Player)
}

pub fn ranked(subject: &str) -> Caller {
    holder(subject).needs_authority(true)
}

enum Program<G: Game> {
    Peer(Box<Peer<G, Marbles>>),
    Authority(Box<Authority<G, Marbles>>),
}

struct Machine<G: Game> {
    program: Program<G>,
    bonus: u32,
    is_running: bool,
    events: Vec<SessionEvent>,
}

/// A machine has the number of its link.
pub struct Venue<G: Game = Contest> {
    pub network: SimulatedNetwork,
    pub config: Config<G>,
    machines: Vec<Machine<G>>,
}

impl<G: Game<Setup = u32, Input = Act>> Venue<G> {
    pub fn new(goal: u32) -> Self {
        Self::with(goal, RoomSettings::new(), 1)
    }

    pub fn with(goal: u32, settings: RoomSettings, seed: u64) -> Self {
        Self { network: SimulatedNetwork::new(settings, seed), config: Config::new(goal), machines: Vec::new() }
    }

    fn add(&mut self, program: Program<G>, caller: Caller) -> usize {
        let link = self.network.add_link(steady());
        self.network.set_caller(link, caller);
        self.machines.push(Machine { program, bonus: 0, is_running: true, events: Vec::new() });
        link
    }

    pub fn add_peer(&mut self, peer: Peer<G, Marbles>, caller: Caller) -> usize {
        self.add(Program::Peer(Box::new(peer)), caller)
    }

    /// Adds a peer, and gives it two seconds to get in.
    pub fn arrive_with(&mut self, settings: PeerSettings, caller: Caller) -> usize {
        let peer = Peer::new(&self.config, settings, self.network.secret()).unwrap();
        let machine = self.add_peer(peer, caller);
        self.run_for(secs(2));
        machine
    }

    pub fn arrive(&mut self, caller: Caller) -> usize {
        self.arrive_with(PeerSettings::new(), caller)
    }

    pub fn add_authority(&mut self) -> usize {
        let authority = Authority::new(&self.config.clone().seed(77), PeerSettings::new(), self.network.secret());
        let caller = Caller::verified("server", TicketRole::Authority);
        let machine = self.add(Program::Authority(Box::new(authority.unwrap())), caller);
        self.run_for(secs(1));
        machine
    }

    pub fn set_bonus(&mut self, machine: usize, bonus: u32) {
        self.machines[machine].bonus = bonus;
    }

    /// Stops or starts its frames, and tells nobody.
    pub fn set_running(&mut self, machine: usize, is_running: bool) {
        self.machines[machine].is_running = is_running;
    }

    pub fn kill(&mut self, machine: usize) {
        self.set_running(machine, false);
        self.network.cut(machine, Duration::ZERO);
    }

    pub fn peer(&mut self, machine: usize) -> &mut Peer<G, Marbles> {
        match &mut self.machines[machine].program {
            Program::Peer(peer) => peer,
            Program::Authority(authority) => authority.peer_mut(),
        }
    }

    pub fn authority(&mut self, machine: usize) -> &mut Authority<G, Marbles> {
        let Program::Authority(authority) = &mut self.machines[machine].program else { panic!("it is a peer") };
        authority
    }

    pub fn status(&mut self, machine: usize) -> Status {
        self.peer(machine).status().clone()
    }

    pub fn events(&self, machine: usize) -> &[SessionEvent] {
        &self.machines[machine].events
    }

    /// The players that it has been told have desynced, without repeats.
    pub fn named(&self, machine: usize) -> Vec<u32> {
        let named = self.events(machine).iter().filter_map(|event| match event {
            SessionEvent::PeerDiverged { player, .. } => Some(player.get()),
            _ => None,
        });
        Vec::from_iter(named.collect::<std::collections::BTreeSet<_>>())
    }

    pub fn has_restored(&self, machine: usize) -> bool {
        self.events(machine).iter().any(|event| matches!(event, SessionEvent::Restored { .. }))
    }

    /// Each of `players` that is still in the room scores once a second.
    pub fn play_for(&mut self, players: &[usize], seconds: u32) {
        for _ in 0..seconds {
            players.iter().for_each(|player| _ = self.peer(*player).input(Act::Score));
            self.run_for(secs(1));
        }
    }

    pub fn run_for(&mut self, time: Duration) {
        for _ in 0..time.as_millis() / 20 {
            let now = self.network.now() + ms(20);
            self.network.run_to(now);
            for link in 0..self.machines.len() {
                if self.machines[link].is_running {
                    self.frame(link, now);
                }
            }
        }
        LOCAL_BONUS.set(0);
    }

    fn frame(&mut self, link: usize, now: Duration) {
        LOCAL_BONUS.set(self.machines[link].bonus);
        let endpoint: &mut dyn Endpoint = match &mut self.machines[link].program {
            Program::Peer(peer) => &mut **peer,
            Program::Authority(authority) => &mut **authority,
        };
        self.network.deliver(link, now, endpoint);
        self.network.collect(link, endpoint);
        self.peer(link).frame_at(now);
        while let Some(event) = self.peer(link).poll_event() {
            self.machines[link].events.push(event);
        }
    }
}
