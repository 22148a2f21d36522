use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::thread::{self, JoinHandle};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::net::TcpListener;
use tokio::sync::oneshot;

use crate::addresses::reachable;
use crate::settings::Relay;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// A relay on a thread of its own. Dropping this stops it, and waits until it has stopped.
#[must_use = "dropping it stops the relay"]
pub struct RunningRelay {
    address: SocketAddr,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Relay {
    /// Serves at `address` on one new thread, for a test or a game that has no async runtime.
    /// Port 0 picks a free port.
    pub fn spawn(self, address: impl ToSocketAddrs) -> io::Result<RunningRelay> {
        let listener = std::net::TcpListener::bind(address)?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = {
            let _inside = runtime.enter();
            TcpListener::from_std(listener)?
        };
        let (stop, stopped) = oneshot::channel();
        let serve = move || runtime.block_on(self.serve(listener, async { stopped.await.unwrap_or(()) }));
        let thread = thread::Builder::new().name("lockstep-relay".into()).spawn(serve)?;
        Ok(RunningRelay { address, running: Some((stop, thread)) })
    }
}

impl RunningRelay {
    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The address of a room, as this machine reaches it.
    pub fn room_url(&self, room: &str) -> String {
        format!("ws://{}/rooms/{}", reachable(self.address), utf8_percent_encode(room, ESCAPED))
    }
}

impl Drop for RunningRelay {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}
