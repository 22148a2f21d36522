use std::sync::Arc;

use rustls::crypto::{CryptoProvider, ring};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};

use super::TransportError;

/// The certificates in a PEM file's bytes.
pub(super) fn roots_from_pem(pem: &[u8]) -> Result<RootCertStore, TransportError> {
    let text = lockstep_core::decode_text(pem).map_err(unreadable)?;
    let mut roots = RootCertStore::empty();
    for certificate in CertificateDer::pem_slice_iter(text.as_bytes()) {
        roots.add(certificate.map_err(unreadable)?).map_err(unreadable)?;
    }
    if roots.is_empty() {
        return Err(unreadable("there is no BEGIN CERTIFICATE line"));
    }
    Ok(roots)
}

fn unreadable(cause: impl std::fmt::Display) -> TransportError {
    TransportError::Tls(format!("the certificates to trust cannot be read as PEM: {cause}"))
}

/// Trusts the system's authorities and `extra`. Reading the former is too slow for a frame.
pub(super) fn client_config(mut extra: RootCertStore) -> Result<Arc<ClientConfig>, TransportError> {
    extra.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    if extra.is_empty() {
        return Err(TransportError::Tls("this system has no root certificates".into()));
    }
    // Left to choose, rustls panics in a program that links two providers. ring is deprecated for
    // lacking post-quantum key exchange, but builds anywhere; a program may install another.
    #[allow(deprecated)]
    let provider = CryptoProvider::get_default().cloned().unwrap_or_else(|| ring::default_provider().into());
    let builder = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(|error| TransportError::Tls(error.to_string()))?;
    Ok(Arc::new(builder.with_root_certificates(extra).with_no_client_auth()))
}
