//! Puts a module's functions in the order of their names, and then drops the names.
//!
//! The copies of a generic function are nearly alike, but gzip looks back only 32 KiB for a match.
//! Side by side, they make the download a twentieth smaller.

use std::collections::BTreeMap;
use std::convert::Infallible;

use anyhow::{Result, ensure};
use wasm_encoder::reencode::{self, Reencode};
use wasm_encoder::{CodeSection, FunctionSection, Module};
use wasmparser::{KnownCustom, Name, Parser, Payload, TypeRef};

type Written<T = ()> = Result<T, reencode::Error>;

pub fn by_name(wasm: &[u8]) -> Result<Vec<u8>> {
    let mut module = Module::new();
    Order::of(wasm)?.parse_core_module(&mut module, Parser::new(0), wasm)?;
    let wasm = module.finish();
    wasmparser::validate(&wasm)?;
    Ok(wasm)
}

struct Order {
    /// The old place of each function that the module defines, in the new order.
    places: Vec<usize>,
    /// The new index of each old one. Imports come first, and keep theirs.
    indices: Vec<u32>,
}

impl Order {
    fn of(wasm: &[u8]) -> Result<Self> {
        let (mut imports, mut sizes, mut names) = (0, Vec::new(), BTreeMap::new());
        for payload in Parser::new(0).parse_all(wasm) {
            match payload? {
                Payload::ImportSection(section) => {
                    for import in section.into_imports() {
                        imports += usize::from(matches!(import?.ty, TypeRef::Func(_) | TypeRef::FuncExact(_)));
                    }
                }
                Payload::CodeSectionEntry(body) => sizes.push(body.range().len()),
                Payload::CustomSection(section) => names.extend(function_names(&section)?),
                _ => {}
            }
        }
        ensure!(!names.is_empty(), "the wasm has no names to order its functions by; is it stripped?");

        let mut places = Vec::from_iter(0..sizes.len());
        places.sort_by_key(|place| (names.get(&(imports + place)), sizes[*place]));
        let mut indices = Vec::from_iter(0..(imports + sizes.len()) as u32);
        for (new, old) in places.iter().enumerate() {
            indices[imports + old] = (imports + new) as u32;
        }
        Ok(Self { places, indices })
    }
}

/// Each function's index and name, without the hash that tells its copies apart.
fn function_names<'a>(section: &wasmparser::CustomSectionReader<'a>) -> Result<Vec<(usize, &'a str)>> {
    let mut found = Vec::new();
    let KnownCustom::Name(parts) = section.as_known() else { return Ok(found) };
    for part in parts {
        let Name::Function(namings) = part? else { continue };
        for naming in namings {
            let wasmparser::Naming { index, name } = naming?;
            let is_hash = |(_, end): &(&str, &str)| u64::from_str_radix(end, 16).is_ok();
            found.push((index as usize, name.rsplit_once("::h").filter(is_hash).map_or(name, |(path, _)| path)));
        }
    }
    Ok(found)
}

impl Reencode for Order {
    type Error = Infallible;

    fn function_index(&mut self, old: u32) -> Written<u32> {
        Ok(self.indices[old as usize])
    }

    fn parse_function_section(&mut self, out: &mut FunctionSection, old: wasmparser::FunctionSectionReader) -> Written {
        let types: Vec<u32> = old.into_iter().collect::<Result<_, _>>()?;
        for place in &self.places {
            out.function(types[*place]);
        }
        Ok(())
    }

    fn parse_code_section(&mut self, out: &mut CodeSection, old: wasmparser::CodeSectionReader) -> Written {
        let bodies: Vec<_> = old.into_iter().collect::<Result<_, _>>()?;
        self.places.clone().into_iter().try_for_each(|place| self.parse_function_body(out, bodies[place].clone()))
    }

    /// A browser needs neither the names nor any other of these.
    fn parse_custom_section(&mut self, _: &mut Module, _: wasmparser::CustomSectionReader) -> Written {
        Ok(())
    }
}
