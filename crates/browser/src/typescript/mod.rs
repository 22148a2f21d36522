//! Works out the TypeScript type of a Rust type's JSON form, by watching it deserialise.
//!
//! So a game needs no derive beyond serde's. serde-reflection works this way too, but must be told
//! of each enum that lies within another.

mod tracer;

use std::collections::{BTreeMap, VecDeque};
use std::fmt::Write;

use serde::de::DeserializeOwned;

use tracer::{Choices, Trace, Tracer};

/// What is written for a part of a type that could not be traced.
const UNKNOWN: &str = "unknown";

/// The named types met so far, by their full Rust names.
#[derive(Default)]
pub(crate) struct Declarations(BTreeMap<&'static str, Declaration>);

struct Declaration {
    name: String,
    /// One for a struct, and one for each variant of an enum.
    alternatives: Vec<String>,
}

impl Declarations {
    /// The type of `T`. Those that it names are declared.
    pub(crate) fn of<T: DeserializeOwned>(&mut self) -> String {
        let (mut to_try, mut root) = (VecDeque::from([Choices::new()]), None);
        while let Some(choices) = to_try.pop_front() {
            let mut written = UNKNOWN.to_owned();
            let mut trace = Trace { declarations: self, choices, to_try: &mut to_try, within: Vec::new() };
            // A type may refuse the made-up values. What was seen up to then still holds.
            let _ = T::deserialize(Tracer { trace: &mut trace, written: &mut written, is_shallow: false });
            root.get_or_insert(written);
        }
        root.unwrap_or_default()
    }

    /// Declares a type if it is new, under a name that no other has. It gives the name, and whether it was new.
    fn declare(&mut self, rust_name: &'static str, name: &str, alternatives: usize) -> (String, bool) {
        if let Some(known) = self.0.get(rust_name) {
            return (known.name.clone(), false);
        }
        let mut name = name.replace(|letter: char| !letter.is_alphanumeric(), "_");
        while name == "Types" || self.0.values().any(|other| other.name == name) {
            name.push('_');
        }
        self.0.insert(rust_name, Declaration { name: name.clone(), alternatives: vec![UNKNOWN.into(); alternatives] });
        (name, true)
    }

    /// Keeps the form that has the fewest unknown parts.
    fn define(&mut self, rust_name: &'static str, alternative: usize, form: String) {
        if let Some(old) = self.0.get_mut(rust_name).and_then(|known| known.alternatives.get_mut(alternative))
            && (old == UNKNOWN || form.matches(UNKNOWN).count() < old.matches(UNKNOWN).count())
        {
            *old = form;
        }
    }

    /// The text of a `.d.ts` file, for the exported function `name`.
    pub(crate) fn into_module(self, name: &str, members: &[(&str, String)]) -> String {
        let mut text = format!(
            "// Written by `export_game!`. Run `cargo test` to bring it up to date.\n\
             export function {name}(options: string, replay: Uint8Array | undefined, wake: () => void): \
             RawHost & {{ readonly types?: {name}.Types }};\n\
             export namespace {name} {{\n  export interface Types {{\n"
        );
        for (member, form) in members {
            let _ = writeln!(text, "    {member}: {form};");
        }
        text.push_str("  }\n");
        let by_name: BTreeMap<_, _> = self.0.into_values().map(|known| (known.name, known.alternatives)).collect();
        for (name, alternatives) in by_name {
            let _ = match alternatives.as_slice() {
                [form] => writeln!(text, "  export type {name} = {form};"),
                forms => writeln!(text, "  export type {name} =\n    | {};", forms.join("\n    | ")),
            };
        }
        text + "}\n"
    }
}
