use serde::{Deserialize, Serialize};

use crate::Reason;

const MAX_TEXT_BYTES: usize = 255;

/// Where a peer may open a path for datagrams. A sequencer's host makes one, and the peer's transport takes it.
// On the wire: its fields are frozen.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct DatagramOffer {
    host: String,
    port: u16,
    token: String,
    certificate_hash: [u8; 32],
}

impl DatagramOffer {
    /// `host` is as in a URL, or empty for the host that the peer's stream goes to. `token` is letters and
    /// digits, and tells whose the path is. `certificate_hash` is the SHA-256 of the server's certificate.
    pub fn new(host: &str, port: u16, token: &str, certificate_hash: [u8; 32]) -> Self {
        Self { host: host.to_owned(), port, token: token.to_owned(), certificate_hash }
    }

    /// The host to open the path to, unless it is the stream's.
    pub fn host(&self) -> Option<&str> {
        (!self.host.is_empty()).then_some(&self.host)
    }

    /// Its UDP port.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// The secret that opens the path, once.
    pub fn token(&self) -> &str {
        &self.token
    }

    /// The SHA-256 of the one certificate to accept.
    pub fn certificate_hash(&self) -> [u8; 32] {
        self.certificate_hash
    }

    /// Whether its text can go into a URL as it is.
    pub(crate) fn validate(&self) -> Result<(), Reason> {
        let is_plain = |text: &str, others: &[u8]| {
            text.len() <= MAX_TEXT_BYTES
                && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || others.contains(&byte))
        };
        if is_plain(&self.host, b".-_:[]") && is_plain(&self.token, b"") { Ok(()) } else { Err(Reason::Malformed) }
    }
}

/// It leaves the token out.
impl std::fmt::Debug for DatagramOffer {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("DatagramOffer").field("host", &self.host).field("port", &self.port).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_that_would_change_a_url_is_refused() {
        let is_valid = |host: &str, token: &str| DatagramOffer::new(host, 443, token, [0; 32]).validate().is_ok();
        assert!(["", "relay-1.example", "10.0.0.1", "[::1]"].iter().all(|host| is_valid(host, "0a")));
        assert!(["a/b", "a@b", "a#", "a\n", &"a".repeat(256)].iter().all(|host| !is_valid(host, "0a")));
        assert!(!is_valid("", "../a"));
    }
}
