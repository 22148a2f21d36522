use std::fmt;

use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation};
use lockstep_net::TicketFault;

use super::crypto;
use super::ticket::Ticket;

const AUDIENCE: &str = "lockstep";
/// An uncompressed point on P-256.
const P256_KEY_BYTES: usize = 65;
const ED25519_KEY_BYTES: usize = 32;
/// The modulus of a key of 2,048 bits, the shortest that RS256 allows.
const MIN_RSA_KEY_BYTES: usize = 256;

/// What a relay checks tickets against: a secret that it shares with your backend, or that backend's public key.
#[derive(Clone)]
pub struct TicketKey {
    algorithm: Algorithm,
    verifying: DecodingKey,
    signing: Option<EncodingKey>,
}

/// Why a key cannot be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum TicketKeyError {
    #[error("the secret for tickets is empty")]
    EmptySecret,
    #[error("this is a private key; give the relay only the public one, as from `openssl pkey -pubout`")]
    PrivateKey,
    #[error("this is not a public key in PEM form for RS256 (2,048 bits or more), ES256 (P-256) or EdDSA (Ed25519)")]
    NotAPublicKey,
    #[error("a public key cannot sign a ticket")]
    CannotSign,
}

impl TicketKey {
    /// For HS256. Anyone who has a ticket can try guesses at the secret, so make it 32 random bytes or more.
    pub fn secret(secret: impl AsRef<[u8]>) -> Result<Self, TicketKeyError> {
        crypto::install();
        let verifying = DecodingKey::from_secret(secret.as_ref()).map_err(|_| TicketKeyError::EmptySecret)?;
        let signing = EncodingKey::from_secret(secret.as_ref()).ok();
        Ok(Self { algorithm: Algorithm::HS256, verifying, signing })
    }

    /// For RS256, ES256 or EdDSA, whichever the key is of.
    pub fn public_pem(pem: &str) -> Result<Self, TicketKeyError> {
        crypto::install();
        if pem.contains("PRIVATE KEY-----") {
            return Err(TicketKeyError::PrivateKey);
        }
        let pem = pem.as_bytes();
        let readings = [
            (Algorithm::RS256, DecodingKey::from_rsa_pem(pem), MIN_RSA_KEY_BYTES..=usize::MAX),
            (Algorithm::ES256, DecodingKey::from_ec_pem(pem), P256_KEY_BYTES..=P256_KEY_BYTES),
            (Algorithm::EdDSA, DecodingKey::from_ed_pem(pem), ED25519_KEY_BYTES..=ED25519_KEY_BYTES),
        ];
        let key = readings.into_iter().find_map(|(algorithm, verifying, lengths)| {
            let verifying = verifying.ok()?;
            lengths.contains(&verifying.try_get_as_bytes().ok()?.len()).then_some(Self {
                algorithm,
                verifying,
                signing: None,
            })
        });
        key.ok_or(TicketKeyError::NotAPublicKey)
    }

    /// The JWT of `ticket`, if this is a secret.
    pub fn sign(&self, ticket: &Ticket) -> Result<String, TicketKeyError> {
        let key = self.signing.as_ref().ok_or(TicketKeyError::CannotSign)?;
        jsonwebtoken::encode(&Header::new(self.algorithm), ticket, key).map_err(|_| TicketKeyError::CannotSign)
    }

    /// It leaves the expiry to the caller, as a seated player outlasts it.
    fn verify(&self, jwt: &str) -> Result<Ticket, TicketFault> {
        let mut validation = Validation::new(self.algorithm);
        validation.validate_exp = false;
        validation.validate_nbf = true;
        validation.set_audience(&[AUDIENCE]);
        // Read as any JSON first, so that wrong claims are told from a damaged header.
        let claims = jsonwebtoken::decode::<serde_json::Value>(jwt, &self.verifying, &validation);
        let claims = claims.map_err(|error| match error.kind() {
            ErrorKind::InvalidSignature => TicketFault::Signature,
            ErrorKind::InvalidAlgorithm => TicketFault::Algorithm,
            ErrorKind::ImmatureSignature => TicketFault::Early,
            ErrorKind::InvalidAudience => TicketFault::Audience,
            ErrorKind::MissingRequiredClaim(_) | ErrorKind::InvalidClaimFormat(_) => TicketFault::Claims,
            _ => TicketFault::Malformed,
        })?;
        serde_json::from_value(claims.claims).map_err(|_| TicketFault::Claims)
    }
}

/// The claims of `jwt`, if one of `keys` signed it.
pub(crate) fn verify(keys: &[TicketKey], jwt: &str) -> Result<Ticket, TicketFault> {
    let jwt = jwt.trim();
    match jwt.split('.').collect::<Vec<_>>()[..] {
        [""] => return Err(TicketFault::Missing),
        [_, _, ""] => return Err(TicketFault::Unsigned),
        _ => {}
    }
    let mut fault = TicketFault::Algorithm;
    for key in keys {
        match key.verify(jwt) {
            Err(TicketFault::Algorithm) => {}
            Err(TicketFault::Signature) => fault = TicketFault::Signature,
            verdict => return verdict,
        }
    }
    Err(fault)
}

impl fmt::Debug for TicketKey {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("TicketKey").field("algorithm", &self.algorithm).finish_non_exhaustive()
    }
}
