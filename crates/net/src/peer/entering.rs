//! Saying hello, and finding one's place in the room that answers.

use std::time::Duration;

use lockstep_core::PlayerId;
use lockstep_physics_api::Assets;

use super::SessionEvent;
use super::client::{Client, OwnSeat};
use super::line::{Line, LineState};
use super::log::{Footing, Log};
use super::pace::Pace;
use super::recovery::Need;
use super::world::World;
use crate::chain::Chain;
use crate::wire::{self, Charter, Hello, Position, Seating, Welcome};
use crate::{Reason, Role};

impl Client {
    pub(super) fn greet(&mut self, now: Duration) {
        let now = self.clock.read(now);
        if self.is_closed() {
            return;
        }
        self.hang_up(LineState::Down, None);
        let head = self.log.head();
        let position = self.is_in_room.then(|| Position {
            room: self.room().room,
            epoch: head.epoch,
            turn: head.turn,
            hash: head.hash,
            seats: head.seats.len() as u32,
            is_seated: self.seat.is_some_and(|seat| head.seats.contains_key(&seat.player)),
            has_world: self.has_world(),
        });
        let hello = Hello {
            build: self.build.clone(),
            wants_seat: self.settings.role == Role::Player,
            payload: self.settings.payload.clone(),
            password: self.settings.password.clone(),
            token: self.token,
            position,
        };
        self.line = Line::open(now, &hello);
        self.line.ping_if_due(now);
    }

    pub(super) fn enter(&mut self, welcome: Welcome, world: &mut dyn World) -> Result<(), Reason> {
        let Welcome { charter, terms, base, head, seat } = welcome;
        base.validate()?;
        charter.build.admits(&self.build)?;
        (self.line.state, self.terms) = (LineState::Welcomed, terms);
        let (was_in_room, reached) = (std::mem::replace(&mut self.is_in_room, true), self.frontier());
        let is_same_room = was_in_room && *self.room() == charter;
        if was_in_room {
            self.tell(SessionEvent::Resumed);
        }
        if !is_same_room {
            self.change_room(charter, world)?;
        }

        let base_step = self.room().step_of(base.turn);
        let footing = self.log.rebase(base.clone());
        let kept_to = match footing {
            Footing::OnChain => base_step,
            Footing::Behind(turn) => self.room().step_of(turn),
            Footing::OffChain => 0,
        };
        let rewound_to = if is_same_room { kept_to } else { 0 };
        if rewound_to < reached && !(is_same_room && matches!(footing, Footing::Behind(_))) {
            self.tell(SessionEvent::Rewound { from: reached, to: rewound_to });
            self.told_from = self.told_from.min(base_step);
        }
        if footing != Footing::OnChain {
            // The game does not hear of turns that it has skipped, though they may be replayed.
            self.told_from = base_step;
        }
        if self.recovery.need != Some(Need::Setup) && world.step() > kept_to {
            self.distrust_world(kept_to);
        }
        self.take_seat(seat, &base, is_same_room && footing == Footing::OnChain);
        self.recovery.catching_up_to = Some(self.room().step_of(head));
        self.recovery.attempts = 0;
        self.recover(world)?;
        self.send_checks_again();
        Ok(())
    }

    fn change_room(&mut self, charter: Charter, world: &mut dyn World) -> Result<(), Reason> {
        self.lose_seat(false);
        self.log = Log::new(&charter);
        self.recovery.start_afresh();
        self.checks.forget_after(0);
        self.told_from = 0;
        if charter.setup == self.charter.setup {
            return self.adopt(charter, None, world);
        }
        self.awaited = Some(charter);
        self.recovery.need = Some(Need::Setup);
        Ok(())
    }

    /// Starts the room's game at step 0.
    pub(super) fn adopt(
        &mut self,
        charter: Charter,
        setup: Option<&[u8]>,
        world: &mut dyn World,
    ) -> Result<(), Reason> {
        if setup.is_some_and(|setup| wire::digest(setup) != charter.setup) {
            return Err(Reason::OtherSetup);
        }
        // An input that named an asset which only some peers have would part them.
        let mut assets = self.settings.assets.clone();
        if !assets.ids().eq(charter.build.assets.iter().copied()) {
            assets = Assets::new();
            for &id in &charter.build.assets {
                let shape = self.settings.assets.get(id).map_err(|_| Reason::MissingAsset(id))?;
                assets.add(shape.clone()).map_err(|_| Reason::MissingAsset(id))?;
            }
        }
        world.adopt(&charter, setup, &assets)?;
        self.pace = Pace::new(charter.rate, charter.turn_steps(), self.settings.frame_cap);
        (self.charter, self.awaited, self.recovery.need) = (charter, None, None);
        self.note_jump();
        Ok(())
    }

    fn take_seat(&mut self, seating: Option<Seating>, base: &Chain, is_on_chain: bool) {
        let is_kept = |own: OwnSeat| seating.is_some_and(|new| new.player == own.player && !new.is_new);
        if let Some(own) = self.seat.filter(|own| !is_kept(*own)) {
            // If the room went on from before the join, it has none of the seat's inputs.
            self.lose_seat(is_on_chain && own.player >= base.next_player);
        }
        let Some(Seating { player, inputs, .. }) = seating else { return };
        if self.seat.is_none() {
            self.tell(SessionEvent::Seated(PlayerId::new(player)));
        }
        let at_base = base.seats.get(&player).map(|seat| seat.inputs);
        self.seat = Some(OwnSeat { player, has_joined: at_base.is_some() });
        self.outbox.resume(at_base.unwrap_or(0), inputs);
        self.outbox.sequence(at_base.unwrap_or(0), self.room().step_of(base.turn).saturating_sub(1));
    }

    fn lose_seat(&mut self, sends_again: bool) {
        let Some(seat) = self.seat.take() else { return };
        match sends_again {
            true => self.outbox.resume(0, 0),
            false => self.outbox.lose_seat(),
        }
        self.tell(SessionEvent::SeatLost(PlayerId::new(seat.player)));
    }
}
