//! Every fixed time of the protocol. Those that a room can set are in [`Limits`](crate::Limits).

use std::time::Duration;

const fn millis(count: u64) -> Duration {
    Duration::from_millis(count)
}

const fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

// Both ends.

/// A longer time between two calls counts as this long, so that a process that was suspended does
/// not wake to find every timer expired.
pub(crate) const MAX_CLOCK_GAP: Duration = millis(1_500);
/// A game with less play than this gives its room up to a longer one. After a restart of the
/// sequencer, a newcomer may connect before the players who were there.
pub(crate) const YOUNG_GAME: Duration = seconds(10);
/// Every ping goes by datagram too, and is answered, so a path this quiet is not in use.
pub(crate) const DATAGRAM_SILENCE: Duration = millis(1_500);

// The peer.

pub(crate) const PING_INTERVAL: Duration = millis(500);
/// The least time between two changes of nickname that a peer sends.
pub(crate) const NICKNAME_INTERVAL: Duration = millis(250);
/// The same for whether its rules take joins.
pub(crate) const TAKES_JOINS_INTERVAL: Duration = millis(250);
/// It sends a chat message this often, and so much of that at once.
pub(crate) const CHAT_INTERVAL: Duration = millis(500);
pub(crate) const CHAT_BURST: Duration = seconds(4);
/// Every ping is answered, so a connection that has been quiet for this long is dead.
pub(crate) const CONNECTION_TIMEOUT: Duration = seconds(5);
/// Datagrams may carry a game for this long while its stream brings nothing.
pub(crate) const STREAM_TIMEOUT: Duration = seconds(60);
/// The same for a peer that waits for a blob, which only the stream can bring.
pub(crate) const STREAM_TIMEOUT_FOR_BLOB: Duration = seconds(15);
/// The wait before it asks for another datagram path. It doubles with each that brings nothing.
pub(crate) const FIRST_PATH_BACKOFF: Duration = seconds(1);
pub(crate) const MAX_PATH_BACKOFF: Duration = seconds(30);
/// Each failed state request adds this to the wait before the next.
pub(crate) const REQUEST_BACKOFF: Duration = millis(500);
pub(crate) const MAX_REQUEST_BACKOFF: Duration = seconds(4);
/// A large snapshot is written over the frames of about this long, well within `SNAPSHOT_VOTE_TIMEOUT`.
pub(crate) const SNAPSHOT_WRITING: Duration = millis(400);
/// A large answer is deflated over the frames of this long, well within `PROVIDER_IDLE_TIMEOUT`.
pub(crate) const BLOB_COMPRESSING: Duration = millis(500);
/// A voter keeps its snapshot this long, in case the providers that are asked first fail.
pub(crate) const SNAPSHOT_RETENTION: Duration = seconds(15);
/// A peer this far behind does not vote on a snapshot, because the vote is over.
pub(crate) const SNAPSHOT_VOTE_MAX_LAG: Duration = seconds(2);
/// A room that goes back further than this has displaced the game, though every input is sent again.
pub(crate) const LONG_REWIND: Duration = seconds(5);
/// A peer that is further behind than this reports that it is lagging.
pub(crate) const LAGGING: Duration = seconds(2);
/// A peer that is further behind than this considers skipping ahead by snapshot.
pub(crate) const SKIP_LAG: Duration = seconds(5);
/// How long it measures its gain on the room before it decides.
pub(crate) const SKIP_SAMPLE: Duration = seconds(2);
/// It skips if catching up would take longer than this, and at most this often.
pub(crate) const SKIP_INTERVAL: Duration = seconds(10);

// The sequencer.

/// The longest time between two looks at the timeouts.
pub(crate) const SWEEP_INTERVAL: Duration = millis(250);
/// How long a game that lost its sequencer waits for its players before it goes on without them.
pub(crate) const GATHERING: Duration = seconds(2);
/// How long such a game waits for its authority, before another authority starts a new game in its place.
pub(crate) const AUTHORITY_RETURN: Duration = seconds(10);
/// A seated player may bring a room back on a ticket that expired at most this long ago.
pub(crate) const EXPIRY_GRACE: Duration = seconds(24 * 60 * 60);
/// A stranger who hangs up sooner than this after taking a seat does not keep it in a full room.
pub(crate) const PROBATION: Duration = seconds(10);
/// A newcomer gets the turns of this long before it came. So a new room needs no snapshot, and if
/// the sequencer is lost, the newcomer's turns overlap those of peers that are a little behind.
pub(crate) const OVERLAP: Duration = seconds(5);
/// How far ahead an input may ask to be applied.
pub(crate) const MAX_INPUT_LEAD: Duration = seconds(2);
/// A player who has been silent for this long is away. It is more than `MAX_CLOCK_GAP` and
/// `PING_INTERVAL` together, so that a stall of the sequencer makes nobody away.
pub(crate) const AWAY: Duration = millis(2_250);
/// How long a check with no majority waits for more votes.
pub(crate) const CHECK_VOTE_TIMEOUT: Duration = seconds(1);
pub(crate) const SNAPSHOT_VOTE_TIMEOUT: Duration = millis(1_500);
/// The least time between two votes on a snapshot, as each costs every player a save.
pub(crate) const SNAPSHOT_VOTE_INTERVAL: Duration = seconds(1);
/// A peer that has been silent for this long is the last to be asked for state.
pub(crate) const PROVIDER_QUIET: Duration = seconds(1);
/// How long a provider may send nothing.
pub(crate) const PROVIDER_IDLE_TIMEOUT: Duration = seconds(3);
/// How long a provider may take in all.
pub(crate) const PROVIDER_TIMEOUT: Duration = seconds(120);

// A sequencer whose room is stored.

/// How often it has the players confirm a snapshot for the store. Each costs them a save, and one of them an upload.
pub(crate) const STORED_SNAPSHOT_INTERVAL: Duration = seconds(120);
/// The least time from its opening to the first, so that those who start from the stored one can get its results.
pub(crate) const FIRST_STORED_SNAPSHOT: Duration = seconds(20);
/// How often it asks for turns from before the room was stored, while nobody has them.
pub(crate) const BACKFILL_INTERVAL: Duration = seconds(30);
/// The most play that it takes from a peer, beyond what the store has.
pub(crate) const MAX_UNSTORED: Duration = seconds(600);
/// How long it tries to get that, `GATHERING` included.
pub(crate) const MAX_WAKING: Duration = seconds(6);

// The bus.

pub(crate) const BEACON_INTERVAL: Duration = millis(250);
/// How long a new node listens before it joins the queue for the lead.
pub(crate) const NODE_LISTENING: Duration = millis(300);
/// A node that has been quiet for this long is gone. A hidden tab's timers run once a second.
pub(crate) const NODE_TIMEOUT: Duration = millis(1_500);
pub(crate) const NODE_REDIAL: Duration = millis(100);
/// `MAX_CLOCK_GAP` for a node. It is less than `NODE_TIMEOUT`, as a node that was suspended has
/// not seen the others go quiet.
pub(crate) const NODE_MAX_CLOCK_GAP: Duration = millis(500);
