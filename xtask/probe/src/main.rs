//! Answers one request of `cargo xtask verify`, as JSON, on whichever build this is.

mod cases;
mod door;
#[cfg(target_arch = "wasm32")]
mod exports;
mod surveyor;

use std::error::Error;
use std::hint::black_box;
use std::io;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use lockstep3d::replay::Replay;
use lockstep3d::{Assets, Command, Game, Inspection, PhysicsBackend, Runner, SavedState, Simulation, Step, Vec3};
use serde::Deserialize;
use serde_json::{Value, json};

type Answer = Result<Value, Box<dyn Error>>;

#[derive(Deserialize)]
struct Request {
    precision: u8,
    ask: Ask,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Ask {
    /// The identity, that of each edition, and some bits of the platform's own maths.
    About,
    /// A link for each scene and sample, played on this build.
    Cases,
    Play(PlayRequest),
    Differences(Box<Inspection>, Box<Inspection>),
    /// Whether this build can verify a replay.
    Verify(String),
    /// The first message of a peer on this build.
    Knock,
    /// What a room of this build says to that message.
    Admit(Vec<u8>),
}

/// Plays a link and gives both hashes of each step, with the saved state's digest at each check.
#[derive(Deserialize)]
struct PlayRequest {
    link: String,
    /// A saved state to start from.
    from: Option<String>,
    /// Where to stop, and also give the saved state and an inspection.
    to: Option<Step>,
    /// The step at which to nudge a body, as a build that went its own way would.
    plant: Option<Step>,
}

fn main() -> io::Result<()> {
    println!("{}", respond(io::read_to_string(io::stdin())?.as_bytes()));
    Ok(())
}

fn respond(request: &[u8]) -> String {
    let answer =
        serde_json::from_slice(request).map_err(Into::into).and_then(|Request { precision, ask }| match precision {
            32 => answer::<lockstep_backend_rapier::Rapier32>(ask),
            #[cfg(feature = "f64")]
            64 => answer::<lockstep_backend_rapier::Rapier64>(ask),
            _ => Err("this build lacks that precision".into()),
        });
    answer.unwrap_or_else(|error| json!({ "error": error.to_string() })).to_string()
}

fn answer<B: PhysicsBackend>(ask: Ask) -> Answer {
    Ok(match ask {
        Ask::About => json!({
            "identity": B::identity(),
            "editions": Vec::from_iter((1..).map_while(B::identity_in)),
            "platform_maths": black_box(0.3_f64).acos().to_bits(),
        }),
        Ask::Cases => cases::all::<B>()?,
        Ask::Play(play) => match Replay::parse(&play.link)?.game().name() {
            name if name == lockstep_tabletop::Tabletop::ID.name() => play.run::<lockstep_tabletop::Tabletop, B>()?,
            name if name == lockstep_bowling::Bowling::ID.name() => play.run::<lockstep_bowling::Bowling, B>()?,
            name if name == lockstep_arena::Arena::ID.name() => play.run::<lockstep_arena::Arena, B>()?,
            name if name == lockstep_rally::Rally::ID.name() => play.run::<lockstep_rally::Rally, B>()?,
            _ => play.run::<surveyor::Surveyor, B>()?,
        },
        Ask::Differences(ours, theirs) => ours.differences(&theirs).iter().map(ToString::to_string).collect(),
        Ask::Verify(link) => {
            let record = lockstep3d::replay::parse::<surveyor::Surveyor>(link)?;
            match lockstep3d::replay::verify::<_, B>(&record, &Assets::new()) {
                Ok(verdict) => json!({ "met": verdict.is_met() }),
                Err(error) => json!({ "incompatible": error.is_incompatible() }),
            }
        }
        Ask::Knock => json!(door::knock::<B>()?),
        Ask::Admit(knock) => json!({ "incompatible": door::is_turned_away::<B>(&knock)? }),
    })
}

impl PlayRequest {
    fn run<G: Game, B: PhysicsBackend>(&self) -> Answer {
        let record = lockstep3d::replay::parse::<G>(&self.link)?;
        let mut simulation = Simulation::<G, B>::start(&record.config, &cases::assets::<G>()?)?;
        if let Some(saved) = &self.from {
            simulation.restore(&SavedState::from_bytes(BASE64_STANDARD.decode(saved)?)?)?;
        }
        let (mut runner, mut steps) = (Runner::new(simulation, record.timeline()), Vec::new());
        for step in runner.simulation().step() + 1..=self.to.unwrap_or(record.steps) {
            runner.run_to(step, |_| {});
            if self.plant == Some(step) {
                let body = runner.simulation().world().bodies().last().ok_or("there is no body to nudge")?;
                runner.jump(|game| game.corrupt_world(&Command::teleport(body.id, body.position + Vec3::Y * 1e-5)))?;
            }
            let check = runner.simulation().check();
            let digest = lockstep3d::Check::is_due(step).then(|| runner.simulation().save()).transpose()?;
            let digest = digest.map(|saved| BASE64_STANDARD.encode(saved.digest()));
            steps.push(json!([step, check.checksum, check.state, digest]));
        }
        let game = runner.simulation();
        let saved = self.to.and_then(|_| game.save().ok()).map(|saved| BASE64_STANDARD.encode(saved.as_bytes()));
        Ok(json!({ "steps": steps, "saved": saved, "inspection": self.to.map(|_| game.inspect()) }))
    }
}
