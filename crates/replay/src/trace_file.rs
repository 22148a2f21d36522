//! A trace as a file, to compare with another machine's.

use lockstep_core::Trace;

use crate::SideFileError;
use crate::limits::MAX_TRACE_BYTES;
use crate::side_file::FileKind;

/// It has tens of megabytes of floats, on which a higher level spends seconds to save little.
const TRACE: FileKind =
    FileKind { name: "trace", magic: b"\x89LST", max_bytes: MAX_TRACE_BYTES, expansion: 1, deflate_level: 1 };

/// A trace file's content.
///
/// # Errors
///
/// It refuses more than [`MAX_TRACE_BYTES`].
pub fn trace_to_bytes(trace: &Trace) -> Result<Vec<u8>, SideFileError> {
    TRACE.write(trace)
}

/// Reads what [`trace_to_bytes`] wrote.
///
/// # Errors
///
/// It refuses another kind of file, and one that is damaged, too large or from a later release.
pub fn parse_trace(bytes: impl AsRef<[u8]>) -> Result<Trace, SideFileError> {
    TRACE.read(bytes.as_ref())
}
