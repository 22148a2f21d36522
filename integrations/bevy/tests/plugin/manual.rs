#[test]
fn the_manual_shows_the_program_that_is_built_as_an_example() {
    let [manual, program] = [include_str!("../../../../docs/bevy.md"), include_str!("../../tabletop/examples/drop.rs")];
    assert!(manual.contains(program), "docs/bevy.md and tabletop/examples/drop.rs differ");
}
