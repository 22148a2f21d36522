//! Debug lines as a page gets them.

use super::*;

/// Each batch's name, and how many lines it has.
fn counts(page: &mut Page) -> Vec<(&'static str, usize)> {
    page.host.debug_lines().iter().map(|batch| (batch.kind.name(), batch.positions.len() / 6)).collect()
}

#[test]
fn each_kind_comes_once_and_in_order_whatever_the_order_of_the_bodies() {
    let mut page = open(json!({})).unwrap();
    page.settle();
    for (id, kind) in [(2, "dynamic"), (3, "fixed")] {
        let colliders = json!([{"shape": {"ball": {"radius": 0.5}}}]);
        let spawn = json!({"spawn": {"id": id, "kind": kind, "position": [5 * id, 9, 0], "colliders": colliders}});
        page.host.input(&spawn.to_string()).unwrap();
    }
    page.until(|page| page.host.bodies().len() == 4 * BODY_STRIDE);
    assert_eq!(counts(&mut page), [("fixed", 12 + 72), ("awake", 72), ("asleep", 72)]);
}

#[test]
fn a_batch_has_its_colour_and_both_ends_of_each_line() {
    let floor = open(json!({})).unwrap().host.debug_lines().remove(0);
    assert_eq!(floor.color(), 0x3d_dc84);
    assert_eq!(floor.positions[..6], [-99.0, -0.5, -99.0, 99.0, -0.5, -99.0]);
}
