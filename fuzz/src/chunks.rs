//! The framing of a binary replay, written again from `docs/formats.md` so that any content can be sealed.

const START: &[u8] = b"\x89LSR\x01";
const DEFLATED: u8 = 1;
const LAST: u8 = 2;
const HEAD_DIGEST: usize = 3;
const DIGEST: usize = 8;
const MAX_CONTENT: usize = 1 << 16;

/// The content of each chunk that can be made out, whatever its digests say.
pub fn open(file: &[u8]) -> Vec<Vec<u8>> {
    let mut rest = file.get(START.len()..).unwrap_or_default();
    let next = || {
        let (&[flags, length @ ..], after) = rest.split_first_chunk::<5>()?;
        let (stored, after) = after.get(HEAD_DIGEST..)?.split_at_checked(u32::from_le_bytes(length) as usize)?;
        rest = after.get(DIGEST..)?;
        match flags & DEFLATED {
            0 => Some(stored.to_vec()),
            _ => miniz_oxide::inflate::decompress_to_vec_with_limit(stored, MAX_CONTENT).ok(),
        }
    };
    std::iter::from_fn(next).collect()
}

/// A finished file of these chunks, with true digests.
pub fn seal(chunks: &[Vec<u8>]) -> Vec<u8> {
    let mut file = START.to_vec();
    for (index, content) in chunks.iter().enumerate() {
        file.push(if index + 1 == chunks.len() { LAST } else { 0 });
        file.extend((content.len() as u32).to_le_bytes());
        file.extend(&blake3::hash(&file).as_bytes()[..HEAD_DIGEST]);
        file.extend(content);
        file.extend(&blake3::hash(&file).as_bytes()[..DIGEST]);
    }
    file
}
