/// Fresh entropy from the operating system or the browser, for a peer's secret or a sequencer.
///
/// # Panics
///
/// If the platform has no source of entropy.
pub fn secret() -> [u8; 32] {
    let mut secret = [0; 32];
    getrandom::fill(&mut secret).expect("the platform has a source of entropy");
    secret
}
