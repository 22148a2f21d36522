//! Which certificates the native client accepts, and what it says of the others.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::crypto::{CryptoProvider, ring};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

use super::TransportError;

/// The certificates to trust beside the system's.
#[derive(Clone, Default)]
pub(super) struct Trust(Vec<CertificateDer<'static>>);

impl Trust {
    /// Adds the certificates in a PEM file's bytes.
    pub(super) fn add_pem(&mut self, pem: &[u8]) -> Result<(), TransportError> {
        let text = lockstep_core::decode_text(pem).map_err(unreadable)?;
        let certificates: Vec<_> =
            CertificateDer::pem_slice_iter(text.as_bytes()).collect::<Result<_, _>>().map_err(unreadable)?;
        if certificates.is_empty() {
            return Err(unreadable("there is no BEGIN CERTIFICATE line"));
        }
        if certificates.iter().any(|certificate| webpki::anchor_from_trusted_cert(certificate).is_err()) {
            return Err(unreadable("one of them is damaged"));
        }
        self.0.extend(certificates);
        Ok(())
    }
}

fn unreadable(cause: impl std::fmt::Display) -> TransportError {
    TransportError::Tls(format!("the certificates to trust cannot be read as PEM: {cause}"))
}

/// It reads the system's certificates, which is too slow for a frame.
pub(super) fn client_config(extra: &Trust) -> Result<ClientConfig, TransportError> {
    let mut trusted = rustls_native_certs::load_native_certs().certs;
    trusted.extend(extra.0.iter().cloned());
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(trusted.iter().cloned());
    let provider = provider();
    let standard =
        WebPkiServerVerifier::builder_with_provider(roots.into(), Arc::clone(&provider)).build().map_err(|_| {
            TransportError::Tls("this system has no root certificates; install some, or set SSL_CERT_FILE".into())
        })?;
    let builder = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(|error| TransportError::Tls(error.to_string()))?;
    let verifier = Arc::new(Verifier { standard, trusted });
    Ok(builder.dangerous().with_custom_certificate_verifier(verifier).with_no_client_auth())
}

fn provider() -> Arc<CryptoProvider> {
    // Left to choose, rustls panics in a program that links two providers. ring is deprecated for
    // lacking post-quantum key exchange, but builds anywhere; a program may install another.
    #[allow(deprecated)]
    CryptoProvider::get_default().cloned().unwrap_or_else(|| ring::default_provider().into())
}

/// The standard checks, with one addition: a server may show one of the trusted certificates itself.
///
/// `openssl req -x509` marks its certificate as an authority's, which the standard checks never take from a server.
/// Such a certificate must still be in date and name the host, and the server must still prove that it has the key.
#[derive(Debug)]
struct Verifier {
    standard: Arc<WebPkiServerVerifier>,
    trusted: Vec<CertificateDer<'static>>,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match self.standard.verify_server_cert(certificate, intermediates, name, ocsp_response, now) {
            // The dates are checked before the chain is, so they have passed.
            Err(Error::InvalidCertificate(error)) if lacks_chain(&error) && self.trusted.contains(certificate) => {
                verify_server_name(&ParsedCertificate::try_from(certificate)?, name)?;
                Ok(ServerCertVerified::assertion())
            }
            result => result,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.standard.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.standard.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.standard.supported_verify_schemes()
    }
}

/// Whether a certificate was refused because no chain leads from it to a trusted authority.
fn lacks_chain(error: &CertificateError) -> bool {
    *error == CertificateError::UnknownIssuer || matches!(webpki_error(error), Some(webpki::Error::CaUsedAsEndEntity))
}

/// An error for which rustls has no variant of its own.
fn webpki_error(error: &CertificateError) -> Option<&webpki::Error> {
    let CertificateError::Other(other) = error else { return None };
    other.0.downcast_ref()
}

/// Says why a handshake failed, and what to do about it.
pub(super) fn explain(error: &Error) -> TransportError {
    TransportError::Tls(match error {
        Error::InvalidCertificate(error) => format!("invalid peer certificate: {}", explain_certificate(error)),
        Error::InvalidMessage(_) => "the server does not answer in TLS; if it has none, use ws://".into(),
        error => error.to_string(),
    })
}

fn explain_certificate(error: &CertificateError) -> String {
    use CertificateError::*;
    match error {
        _ if lacks_chain(error) => "no trusted authority has signed it; if it is your own, trust its PEM file, \
            with `--trust FILE` or `WebSocket::trust`"
            .into(),
        NotValidForNameContext { expected, presented } => {
            // webpki gives each name as `DnsName("a.example")` or `IpAddress(10.0.0.1)`.
            let names = presented.iter().filter_map(|name| name.split_once('(')?.1.strip_suffix(')'));
            let names: Vec<_> = names.map(|name| name.trim_matches('"').escape_debug().to_string()).collect();
            let holds = match names.as_slice() {
                [] => "it names no host (its CN does not count)".into(),
                names => format!("it is for {}", names.join(", ")),
            };
            let kind = if matches!(expected, ServerName::IpAddress(_)) { "IP" } else { "DNS" };
            let host = expected.to_str();
            format!("{holds}; make one for {host}, with openssl's `-addext subjectAltName={kind}:{host}`")
        }
        Expired | ExpiredContext { .. } => "it has expired; renew it, or check this machine's clock".into(),
        NotValidYet | NotValidYetContext { .. } => "it is not valid yet; check this machine's clock".into(),
        InvalidPurpose | InvalidPurposeContext { .. } => "it is not for servers; make one with serverAuth".into(),
        BadSignature => "a signature does not match; the server's key or certificate is not the trusted one".into(),
        BadEncoding => "it is damaged".into(),
        UnsupportedSignatureAlgorithmContext { .. } | UnsupportedSignatureAlgorithmForPublicKeyContext { .. } => {
            "its algorithm is not supported; use RSA, P-256, P-384 or Ed25519, with SHA-256 or later".into()
        }
        _ => match webpki_error(error) {
            Some(webpki::Error::UnsupportedCertVersion) => {
                "it is of X.509 version 1, which names no host; make one with a subjectAltName".into()
            }
            Some(error) => format!("it breaks the rule {error}"),
            None => error.to_string(),
        },
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use rustls::pki_types::PrivatePkcs8KeyDer;
    use rustls::sign::{CertifiedKey, SingleCertAndKey};
    use rustls::time_provider::TimeProvider;
    use rustls::{ClientConnection, Connection, ServerConfig, ServerConnection};

    use super::*;

    /// From `openssl req -x509 -subj /CN=localhost -addext subjectAltName=DNS:localhost`.
    const DEFAULT: &[u8] = include_bytes!("../../tests/certificates/default.pem");
    /// The same, without `-addext`.
    const NAMELESS: &[u8] = include_bytes!("../../tests/certificates/nameless.pem");
    const AUTHORITY: &[u8] = include_bytes!("../../tests/certificates/authority.pem");
    /// For localhost, from that authority.
    const ISSUED: &[u8] = include_bytes!("../../tests/certificates/issued.pem");
    /// The same, with no extensions.
    const VERSION_1: &[u8] = include_bytes!("../../tests/certificates/version-1.pem");
    /// All are valid for 30 days from about this time.
    const MADE_AT: u64 = 1_798_218_110;
    /// The servers' certificates are for the Ed25519 key whose every byte is this.
    const KEY: u8 = 1;

    #[derive(Debug)]
    struct Day(i64);

    impl TimeProvider for Day {
        fn current_time(&self) -> Option<UnixTime> {
            Some(UnixTime::since_unix_epoch(Duration::from_secs(MADE_AT.checked_add_signed(self.0 * 86_400)?)))
        }
    }

    /// Runs a handshake in memory, with a server that shows `shown` and signs with `key`. An error is as a user sees it.
    fn handshake(trusted: &[u8], shown: &[u8], key: u8, host: &'static str, day: Day) -> Result<(), String> {
        let mut trust = Trust::default();
        trust.add_pem(trusted).unwrap();
        let mut config = client_config(&trust).unwrap();
        config.time_provider = Arc::new(day);
        let mut client = Connection::from(ClientConnection::new(config.into(), host.try_into().unwrap()).unwrap());

        let pkcs8_header = b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";
        let key = PrivatePkcs8KeyDer::from([&pkcs8_header[..], &[key; 32]].concat());
        let key = provider().key_provider.load_private_key(key.into()).unwrap();
        let identity = CertifiedKey::new(vec![CertificateDer::from_pem_slice(shown).unwrap()], key);
        let config = ServerConfig::builder_with_provider(provider()).with_safe_default_protocol_versions().unwrap();
        let config = config.with_no_client_auth().with_cert_resolver(Arc::new(SingleCertAndKey::from(identity)));
        let mut server = Connection::from(ServerConnection::new(config.into()).unwrap());

        while client.is_handshaking() {
            deliver(&mut client, &mut server).unwrap();
            deliver(&mut server, &mut client).map_err(|error| explain(&error).to_string())?;
        }
        Ok(())
    }

    fn deliver(from: &mut Connection, to: &mut Connection) -> Result<(), Error> {
        let mut bytes = Vec::new();
        from.write_tls(&mut bytes).unwrap();
        to.read_tls(&mut bytes.as_slice()).unwrap();
        to.process_new_packets().map(drop)
    }

    #[test]
    fn a_server_may_show_a_trusted_certificate_or_one_that_a_trusted_authority_signed() {
        for (trusted, shown) in [(DEFAULT, DEFAULT), (ISSUED, ISSUED), (AUTHORITY, ISSUED)] {
            assert_eq!(handshake(trusted, shown, KEY, "localhost", Day(1)), Ok(()));
        }
    }

    #[test]
    fn a_trusted_certificate_must_still_be_in_date_name_the_host_and_come_with_its_key() {
        for certificate in [DEFAULT, ISSUED] {
            for (key, host, day, words) in [
                (KEY, "localhost", Day(31), "it has expired"),
                (KEY, "localhost", Day(-1), "it is not valid yet"),
                (KEY, "relay.example", Day(1), "it is for localhost; make one for relay.example"),
                (KEY, "127.0.0.1", Day(1), "`-addext subjectAltName=IP:127.0.0.1`"),
                (KEY + 1, "localhost", Day(1), "a signature does not match"),
            ] {
                let error = handshake(certificate, certificate, key, host, day).unwrap_err();
                assert!(error.contains(words), "{error}");
            }
        }
    }

    #[test]
    fn any_other_certificate_is_refused_with_what_to_do() {
        for (trusted, shown, words) in [
            (AUTHORITY, DEFAULT, "`--trust FILE`"),
            (NAMELESS, DEFAULT, "`--trust FILE`"),
            (DEFAULT, ISSUED, "`--trust FILE`"),
            (NAMELESS, NAMELESS, "(its CN does not count); make one for localhost, with openssl's `-addext"),
            (AUTHORITY, VERSION_1, "make one with a subjectAltName"),
        ] {
            let error = handshake(trusted, shown, KEY, "localhost", Day(1)).unwrap_err();
            assert!(error.contains(words), "{error}");
        }
    }

    #[test]
    fn a_file_with_no_sound_certificate_is_refused() {
        for (pem, words) in [
            ("a = 1", "no BEGIN CERTIFICATE line"),
            ("-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n", "one of them is damaged"),
        ] {
            let error = Trust::default().add_pem(pem.as_bytes()).unwrap_err().to_string();
            assert!(error.contains(words), "{error}");
        }
    }
}
