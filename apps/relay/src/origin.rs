use std::fmt;
use std::str::FromStr;

use axum::http::Uri;

/// A site, as a browser names it in the `Origin` header: `https://play.example`.
///
/// Case, a default port and a closing slash make no difference.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin(String);

/// Text that is not an [`Origin`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not an origin; give a scheme and a host with no path or wildcard, as in https://play.example")]
pub struct OriginError(String);

impl FromStr for Origin {
    type Err = OriginError;

    fn from_str(text: &str) -> Result<Self, OriginError> {
        normalise(text).map(Self).ok_or_else(|| OriginError(text.to_owned()))
    }
}

fn normalise(text: &str) -> Option<String> {
    let uri: Uri = text.trim().to_ascii_lowercase().parse().ok()?;
    let scheme = uri.scheme_str()?;
    let authority = uri.authority()?.as_str();
    if uri.path() != "/" || uri.query().is_some() || authority.contains(['*', '@']) {
        return None;
    }
    let without_default_port = match scheme {
        "http" => authority.strip_suffix(":80"),
        "https" => authority.strip_suffix(":443"),
        _ => None,
    };
    Some(format!("{scheme}://{}", without_default_port.unwrap_or(authority)))
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}
