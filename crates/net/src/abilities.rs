//! Additions to protocol 1, which the two ends of a connection use only if both have them.
//!
//! The hello has no room for an offer, and the first release treats any unknown message as fatal.
//! But it echoes a ping's stamp, so a reserved stamp carries the offer, and another the answer.

use lockstep_physics_api::AssetId;

/// The high halves of the reserved stamps. An ordinary stamp counts microseconds from 0.
const OFFER: u64 = 0xab11_0001;
const ANSWER: u64 = 0xab11_0002;
/// The start of a marker. It sorts after every real asset, as a room's list must stay sorted.
const MARKER_PREFIX: [u8; 28] = [0xff; 28];

/// A set of abilities. The bits are on the wire, and are frozen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Abilities(u32);

impl Abilities {
    pub(crate) const NONE: Self = Self(0);
    /// The messages `Hidden` and `Absences`, and the change `Presence` in a turn.
    pub(crate) const PRESENCE: Self = Self(1);
    /// A turn may hold inputs of a player who joins in that turn, as a solo game's first may.
    pub(crate) const INPUTS_WITH_JOIN: Self = Self(2);
    /// The message `Nickname`, in both directions.
    pub(crate) const NICKNAMES: Self = Self(4);
    /// The messages `RequestDatagrams` and `DatagramOffer`.
    pub(crate) const DATAGRAMS: Self = Self(8);
    /// The change `Subject` in a turn.
    pub(crate) const SUBJECTS: Self = Self(16);
    /// The messages of chat, of moderation and of an authority.
    pub(crate) const LOBBY: Self = Self(32);
    /// All that this release has.
    pub(crate) const ALL: Self = Self(63);

    pub(crate) fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(crate) fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub(crate) fn to_offer(self) -> u64 {
        OFFER << 32 | u64::from(self.0)
    }

    pub(crate) fn from_offer(stamp: u64) -> Option<Self> {
        (stamp >> 32 == OFFER).then_some(Self(stamp as u32))
    }

    pub(crate) fn to_answer(self) -> u64 {
        ANSWER << 32 | u64::from(self.0)
    }

    pub(crate) fn from_answer(stamp: u64) -> Option<Self> {
        (stamp >> 32 == ANSWER).then_some(Self(stamp as u32))
    }

    /// What a room lists among its assets to say that its turns need these. An end that does not
    /// know of markers finds an asset missing, and so refuses the room.
    pub(crate) fn to_marker(self) -> AssetId {
        let mut bytes = [0; 32];
        bytes[..28].copy_from_slice(&MARKER_PREFIX);
        bytes[28..].copy_from_slice(&self.0.to_be_bytes());
        AssetId::from_bytes(bytes)
    }

    pub(crate) fn from_marker(asset: AssetId) -> Option<Self> {
        let bytes = asset.to_bytes();
        let bits = bytes.strip_prefix(&MARKER_PREFIX)?.try_into().ok()?;
        Some(Self(u32::from_be_bytes(bits)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_echoed_offer_is_not_taken_for_an_answer() {
        let offer = Abilities::ALL.to_offer();
        assert_eq!(Abilities::from_offer(offer), Some(Abilities::ALL));
        assert_eq!(Abilities::from_answer(offer), None);
        assert_eq!(Abilities::from_answer(Abilities::PRESENCE.to_answer()), Some(Abilities::PRESENCE));
    }

    #[test]
    fn a_century_of_microseconds_is_an_ordinary_stamp() {
        assert_eq!(Abilities::from_offer(100 * 365 * 86_400 * 1_000_000), None);
    }

    #[test]
    fn only_a_marker_is_read_as_one() {
        assert_eq!(Abilities::from_marker(Abilities::PRESENCE.to_marker()), Some(Abilities::PRESENCE));
        assert_eq!(Abilities::from_marker(AssetId::from_bytes([0xfe; 32])), None);
    }
}
