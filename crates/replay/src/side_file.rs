//! The files that go beside a replay, traces and ghosts: one postcard value in one chunk, under a magic of its own.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Error;
use crate::chunk::{ChunkReader, ChunkWriter, Magic, Next};
use crate::meter::Meter;

const VERSION: u8 = 1;

/// Why a trace or a ghost was not read or written. The first field says which it is.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SideFileError {
    /// The bytes are of another kind of file.
    #[error("this is not a {0}")]
    OtherKind(&'static str),
    /// It was cut short or changed.
    #[error("this {0} is damaged: {1}")]
    Damaged(&'static str, String),
    /// A later release wrote it.
    #[error("this {0} is incompatible: it needs a later release of Lockstep, which reads its version {1}")]
    LaterFormat(&'static str, u32),
    /// It has more than this many bytes, compressed or not, or would take several times that in memory.
    #[error("this {0} is too large: the limit is {1} bytes")]
    TooLarge(&'static str, usize),
}

pub(crate) struct FileKind {
    pub(crate) name: &'static str,
    pub(crate) magic: &'static Magic,
    pub(crate) max_bytes: usize,
    /// How many times the memory of a replay of its size it may take once read.
    pub(crate) expansion: usize,
    pub(crate) deflate_level: u8,
}

impl FileKind {
    pub(crate) fn write(&self, value: &impl Serialize) -> Result<Vec<u8>, SideFileError> {
        let mut chunks = ChunkWriter::new(self.magic, VERSION, self.max_bytes);
        chunks.deflate_level = self.deflate_level;
        let content = postcard::to_stdvec(value).expect("the stored types are plain data");
        chunks.push(&content, true).map_err(|error| self.explain(error))?;
        Ok(chunks.bytes)
    }

    pub(crate) fn read<T: DeserializeOwned>(&self, bytes: &[u8]) -> Result<T, SideFileError> {
        if !bytes.starts_with(self.magic) {
            return Err(SideFileError::OtherKind(self.name));
        }
        self.read_chunks(bytes).map_err(|error| self.explain(error))
    }

    fn read_chunks<T: DeserializeOwned>(&self, bytes: &[u8]) -> Result<T, Error> {
        let (mut chunks, meter) =
            (ChunkReader::new(bytes, self.max_bytes), Meter::new(self.max_bytes * self.expansion));
        let first = chunks.next();
        if let Some(version) = chunks.version().filter(|version| *version != VERSION) {
            return Err(Error::LaterFormat(version.into()));
        }
        let (Next::Chunk(content), Next::End) = (first?, chunks.next()?) else {
            return Err(Error::Damaged("it was cut short".into()));
        };
        match meter.postcard(&content) {
            Ok((value, [])) => Ok(value),
            _ => Err(meter.blame(Error::Damaged("its content makes no sense".into()))),
        }
    }

    fn explain(&self, error: Error) -> SideFileError {
        match error {
            Error::LaterFormat(version) => SideFileError::LaterFormat(self.name, version),
            Error::Damaged(cause) => SideFileError::Damaged(self.name, cause),
            _ => SideFileError::TooLarge(self.name, self.max_bytes),
        }
    }
}
