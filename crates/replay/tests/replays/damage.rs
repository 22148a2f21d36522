use lockstep_core::{Config, Context, Game, GameId, PlayerId, Random, Record, Refusal, SceneGame};
use lockstep_physics_api::testing::Marbles;
use lockstep_physics_api::{AssetId, BodyDesc, PhysicsBackend, WorldDesc};
use lockstep_replay::limits::MAX_BYTES;
use lockstep_replay::{Error, Replay, to_bytes, to_link};
use serde::{Deserialize, Serialize};

use crate::game::*;

/// Makes files by docs/formats.md, with sound digests around any content.
struct Forger(Vec<u8>);

impl Forger {
    fn new(version: u8) -> Self {
        Self([b"\x89LSR".as_slice(), &[version]].concat())
    }

    fn digest(mut self, length: usize) -> Self {
        let digest = blake3::hash(&self.0);
        self.0.extend(&digest.as_bytes()[..length]);
        self
    }

    fn head(mut self, flags: u8, length: u32) -> Self {
        self.0.extend([flags].into_iter().chain(length.to_le_bytes()));
        self.digest(3)
    }

    fn chunk(self, flags: u8, stored: &[u8]) -> Self {
        let mut file = self.head(flags, stored.len() as u32);
        file.0.extend(stored);
        file.digest(8)
    }

    fn header(self, game: GameId, setup: &[u8]) -> Self {
        self.chunk(0, &plain(&(game, Marbles::identity(), 60_u32, 0_u64, Vec::<AssetId>::new(), setup)))
    }

    fn drops(version: u8) -> Self {
        Self::new(version).header(Drops::ID, &[3])
    }

    /// A last stretch with no metadata, entries, checks or outcomes.
    fn end(self, steps: u64) -> Vec<u8> {
        self.chunk(2, &plain(&(steps, [0_u8; 4]))).0
    }
}

fn plain(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).unwrap()
}

fn refusal(source: impl AsRef<[u8]>) -> String {
    parse(source).unwrap_err().to_string()
}

#[test]
fn a_file_made_by_the_documented_layout_is_read() {
    let record = parse(Forger::drops(1).end(90)).unwrap();
    assert_eq!((record.steps, *record.config.setup), (90, 3));
}

#[test]
fn any_flipped_bit_is_found_and_not_taken_for_something_else() {
    let bytes = to_bytes(&random_game(4, 700)).unwrap();
    for bit in 0..bytes.len() * 8 {
        let mut damaged = bytes.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        let error = parse(damaged).unwrap_err();
        let is_named = matches!((bit / 8, &error), (..4, Error::NotAReplay(_)) | (4.., Error::Damaged(_)));
        assert!(is_named, "bit {bit}: {error}");
    }
}

#[test]
fn a_file_that_is_cut_anywhere_says_so_and_gives_up_its_whole_chunks() {
    let entries = random_entries(6, 1_300);
    let record = |steps| record_of(&config(), &entries, steps, |_, _| {});
    let (bytes, prefixes) = (to_bytes(&record(1_300)).unwrap(), [0, 600, 1_200].map(record));
    let mut recovered = std::collections::BTreeSet::new();
    for length in 1..bytes.len() {
        let error = refusal(&bytes[..length]);
        assert!(error.contains("cut short") && error.contains("unfinished"), "{length}: {error}");
        if let Ok((replay, Some(Error::Unfinished { whole_steps }))) = Replay::recover(&bytes[..length]) {
            assert_same(&replay.record().unwrap(), &prefixes[whole_steps as usize / 600]);
            recovered.insert(whole_steps);
        }
    }
    assert!(recovered.into_iter().eq([0, 600, 1_200]));
}

#[test]
fn recovery_stops_at_a_damaged_chunk() {
    let mut bytes = to_bytes(&random_game(6, 1_300)).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    let (replay, fault) = Replay::recover(bytes).unwrap();
    assert!(matches!((replay.steps(), fault), (1_200, Some(Error::Damaged(_)))));
}

#[test]
fn a_link_that_is_cut_anywhere_is_refused() {
    let link = to_link(&short_game()).unwrap();
    for length in "#replay=iU".len()..link.len() {
        assert!(refusal(&link[..length]).contains("cut short"), "{length}");
    }
}

#[test]
fn bytes_after_the_end_are_refused() {
    let bytes = [to_bytes(&short_game()).unwrap(), vec![0]].concat();
    assert!(refusal(bytes).contains("there is more after its end"));
}

#[test]
fn a_later_format_is_incompatible_and_its_summary_is_read_if_it_can_be() {
    let readable = Forger::drops(200).end(90);
    assert_eq!(Replay::parse(&readable).unwrap().steps(), 90);
    for bytes in [readable, Forger::new(200).chunk(0x40, b"something new").0] {
        let error = parse(bytes).unwrap_err();
        assert!(matches!(error, Error::LaterFormat(200)) && error.is_incompatible(), "{error}");
    }
}

#[test]
fn huge_numbers_are_refused_by_name() {
    assert!(refusal(Forger::drops(1).head(2, u32::MAX).0).contains("too large: the limit is 134217728 bytes"));
    assert_eq!(refusal(Forger::drops(1).end(1 << 60)), "steps: the limit is 50000000 steps, not 1152921504606846976");
    let endless_list = plain(&(60_u64, 0_u8, 1_u64 << 30));
    assert!(refusal(Forger::drops(1).chunk(2, &endless_list).0).contains("a length that runs past its end"));
    let far_leave = plain(&(60_u64, 0_u8, vec![(1_u64 << 60, 0_u32, 2_u8)], [0_u8; 2]));
    assert!(refusal(Forger::drops(1).chunk(2, &far_leave).0).contains("the replay ends at step 60"));
    assert!(refusal(vec![0; MAX_BYTES + 1]).contains("too large"));
}

#[test]
fn a_decompression_bomb_is_refused_in_one_chunk_or_many() {
    let deflate = |content: &[u8]| miniz_oxide::deflate::compress_to_vec(content, 6);
    let titled = plain(&(0_u64, Some(vec![("title", "a".repeat(60_000))]), [0_u8; 3]));
    let many = (0..20).fold(Forger::drops(1), |file, _| file.chunk(1, &deflate(&titled))).end(0);
    for bomb in [Forger::drops(1).chunk(3, &deflate(&vec![0; 2 << 20])).0, many] {
        let error = Replay::parse_within(bomb, 1 << 20).unwrap_err().to_string();
        assert_eq!(error, "this replay is too large: the limit is 1048576 bytes once decompressed");
    }
}

#[test]
fn a_small_setup_cannot_take_much_memory() {
    let world = WorldDesc::new().bodies(vec![BodyDesc::dynamic(0); 30_000]);
    let bytes = to_bytes(&Record::<SceneGame>::new(Marbles::identity().clone(), Config::new(world))).unwrap();
    let error = Replay::parse_within(bytes, 100_000).unwrap().record::<SceneGame>().unwrap_err();
    assert_eq!(error.to_string(), "this replay is too large: the limit is 400000 bytes of memory once read");
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Tree {
    Branch(Box<Tree>),
    Leaves(Vec<()>),
}

impl Game for Tree {
    const ID: GameId = GameId::new("tree", 1);
    type Setup = Self;
    type Input = ();
    type Outcome = ();
    type Effect = ();

    fn start(tree: &Self, _: &mut Context<Self>) -> Result<Self, Refusal> {
        Ok(tree.clone())
    }

    fn input(&mut self, _: PlayerId, (): &(), _: &mut Context<Self>) -> Result<(), Refusal> {
        Ok(())
    }
}

#[test]
fn a_games_own_types_cannot_be_made_to_overflow_the_stack_or_to_spin() {
    let read =
        |setup: &[u8]| Replay::parse_within(Forger::new(1).header(Tree::ID, setup).end(0), 1 << 20)?.record::<Tree>();
    assert_eq!(*read(&[0, 1, 2]).unwrap().config.setup, Tree::Branch(Box::new(Tree::Leaves(vec![(); 2]))));
    assert!(read(&vec![0; 500_000]).unwrap_err().to_string().ends_with("128 levels of nesting"));
    assert!(read(&plain(&(1_u8, u32::MAX))).unwrap_err().to_string().ends_with("bytes of memory once read"));
}

#[test]
fn nonsense_under_sound_digests_never_panics() {
    let inputs = vec![(0_u64, 0_u32, 1_u8, vec![]), (5, 0, 0, plain(&Act::Drop { height: 2.0 })), (9, 0, 0, vec![3])];
    let stretch = plain(&(100_u64, 0_u8, inputs, vec![(60_u64, [1_u8; 16])], vec![(7_u64, plain(&(1_u32, 0.5)))]));
    let (mut random, mut accepted) = (Random::new(1), 0);
    for _ in 0..2_000 {
        let mut content = stretch.clone();
        for _ in 0..=random.below(3) {
            content[random.below(stretch.len() as u64) as usize] = (random.bits() as u8) >> random.below(8);
        }
        if let Ok(record) = parse(Forger::drops(1).chunk(2, &content).0) {
            assert_eq!(verify(&record).steps, record.steps);
            accepted += 1;
        }
    }
    assert!((100..1_900).contains(&accepted), "{accepted}");
}

#[test]
fn other_files_are_told_apart() {
    let others: [(&[u8], &str); 7] = [
        (b" \n", "it is empty"),
        (b"\x89PNG\r\n\x1a\n", "it has no replay's magic"),
        (b"https://example.com/#top", "has no `#replay=`"),
        (b"// a comment\n{\"format\": \"lockstep-replay\"}", "must start with `{`"),
        (b"#replay=", "there is nothing after"),
        (br#"{"steps": 60, "bodies": []}"#, "it looks like a scene"),
        (br#"{"name": "a package"}"#, "JSON of another kind"),
    ];
    for (bytes, cause) in others {
        assert!(refusal(bytes).starts_with("this is not a replay: ") && refusal(bytes).contains(cause), "{cause}");
    }
}
