//! The forms of a file, and where its buffers may be.

use std::fs;
use std::path::Path;

use lockstep_bake::{BakeError, Baked};
use serde_json::json;

use crate::model::Model;

fn model() -> Model {
    Model::of_cubes(json!([{"name": "A-fixed", "mesh": 0}]))
}

fn bake_in(folder: &Path, uri: &str) -> Result<Baked, BakeError> {
    fs::write(folder.join("model.gltf"), model().gltf(uri)).unwrap();
    lockstep_bake::from_file(folder.join("model.gltf"))
}

#[test]
fn every_form_of_a_file_gives_the_same_level() {
    let folder = tempfile::tempdir().unwrap();
    let buffer = folder.path().join("my data/é 100%.bin");
    fs::create_dir(buffer.parent().unwrap()).unwrap();
    fs::write(&buffer, model().buffer).unwrap();
    let expected = model().level();

    for uri in ["my%20data/%C3%A9%20100%25.bin", "./my data/é 100%.bin", "my data\\é 100%.bin"] {
        let baked = bake_in(folder.path(), uri).unwrap();
        assert_eq!((baked.level(), baked.buffer_files()), (&expected, std::slice::from_ref(&buffer)));
    }
    let with_mark = format!("\u{feff}{}\r\n", model().embedded());
    let utf_16 = with_mark.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for file in [model().embedded().into_bytes(), with_mark.into_bytes(), utf_16] {
        assert_eq!(lockstep_bake::from_bytes(&file).unwrap().level(), &expected);
    }
}

#[test]
fn a_buffer_outside_the_folder_is_refused_though_it_exists() {
    let outer = tempfile::tempdir().unwrap();
    let (folder, buffer) = (outer.path().join("inner"), outer.path().join("data.bin"));
    fs::create_dir(&folder).unwrap();
    fs::write(&buffer, model().buffer).unwrap();
    let path = buffer.display().to_string();
    let mut uris = vec!["../data.bin", "%2E%2E%2Fdata.bin", "..\\data.bin", "https://example.invalid/data.bin", &path];
    let file_url = format!("file://{path}");
    uris.push(&file_url);
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&buffer, folder.join("link.bin")).unwrap();
        uris.push("link.bin");
    }
    for uri in uris {
        let error = bake_in(&folder, uri).unwrap_err();
        assert!(error.node() == Some("A-fixed") && error.cause().contains("it is not in the folder"), "{error}");
    }
}

#[test]
fn a_buffer_that_is_missing_or_short_is_named_with_the_node_that_needs_it() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("short.bin"), [0; 10]).unwrap();
    let refusal = |uri| bake_in(folder.path(), uri).unwrap_err().to_string();

    assert!(refusal("gone.bin").starts_with(r#"node "A-fixed": the buffer "gone.bin" cannot be read"#));
    assert_eq!(refusal("short.bin"), r#"node "A-fixed": the buffer "short.bin" is cut short: it has 10 bytes of 432"#);
    assert!(refusal(".").ends_with("it is not a plain file"));
    assert!(refusal("data:;base64,@@").contains("buffers[0] cannot be read: its base64 is damaged"));
    let with_no_folder = lockstep_bake::from_bytes(model().gltf("short.bin").as_bytes()).unwrap_err();
    assert!(with_no_folder.cause().ends_with("bake from a path, or export a .glb"));
}
