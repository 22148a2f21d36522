use std::time::{Duration, SystemTime, UNIX_EPOCH};

use lockstep_net::{Caller, TicketFault, TicketRole};
use serde::{Deserialize, Serialize};
use serde_json::Number;

/// The claims of a ticket. [`TicketKey::sign`](crate::TicketKey::sign) makes a JWT of them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ticket {
    room: String,
    sub: String,
    /// Seconds since 1970. Some libraries write a fraction.
    exp: Number,
    #[serde(default)]
    role: TicketRole,
    #[serde(default)]
    authority: bool,
}

impl Ticket {
    /// A player's, for the room of this name. A name that ends in `*` is for every room that starts
    /// with the rest, and for quick match among them.
    pub fn new(room: &str, subject: &str, expires: SystemTime) -> Self {
        let exp = expires.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs().into();
        Self { room: room.to_owned(), sub: subject.to_owned(), exp, role: TicketRole::Player, authority: false }
    }

    /// Sets what its holder may be.
    #[must_use]
    pub fn with_role(self, role: TicketRole) -> Self {
        Self { role, ..self }
    }

    /// Lets its holder only into a room that an authority has created.
    #[must_use]
    pub fn needing_authority(self) -> Self {
        Self { authority: true, ..self }
    }

    /// Whom it names: its `sub`.
    pub fn subject(&self) -> &str {
        &self.sub
    }

    /// What its holder may be.
    pub fn role(&self) -> TicketRole {
        self.role
    }

    fn prefix(&self) -> Option<&str> {
        self.room.strip_suffix('*')
    }

    pub(crate) fn require_room(&self, room: &str) -> Result<(), TicketFault> {
        let is_covered = self.prefix().map_or(self.room == room, |prefix| room.starts_with(prefix));
        is_covered.then_some(()).ok_or(TicketFault::OtherRoom)
    }

    /// The prefix of the rooms that both it and a quick match under `asked` are for.
    pub(crate) fn narrow<'a>(&'a self, asked: &'a str) -> Result<&'a str, TicketFault> {
        match self.prefix() {
            Some(own) if asked.starts_with(own) => Ok(asked),
            Some(own) if own.starts_with(asked) => Ok(own),
            _ => Err(TicketFault::OtherRoom),
        }
    }

    fn expired_for(&self) -> Option<Duration> {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64();
        let seconds = now - self.exp.as_f64().unwrap_or_default();
        (seconds >= 0.0).then(|| Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
    }

    pub(crate) fn require_current(&self) -> Result<(), TicketFault> {
        if self.expired_for().is_some() { Err(TicketFault::Expired) } else { Ok(()) }
    }

    pub(crate) fn to_caller(&self) -> Caller {
        let caller = Caller::verified(&self.sub, self.role).needs_authority(self.authority);
        match self.expired_for() {
            Some(time) => caller.expired_for(time),
            None => caller,
        }
    }
}
