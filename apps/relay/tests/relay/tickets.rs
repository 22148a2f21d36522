use std::time::{Duration, SystemTime};

use jsonwebtoken::{EncodingKey, Header};
use lockstep_net::{PeerSettings, Reason, Status, TicketFault};
use lockstep_relay::{Relay, RunningRelay, Ticket, TicketKey, TicketKeyError, TicketRole};
use serde_json::{Value, json};

use crate::party::*;

const IN_2100: u64 = 4_102_444_800;

fn guarded() -> RunningRelay {
    start(Relay::new().limits(patient_limits()).ticket_key(key()))
}

/// As a backend that does not use Lockstep would sign it.
fn signed(claims: Value) -> String {
    let secret = EncodingKey::from_secret(b"a secret that only the tests know").unwrap();
    jsonwebtoken::encode(&Header::default(), &claims, &secret).unwrap()
}

fn presenting(relay: &RunningRelay, jwt: &str) -> Player {
    player_with(&relay.room_url("final"), PeerSettings::new().ticket(jwt))
}

#[test]
fn a_ticket_that_will_not_do_is_refused_with_its_cause() {
    use TicketFault::*;
    let relay = guarded();
    let sign = |ticket: Ticket| key().sign(&ticket).unwrap();
    let good = sign(ticket("final", "ann"));
    let [header, claims, signature] = good.split('.').collect::<Vec<_>>()[..] else { panic!() };
    let admins = sign(ticket("final", "ann").with_role(TicketRole::Admin));
    let with = |name: &str, value: Value| {
        let mut claims = json!({ "room": "final", "sub": "ann", "exp": IN_2100 });
        claims[name] = value;
        signed(claims)
    };
    // {"alg":"none"}
    let none = "eyJhbGciOiJub25lIn0";

    for (jwt, fault) in [
        (String::new(), Missing),
        ("hunter2".into(), Malformed),
        (sign(Ticket::new("final", "ann", SystemTime::now() - Duration::from_secs(1))), Expired),
        (format!("{header}.{}.{signature}", admins.split('.').nth(1).unwrap()), Signature),
        (TicketKey::secret("another").unwrap().sign(&ticket("final", "ann")).unwrap(), Signature),
        (format!("{none}.{claims}."), Unsigned),
        (format!("{header}.{claims}."), Unsigned),
        (format!("{none}.{claims}.{signature}"), Malformed),
        (include_str!("keys/es256.jwt").into(), Algorithm),
        (sign(ticket("final-2", "ann")), OtherRoom),
        (sign(ticket("semi*", "ann")), OtherRoom),
        (sign(ticket("final", "ann").with_role(TicketRole::Spectator)), Role),
        (sign(ticket("final", "")), Claims),
        (sign(ticket("final", &"a".repeat(257))), Claims),
        (with("exp", Value::Null), Claims),
        (with("exp", IN_2100.to_string().into()), Claims),
        (with("room", Value::Null), Claims),
        (with("role", "owner".into()), Claims),
        (with("nbf", (IN_2100 - 1).into()), Early),
        (with("aud", "billing".into()), Audience),
    ] {
        assert_eq!(refusal(presenting(&relay, &jwt)), Reason::Ticket(fault), "{jwt}");
    }
    assert_eq!(metric(&relay, "turns_total"), 0.0);

    let extras = json!({ "room": "fin*", "sub": "bo", "exp": 4_102_444_800.5, "aud": ["lockstep"], "iss": "backend" });
    play_a_round(&mut [presenting(&relay, &format!("{good}\r\n")), presenting(&relay, &signed(extras))], 2);
}

/// The keys and the tickets are OpenSSL's. Each ticket names its algorithm as its subject.
#[test]
fn tickets_of_each_kind_of_public_key_are_checked() {
    let signers = [
        (include_str!("keys/rs256.pem"), include_str!("keys/rs256.jwt")),
        (include_str!("keys/es256.pem"), include_str!("keys/es256.jwt")),
        (include_str!("keys/eddsa.pem"), include_str!("keys/eddsa.jwt")),
    ];
    let keys = signers.map(|(pem, _)| TicketKey::public_pem(pem).unwrap());
    let relay = start(keys.into_iter().fold(Relay::new().limits(patient_limits()), Relay::ticket_key));
    let other_claims = signed(json!({ "room": "final", "sub": "eve", "exp": IN_2100 }));
    for (pem, jwt) in signers {
        let altered = jwt.replace(jwt.split('.').nth(1).unwrap(), other_claims.split('.').nth(1).unwrap());
        assert_eq!(refusal(presenting(&relay, &altered)), Reason::Ticket(TicketFault::Signature));
        let by_public_key = TicketKey::secret(pem).unwrap().sign(&ticket("final", "eve")).unwrap();
        assert_eq!(refusal(presenting(&relay, &by_public_key)), Reason::Ticket(TicketFault::Algorithm));
    }
    play_a_round(&mut signers.map(|(_, jwt)| presenting(&relay, jwt)), 3);
}

#[test]
fn a_key_that_cannot_be_used_is_refused_at_the_start() {
    let public = include_str!("keys/eddsa.pem");
    assert_eq!(TicketKey::secret("").unwrap_err(), TicketKeyError::EmptySecret);
    assert_eq!(TicketKey::public_pem(&public.replace("PUBLIC", "PRIVATE")).unwrap_err(), TicketKeyError::PrivateKey);
    for pem in ["", &public[..50], include_str!("keys/p384.pem")] {
        assert_eq!(TicketKey::public_pem(pem).unwrap_err(), TicketKeyError::NotAPublicKey);
    }
    assert_eq!(TicketKey::public_pem(public).unwrap().sign(&ticket("a", "b")), Err(TicketKeyError::CannotSign));
}

#[test]
fn a_player_whose_ticket_has_expired_brings_the_room_back_to_a_new_relay() {
    let relay = guarded();
    let mut players = [holder(&relay.room_url("final"), &ticket("final", "ann"))];
    play_a_round(&mut players, 1);
    let expired = Ticket::new("final", "ann", SystemTime::now() - Duration::from_secs(60));
    players[0].set_ticket(&key().sign(&expired).unwrap());
    let address = relay.address();
    drop(relay);
    play_until(&mut players, |players| *players[0].status() == Status::Reconnecting);

    let _relay = Relay::new().limits(patient_limits()).ticket_key(key()).spawn(address).unwrap();
    play_a_round(&mut players, 2);
}

#[test]
fn an_admins_ticket_kicks_and_locks_over_http() {
    let relay = guarded();
    let url = relay.room_url("final");
    let order = |ticket: &Ticket, path: &str, body: &str| {
        let header = format!("Authorization: Bearer {}\r\n", key().sign(ticket).unwrap());
        request(&relay, &format!("POST /rooms/{path}"), &header, body)[9..12].to_owned()
    };
    let admin = |room| ticket(room, "root").with_role(TicketRole::Admin);
    let mut players = ["ann", "bo", "cy"].map(|name| holder(&url, &ticket("final", name)));
    seat(&mut players);

    let expired = Ticket::new("*", "root", SystemTime::UNIX_EPOCH).with_role(TicketRole::Admin);
    assert!(request(&relay, "POST /rooms/final/lock", "", "").starts_with("HTTP/1.1 401"));
    let refused = [expired, ticket("final", "ann"), admin("other")].map(|ticket| order(&ticket, "final/lock", ""));
    assert_eq!(refused, ["401", "403", "403"]);
    assert_eq!([order(&admin("*"), "other/lock", ""), order(&admin("*"), "final/kick", "{}")], ["404", "400"]);

    let by_number = json!({ "player": players[2].player() }).to_string();
    for body in [r#"{"sub": "bo"}"#, r#"{"sub": "di"}"#, &by_number] {
        assert_eq!(order(&admin("final"), "final/kick", body), "204");
    }
    play_until(&mut players, |players| players[1..].iter().all(|it| *it.status() == Status::Closed(Reason::Kicked)));
    assert_eq!(refusal(holder(&url, &ticket("final", "di"))), Reason::Kicked);
    assert_eq!(order(&admin("final"), "final/lock", ""), "204");
    assert_eq!(refusal(holder(&url, &ticket("final", "flo"))), Reason::Locked);
    assert_eq!(order(&admin("final"), "final/unlock", ""), "204");
    let [ann, ..] = players;
    play_a_round(&mut [ann, holder(&url, &ticket("final", "flo"))], 2);
}
