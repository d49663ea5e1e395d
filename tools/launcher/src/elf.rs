//! What the launcher needs to know of an ELF file, which may be damaged.

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::path::Path;

use object::elf::{DT_FILTER, FileHeader32, FileHeader64, SHT_DYNSYM, STB_GLOBAL};
use object::read::elf::{Dyn, FileHeader, ProgramHeader, SectionHeader, Sym};
use object::read::{ReadCache, StringTable};
use object::{Endianness, FileKind};

pub struct Elf {
    pub architecture: Architecture,
    /// The path of its loader. A library and a static program have none.
    pub interpreter: Option<String>,
    /// Whether it leaves its symbols to another library, as Eventide's `libevent_core` does.
    pub is_filter: bool,
    pub defined: BTreeSet<String>,
    /// The symbols that it cannot do without.
    pub imported: BTreeSet<String>,
}

#[derive(PartialEq)]
pub struct Architecture {
    machine: u16,
    is_64_bit: bool,
    byte_order: Endianness,
}

impl Elf {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = ReadCache::new(File::open(path)?);
        match FileKind::parse(&file) {
            Ok(FileKind::Elf32) => Self::parse::<FileHeader32<Endianness>>(&file),
            _ => Self::parse::<FileHeader64<Endianness>>(&file),
        }
        .map_err(|_| io::Error::new(io::ErrorKind::InvalidData, "truncated or damaged ELF file"))
    }

    fn parse<H: FileHeader<Endian = Endianness>>(file: &ReadCache<File>) -> object::Result<Self> {
        let header = H::parse(file)?;
        let order = header.endian()?;
        let (machine, is_64_bit) = (header.e_machine(order), header.is_class_64());
        let mut elf = Self {
            architecture: Architecture { machine, is_64_bit, byte_order: order },
            interpreter: None,
            is_filter: false,
            defined: BTreeSet::new(),
            imported: BTreeSet::new(),
        };
        for segment in header.program_headers(order, file)? {
            if let Some(path) = segment.interpreter(order, file)? {
                elf.interpreter = Some(text(path));
            }
            let entries = segment.dynamic(order, file)?.unwrap_or_default();
            elf.is_filter |= entries.iter().any(|entry| entry.tag32(order) == Some(DT_FILTER));
        }

        let sections = header.sections(order, file)?;
        let symbols = sections.symbols(order, file, SHT_DYNSYM)?;
        if symbols.is_empty() {
            return Ok(elf);
        }
        // One read for all the names, where the symbol table would make one for each.
        let names = sections.section(symbols.string_section())?.data(order, file)?;
        let names = StringTable::new(names, 0, names.len() as u64);
        for symbol in symbols.iter() {
            let name = text(symbol.name(order, names)?);
            if !symbol.is_undefined(order) {
                elf.defined.insert(name);
            } else if symbol.st_bind() == STB_GLOBAL {
                elf.imported.insert(name);
            }
        }
        Ok(elf)
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
