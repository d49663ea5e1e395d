//! Reads the crate: each header's modules and fragments, and every type alias.

use std::fs;
use std::path::{Path, PathBuf};

use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, ExprLit, Item, Lit, Meta, Token};

use crate::Result;

/// The flags from `build.rs` that mark an export of some platforms only, and what each means in C.
pub const PLATFORM_FLAGS: [(&str, &str); 2] = [("winapi", "win32"), ("pthreads", "not(win32)")];

#[derive(Clone, Copy, PartialEq)]
pub enum Abi {
    V2_1,
    V2_2,
}

impl Abi {
    /// Whether the `#[cfg]`s among `attributes` hold for a library of this ABI.
    pub fn enables(self, attributes: &[Attribute]) -> bool {
        let conditions = attributes.iter().filter(|each| each.path().is_ident("cfg"));
        conditions
            .filter_map(|each| each.parse_args().ok())
            .all(|condition| self.satisfies(&condition))
    }

    fn satisfies(self, condition: &Meta) -> bool {
        match condition {
            Meta::Path(flag) => {
                flag.is_ident("unix") || PLATFORM_FLAGS.iter().any(|x| flag.is_ident(x.0))
            }
            Meta::NameValue(pair) if pair.path.is_ident("feature") => {
                self == Self::V2_2 && string_value(&pair.value).is_some_and(|x| x == "abi-2-2")
            }
            Meta::NameValue(_) => true,
            Meta::List(list) => {
                let parser = Punctuated::<Meta, Token![,]>::parse_terminated;
                let operands = list.parse_args_with(parser).unwrap_or_default();
                if list.path.is_ident("any") {
                    return operands.iter().any(|each| self.satisfies(each));
                }
                operands.iter().all(|each| self.satisfies(each)) != list.path.is_ident("not")
            }
        }
    }
}

/// An item, with the attributes of the modules around it.
pub struct Located {
    pub item: Item,
    pub file: PathBuf,
    pub outer: Vec<Attribute>,
}

/// Everything from which one header is made.
pub struct Module {
    pub name: String,
    pub documentation: Vec<String>,
    pub items: Vec<Located>,
    pub head: String,
    pub tail: String,
}

pub struct Sources {
    pub headers: Vec<Module>,
    /// The items of the whole crate, among which aliases are looked up.
    pub items: Vec<Located>,
}

impl Sources {
    pub fn load(src: &Path) -> Result<Self> {
        let mut headers = Vec::new();
        for entry in fs::read_dir(src.join("capi"))? {
            let folder = entry?.path();
            if folder.is_dir() {
                headers.push(Module::load(src, &folder)?);
            }
        }
        headers.sort_by(|a, b| a.name.cmp(&b.name));
        let mut items = Vec::new();
        load_file(&src.join("lib.rs"), &[], &mut items)?;
        Ok(Self { headers, items })
    }

    /// Whether some header's fragment already defines `name`, which may be `struct x` or `enum x`.
    pub fn written_by_hand(&self, name: &str) -> bool {
        let definitions = [
            format!("#define {name} "),
            format!("{name} {{"),
            format!("(*{name})"),
            format!("typedef void {name}("),
        ];
        let mut fragments = self.headers.iter().flat_map(|each| [&each.head, &each.tail]);
        fragments.any(|text| definitions.iter().any(|each| text.contains(each)))
    }
}

impl Module {
    fn load(src: &Path, folder: &Path) -> Result<Self> {
        let name = folder.file_name().unwrap_or_default().display().to_string();
        let mut items = Vec::new();
        load_file(&src.join(format!("abi/{name}.rs")), &[], &mut items)?;
        let attributes = load_file(&folder.join("mod.rs"), &[], &mut items)?;
        let fragment = |file| fs::read_to_string(folder.join(file)).unwrap_or_default();
        Ok(Self {
            name,
            documentation: attributes.iter().filter_map(documentation_line).collect(),
            items,
            head: fragment("head.h"),
            tail: fragment("tail.h"),
        })
    }
}

/// Collects the items of `file`, if it exists, and of its submodules. Returns its own attributes.
fn load_file(file: &Path, outer: &[Attribute], found: &mut Vec<Located>) -> Result<Vec<Attribute>> {
    if !file.exists() {
        return Ok(Vec::new());
    }
    let parsed = syn::parse_file(&fs::read_to_string(file)?)
        .map_err(|error| format!("{}: {error}", file.display()))?;
    collect(parsed.items, file, outer, found)?;
    Ok(parsed.attrs)
}

fn collect(
    items: Vec<Item>,
    file: &Path,
    outer: &[Attribute],
    found: &mut Vec<Located>,
) -> Result<()> {
    let mut submodules = Vec::new();
    for item in items {
        match item {
            Item::Mod(module) => submodules.push(module),
            item => found.push(Located { item, file: file.to_owned(), outer: outer.to_vec() }),
        }
    }
    let owns_its_folder = file.ends_with("mod.rs") || file.ends_with("lib.rs");
    for module in submodules {
        let outer = [outer, &module.attrs].concat();
        let name = module.ident.to_string();
        let path = match module.content {
            Some((_, items)) => {
                collect(items, file, &outer, found)?;
                continue;
            }
            None if owns_its_folder => file.with_file_name(name),
            None => file.with_extension("").join(name),
        };
        load_file(&path.with_extension("rs"), &outer, found)?;
        load_file(&path.join("mod.rs"), &outer, found)?;
    }
    Ok(())
}

/// The text of one `///` or `//!` line.
pub fn documentation_line(attribute: &Attribute) -> Option<String> {
    let pair = attribute.meta.require_name_value().ok()?;
    string_value(&pair.value).filter(|_| pair.path.is_ident("doc"))
}

fn string_value(expression: &Expr) -> Option<String> {
    match expression {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Some(text.value()),
        _ => None,
    }
}
