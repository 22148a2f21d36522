use std::io::{Read, Write};
use std::time::Duration;

use lockstep_relay::Relay;

use crate::party::*;

#[test]
fn a_page_of_any_origin_may_read_the_health_but_not_the_metrics() {
    let relay = start(Relay::new());

    assert!(get(&relay, "/health").contains("access-control-allow-origin: *\r\n"));
    assert!(!get(&relay, "/metrics").contains("access-control"));
}

#[test]
fn a_plain_request_makes_no_room() {
    let relay = start(Relay::new());

    assert!(get(&relay, "/").contains("rooms are at /rooms/NAME"));
    assert!(get(&relay, "/rooms/a").starts_with("HTTP/1.1 400"));

    let metrics = get(&relay, "/metrics");
    assert!(metrics.contains("\nlockstep_relay_rooms 0\n") && metrics.ends_with("# EOF\n"), "{metrics}");
}

#[test]
fn a_request_that_never_finishes_is_cut_off() {
    let mut limits = patient_limits();
    limits.handshake = Duration::from_millis(100);
    let relay = start(Relay::new().limits(limits));

    for beginning in ["", "GET /health HTTP/1.1\r\nHost: rel"] {
        let (mut stream, mut answer) = (connect(&relay), Vec::new());
        stream.write_all(beginning.as_bytes()).unwrap();
        let ended = stream.read_to_end(&mut answer).map_err(|error| error.kind());
        assert!(matches!(ended, Ok(0) | Err(std::io::ErrorKind::ConnectionReset)), "{ended:?}");
    }
}
