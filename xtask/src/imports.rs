//! Finds a circle of imports among the modules of a crate.
//!
//! A module imports another if it names an item of it, in a `use` or in a path. A name that is only re-exported counts
//! as an item of the module that it came from. Test modules are left out.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// A path from the crate's root, whose own is empty.
type ModulePath = Vec<String>;

/// What one source file says.
#[derive(Default)]
struct Module {
    children: BTreeSet<String>,
    /// The path that each name in a `use` stands for.
    aliases: BTreeMap<String, Vec<String>>,
    /// Every path in it, as written.
    paths: Vec<Vec<String>>,
}

pub struct Imports(BTreeMap<ModulePath, Module>);

impl Imports {
    /// Reads the library whose `lib.rs` is in `folder`.
    pub fn of_crate(folder: &Path) -> Result<Self> {
        Self::read(&|file| fs::read_to_string(folder.join(file)).ok())
    }

    fn read(read_file: &dyn Fn(&str) -> Option<String>) -> Result<Self> {
        let mut modules = BTreeMap::new();
        let mut unread = vec![ModulePath::new()];
        while let Some(path) = unread.pop() {
            let stem = if path.is_empty() { "lib".into() } else { path.join("/") };
            let source = read_file(&format!("{stem}.rs")).or_else(|| read_file(&format!("{stem}/mod.rs")));
            let source = source.with_context(|| format!("the module {stem} has no file"))?;
            let mut module = Module::default();
            module.scan(source.parse().map_err(|error| anyhow!("the module {stem} is not Rust: {error}"))?);
            unread.extend(module.children.iter().map(|child| appended(&path, child)));
            modules.insert(path, module);
        }
        Ok(Self(modules))
    }

    /// A circle among `within` and the modules below it, as in `a -> b -> a`. `crate` is the whole crate.
    pub fn circle(&self, within: &str) -> Result<Option<String>> {
        let within: ModulePath = within.split("::").skip(1).map(String::from).collect();
        ensure!(self.0.contains_key(&within), "there is no module {}", display(&within));
        let mut edges: BTreeMap<&ModulePath, BTreeSet<ModulePath>> = BTreeMap::new();
        for (from, module) in self.0.iter().filter(|(path, _)| path.starts_with(&within)) {
            let imported = module.paths.iter().filter_map(|path| self.resolve(from, path, 0));
            edges.insert(from, imported.filter(|to| to != from && to.starts_with(&within)).collect());
        }
        // A module that imports none of those that are left is in no circle.
        while let Some((&leaf, _)) = edges.iter().find(|(_, to)| !to.iter().any(|to| edges.contains_key(to))) {
            edges.remove(leaf);
        }
        // Each that is left imports another, so a walk among them must come round.
        let Some(mut at) = edges.keys().next().copied() else { return Ok(None) };
        let mut walk = Vec::new();
        while !walk.contains(&at) {
            walk.push(at);
            at = edges[at].iter().find(|to| edges.contains_key(to)).expect("the leaves are gone");
        }
        let circle = walk.into_iter().skip_while(|module| *module != at).chain([at]);
        Ok(Some(circle.map(|module| display(module)).collect::<Vec<_>>().join(" -> ")))
    }

    /// The module that defines what `path` names in `from`. None if that is in another crate.
    fn resolve(&self, from: &[String], path: &[String], depth: usize) -> Option<ModulePath> {
        let mut at = from.to_vec();
        for (index, segment) in path.iter().enumerate() {
            let module = self.0.get(&at)?;
            match segment.as_str() {
                "crate" => at.clear(),
                "super" => drop(at.pop()),
                "self" => {}
                child if module.children.contains(child) => at.push(child.into()),
                name => {
                    // The bound is for `use name::name`, which would stand for itself for ever.
                    return match module.aliases.get(name) {
                        Some(source) if depth < 16 => {
                            self.resolve(&at, &[source, &path[index + 1..]].concat(), depth + 1)
                        }
                        Some(_) => None,
                        None => (index > 0).then_some(at),
                    };
                }
            }
        }
        Some(at)
    }
}

impl Module {
    /// It reads tokens and not a syntax tree, so that it sees the paths inside macros too.
    fn scan(&mut self, stream: TokenStream) {
        let tokens: Vec<TokenTree> = stream.into_iter().collect();
        let mut rest = tokens.as_slice();
        while let [first, after @ ..] = rest {
            rest = match (first, after) {
                (TokenTree::Group(group), _) if is_test_attribute(group) => after_item(after),
                (TokenTree::Group(group), _) => {
                    self.scan(group.stream());
                    after
                }
                // `pub(in crate::peer)` imports nothing.
                (TokenTree::Ident(word), [TokenTree::Group(_), after @ ..]) if word == "pub" => after,
                (TokenTree::Ident(word), [TokenTree::Ident(name), end, ..]) if word == "mod" && is_punct(end, ';') => {
                    self.children.insert(name.to_string());
                    after
                }
                (TokenTree::Ident(word), _) if word == "use" => {
                    let end = after.iter().position(|token| is_punct(token, ';')).unwrap_or(after.len());
                    self.scan_use(&[], &after[..end]);
                    &after[end..]
                }
                (TokenTree::Ident(_), _) => {
                    let (path, after) = split_path(rest);
                    if path.len() > 1 {
                        self.paths.push(path);
                    }
                    after
                }
                _ => after,
            };
        }
    }

    /// Reads a `use` tree, such as `a::{self, b as c, d::*}`, that follows `prefix`.
    fn scan_use(&mut self, prefix: &[String], tokens: &[TokenTree]) {
        for branch in tokens.split(|token| is_punct(token, ',')).filter(|branch| !branch.is_empty()) {
            let (segments, after) = split_path(branch);
            let mut path = [prefix, &segments].concat();
            if path.len() > 1 && path.last().is_some_and(|last| last == "self") {
                path.pop();
            }
            let name = match after.last() {
                Some(TokenTree::Group(group)) => {
                    self.scan_use(&path, &Vec::from_iter(group.stream()));
                    continue;
                }
                Some(TokenTree::Ident(new_name)) => Some(new_name.to_string()),
                Some(_glob) => None,
                None => path.last().cloned(),
            };
            self.aliases.extend(name.map(|name| (name, path.clone())));
            self.paths.push(path);
        }
    }
}

/// The names of a path such as `a::b::c` at the start of `tokens`, and the tokens after it.
fn split_path(mut tokens: &[TokenTree]) -> (Vec<String>, &[TokenTree]) {
    let mut path = Vec::new();
    while let [TokenTree::Ident(name), after @ ..] = tokens {
        path.push(name.to_string());
        match after {
            [one, two, next @ ..] if is_punct(one, ':') && is_punct(two, ':') => tokens = next,
            _ => return (path, after),
        }
    }
    (path, tokens)
}

fn is_test_attribute(group: &proc_macro2::Group) -> bool {
    let text = || group.stream().to_string().replace(' ', "");
    group.delimiter() == Delimiter::Bracket && ["test", "cfg(test)"].contains(&text().as_str())
}

/// The tokens after the first item, which ends at a semicolon or a block.
fn after_item(tokens: &[TokenTree]) -> &[TokenTree] {
    let is_block =
        |token: &TokenTree| matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace);
    let end = tokens.iter().position(|token| is_punct(token, ';') || is_block(token));
    end.map_or(&[], |end| &tokens[end + 1..])
}

fn is_punct(token: &TokenTree, wanted: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == wanted)
}

fn appended(path: &[String], name: &str) -> ModulePath {
    path.iter().cloned().chain([name.to_owned()]).collect()
}

fn display(path: &[String]) -> String {
    if path.is_empty() { "crate".into() } else { path.join("::") }
}

#[cfg(test)]
mod tests {
    use super::Imports;

    /// The circle below `crate::peer`, if its files hold this beside their modules and types.
    fn circle(parent: &str, a: &str, b: &str) -> Option<String> {
        let imports = Imports::read(&|file| match file {
            "lib.rs" => Some("mod peer; mod other; pub use peer::{Peer, b::B as Renamed};".into()),
            "other.rs" => Some("use crate::Peer; pub struct Other;".into()),
            "peer/mod.rs" => Some(format!("mod a; pub(crate) mod b; pub struct Peer; {parent}")),
            "peer/a.rs" => Some(format!("pub struct A; {a}")),
            "peer/b.rs" => Some(format!("pub struct B; {b}")),
            _ => None,
        });
        imports.unwrap().circle("crate::peer").unwrap()
    }

    #[test]
    fn a_circle_is_found_however_it_is_written() {
        for a in [
            "use super::b::B;",
            "use crate::peer::{b::{self}};",
            "use super::b::*;",
            "use crate::Renamed;",
            "fn f() { select! { x = crate::peer::b::B::new() => {} } }",
            "#[cfg(test)] use std::fmt; use super::b::B;",
        ] {
            assert_eq!(circle("", a, "use super::a::A;").as_deref(), Some("peer::a -> peer::b -> peer::a"), "{a}");
        }
    }

    #[test]
    fn a_child_and_its_parent_can_make_a_circle() {
        for parent in ["use self::a::A;", "pub use a::A;", "fn f() -> a::A {}"] {
            for a in ["use super::Peer;", "use crate::Peer;", "use super::*;"] {
                assert_eq!(circle(parent, a, "").as_deref(), Some("peer -> peer::a -> peer"), "{parent} {a}");
            }
        }
    }

    #[test]
    fn what_only_looks_like_an_import_makes_no_circle() {
        for b in [
            "/// See [`super::a::A`].\nconst TEXT: &str = \"super::a::A\";",
            "#[cfg(test)] mod tests { use crate::peer::a::A; }",
            "#[cfg(test)] mod tests;",
            "pub(in crate::peer) fn f(a: u8) {}",
            "use crate::other::Other; use anyhow::anyhow; fn f() { anyhow::bail!() }",
        ] {
            assert_eq!(circle("use a::A; pub use b::B;", "use super::B;", b), None, "{b}");
        }
    }
}
