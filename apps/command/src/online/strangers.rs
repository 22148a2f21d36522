//! The options of `lockstep relay` for a public game: tickets, and limits for each address.

use std::path::{Path, PathBuf};

use lockstep_relay::{AddressBlock, AddressLimits, Relay, TicketKey};
use lockstep3d::decode_text;

use crate::failure::Failure;

/// What HS256 asks of its key.
const MIN_SECRET_BYTES: usize = 32;

#[derive(clap::Args)]
#[command(next_help_heading = "Among strangers")]
pub struct Options {
    /// Let in only peers with a ticket that this secret has signed (HS256); may be repeated
    #[arg(long, value_name = "TEXT", env = "LOCKSTEP_TICKET_SECRET", hide_env_values = true)]
    ticket_secret: Vec<String>,
    /// The same for a public key in a PEM file (RS256, ES256 or EdDSA); may be repeated
    #[arg(long, value_name = "FILE")]
    ticket_key: Vec<PathBuf>,
    /// WebSockets at one time from one address; 0 is any number
    #[arg(long, value_name = "N", default_value_t = AddressLimits::default().connections)]
    address_connections: u32,
    /// New rooms in a minute from one address; 0 is any number
    #[arg(long, value_name = "N", default_value_t = AddressLimits::default().rooms_per_minute)]
    address_rooms: u32,
    /// New seats in a minute from one address; 0 is any number
    #[arg(long, value_name = "N", default_value_t = AddressLimits::default().seats_per_minute)]
    address_seats: u32,
    /// Limit private and loopback addresses too
    #[arg(long)]
    limit_private: bool,
    /// Believe the X-Forwarded-For of a proxy at this address, or in this block; may be repeated
    #[arg(long, value_name = "CIDR", value_delimiter = ',')]
    trust_proxy: Vec<AddressBlock>,
}

impl Options {
    pub fn has_tickets(&self) -> bool {
        !self.ticket_secret.is_empty() || !self.ticket_key.is_empty()
    }

    pub fn apply(&self, mut relay: Relay) -> Result<Relay, Failure> {
        for secret in &self.ticket_secret {
            relay = relay.ticket_key(TicketKey::secret(secret).map_err(Failure::bad_input)?);
            if secret.len() < MIN_SECRET_BYTES {
                tracing::warn!(
                    "the secret for tickets is short enough to guess; use {MIN_SECRET_BYTES} random bytes or more"
                );
            }
        }
        for path in &self.ticket_key {
            relay = relay.ticket_key(read_key(path)?);
        }
        let mut limits = AddressLimits::default();
        limits.connections = self.address_connections;
        limits.rooms_per_minute = self.address_rooms;
        limits.seats_per_minute = self.address_seats;
        limits.includes_private = self.limit_private;
        Ok(self.trust_proxy.iter().copied().fold(relay.address_limits(limits), Relay::trust_proxy))
    }
}

fn read_key(path: &Path) -> Result<TicketKey, Failure> {
    let bytes = super::read_pem(path)?;
    let pem = decode_text(&bytes).map_err(|error| Failure::at(path, error))?;
    TicketKey::public_pem(&pem).map_err(|error| Failure::at(path, error))
}
