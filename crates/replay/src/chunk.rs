//! The framing of the binary form: a magic, a version, and chunks whose digests form a chain.

use std::borrow::Cow;

use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_with_limit};

use crate::Error;

pub(crate) type Magic = [u8; 4];

pub(crate) const MAGIC: &Magic = b"\x89LSR";
const DEFLATED: u8 = 1;
const LAST: u8 = 2;
/// The flags and the length. They have a digest of their own, so that a changed length is not
/// taken for a file that was cut short.
const HEAD: usize = 5;
const HEAD_DIGEST: usize = 3;
const DIGEST: usize = 8;
const DEFLATE_LEVEL: u8 = 9;

/// Whether `bytes` start with the magic, or were cut short within it.
pub(crate) fn has_magic(bytes: &[u8]) -> bool {
    !bytes.is_empty() && bytes.iter().zip(MAGIC).all(|(byte, magic)| byte == magic)
}

/// The length of the file that `bytes` start with, by its chunks' own lengths, if it has an end marker.
pub(crate) fn framed_length(bytes: &[u8]) -> Option<usize> {
    let mut end = MAGIC.len() + 1;
    loop {
        let [flags, length @ ..] = *bytes.get(end..)?.first_chunk::<HEAD>()?;
        end = end.checked_add(u32::from_le_bytes(length) as usize)?.checked_add(HEAD + HEAD_DIGEST + DIGEST)?;
        if flags & LAST != 0 {
            return Some(end);
        }
    }
}

/// Each digest is the start of the BLAKE3 hash of every byte of the file before it.
#[derive(Default)]
struct Chain(blake3::Hasher);

impl Chain {
    fn digest<const N: usize>(&mut self, bytes: &[u8]) -> [u8; N] {
        let mut digest = [0; N];
        self.0.update(bytes).finalize_xof().fill(&mut digest);
        self.0.update(&digest);
        digest
    }
}

pub(crate) struct ChunkWriter {
    chain: Chain,
    max_bytes: usize,
    pub(crate) deflate_level: u8,
    /// What the file takes so far, as it is or decompressed, whichever is more.
    size: usize,
    /// What has not been taken away to be written.
    pub(crate) bytes: Vec<u8>,
}

impl ChunkWriter {
    pub(crate) fn new(magic: &Magic, version: u8, max_bytes: usize) -> Self {
        let (mut chain, bytes) = (Chain::default(), [magic.as_slice(), &[version]].concat());
        chain.0.update(&bytes);
        Self { chain, max_bytes, deflate_level: DEFLATE_LEVEL, size: bytes.len(), bytes }
    }

    /// Adds a chunk, or refuses and changes nothing.
    pub(crate) fn push(&mut self, content: &[u8], is_last: bool) -> Result<(), Error> {
        let size = self.size + HEAD + HEAD_DIGEST + content.len() + DIGEST;
        Error::unless_within(size, self.max_bytes, "bytes")?;
        self.size = size;
        let deflated = miniz_oxide::deflate::compress_to_vec(content, self.deflate_level);
        let (flags, stored) = if deflated.len() < content.len() { (DEFLATED, &*deflated) } else { (0, content) };
        let mut head = [flags | if is_last { LAST } else { 0 }; HEAD];
        head[1..].copy_from_slice(&(stored.len() as u32).to_le_bytes());
        self.bytes.extend(head.into_iter().chain(self.chain.digest::<HEAD_DIGEST>(&head)));
        self.bytes.extend_from_slice(stored);
        self.bytes.extend(self.chain.digest::<DIGEST>(stored));
        Ok(())
    }
}

pub(crate) struct ChunkReader<'a> {
    chain: Chain,
    length: usize,
    rest: &'a [u8],
    max_bytes: usize,
    content_bytes: usize,
    ended: bool,
    /// The version byte, once a digest has vouched for it.
    version: Option<u8>,
    claimed_version: u8,
}

/// What comes next in a file.
pub(crate) enum Next<'a> {
    Chunk(Cow<'a, [u8]>),
    End,
    CutShort,
}

impl<'a> ChunkReader<'a> {
    pub(crate) fn new(bytes: &'a [u8], max_bytes: usize) -> Self {
        let (start, rest) = bytes.split_at(bytes.len().min(MAGIC.len() + 1));
        let mut chain = Chain::default();
        chain.0.update(start);
        let (length, claimed_version) = (bytes.len(), start.last().copied().unwrap_or_default());
        Self { chain, length, rest, max_bytes, content_bytes: 0, ended: false, version: None, claimed_version }
    }

    pub(crate) fn version(&self) -> Option<u8> {
        self.version
    }

    pub(crate) fn next(&mut self) -> Result<Next<'a>, Error> {
        let offset = self.length - self.rest.len();
        let damaged = |fault: &str| Error::Damaged(format!("the chunk at byte {offset} {fault}"));
        if self.ended {
            let trailing = || Error::Damaged(format!("there is more after its end, at byte {offset}"));
            return self.rest.is_empty().then_some(Next::End).ok_or_else(trailing);
        }
        let Some((head, digest)) = self.take(HEAD, HEAD_DIGEST) else { return Ok(Next::CutShort) };
        if self.chain.digest::<HEAD_DIGEST>(head) != digest {
            let version = self.claimed_version;
            return Err(match self.version {
                None => Error::Damaged(format!("its version ({version}) or its first length fails the digest")),
                Some(_) => damaged("has a length that fails its digest"),
            });
        }
        self.version = Some(self.claimed_version);
        let (flags, length) = (head[0], u32::from_le_bytes([head[1], head[2], head[3], head[4]]) as usize);
        if flags & !(DEFLATED | LAST) != 0 {
            return Err(damaged("has unknown flags"));
        }
        Error::unless_within(length, self.max_bytes, "bytes")?;
        let Some((stored, digest)) = self.take(length, DIGEST) else { return Ok(Next::CutShort) };
        if self.chain.digest::<DIGEST>(stored) != digest {
            return Err(damaged("fails its digest"));
        }
        let too_large = Error::TooLarge { what: "bytes once decompressed", limit: self.max_bytes as u64 };
        let room = self.max_bytes - self.content_bytes;
        let content = match (flags & DEFLATED != 0).then(|| decompress_to_vec_with_limit(stored, room)) {
            None if stored.len() <= room => Cow::Borrowed(stored),
            Some(Ok(content)) => Cow::Owned(content),
            Some(Err(error)) if error.status != TINFLStatus::HasMoreOutput => return Err(damaged("does not inflate")),
            _ => return Err(too_large),
        };
        self.content_bytes += content.len();
        self.ended = flags & LAST != 0;
        Ok(Next::Chunk(content))
    }

    fn take(&mut self, length: usize, digest_length: usize) -> Option<(&'a [u8], &'a [u8])> {
        let (taken, rest) = self.rest.split_at_checked(length + digest_length)?;
        self.rest = rest;
        Some(taken.split_at(length))
    }
}
