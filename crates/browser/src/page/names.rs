//! The names that a page shows for its players.

use std::collections::{BTreeMap, BTreeSet};

use lockstep_core::PlayerId;

/// Gives each player a name of their own, by numbering those who share one. `wanted` is in ascending
/// id, so every page gets the same result, and whoever came first keeps the plain name.
pub(super) fn distinct(wanted: &[(PlayerId, &str)]) -> Vec<String> {
    let mut taken = BTreeSet::new();
    let mut last_numbers = BTreeMap::new();
    let name_of = |(player, name): &(PlayerId, &str)| {
        let name = name.trim();
        let plain = if name.is_empty() { format!("Player {}", u64::from(player.get()) + 1) } else { name.to_owned() };
        let number = last_numbers.entry(plain.to_ascii_lowercase()).or_insert(1);
        let mut name = plain.clone();
        while !taken.insert(name.to_ascii_lowercase()) {
            *number += 1;
            name = format!("{plain} {number}");
        }
        name
    };
    wanted.iter().map(name_of).collect()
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
