//! One relay under real peers in rooms of eight, on loopback: by WebSocket alone, and with datagrams.
//!
//! The peers share the machine's cores with it, so the lateness is worse than a server's would be.
//! It needs Linux, and a limit on open files above 2,400.

mod common;

use common::peers::{Crowd, Load};
use common::relay::RelayProcess;
use lockstep_bench::Target;

/// Two cores cannot run both ends of 2,000 QUIC connections at the default turn of three steps.
/// So the two paths are compared with half the peers, and again with longer turns.
const LOADS: [Load; 5] = [
    Load { peers: 2_000, turn_steps: 3, has_datagrams: false },
    Load { peers: 1_000, turn_steps: 3, has_datagrams: false },
    Load { peers: 1_000, turn_steps: 3, has_datagrams: true },
    Load { peers: 2_000, turn_steps: 12, has_datagrams: false },
    Load { peers: 2_000, turn_steps: 12, has_datagrams: true },
];

fn main() {
    RelayProcess::serve_if_asked();
    LOADS.into_iter().for_each(measure);
}

fn measure(load: Load) {
    let Load { peers, turn_steps, has_datagrams } = load;
    let process = RelayProcess::start(None);
    let _crowd = Crowd::gather(load, |_| &process);
    let (before, after) = process.measure();
    let seconds = after.seconds_since(&before);
    let growth = |name| after.total(name) - before.total(name);
    let basis = format!(
        "{} rooms, {:.0} turns and {:.0} inputs a second, for {seconds:.0} s",
        after.total("rooms"),
        growth("turns_total") / seconds,
        growth("inputs_total") / seconds,
    );
    let (path, held, most_megabytes) = if has_datagrams {
        ("datagrams", after.total("datagram_peers"), 500.0)
    } else {
        ("WebSocket", after.total("connections"), 300.0)
    };
    let relay = format!("{peers} peers, turns of {turn_steps} steps, {path}");
    Target::AtLeast(peers as f64).report(&format!("{relay}: connections held"), held, &basis);
    Target::AtMost(most_megabytes).report(
        &format!("{relay}: peak resident memory, MB"),
        process.peak_bytes() / 1e6,
        &basis,
    );
    if has_datagrams {
        let basis = format!("of {:.0} a second, both ways", growth("datagrams_total") / seconds);
        Target::None.report(
            &format!("{relay}: share lost"),
            growth("datagrams_lost_total") / growth("datagrams_total"),
            &basis,
        );
    }
    Target::None.report(&format!("{relay}: cores used"), after.cores_since(&before), &basis);
    for (name, share) in [("median", 0.5), ("99th percentile", 0.99)] {
        let name = format!("{relay}: turn lateness, {name}, ms");
        Target::None.report(&name, after.lateness_ms_since(&before, share), "from the relay's histogram");
    }
}
