//! Puts one header together from its fragments and cbindgen's declarations.

use std::collections::{BTreeSet, HashMap};
use std::fs;

use cbindgen::{Config, DocumentationStyle, Language, Style};

use crate::Result;
use crate::lower::{Declaration, Lowering, for_c_readers};
use crate::names::Names;
use crate::source::{Abi, Module, Sources};

pub fn render(module: &Module, sources: &Sources, names: &Names) -> Result<String> {
    let mut spellings = HashMap::new();
    let old = Lowering::run(module, sources, names, Abi::V2_1, &mut spellings)?;
    let new = Lowering::run(module, sources, names, Abi::V2_2, &mut spellings)?;
    let declared: BTreeSet<_> = old.iter().chain(&new).map(|each| &*each.name).collect();
    // cbindgen writes `struct` and `enum` itself for the types that it defines.
    spellings.retain(|ident, _| !declared.contains(&**ident));
    let forward = forward_declarations(&spellings, &module.head);

    let body = run_cbindgen(&merge(&old, &new), &declared, spellings)?;
    let code = body.lines().filter(|line| !line.starts_with(" *"));
    let words: BTreeSet<_> = code.flat_map(|line| line.split(is_separator)).collect();
    if let Some(lost) = declared.difference(&words).next() {
        return Err(format!("cbindgen cannot express {lost}: write it in head.h").into());
    }

    let guard = format!("EVENT2_{}_H_INCLUDED_", module.name.to_uppercase());
    let (includes, head) = split_after_includes(&module.head);
    let sections = [
        &opening_comment(module),
        &format!("#ifndef {guard}\n#define {guard}"),
        includes,
        "#ifdef __cplusplus\nextern \"C\" {\n#endif",
        &forward,
        head,
        &body,
        &module.tail,
        "#ifdef __cplusplus\n}\n#endif",
        "#endif",
    ];
    let sections = sections.map(str::trim).into_iter().filter(|each| !each.is_empty());
    Ok(sections.collect::<Vec<_>>().join("\n\n") + "\n")
}

/// One Rust file for both ABIs, in which the declarations that differ are conditional.
fn merge(old: &[Declaration], new: &[Declaration]) -> String {
    let mut rust = String::new();
    let only_new = |each: &&Declaration| !old.contains(each);
    let as_new = |each: &Declaration| format!("#[cfg(abi_2_2)] {}\n", each.rust);
    for declaration in old {
        if !new.contains(declaration) {
            rust += "#[cfg(not(abi_2_2))] ";
        }
        rust += &declaration.rust;
        let changed = new.iter().filter(|each| each.name == declaration.name);
        rust.extend(changed.filter(only_new).map(as_new));
    }
    let added = new.iter().filter(|each| old.iter().all(|x| x.name != each.name));
    rust.extend(added.map(as_new));
    rust
}

fn run_cbindgen(
    rust: &str,
    declared: &BTreeSet<&str>,
    spellings: HashMap<String, String>,
) -> Result<String> {
    let mut config = Config {
        language: Language::C,
        style: Style::Tag,
        documentation_style: DocumentationStyle::Doxy,
        no_includes: true,
        usize_is_size_t: true,
        tab_width: 4,
        ..Config::default()
    };
    config.defines.insert("abi_2_2".into(), "EVENTIDE_ABI_2_2".into());
    config.defines.insert("win32".into(), "_WIN32".into());
    config.export.include = declared.iter().map(|&name| name.to_owned()).collect();
    config.export.rename = spellings;

    let folder = tempfile::tempdir()?;
    let file = folder.path().join("header.rs");
    fs::write(&file, rust)?;
    let mut output = Vec::new();
    let builder = cbindgen::Builder::new().with_config(config).with_src(file);
    builder.generate()?.write(&mut output);
    // C89 and C++98 allow no comma at the end of an enum.
    Ok(shorten_comments(&String::from_utf8(output)?).replace(",\n};", "\n};"))
}

/// cbindgen spends three lines on a comment of one.
fn shorten_comments(text: &str) -> String {
    let mut pieces = text.split("/**\n");
    let mut shortened = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (first, rest) = piece.split_once('\n').unwrap_or_default();
        shortened += &match rest.trim_start().strip_prefix("*/") {
            Some(code) => format!("/*{} */{code}", first.trim()),
            None => format!("/**\n{piece}"),
        };
    }
    shortened
}

/// A struct that C first meets in a parameter list would be local to that prototype.
fn forward_declarations(spellings: &HashMap<String, String>, head: &str) -> String {
    let is_plain_struct = |text: &&String| text.starts_with("struct ") && !text.contains('*');
    let in_head =
        |text: &&String| [";", " {"].iter().any(|end| head.contains(&format!("{text}{end}")));
    let missing = spellings.values().filter(is_plain_struct).filter(|text| !in_head(text));
    let sorted: BTreeSet<_> = missing.map(|text| format!("{text};\n")).collect();
    sorted.into_iter().collect()
}

/// Splits at the first blank line after the last `#include`, where `extern "C"` is to open.
fn split_after_includes(head: &str) -> (&str, &str) {
    let end = head
        .rfind("#include ")
        .map_or(0, |last| head[last..].find("\n\n").map_or(head.len(), |blank| last + blank));
    head.split_at(end)
}

fn opening_comment(module: &Module) -> String {
    let mut text = for_c_readers(&module.documentation);
    if !text.is_empty() {
        text += "\n\n";
    }
    text += &format!(" Generated from src/capi/{}/ by `make headers`.", module.name);
    let lines: String = text.lines().map(|line| format!(" *{line}\n")).collect();
    format!("/*\n{lines} */")
}

fn is_separator(character: char) -> bool {
    !character.is_alphanumeric() && character != '_'
}
