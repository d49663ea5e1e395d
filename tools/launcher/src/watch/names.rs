//! Naming a function of another process, from the symbols and debug information of its file.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use addr2line::gimli::{self, EndianSlice, RunTimeEndian};
use object::{Object, ObjectSection, ObjectSegment, ObjectSymbol};

use super::page;
use super::process::{Mapping, Process};

const SYSTEM_DEBUG_FILES: &str = "/usr/lib/debug";

/// Files are read once, and kept until the launcher ends.
type File = object::File<'static>;
type Lines = addr2line::Context<EndianSlice<'static, RunTimeEndian>>;

#[derive(Clone)]
pub struct Function {
    pub name: Option<String>,
    /// The file and the address in it, as `addr2line` takes them. No two functions have the same.
    pub place: String,
    /// The source file and line.
    pub source: Option<(String, u32)>,
}

pub struct Names<'a> {
    process: &'a Process,
    functions: HashMap<u64, Function>,
    images: HashMap<(PathBuf, u64), Option<Image>>,
}

/// A program or library, with the separate file of its debug information if there is one.
struct Image {
    file: File,
    debug_file: Option<File>,
    lines: Option<Lines>,
}

impl<'a> Names<'a> {
    pub fn of(process: &'a Process) -> Self {
        Self { process, functions: HashMap::new(), images: HashMap::new() }
    }

    pub fn function(&mut self, address: u64) -> Function {
        if let Some(known) = self.functions.get(&address) {
            return known.clone();
        }
        let only = |place: &str| Function { name: None, place: place.into(), source: None };
        let function = match address {
            page::LIBRARY => only("the library itself"),
            page::OTHERS => only("other callbacks"),
            _ => self.look_up(address).unwrap_or_else(|| only(&format!("{address:#x}"))),
        };
        self.functions.entry(address).or_insert(function).clone()
    }

    fn look_up(&mut self, address: u64) -> Option<Function> {
        let mappings = self.process.mappings().ok()?;
        let mapping = mappings.iter().find(|mapping| mapping.addresses.contains(&address))?;
        let open = || Image::open(self.process.pid, mapping);
        let image = self
            .images
            .entry((mapping.path.clone(), mapping.inode))
            .or_insert_with(open)
            .as_ref()?;
        let address = image.address_at(address - mapping.addresses.start + mapping.offset)?;
        Some(Function {
            name: image.symbol(address),
            place: format!("{}+{address:#x}", mapping.path.display()),
            source: image.source(address),
        })
    }
}

impl Image {
    /// The file may have been replaced since it was loaded, or lie in a container.
    fn open(pid: u32, mapping: &Mapping) -> Option<Self> {
        let (process, addresses) = (PathBuf::from(format!("/proc/{pid}")), &mapping.addresses);
        let roots = [PathBuf::from("/"), process.join("root")];
        let mut paths =
            vec![process.join(format!("map_files/{:x}-{:x}", addresses.start, addresses.end))];
        let others =
            roots.iter().map(|root| under(root, &mapping.path)).chain([process.join("exe")]);
        paths.extend(
            others.filter(|path| fs::metadata(path).is_ok_and(|it| it.ino() == mapping.inode)),
        );
        let file = paths.iter().find_map(|path| parse(path))?;

        let names = debug_file_names(&file, mapping.path.parent()?);
        let paths = roots.iter().flat_map(|root| names.iter().map(move |name| under(root, name)));
        let debug_file = paths
            .filter_map(|path| parse(&path))
            .find(|it| it.build_id().ok() == file.build_id().ok());
        let lines = lines_of(debug_file.as_ref().unwrap_or(&file));
        Some(Self { file, debug_file, lines })
    }

    fn address_at(&self, offset: u64) -> Option<u64> {
        self.file.segments().find_map(|segment| {
            let (start, len) = segment.file_range();
            segment.address().checked_add(offset.checked_sub(start).filter(|&within| within < len)?)
        })
    }

    fn symbol(&self, address: u64) -> Option<String> {
        let files = self.debug_file.iter().chain([&self.file]);
        let mut symbols = files.flat_map(|file| file.symbols().chain(file.dynamic_symbols()));
        let symbol =
            symbols.find(|it| it.address() == address && it.kind() == object::SymbolKind::Text)?;
        Some(addr2line::demangle_auto(symbol.name().ok()?.into(), None).into())
    }

    fn source(&self, address: u64) -> Option<(String, u32)> {
        let location = self.lines.as_ref()?.find_location(address).ok()??;
        Some((location.file?.into(), location.line?))
    }
}

/// The places where GDB's manual says that a separate debug file may be.
fn debug_file_names(file: &File, folder: &Path) -> Vec<PathBuf> {
    let mut names = Vec::new();
    if let Ok(Some([first, rest @ ..])) = file.build_id() {
        let rest: String = rest.iter().map(|byte| format!("{byte:02x}")).collect();
        names.push(format!("{SYSTEM_DEBUG_FILES}/.build-id/{first:02x}/{rest}.debug").into());
    }
    if let Ok(Some((name, _))) = file.gnu_debuglink() {
        let folders =
            [folder.into(), folder.join(".debug"), under(SYSTEM_DEBUG_FILES.as_ref(), folder)];
        names.extend(folders.map(|folder: PathBuf| folder.join(&*String::from_utf8_lossy(name))));
    }
    names
}

fn under(root: &Path, path: &Path) -> PathBuf {
    root.join(path.strip_prefix("/").unwrap_or(path))
}

/// The process chooses the names, so one may be a pipe or a device.
fn parse(path: &Path) -> Option<File> {
    let bytes = path.is_file().then(|| fs::read(path))?.ok()?;
    File::parse(&*bytes.leak()).ok()
}

fn lines_of(file: &File) -> Option<Lines> {
    let endian = if file.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big };
    let load = |id: gimli::SectionId| {
        let data = file.section_by_name(id.name()).map(|section| section.uncompressed_data());
        let bytes = match data.transpose()?.unwrap_or_default() {
            Cow::Borrowed(bytes) => bytes,
            Cow::Owned(bytes) => bytes.leak(),
        };
        Ok::<_, object::Error>(EndianSlice::new(bytes, endian))
    };
    Lines::from_dwarf(gimli::Dwarf::load(load).ok()?).ok()
}

impl fmt::Display for Function {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.name, &self.source) {
            (Some(name), Some((file, line))) => write!(out, "{name} ({file}:{line})"),
            (Some(name), None) => write!(out, "{name} ({})", self.place),
            (None, _) => out.write_str(&self.place),
        }
    }
}
