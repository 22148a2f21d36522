//! `lockstep ticket`.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use lockstep_relay::{MAX_ROOM_NAME_BYTES, Ticket, TicketKey, TicketRole};
use lockstep3d::limits::MAX_SUBJECT_BYTES;

use crate::failure::{Failure, Finding, Outcome};
use crate::output::Output;

#[derive(clap::Args)]
pub struct Args {
    /// The relay's secret
    #[arg(long, alias = "secret", value_name = "TEXT", env = "LOCKSTEP_TICKET_SECRET", hide_env_values = true)]
    ticket_secret: String,
    /// The room's name; one that ends in * is for all that start with the rest, and for quick match
    #[arg(long, value_name = "NAME")]
    room: String,
    /// Whom it names, such as a user's id
    #[arg(long, value_name = "TEXT")]
    sub: String,
    /// What its holder may be
    #[arg(long, value_enum, default_value = "player")]
    role: Role,
    /// Let its holder only into a room that an authority has created
    #[arg(long)]
    needs_authority: bool,
    /// Seconds until it expires; less than 0 makes one that has expired
    #[arg(long, value_name = "N", default_value_t = 3_600, allow_negative_numbers = true)]
    expires_in: i32,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Role {
    Player,
    Spectator,
    Admin,
    Authority,
}

pub fn run(args: &Args, output: Output) -> Outcome {
    if !(1..=MAX_SUBJECT_BYTES).contains(&args.sub.len()) {
        return Err(Failure::bad_input(format!("--sub must have 1 to {MAX_SUBJECT_BYTES} bytes")));
    }
    if !(1..=MAX_ROOM_NAME_BYTES).contains(&args.room.len()) {
        return Err(Failure::bad_input(format!("--room must have 1 to {MAX_ROOM_NAME_BYTES} bytes")));
    }
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    let exp = now.saturating_add_signed(args.expires_in.into());
    let mut ticket =
        Ticket::new(&args.room, &args.sub, UNIX_EPOCH + Duration::from_secs(exp)).with_role(match args.role {
            Role::Player => TicketRole::Player,
            Role::Spectator => TicketRole::Spectator,
            Role::Admin => TicketRole::Admin,
            Role::Authority => TicketRole::Authority,
        });
    if args.needs_authority {
        ticket = ticket.needing_authority();
    }
    let jwt = TicketKey::secret(&args.ticket_secret).and_then(|key| key.sign(&ticket)).map_err(Failure::bad_input)?;
    output.print(&serde_json::json!({ "ticket": jwt, "exp": exp }), &jwt)?;
    Ok(Finding::Fine)
}
