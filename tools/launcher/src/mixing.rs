//! Finds the ways in which a program that is started without the launcher gets two libevents.
//!
//! An object that one of them made means nothing to the other, so such a program soon crashes.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use crate::elf::Elf;
use crate::installation::Installation;
use crate::system;
use crate::verdict::is_libevent;

/// A file of Eventide's and one of another libevent, both of which would be called.
pub struct Mixture {
    pub ours: PathBuf,
    pub other: PathBuf,
}

/// Follows each import to its library, as the loader would if `program` were started as it is.
pub fn at_start(program: &Path) -> io::Result<Option<Mixture>> {
    let mut unresolved = Elf::open(program)?.imported;
    let mut libevents = Vec::new();
    for dependency in system::dependencies(program, None)? {
        let is_libevent = is_libevent(&dependency);
        let Some(file) = dependency.file else { continue };
        let elf = Elf::open(&file)?;
        if is_libevent {
            libevents.push((file, elf));
        } else {
            unresolved.extend(elf.imported);
        }
    }
    let (mut ours, mut other) = (None, None);
    for (file, elf) in libevents {
        if !unresolved.is_disjoint(&elf.defined) {
            unresolved = &unresolved - &elf.defined;
            if is_eventide(&elf) { &mut ours } else { &mut other }.get_or_insert(file);
        }
    }
    Ok(ours.zip(other).map(|(ours, other)| Mixture { ours, other }))
}

/// A plug-in that is opened with `RTLD_DEEPBIND` prefers its own libraries to a preloaded one. No
/// file says whether that flag is used, so this can only be a caution.
pub fn deep_binding(program: &Path, installation: &Installation) -> io::Result<Option<String>> {
    let elf = Elf::open(program)?;
    let (variable, folder) = installation.search_path();
    let remedy = format!("set {variable}={} too, as this launcher does", folder.display());
    if elf.interpreter.is_some() {
        return Ok(elf.imported.contains("dlopen").then(|| {
            format!(
                "if it opens plug-ins with RTLD_DEEPBIND, LD_PRELOAD alone leaves them on another \
                 libevent: {remedy}, and check each plug-in"
            )
        }));
    }
    // The preloaded library answers to its own soname, but not to those of the other parts.
    let other_parts = |search_path| -> io::Result<BTreeSet<PathBuf>> {
        let dependencies = system::dependencies(program, search_path)?.into_iter();
        let parts =
            dependencies.filter(|each| is_libevent(each) && each.soname != installation.soname);
        let files = parts.filter_map(|part| part.file);
        Ok(files.filter(|file| Elf::open(file).is_ok_and(|elf| !is_eventide(&elf))).collect())
    };
    let caution = |file: &PathBuf, remedy: &str| {
        let file = file.display();
        format!(
            "opened with RTLD_DEEPBIND, it would use {file} beside a preloaded Eventide: {remedy}"
        )
    };
    Ok(match other_parts(Some((variable, folder)))?.first() {
        Some(pinned) => Some(caution(pinned, "its RPATH leads there, so relink it")),
        None => other_parts(None)?.first().map(|file| caution(file, &remedy)),
    })
}

fn is_eventide(elf: &Elf) -> bool {
    elf.is_filter || elf.defined.contains("eventide_version")
}
