//! `lockstep relay`.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use lockstep_relay::{DEFAULT_MAX_CONNECTIONS, DEFAULT_MAX_ROOMS, Limits, Origin, Relay, RoomSettings};
use tokio::net::TcpListener;

use super::at_least_one;
use super::{store, strangers};
use crate::failure::{Failure, Finding, Outcome};
use crate::output::Output;

#[derive(clap::Args)]
pub struct Args {
    /// Where to listen; 0.0.0.0:8787 is every interface, and port 0 is a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8787")]
    listen: String,
    /// Also offer peers datagrams at this UDP address, such as 0.0.0.0:8788; needs the `datagrams` feature
    #[arg(long, value_name = "ADDR")]
    datagrams: Option<String>,
    /// The UDP address that peers are given, if it is another, as behind NAT: HOST:PORT, HOST or :PORT
    #[arg(long, value_name = "ADDR", requires = "datagrams")]
    advertise: Option<String>,
    /// Also serve the files of this folder, such as a game's page
    #[arg(long = "static", value_name = "DIR")]
    static_files: Option<PathBuf>,
    /// A password for every room
    #[arg(long, value_name = "TEXT", env = "LOCKSTEP_PASSWORD", hide_env_values = true)]
    password: Option<String>,
    /// Players in a room
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=Limits::default().peers.into()))]
    seats: Option<u32>,
    /// Hold a dropped player's seat for this many seconds [default: 90]
    #[arg(long, value_name = "N", value_parser = super::seconds)]
    seat_hold: Option<Duration>,
    /// Chat messages that a room passes on in a second; 0 turns chat off
    #[arg(long, value_name = "N", default_value_t = Limits::default().chat_per_second)]
    chat_per_second: u32,
    /// Let only the pages of this site connect, as in https://play.example; may be repeated
    #[arg(long, value_name = "URL", value_delimiter = ',')]
    allow_origin: Vec<Origin>,
    /// Rooms at one time
    #[arg(long, value_name = "N", default_value_t = DEFAULT_MAX_ROOMS, value_parser = at_least_one())]
    max_rooms: usize,
    /// WebSockets at one time
    #[arg(long, value_name = "N", default_value_t = DEFAULT_MAX_CONNECTIONS, value_parser = at_least_one())]
    max_connections: usize,
    #[command(flatten)]
    strangers: strangers::Options,
    #[command(flatten)]
    store: store::Options,
}

#[derive(serde::Serialize)]
struct Listening {
    address: SocketAddr,
    #[serde(skip_serializing_if = "Option::is_none")]
    datagrams: Option<SocketAddr>,
}

pub fn run(args: &Args, output: Output) -> Outcome {
    super::start_logging();
    let (relay, datagrams) = add_datagrams(configure(args)?, args)?;
    let (runtime, stop) = super::runtime(tokio::runtime::Builder::new_multi_thread())?;
    let relay = runtime.block_on(args.store.open())?.into_iter().fold(relay, Relay::store);
    let cannot_listen = |error| {
        Failure::bad_input(format!("cannot listen on {}: {error}; give --listen a free HOST:PORT", args.listen))
    };
    let listener = runtime.block_on(TcpListener::bind(&args.listen)).map_err(cannot_listen)?;
    let address = listener.local_addr().map_err(cannot_listen)?;
    let mut text = format!("listening on ws://{address}/rooms/NAME");
    text.extend(datagrams.map(|address| format!(" and for datagrams on {address}")));
    output.print(&Listening { address, datagrams }, text)?;
    runtime.block_on(relay.serve(listener, stop));
    Ok(Finding::Fine)
}

fn configure(args: &Args) -> Result<Relay, Failure> {
    let mut room = RoomSettings::new();
    match args.password.as_deref() {
        // Most likely a variable that was never set. The rooms must not be left open by that.
        Some("") => return Err(Failure::bad_input("the password is empty; leave it out for open rooms")),
        Some(password) => room = room.password(password),
        None => {}
    }
    if let Some(seats) = args.seats {
        room = room.seats(seats);
    }
    if args.password.is_some() && args.strangers.has_tickets() {
        return Err(Failure::bad_input("a ticket takes the password's place; give the relay one or the other"));
    }
    let mut limits = Limits::default();
    limits.chat_per_second = args.chat_per_second;
    limits.seat_hold = args.seat_hold.unwrap_or(limits.seat_hold);
    let relay =
        args.strangers.apply(Relay::new())?.limits(limits).rooms(move |_| room.clone()).max_rooms(args.max_rooms);
    let relay =
        args.allow_origin.iter().cloned().fold(relay.max_connections(args.max_connections), Relay::allow_origin);
    let Some(folder) = &args.static_files else { return Ok(relay) };
    std::fs::read_dir(folder).map_err(|error| Failure::bad_input(format!("--static {}: {error}", folder.display())))?;
    Ok(relay.static_files(folder))
}

/// Binds the UDP socket, if one is asked for, and gives its address too.
#[cfg(feature = "datagrams")]
fn add_datagrams(relay: Relay, args: &Args) -> Result<(Relay, Option<SocketAddr>), Failure> {
    let Some(address) = &args.datagrams else { return Ok((relay, None)) };
    let mut socket = lockstep_relay::DatagramSocket::bind(address).map_err(|error| {
        Failure::bad_input(format!(
            "cannot listen for datagrams on {address}: {error}; give --datagrams a free HOST:PORT"
        ))
    })?;
    if let Some(advertised) = &args.advertise {
        socket = socket.advertise(advertised).map_err(Failure::bad_input)?;
    }
    let address = socket.address();
    Ok((relay.datagrams(socket), Some(address)))
}

#[cfg(not(feature = "datagrams"))]
fn add_datagrams(relay: Relay, args: &Args) -> Result<(Relay, Option<SocketAddr>), Failure> {
    if args.datagrams.is_some() {
        return Err(Failure::bad_input("this build has no datagrams; build the command with `--features datagrams`"));
    }
    Ok((relay, None))
}
