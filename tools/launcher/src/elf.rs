//! Reads the loader's name and the dynamic symbols of a 64-bit ELF file, which may be damaged.

use std::collections::BTreeSet;
use std::ffi::CStr;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

const HEADER_SIZE: usize = 64;
const SEGMENT_SIZE: usize = 56;
const SECTION_SIZE: usize = 64;
const SYMBOL_SIZE: usize = 24;

/// Where a number lies in its record: an offset and a width, in bytes.
struct Field(usize, usize);

const E_CLASS_AND_BYTE_ORDER: Field = Field(4, 2);
const E_MACHINE: Field = Field(18, 2);
const E_PHOFF: Field = Field(32, 8);
const E_SHOFF: Field = Field(40, 8);
const E_PHNUM: Field = Field(56, 2);
const E_SHNUM: Field = Field(60, 2);
const P_TYPE: Field = Field(0, 4);
const P_OFFSET: Field = Field(8, 8);
const P_FILESZ: Field = Field(32, 8);
const SH_TYPE: Field = Field(4, 4);
const SH_OFFSET: Field = Field(24, 8);
const SH_SIZE: Field = Field(32, 8);
const SH_LINK: Field = Field(40, 4);
const ST_NAME: Field = Field(0, 4);
const ST_INFO: Field = Field(4, 1);
const ST_SHNDX: Field = Field(6, 2);

const PT_INTERP: usize = 3;
const SHT_DYNSYM: usize = 11;
const SHN_UNDEF: usize = 0;
const STB_GLOBAL: usize = 1;

impl Field {
    fn of(&self, record: &[u8]) -> usize {
        let bytes = record[self.0..][..self.1].iter().rev();
        bytes.fold(0, |number, &byte| number << 8 | usize::from(byte))
    }
}

pub struct Elf {
    file: File,
    header: Vec<u8>,
}

#[derive(Default)]
pub struct Symbols {
    pub defined: BTreeSet<String>,
    /// Those that it cannot do without.
    pub imported: BTreeSet<String>,
}

impl Elf {
    pub fn open(path: &Path) -> io::Result<Self> {
        let mut elf = Self { file: File::open(path)?, header: Vec::new() };
        elf.header = elf.read(0, HEADER_SIZE)?;
        Ok(elf)
    }

    pub fn architecture(&self) -> (usize, usize) {
        (E_CLASS_AND_BYTE_ORDER.of(&self.header), E_MACHINE.of(&self.header))
    }

    pub fn interpreter(&self) -> io::Result<Option<String>> {
        let table = self.read(E_PHOFF.of(&self.header), E_PHNUM.of(&self.header) * SEGMENT_SIZE)?;
        let segment = table.chunks_exact(SEGMENT_SIZE).find(|each| P_TYPE.of(each) == PT_INTERP);
        let name = |segment| string_at(&self.read(P_OFFSET.of(segment), P_FILESZ.of(segment))?, 0);
        segment.map(name).transpose()
    }

    pub fn symbols(&self) -> io::Result<Symbols> {
        let table = self.read(E_SHOFF.of(&self.header), E_SHNUM.of(&self.header) * SECTION_SIZE)?;
        let sections: Vec<_> = table.chunks_exact(SECTION_SIZE).collect();
        let contents = |section| self.read(SH_OFFSET.of(section), SH_SIZE.of(section));
        let mut symbols = Symbols::default();
        let Some(section) = sections.iter().find(|each| SH_TYPE.of(each) == SHT_DYNSYM) else {
            return Ok(symbols);
        };
        let names = contents(sections.get(SH_LINK.of(section)).ok_or_else(damaged)?)?;
        for symbol in contents(section)?.chunks_exact(SYMBOL_SIZE) {
            let name = string_at(&names, ST_NAME.of(symbol))?;
            if ST_SHNDX.of(symbol) != SHN_UNDEF {
                symbols.defined.insert(name);
            } else if ST_INFO.of(symbol) >> 4 == STB_GLOBAL {
                symbols.imported.insert(name);
            }
        }
        Ok(symbols)
    }

    fn read(&self, offset: usize, length: usize) -> io::Result<Vec<u8>> {
        if offset.saturating_add(length) as u64 > self.file.metadata()?.len() {
            return Err(damaged());
        }
        let mut bytes = vec![0; length];
        self.file.read_exact_at(&mut bytes, offset as u64)?;
        Ok(bytes)
    }
}

fn string_at(table: &[u8], offset: usize) -> io::Result<String> {
    let string = table.get(offset..).and_then(|rest| CStr::from_bytes_until_nul(rest).ok());
    Ok(string.ok_or_else(damaged)?.to_string_lossy().into_owned())
}

fn damaged() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "truncated or damaged ELF file")
}
