use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;
use std::time::{Duration, SystemTime};

use lockstep_relay::{Relay, RunningRelay};

use crate::party::*;

struct Answer {
    status: u16,
    headers: BTreeMap<String, String>,
    body: Vec<u8>,
}

fn ask(relay: &RunningRelay, method: &str, headers: &[&str]) -> Answer {
    let (mut stream, mut bytes) = (connect(relay), Vec::new());
    let headers: String = headers.iter().map(|header| format!("{header}\r\n")).collect();
    write!(stream, "{method} /game.wasm HTTP/1.1\r\nHost: relay\r\nConnection: close\r\n{headers}\r\n").unwrap();
    stream.read_to_end(&mut bytes).unwrap();
    let body = bytes.split_off(bytes.windows(4).position(|four| four == b"\r\n\r\n").unwrap() + 4);
    let head = String::from_utf8(bytes).unwrap();
    let headers = head.lines().filter_map(|line| line.split_once(": "));
    let headers = headers.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
    Answer { status: head[9..12].parse().unwrap(), headers, body }
}

impl Answer {
    fn encoding(&self) -> Option<&str> {
        self.headers.get("content-encoding").map(String::as_str)
    }

    fn content(&self) -> Vec<u8> {
        let (mut body, mut content) = (self.body.as_slice(), Vec::new());
        match self.encoding() {
            Some("br") => brotli::Decompressor::new(body, 4096).read_to_end(&mut content),
            Some("gzip") => flate2::read::GzDecoder::new(body).read_to_end(&mut content),
            _ => body.read_to_end(&mut content),
        }
        .unwrap();
        content
    }
}

/// Every build has the same length.
fn deploy(site: &Path, build: u8, days_old: u64) -> Vec<u8> {
    let content = format!("build {build} ").repeat(10_000).into_bytes();
    let mut file = File::create(site.join("game.wasm")).unwrap();
    file.write_all(&content).unwrap();
    file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs((20_000 - days_old) * 86_400)).unwrap();
    content
}

#[test]
fn files_are_served_but_nothing_hidden_or_outside_the_folder() {
    let root = tempfile::tempdir().unwrap();
    let site = root.path().join("site");
    fs::create_dir_all(site.join(".git")).unwrap();
    for name in ["index.html", "game.wasm", ".git/config", "../outside.txt", "health"] {
        fs::write(site.join(name), name).unwrap();
    }
    let relay = start(Relay::new().static_files(site));

    assert!(get(&relay, "/?room=a").ends_with("\r\n\r\nindex.html"));
    assert!(get(&relay, "/game.wasm").contains("content-type: application/wasm\r\n"));
    assert!(get(&relay, "/health").ends_with("\r\n\r\nok\n"));
    for path in ["/.git/config", "/%2egit/config", "/../outside.txt", "/%2e%2e%2foutside.txt", "/missing"] {
        assert!(get(&relay, path).starts_with("HTTP/1.1 404"), "{path}");
    }
}

#[test]
fn a_file_comes_in_the_best_encoding_that_the_browser_takes() {
    let site = tempfile::tempdir().unwrap();
    let content = deploy(site.path(), 1, 0);
    let relay = start(Relay::new().static_files(site.path()));

    let cases = [("gzip, deflate, br, zstd", Some("br")), ("gzip, br;q=0", Some("gzip")), ("identity", None)];
    // The second round is served from the cache.
    for (accepted, encoding) in cases.repeat(2) {
        let accepts = format!("Accept-Encoding: {accepted}");
        let (answer, head) = (ask(&relay, "GET", &[&accepts]), ask(&relay, "HEAD", &[&accepts]));
        assert_eq!((answer.encoding(), answer.headers["vary"].as_str()), (encoding, "accept-encoding"));
        assert!(answer.content() == content, "{accepted}");
        assert_eq!(answer.body.len() < content.len() / 10, encoding.is_some());
        assert_eq!((head.headers["content-length"].parse(), head.body.len()), (Ok(answer.body.len()), 0));
    }
}

#[test]
fn a_browser_gets_each_new_build_whatever_its_files_times_and_keeps_an_unchanged_one() {
    let site = tempfile::tempdir().unwrap();
    deploy(site.path(), 1, 5);
    let relay = start(Relay::new().static_files(site.path()));
    let mut cached = ask(&relay, "GET", &["Accept-Encoding: br"]);
    assert_eq!(cached.headers["cache-control"], "no-cache");

    for (build, days_old) in [(2, 0), (1, 5), (3, 5)] {
        let content = deploy(site.path(), build, days_old);
        let revalidate = |cached: &Answer| {
            let tag = format!("If-None-Match: {}", cached.headers["etag"]);
            ask(&relay, "GET", &["Accept-Encoding: br", &tag, "If-Modified-Since: Fri, 01 Jan 2100 00:00:00 GMT"])
        };
        cached = revalidate(&cached);
        assert!(cached.status == 200 && cached.content() == content, "build {build}");
        let again = revalidate(&cached);
        assert_eq!((again.status, again.body.len()), (304, 0));
    }
}

#[test]
fn a_range_is_served_unless_it_might_be_of_another_build() {
    let site = tempfile::tempdir().unwrap();
    let content = deploy(site.path(), 1, 0);
    let relay = start(Relay::new().static_files(site.path()));

    let part = ask(&relay, "GET", &["Range: bytes=0-99", "Accept-Encoding: br"]);
    assert_eq!((part.status, part.body.as_slice()), (206, &content[..100]));
    let whole = ask(&relay, "GET", &["Range: bytes=0-99", "If-Range: \"old\""]);
    assert!(whole.status == 200 && whole.body == content);
}

#[test]
fn a_file_past_the_limit_is_streamed_with_nothing_to_cache_it_by() {
    let site = tempfile::tempdir().unwrap();
    File::create(site.path().join("game.wasm")).unwrap().set_len((32 << 20) + 1).unwrap();
    let relay = start(Relay::new().static_files(site.path()));

    let answer = ask(&relay, "GET", &["Accept-Encoding: br"]);
    assert_eq!((answer.encoding(), answer.body.len()), (None, (32 << 20) + 1));
    assert!(!answer.headers.contains_key("etag") && !answer.headers.contains_key("last-modified"));
}
