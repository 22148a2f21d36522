use std::collections::BTreeMap;

use lockstep_browser::Export;
use lockstep_core::*;
use lockstep_physics_api::testing::Marbles;
use lockstep_physics_api::{AssetId, Vec3};
use serde::{Deserialize, Serialize};

macro_rules! data {
    ($($item:item)*) => { $(#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)] $item)* };
}

data! {
    struct Zoo {
        scores: BTreeMap<PlayerId, Vec<Option<u8>>>,
        #[serde(rename = "best-route")]
        route: Route,
        #[serde(skip)]
        cache: u8,
        assets: Vec<AssetId>,
        wrapped: (Wrapper<bool>, Wrapper<String>),
    }

    #[serde(rename_all = "snake_case")]
    enum Input {
        Wait,
        Aim(Vec3),
        Press { button: Button, held: bool },
        Pair(u8, char),
    }

    enum Button {
        Jump,
        Use(Tool),
    }

    enum Tool {
        Axe,
        Rope { length: f32 },
    }

    enum Route {
        End,
        Fork(Vec<Route>),
        Via(Box<Route>, Vec3),
    }

    struct Wrapper<T>(T);

    struct Picky {
        before: u8,
        asset: AssetId,
        between: u8,
        address: std::net::Ipv4Addr,
        after: u8,
    }
}

impl Game for Zoo {
    const ID: GameId = GameId::new("zoo", 1);
    type Setup = ();
    type Input = Input;
    type Outcome = [u8; 2];
    type Effect = Picky;

    fn start((): &(), _: &mut Context<Self>) -> Result<Self, Refusal> {
        Err(Refusal::new("only its types are used"))
    }

    fn input(&mut self, _: PlayerId, _: &Input, _: &mut Context<Self>) -> Result<(), Refusal> {
        Ok(())
    }
}

#[test]
fn nested_recursive_generic_and_picky_types_are_declared() {
    insta::assert_snapshot!(Export::<Zoo, Marbles>::new().typescript("zoo"));
}

#[test]
fn the_declarations_are_written_only_when_they_have_changed() {
    let folder = tempfile::tempdir().unwrap();
    let (export, path) = (Export::<Zoo, Marbles>::new(), folder.path().join("bindings/zoo.d.ts"));
    assert!(export.write_typescript("zoo", &path).unwrap());

    std::fs::write(&path, export.typescript("zoo").replace('\n', "\r\n")).unwrap();
    assert!(!export.write_typescript("zoo", &path).unwrap());
    assert!(export.looks(|tag| Some(tag > 0)).write_typescript("zoo", &path).unwrap());
    assert!(std::fs::read_to_string(&path).unwrap().contains("look: boolean;"));
}
