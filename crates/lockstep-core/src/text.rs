use std::borrow::Cow;

/// Bytes that are not text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("this is not {encoding} text, from byte {offset} on; save it as UTF-8")]
pub struct TextError {
    encoding: &'static str,
    offset: usize,
}

/// Reads a file that starts with an ASCII character, as JSON and links do, however an editor saved
/// it: UTF-8 or UTF-16 of either byte order, with or without a byte-order mark.
#[doc(hidden)]
pub fn decode_text(bytes: &[u8]) -> Result<Cow<'_, str>, TextError> {
    let unit: fn([u8; 2]) -> u16 = match bytes {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => u16::from_be_bytes,
        _ => {
            let text = str::from_utf8(bytes);
            let text = text.map_err(|error| TextError { encoding: "UTF-8", offset: error.valid_up_to() })?;
            return Ok(text.trim_start_matches('\u{feff}').into());
        }
    };
    let (pairs, odd_byte) = bytes.as_chunks();
    let text: String = char::decode_utf16(pairs.iter().copied().map(unit)).map_while(Result::ok).collect();
    let offset = text.encode_utf16().count() * 2;
    if offset < pairs.len() * 2 || !odd_byte.is_empty() {
        return Err(TextError { encoding: "UTF-16", offset });
    }
    Ok(text.trim_start_matches('\u{feff}').to_owned().into())
}

/// False for a character that could drive a terminal, break a line, or reorder the text around it.
#[doc(hidden)]
pub fn is_printable(letter: char) -> bool {
    let is_direction =
        matches!(letter, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    !(letter.is_control() || is_direction || matches!(letter, '\u{2028}' | '\u{2029}'))
}

/// A stranger's text, with U+FFFD for each character that is not [printable](is_printable).
#[doc(hidden)]
pub fn printable(text: &str) -> String {
    text.replace(|letter| !is_printable(letter), "\u{fffd}")
}

/// Blanks the `.0` of each whole number in JSON, as some writers give one to steps and ids too.
/// Every value, line and column stays as it was.
pub(crate) fn without_zero_fractions(json: &str) -> Vec<u8> {
    let (mut bytes, mut at, mut in_string) = (json.as_bytes().to_vec(), 0, false);
    while let Some(byte) = bytes.get(at) {
        match byte {
            b'\\' => at += 1,
            b'"' => in_string = !in_string,
            b'.' if !in_string && at > 0 && bytes[at - 1].is_ascii_digit() => {
                let end = at + 1 + bytes[at + 1..].iter().take_while(|digit| **digit == b'0').count();
                if end > at + 1 && bytes.get(end).is_some_and(|next| b",]} \t\r\n".contains(next)) {
                    bytes[at..end].fill(b' ');
                }
            }
            _ => {}
        }
        at += 1;
    }
    bytes
}

#[test]
fn only_whole_numbers_lose_their_point() {
    let blanked = without_zero_fractions(r#"[30.0, -0.00, 1.05, 2.0e3, "\"4.0,", 5.,6.0]"#);
    assert_eq!(blanked, br#"[30  , -0   , 1.05, 2.0e3, "\"4.0,", 5.,6  ]"#);
    let numbers: [f64; 2] = serde_json::from_slice(&without_zero_fractions("[-0.0, 9007199254740993.0]")).unwrap();
    assert_eq!(numbers.map(f64::to_bits), [-0.0, 9_007_199_254_740_992.0].map(f64::to_bits));
}
