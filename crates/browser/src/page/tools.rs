//! Tracing, instant replay and ghosts, as a page asks for them.

use std::time::Duration;

use lockstep_core::{Game, Trace};
use lockstep_host::Host;
use lockstep_physics_api::{BodyId, PhysicsBackend, Pose};
use lockstep_replay::{Ghost, GhostRecorder};
use serde::Deserialize;

use super::latency::Delayed;
use super::{BODY_STRIDE, Error};

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum ToolCall {
    Tracing(bool),
    /// In seconds.
    KeepRecent(f64),
    InstantReplay {
        seconds: f64,
        speed: f64,
    },
    StopInstantReplay,
    RecordGhost(Vec<BodyId>),
}

/// What outlasts a move to another room.
#[derive(Default)]
pub(super) struct Tools {
    trace_bytes: Option<usize>,
    recent: Duration,
    ghost: Option<GhostRecorder>,
}

impl Tools {
    pub(super) fn call<G: Game, B: PhysicsBackend>(&mut self, call: ToolCall, host: &mut Host<G, B, Delayed>) {
        match call {
            ToolCall::Tracing(is_on) => {
                self.trace_bytes = is_on.then_some(Trace::DEFAULT_BYTES);
                host.set_tracing(self.trace_bytes);
            }
            ToolCall::KeepRecent(seconds) => {
                self.recent = duration(seconds);
                host.keep_recent(self.recent);
            }
            ToolCall::InstantReplay { seconds, speed } => {
                let mut replay = host.instant_replay(duration(seconds));
                replay.iter_mut().for_each(|replay| replay.set_speed(speed));
                host.show_replay(replay);
            }
            ToolCall::StopInstantReplay => host.show_replay(None),
            ToolCall::RecordGhost(bodies) => {
                self.ghost = Some(GhostRecorder::new(bodies));
                self.on_frame(host);
            }
        }
    }

    pub(super) fn on_new_host<G: Game, B: PhysicsBackend>(&self, host: &mut Host<G, B, Delayed>) {
        host.set_tracing(self.trace_bytes);
        host.keep_recent(self.recent);
    }

    pub(super) fn on_frame<G: Game, B: PhysicsBackend>(&mut self, host: &Host<G, B, Delayed>) {
        if let Some(ghost) = &mut self.ghost {
            ghost.sample(host.simulation());
        }
    }

    pub(super) fn take_ghost(&mut self) -> Result<Vec<u8>, Error> {
        Ok(self.ghost.take().ok_or(Error::NotStarted("recordGhost"))?.finish().to_bytes()?)
    }
}

/// Its bodies so many seconds from its start, laid out as a game's are, with no velocity.
pub(crate) fn ghost_bodies(ghost: &Ghost, seconds: f64) -> Vec<f64> {
    let numbers = |body: lockstep_replay::GhostBody| -> [f64; BODY_STRIDE] {
        let Pose { position: p, rotation: r } = body.pose;
        [body.id.to_bits() as f64, body.tag as f64, p.x, p.y, p.z, r.x, r.y, r.z, r.w, 0.0, 0.0, 0.0]
    };
    ghost.bodies_at(duration(seconds)).flat_map(numbers).collect()
}

fn duration(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds.max(0.0)).unwrap_or(Duration::MAX)
}
