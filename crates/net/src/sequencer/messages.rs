//! Acts on what a peer sends after its hello.

use std::time::Duration;

use super::checksum_votes::Ballot;
use super::connections::Connections;
use super::moderation;
use super::output::{ConnectionId, Consequence};
use super::requests::Request;
use super::room::Room;
use crate::wire::{ACK_INTERVAL, Down, Up};
use crate::{Limits, Reason};

pub(super) fn handle(
    now: Duration,
    id: ConnectionId,
    message: Up,
    room: Option<&mut Room>,
    connections: &mut Connections,
    limits: &Limits,
) -> Result<Consequence, Reason> {
    let connection = connections.get_mut(id).ok_or(Reason::Malformed)?;
    let token = connection.hello().ok_or(Reason::Malformed)?.token;
    // A message that needs a seat or a room is malformed without one.
    let (player, is_authority) = (connection.player(), connection.caller().is_authority());
    let room = room.filter(|_| connection.is_admitted()).ok_or(Reason::Malformed);
    match message {
        Up::Input { step, bytes } => {
            connection.rate_limits().allow_input(now, bytes.len(), limits)?;
            room?.on_input(player.ok_or(Reason::Malformed)?, step, bytes, limits)?;
            Ok(Consequence::None)
        }
        Up::Ping { stamp, read } => {
            connection.rate_limits().allow_control(now)?;
            connection.on_ack(now, read)?;
            let (stamp, is_waiting) = (connection.on_ping(stamp), connection.is_waiting());
            connections.send(id, &Down::Pong { stamp });
            Ok(if is_waiting { Consequence::Admit } else { Consequence::None })
        }
        Up::Check(vote) => {
            let room = room?;
            connection.rate_limits().allow_check(now, room.config())?;
            connection.on_vote();
            room.on_ballot(now, Ballot::new(id, token, player, vote).by_authority(is_authority), connections);
            Ok(Consequence::None)
        }
        Up::Hidden(is_hidden) => {
            connection.rate_limits().allow_control(now)?;
            connection.on_hidden(is_hidden).map(|()| Consequence::None)
        }
        Up::Nickname(text) => {
            connection.rate_limits().allow_control(now)?;
            connection.on_nickname(text).map(|()| Consequence::None)
        }
        Up::RequestDatagrams => {
            connection.rate_limits().allow_control(now)?;
            connection.on_datagrams_requested().map(|()| Consequence::None)
        }
        Up::Lobby(request) => moderation::handle(now, id, request, room?, connections, limits),
        Up::Leave => Err(Reason::Left),
        Up::Ack { read } => {
            if connection.on_ack(now, read)? < ACK_INTERVAL {
                connection.rate_limits().allow_control(now)?;
            }
            if let Ok(room) = room {
                room.send_backlog(id, connections, limits);
            }
            Ok(Consequence::AdvanceTransfers)
        }
        Up::SnapshotVote { turn, digest } => {
            connection.rate_limits().allow_control(now)?;
            match (room?.requests().vote_on(turn), player) {
                (_, None) if !is_authority => return Err(Reason::Malformed),
                (Some(vote), None) => vote.on_authority(id, digest),
                (Some(vote), Some(player)) => vote.on_vote(id, player, digest),
                (None, _) => {}
            }
            Ok(Consequence::AdvanceTransfers)
        }
        Up::Request { id: request_id, attempt, request } => {
            connection.rate_limits().allow_control(now)?;
            room?.requests().on_request(Request::new(id, request_id, attempt, request));
            Ok(Consequence::AdvanceTransfers)
        }
        Up::Blob(part) => {
            let Some((blob_id, blob)) = connection.on_blob_part(now, part)? else {
                return Ok(Consequence::AdvanceTransfers);
            };
            connection.on_blob_settled(blob_id)?;
            Ok(Consequence::Blob(blob_id, Some(blob)))
        }
        Up::Decline { id: blob_id } => {
            connection.on_blob_settled(blob_id)?;
            Ok(Consequence::Blob(blob_id, None))
        }
    }
}
