//! The names that a page shows for its players.

use lockstep_core::PlayerId;

/// Gives each player a name of their own, by numbering those who share one. `wanted` is in ascending
/// id, so every page gets the same result, and whoever came first keeps the plain name.
pub(super) fn distinct(wanted: &[(PlayerId, &str)]) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for (player, name) in wanted {
        let name = name.trim();
        let plain = if name.is_empty() { format!("Player {}", u64::from(player.get()) + 1) } else { name.to_owned() };
        let (mut name, mut number) = (plain.clone(), 1);
        while names.iter().any(|taken| taken.eq_ignore_ascii_case(&name)) {
            number += 1;
            name = format!("{plain} {number}");
        }
        names.push(name);
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_players_show_the_same_name() {
        let wanted = ["Otter", "Otter 2", " otter", "", "Player 4", "Otter"];
        let wanted: Vec<_> = (0..).map(PlayerId::new).zip(wanted).collect();
        assert_eq!(distinct(&wanted), ["Otter", "Otter 2", "otter 3", "Player 4", "Player 4 2", "Otter 4"]);
    }
}
