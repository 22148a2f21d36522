use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use bevy_app::App;
use bevy_lockstep3d::lockstep3d::Certainty;
use bevy_lockstep3d::lockstep3d::net::transport::Transport;
use bevy_lockstep3d::lockstep3d::net::{ConnectionId, Endpoint, Output, Peer, RoomSettings, Sequencer};
use bevy_lockstep3d::prelude::*;

use crate::apps::*;
use crate::rain::{Move, Rain};

/// A room of one on the app's own clock, whose answers take 100 ms.
struct SlowRoom {
    sequencer: Sequencer,
    answers: VecDeque<(Duration, Arc<[u8]>)>,
}

impl Transport for SlowRoom {
    fn exchange(&mut self, now: Duration, peer: &mut dyn Endpoint) {
        if self.sequencer.is_empty() {
            self.sequencer.connect(now, ConnectionId(0));
            peer.connected(now);
        }
        while let Some(message) = peer.poll_transmit() {
            self.sequencer.receive(now, ConnectionId(0), &message);
        }
        self.sequencer.tick(now);
        while let Some(Output::Send { message, .. }) = self.sequencer.poll_output() {
            self.answers.push_back((now + Duration::from_millis(100), message));
        }
        while let Some((_, message)) = self.answers.pop_front_if(|(due, _)| *due <= now) {
            peer.receive(now, &message);
        }
    }
}

#[test]
fn a_predicted_body_has_its_entity_before_it_is_confirmed_and_keeps_it() {
    let room = SlowRoom { sequencer: Sequencer::new(RoomSettings::new(), [1; 32]), answers: VecDeque::new() };
    let mut app = app(RainGame::room(Peer::new(&Config::new(0), PeerSettings::new(), [2; 32]).unwrap(), room));
    listen(&mut app, |GameForecast::<Rain>(forecast)| {
        matches!(forecast.notice.kind, NoticeKind::Effect(_)).then_some(forecast.certainty)
    });
    app.world_mut().resource_mut::<RainGame>().set_prediction(true);
    frames(&mut app, 300, 17);
    let ball = |app: &App| app.world().resource::<BodyEntities<Rain>>().get(1.into());
    let shown_and_confirmed = |app: &App| {
        let lockstep = app.world().resource::<RainGame>();
        (lockstep.game().drops, lockstep.simulation().game().drops)
    };

    send::<Rain>(&mut app, Move::Drop { id: 1, tag: 0 });
    frames(&mut app, 3, 17);
    let predicted = ball(&app).unwrap();
    assert_eq!(shown_and_confirmed(&app), (1, 0));
    frames(&mut app, 30, 17);

    assert_eq!((ball(&app), shown_and_confirmed(&app)), (Some(predicted), (1, 1)));
    assert_eq!(heard::<Certainty>(&app), [Certainty::Predicted, Certainty::Confirmed]);
}
