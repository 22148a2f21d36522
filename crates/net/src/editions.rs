//! How a room says which edition of the physics it is in.
//!
//! A room's setup may start an earlier edition than a peer's own, so a hello cannot name just one.
//! Instead it lists a marker among its assets for each edition past the first, and a room lists the
//! marker of its own. A sequencer of any release then lets in just the peers that have it.

use lockstep_physics_api::{AssetId, Checksum, Identity, PhysicsBackend};

/// It sorts after every real asset, and before the marker of a room's abilities.
const PREFIX: [u8; 20] = *b"\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xffedition";

/// The marker of the edition that `identity` is in. The first has none.
pub(crate) fn marker(identity: &Identity) -> Option<AssetId> {
    let mut bytes = [0; 32];
    bytes[..20].copy_from_slice(&PREFIX);
    bytes[20..24].copy_from_slice(&identity.revision.to_be_bytes());
    bytes[24..].copy_from_slice(&identity.canary.to_bits().to_be_bytes());
    (identity.revision > 1).then_some(AssetId::from_bytes(bytes))
}

/// The markers up to `edition`, in ascending order. So the hello of a game in edition 1 is as it always was.
pub(crate) fn markers<B: PhysicsBackend>(edition: u32) -> impl Iterator<Item = AssetId> {
    (2..=edition).map_while(B::identity_in).filter_map(marker)
}

/// If `asset` is a marker: the identity that it stands for, in a build whose own is `first`.
pub(crate) fn identity_of(asset: AssetId, first: &Identity) -> Option<Identity> {
    let bytes = asset.to_bytes();
    let (edition, canary) = bytes.strip_prefix(&PREFIX)?.split_first_chunk()?;
    let mut identity = first.clone();
    identity.revision = u32::from_be_bytes(*edition);
    identity.canary = Checksum::from_bits(u64::from_be_bytes(canary.try_into().ok()?));
    Some(identity)
}
