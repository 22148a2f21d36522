//! `lockstep-bindgen WASM OUT_DIR NAME` does what `wasm-bindgen --target web --out-name NAME --remove-name-section` does.
//!
//! That command must match the `wasm-bindgen` crate's version exactly. This one always does, and
//! builds in a fraction of the time.

use anyhow::{Result, bail};
use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [wasm, out_dir, name] = arguments.as_slice() else { bail!("usage: lockstep-bindgen WASM OUT_DIR NAME") };
    Bindgen::new()
        .input_path(wasm)
        .out_name(&name.to_string_lossy())
        .web(true)?
        .typescript(true)
        .omit_default_module_path(false)
        .remove_name_section(true)
        .generate(out_dir)
}
