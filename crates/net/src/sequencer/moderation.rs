//! Acts on what peers ask of the lobby, if they may.

use std::time::Duration;

use super::connections::Connections;
use super::output::{ConnectionId, Consequence};
use super::room::Room;
use crate::abilities::Abilities;
use crate::wire::LobbyRequest;
use crate::{Limits, Member, Reason};

/// A request that its sender may not make is ignored, as the room's owner may have just changed.
pub(super) fn handle(
    now: Duration,
    from: ConnectionId,
    request: LobbyRequest,
    room: &mut Room,
    connections: &mut Connections,
    limits: &Limits,
) -> Result<Consequence, Reason> {
    let sender = connections.get_mut(from).filter(|sender| sender.has(Abilities::LOBBY)).ok_or(Reason::Malformed)?;
    sender.rate_limits().allow_control(now)?;
    let (may_moderate, is_authority) = (room.governance().lets_moderate(sender), sender.caller().is_authority());
    let (address, is_player) = (sender.caller().address, !sender.caller().is_staff());
    match request {
        LobbyRequest::Chat(text) => {
            sender.rate_limits().allow_chat(now, text.len())?;
            room.chat().pass_on(now, from, text, connections, limits);
        }
        LobbyRequest::TakesJoins(takes_joins) => sender.set_takes_joins(takes_joins),
        LobbyRequest::Lock(is_locked) if may_moderate => room.door_mut().set_locked(is_locked, is_player),
        LobbyRequest::List(listing) if may_moderate => room.door_mut().set_listing(listing),
        LobbyRequest::Kick(member) if may_moderate && !is_staff(member, connections) => {
            return Ok(Consequence::Expel(room.ban(member, address, connections), Reason::Kicked));
        }
        LobbyRequest::TurnAway { player, cause } if is_authority => {
            room.release(player);
            let seated = connections.ids_where(|other| other.player() == Some(player));
            return Ok(Consequence::Expel(seated, Reason::Denied(cause.to_owned())));
        }
        LobbyRequest::MatchOver { is_finished: true } if is_authority => room.settle(),
        LobbyRequest::MatchOver { is_finished: false } if is_authority => return Ok(Consequence::CloseRoom),
        _ => {}
    }
    Ok(Consequence::None)
}

fn is_staff(member: Member, connections: &Connections) -> bool {
    connections.admitted().any(|(_, connection)| connection.member() == member && connection.caller().is_staff())
}
