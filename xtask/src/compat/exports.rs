//! The paths that a library exports, with its re-exports of our other libraries, which cargo-semver-checks skips.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

/// The paths in `library`, such as `prelude::Solo`, by the rustdoc JSON in `docs`.
pub fn paths(docs: &Path, library: &str) -> Result<BTreeSet<String>> {
    let file = docs.join(format!("{library}.json"));
    let json = fs::read(&file).with_context(|| format!("cannot read {}", file.display()))?;
    let json: Value = serde_json::from_slice(&json)?;
    in_module(docs, &json["index"], &json["index"][json["root"].to_string()])
}

fn in_module(docs: &Path, index: &Value, module: &Value) -> Result<BTreeSet<String>> {
    let mut found = BTreeSet::new();
    for id in module["inner"]["module"]["items"].as_array().into_iter().flatten() {
        let item = &index[id.to_string()];
        let import = &item["inner"]["use"];
        // This is null for an item of another crate.
        let target = if import.is_null() { item } else { &index[import["id"].to_string()] };
        if item["visibility"] != "public" || is_hidden(item) || is_hidden(target) {
            continue;
        }
        let source = import["source"].as_str().unwrap_or_default();
        let is_whole_library = target.is_null() && docs.join(format!("{source}.json")).exists();
        let members = if is_whole_library { paths(docs, source)? } else { in_module(docs, index, target)? };
        if import["is_glob"] == true {
            found.extend(members);
        } else if let Some(name) = import["name"].as_str().or(item["name"].as_str()) {
            found.extend(members.iter().map(|member| format!("{name}::{member}")));
            found.insert(name.to_owned());
        }
    }
    Ok(found)
}

fn is_hidden(item: &Value) -> bool {
    item["attrs"].to_string().contains("doc(hidden)")
}

#[test]
fn named_and_glob_re_exports_are_followed_into_our_other_libraries() {
    use serde_json::json;
    let module = |name: &str, items: &[u8]| json!({ "name": name, "visibility": "public", "inner": { "module": { "items": items } } });
    let import = |source: &str, name: &str, is_glob: bool| {
        let import = json!({ "source": source, "name": name, "id": 99, "is_glob": is_glob });
        json!({ "visibility": "public", "inner": { "use": import } })
    };
    let inner = json!({ "root": 0, "index": {
        "0": module("inner", &[1, 2, 3]),
        "1": { "name": "Shown", "visibility": "public" },
        "2": { "name": "Private", "visibility": "crate" },
        "3": { "name": "Hidden", "visibility": "public", "attrs": [{ "other": "#[doc(hidden)]" }] },
    } });
    let outer = json!({ "root": 0, "index": {
        "0": module("outer", &[1, 2, 3]),
        "1": import("inner", "inner", true),
        "2": import("inner", "net", false),
        "3": module("prelude", &[4]),
        "4": import("crate::Shown", "Shown", false),
    } });
    let docs = tempfile::tempdir().unwrap();
    fs::write(docs.path().join("inner.json"), inner.to_string()).unwrap();
    fs::write(docs.path().join("outer.json"), outer.to_string()).unwrap();

    let found = Vec::from_iter(paths(docs.path(), "outer").unwrap());
    assert_eq!(found, ["Shown", "net", "net::Shown", "prelude", "prelude::Shown"]);
}
