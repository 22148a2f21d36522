use lockstep_core::{Budget, Config, Game, NoticeKind, Step};
use lockstep_physics_api::{Assets, PhysicsBackend};

use crate::limits::CLAIM_BYTES;
use crate::value::same_bits;
use crate::{Error, Playback, Replay, Verdict};

/// Works out the score of a stranger's replay, on a server.
///
/// It believes only the entries. It shows that they lead to the outcomes, not that a person made them.
#[doc(alias = "verifier")]
pub struct Referee<G: Game> {
    expected: Config<G>,
    max_steps: Step,
    max_bytes: usize,
    assets: Assets,
    budget: Option<Budget>,
}

/// What a [`Referee`] found.
#[non_exhaustive]
pub struct Ruling<G: Game> {
    /// The outcomes of replaying it, with their steps, whatever it claims.
    pub outcomes: Vec<(Step, G::Outcome)>,
    /// Whether the game finished.
    pub finished: bool,
    /// The game's state at the end.
    pub game: G,
    /// How many players joined. A board for solo play should insist on one.
    pub players: usize,
    /// Whether the replay's own checks and outcomes were true.
    pub verdict: Verdict,
}

impl<G: Game> Referee<G> {
    /// Takes games of at most `max_steps` that start from the `expected` setup, seed and rate.
    pub fn new(expected: &Config<G>, max_steps: Step) -> Self {
        Self { expected: expected.clone(), max_steps, max_bytes: CLAIM_BYTES, assets: Assets::new(), budget: None }
    }

    /// Sets the most bytes that a replay may have, compressed or not; [`CLAIM_BYTES`] by default.
    #[must_use]
    pub fn max_bytes(self, max_bytes: usize) -> Self {
        Self { max_bytes, ..self }
    }

    /// Holds each replay to `budget`, as [`Playback::set_budget`] does. With none, a few inputs that
    /// crowd many bodies together can keep it busy for minutes.
    #[must_use]
    pub fn budget(self, budget: Budget) -> Self {
        Self { budget: Some(budget), ..self }
    }

    /// Supplies the assets that the game names. A replay plays with only those that it names itself,
    /// so where leaving one out could help a player, compare [`Replay::assets`] first.
    #[must_use]
    pub fn assets(self, assets: Assets) -> Self {
        Self { assets, ..self }
    }

    /// Replays a file's bytes or a link. What is past a limit is refused before any step is taken, and
    /// what is over the budget before the step that would pass it.
    pub fn judge<B: PhysicsBackend>(&self, replay: impl AsRef<[u8]>) -> Result<Ruling<G>, Error> {
        let mut record = Replay::parse_within(replay, self.max_bytes)?.record::<G>()?;
        let (claimed, expected) = (&record.config, &self.expected);
        let parts = [
            ("setup", same_bits(&*claimed.setup, &*expected.setup)),
            ("seed", claimed.seed == expected.seed),
            ("rate", claimed.rate == expected.rate),
        ];
        if let Some((part, _)) = parts.into_iter().find(|(_, is_same)| !is_same) {
            return Err(Error::OtherConfig(part));
        }
        if record.steps > self.max_steps {
            return Err(Error::TooLarge { what: "steps", limit: self.max_steps });
        }
        record.config = expected.clone();
        let mut playback = Playback::<G, B>::with_assets(record, &self.assets)?;
        playback.set_keyframe_budget(0);
        if let Some(budget) = self.budget {
            playback.set_budget(budget);
        }
        let (mut outcomes, mut players) = (Vec::new(), 0);
        while !playback.is_at_end() {
            for notice in playback.advance(expected.rate.get().into()) {
                match &notice.kind {
                    NoticeKind::Outcome(outcome) => outcomes.push((notice.step, outcome.clone())),
                    NoticeKind::Joined(_) => players += 1,
                    _ => {}
                }
            }
            playback.require_budget()?;
        }
        let (end, verdict) = (playback.simulation(), playback.verdict().clone());
        Ok(Ruling { outcomes, finished: end.is_finished(), game: end.game().clone(), players, verdict })
    }
}
