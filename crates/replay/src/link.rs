//! `#replay=…`: either form in URL-safe base64.

use std::borrow::Cow;

use base64::Engine;
use base64::alphabet::URL_SAFE;
use base64::engine::{GeneralPurpose, general_purpose::NO_PAD};
use lockstep_core::decode_text;
use percent_encoding::percent_decode_str;
use serde::de::IgnoredAny;

use crate::limits::MAX_BYTES;
use crate::{Error, chunk, json};

const KEY: &str = "replay=";
/// How the binary form's magic and `{` start in base64, for a value that comes with no key.
const BARE_STARTS: [&str; 3] = ["iUxTU", "ew", "ey"];
/// A link that was cut short may end within a byte.
const BASE64: GeneralPurpose = GeneralPurpose::new(&URL_SAFE, NO_PAD.with_decode_allow_trailing_bits(true));

pub(crate) fn encode(bytes: &[u8]) -> Result<String, Error> {
    let link = format!("#{KEY}{}", BASE64.encode(bytes));
    Error::unless_within(link.len(), MAX_BYTES, "bytes").map(|()| link)
}

/// A link is ASCII, so the words around it may be in any encoding.
pub(crate) fn text_of(source: &[u8]) -> Result<Cow<'_, str>, Error> {
    let has_key = || source.windows(KEY.len()).any(|window| window == KEY.as_bytes());
    let text = decode_text(source).ok().or_else(|| has_key().then(|| String::from_utf8_lossy(source)));
    text.ok_or(Error::NotAReplay("it has no replay's magic, and is not text"))
}

/// The bytes in a link or its fragment, after whatever mail and chat programs did to it.
pub(crate) fn decode(text: &str) -> Result<Vec<u8>, Error> {
    let unquoted =
        text.split(['\n', '\r']).map(|line| line.trim_start_matches(|mark| mark == '>' || is_invisible(mark)));
    let mut text: String = unquoted.flat_map(str::chars).filter(|character| !is_invisible(*character)).collect();
    // A link that went through a redirection is escaped twice.
    for _ in 0..2 {
        text = percent_decode_str(&text).decode_utf8_lossy().replace(is_invisible, "");
    }
    if text.is_empty() {
        return Err(Error::NotAReplay("it is empty"));
    }
    let fragment = text.split_once('#').map_or(text.as_str(), |(_, fragment)| fragment);
    let bare = fragment.trim_start_matches(|mark: char| mark.is_ascii_punctuation());
    let value = match text.split_once(&format!("#{KEY}")).or(fragment.split_once(KEY)) {
        Some((_, value)) => value,
        None if BARE_STARTS.iter().any(|start| bare.starts_with(start)) => bare,
        None if text.contains(json::FORMAT) => return Err(Error::NotAReplay("the JSON form must start with `{`")),
        None => return Err(Error::NotAReplay("it is not in the binary or the JSON form, and has no `#replay=`")),
    };
    let digit = |byte: u8| match byte {
        b'+' | b'-' => Some(b'-'),
        b'/' | b'_' => Some(b'_'),
        _ => byte.is_ascii_alphanumeric().then_some(byte),
    };
    let mut digits: Vec<u8> = value.bytes().map_while(digit).collect();
    if digits.len() % 4 == 1 {
        digits.pop();
    }
    if digits.is_empty() {
        return Err(Error::NotAReplay("there is nothing after `replay=`"));
    }
    let mut bytes = BASE64.decode(digits).map_err(|error| Error::Damaged(error.to_string()))?;
    // A link may be wrapped over lines, so what follows it cannot be told from it but by where the replay ends.
    bytes.truncate(replay_length(&bytes).unwrap_or(bytes.len()));
    Ok(bytes)
}

fn replay_length(bytes: &[u8]) -> Option<usize> {
    if chunk::has_magic(bytes) {
        return chunk::framed_length(bytes);
    }
    let mut values = serde_json::Deserializer::from_slice(bytes).into_iter::<IgnoredAny>();
    values.next()?.ok().map(|_| values.byte_offset())
}

/// White space, the marks that programs put in a long word so that it can wrap, and Markdown's escape.
fn is_invisible(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\\' | '\u{ad}' | '\u{200b}' | '\u{2060}' | '\u{feff}')
}
