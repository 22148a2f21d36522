use std::fmt;
use std::panic::AssertUnwindSafe;

use crate::{AssetId, Identity, Incompatible, edition};

const MAGIC: &[u8; 4] = b"LSPS";
const DIGEST_AT: usize = MAGIC.len() + 1;
const CONTENT_AT: usize = DIGEST_AT + blake3::OUT_LEN;

/// A whole world as bytes: a magic, a version, a digest, the backend's identity, and its state.
///
/// The digest finds damage, not malice. An engine trusts the state that it is given, so restore
/// only your own snapshots, or one that peers have confirmed by its digest.
#[derive(Clone, PartialEq, Eq)]
pub struct Snapshot(Vec<u8>);

/// Why a snapshot was not taken or not restored. The world is as it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SnapshotError {
    /// The engine cannot save some edits until a step has taken them in.
    #[error("the world has edits that a snapshot would lose; take a step first, or clone the world")]
    EditsPending,
    /// The bytes do not start as a snapshot does.
    #[error("this is not a Lockstep snapshot")]
    NotASnapshot,
    /// A later release wrote it.
    #[error("this snapshot has format version {0}, which this release cannot read")]
    UnknownVersion(u8),
    /// It was cut short or changed.
    #[error("this snapshot is damaged: it was cut short or changed")]
    Damaged,
    /// Another build made it.
    #[error("this snapshot is from another build: {0}")]
    Incompatible(#[from] Incompatible),
    /// The world that it is restored into lacks an asset.
    #[error("this snapshot needs asset {0}, which is missing")]
    MissingAsset(AssetId),
}

/// A snapshot that is written a part at a time.
#[doc(hidden)]
pub enum PendingSnapshot {
    Done(Result<Snapshot, SnapshotError>),
    /// Each call does about this share of all the work, and the last gives the snapshot. The wrapper
    /// keeps what holds it `UnwindSafe`, as a peer is.
    Writing(AssertUnwindSafe<Box<WriteShare>>),
}

type WriteShare = dyn FnMut(f64) -> Option<Snapshot> + Send + Sync;

impl Snapshot {
    /// For backends: wraps the state that `write` appends.
    pub fn seal(identity: &Identity, write: impl FnOnce(Vec<u8>) -> Vec<u8>) -> Self {
        let mut bytes = [MAGIC.as_slice(), &[version_for(identity)], &[0; blake3::OUT_LEN]].concat();
        bytes = write(postcard::to_extend(identity, bytes).expect("an identity is plain data"));
        let digest = blake3::hash(&bytes[CONTENT_AT..]);
        bytes[DIGEST_AT..CONTENT_AT].copy_from_slice(digest.as_bytes());
        Self(bytes)
    }

    /// For backends: the state, if a build with this identity made it.
    pub fn open(&self, identity: &Identity) -> Result<&[u8], SnapshotError> {
        let (needed, state) = postcard::take_from_bytes(&self.0[CONTENT_AT..]).map_err(|_| SnapshotError::Damaged)?;
        identity.require(&needed)?;
        Ok(state)
    }

    /// Checks the magic, the version and the digest.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Result<Self, SnapshotError> {
        let bytes = bytes.into();
        let version = *bytes.strip_prefix(MAGIC).ok_or(SnapshotError::NotASnapshot)?.first().unwrap_or(&1);
        if !(edition::FIRST..=edition::NEWEST).contains(&version.into()) {
            return Err(SnapshotError::UnknownVersion(version));
        }
        let content = bytes.get(CONTENT_AT..).ok_or(SnapshotError::Damaged)?;
        if blake3::hash(content) != bytes[DIGEST_AT..CONTENT_AT] {
            return Err(SnapshotError::Damaged);
        }
        // The digest does not cover the version.
        match postcard::take_from_bytes(content).map_or(1, |(identity, _)| version_for(&identity)) {
            expected if expected == version => Ok(Self(bytes)),
            _ => Err(SnapshotError::UnknownVersion(version)),
        }
    }

    /// The [edition](crate::WorldDesc::edition) of the world in it.
    pub fn edition(&self) -> u32 {
        self.0[MAGIC.len()].into()
    }

    /// The bytes to store or send.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// The bytes to store or send.
    pub fn into_bytes(self) -> Vec<u8> {
        self.0
    }

    /// Its BLAKE3 digest. On a deterministic build, equal worlds have equal digests.
    pub fn digest(&self) -> [u8; 32] {
        std::array::from_fn(|index| self.0[DIGEST_AT + index])
    }
}

/// Each edition has a version of the format, with its own number.
fn version_for(identity: &Identity) -> u8 {
    if identity.revision == edition::NEWEST { edition::NEWEST as u8 } else { edition::FIRST as u8 }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Snapshot({} bytes, {})", self.0.len(), blake3::Hash::from(self.digest()))
    }
}
