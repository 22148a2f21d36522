use bevy_ecs::message::Message;
use lockstep3d::net::{InputError, SessionEvent};
use lockstep3d::{Forecast, Game, Notice};

/// Write this to send the local player's input. It goes out at the end of the same frame.
///
/// With no game running, or in a replay, it is ignored.
#[derive(Message)]
pub struct SendInput<G: Game>(pub G::Input);

/// Something that has certainly happened: a collision, an effect, an outcome, a join, a refusal.
/// Each comes once, in order. The steps that a seek or a snapshot skips give none.
#[derive(Message)]
pub struct GameNotice<G: Game>(pub Notice<G>);

/// A notice, and how sure it is. With prediction on, it comes when it is predicted, and again when it is
/// confirmed or withdrawn. Alone, in a replay or with prediction off, it comes once, confirmed.
#[derive(Message)]
pub struct GameForecast<G: Game>(pub Forecast<G>);

/// Something that happened to the session, such as a desync, a change of presence or a displaced game.
#[derive(Message, Clone, Debug)]
pub struct RoomEvent(pub SessionEvent);

/// A [`SendInput`] that was not taken, as from a spectator or after the game was suspended.
#[derive(Message, Clone, Debug)]
pub struct InputDropped(pub InputError);
