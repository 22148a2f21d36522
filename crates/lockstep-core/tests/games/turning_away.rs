use lockstep_core::*;
use lockstep_physics_api::Assets;
use lockstep_physics_api::testing::Marbles;
use serde::{Deserialize, Serialize};

const ANN: PlayerId = PlayerId::FIRST;
const BEN: PlayerId = PlayerId::new(1);

/// It lists the calls that it has had, and any input shuts its door.
#[derive(Clone, Serialize, Deserialize)]
struct Club(Vec<String>);

impl Game for Club {
    const ID: GameId = GameId::new("club", 1);
    const HEARS_SUBJECTS: bool = true;
    type Setup = ();
    type Input = ();
    type Outcome = ();
    type Effect = ();

    fn start((): &(), _: &mut Context<Self>) -> Result<Self, Refusal> {
        Ok(Self(Vec::new()))
    }

    fn takes_joins(&self) -> Result<(), Refusal> {
        if self.0.iter().any(|call| call.starts_with("input")) { Err(Refusal::new("we are shut")) } else { Ok(()) }
    }

    fn join(&mut self, player: PlayerId, _: &[u8], _: &mut Context<Self>) -> Result<(), Refusal> {
        self.0.push(format!("join {player}"));
        Ok(())
    }

    fn identify(&mut self, player: PlayerId, subject: &str, cx: &mut Context<Self>) -> Result<(), Refusal> {
        if subject != "member" {
            cx.turn_away(player, Refusal::new("members only"));
        }
        Ok(())
    }

    fn input(&mut self, player: PlayerId, (): &(), _: &mut Context<Self>) -> Result<(), Refusal> {
        self.0.push(format!("input {player}"));
        Ok(())
    }

    fn leave(&mut self, player: PlayerId, _: &mut Context<Self>) -> Result<(), Refusal> {
        self.0.push(format!("leave {player}"));
        Ok(())
    }
}

fn new_club() -> Simulation<Club, Marbles> {
    Simulation::start(&Config::new(()), &Assets::new()).unwrap()
}

fn step(club: &mut Simulation<Club, Marbles>, entries: &[Entry<()>]) -> Vec<NoticeKind<(), ()>> {
    let mut notices = Vec::new();
    club.advance(entries, &mut notices);
    notices.into_iter().map(|notice| notice.kind).collect()
}

#[test]
fn a_join_that_the_rules_do_not_take_is_refused_and_that_players_later_entries_are_ignored() {
    let mut club = new_club();
    step(&mut club, &[Entry::join(ANN, []), Entry::input(ANN, ())]);

    let refused = NoticeKind::Refused(BEN, Refusal::new("we are shut"));
    assert_eq!(step(&mut club, &[Entry::join(BEN, []), Entry::subject(BEN, "member")]), [refused]);
    assert!(club.turned_away().eq([(BEN, "we are shut")]));
    assert_eq!(step(&mut club, &[Entry::input(BEN, ()), Entry::leave(BEN)]), []);
    assert_eq!((club.turned_away().count(), club.players().count()), (0, 1));
    assert_eq!(club.game().0, ["join 0", "input 0"]);
}

#[test]
fn a_player_who_is_put_out_has_left_and_a_saved_game_of_version_3_keeps_the_cause() {
    let (mut club, mut restored) = (new_club(), new_club());
    let notices = step(&mut club, &[Entry::join(ANN, []), Entry::subject(ANN, "stranger")]);
    assert_eq!(
        (notices, &club.game().0[..]),
        (vec![NoticeKind::Joined(ANN), NoticeKind::Left(ANN)], &["join 0".into()][..])
    );

    let fixture = SavedState::from_bytes(include_bytes!("fixtures/turned-away.saved")).unwrap();
    restored.restore(&fixture).unwrap();
    assert!(restored.turned_away().eq([(ANN, "members only")]));
    assert_eq!((club.save().unwrap(), restored.check()), (fixture, club.check()));
}
