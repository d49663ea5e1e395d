//! Finding and reading another process's pages, as a debugger would. Nothing in them is trusted.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use super::page::{self, Activity, Directory, Page, Word};

/// The directory is in a library's initialised data, which is never this large.
const LARGEST_DATA: u64 = 256 << 20;
const ATTEMPTS: usize = 3;

pub struct Process {
    pub pid: u32,
    pub name: String,
    memory: File,
    /// The address of the list of pages, for each copy of Eventide that is watched.
    lists: Vec<u64>,
}

/// A line of `/proc/PID/maps` that has a file.
pub struct Mapping {
    pub addresses: Range<u64>,
    is_writable: bool,
    pub offset: u64,
    pub inode: u64,
    pub path: PathBuf,
}

/// Every base's page at one moment.
pub struct Sample {
    /// Microseconds on `CLOCK_MONOTONIC`.
    pub time: u64,
    pub pages: Vec<Page<u64>>,
}

impl Word for u64 {
    fn get(&self) -> u64 {
        *self
    }
}

/// Made of integers alone, so that any bytes are a value.
trait Plain {}
impl Plain for Directory<u64> {}
impl Plain for Page<u64> {}
impl Plain for [u64; page::MOST_BASES] {}

impl Process {
    pub fn open(pid: u32) -> io::Result<Self> {
        let memory =
            File::open(format!("/proc/{pid}/mem")).map_err(|error| match error.kind() {
                ErrorKind::NotFound => problem(pid, "does not exist"),
                ErrorKind::PermissionDenied => {
                    problem(pid, "may be read only by those who may debug it; try sudo")
                }
                _ => problem(pid, &format!("cannot be read: {error}")),
            })?;
        let name =
            String::from_utf8_lossy(fs::read(format!("/proc/{pid}/comm"))?.trim_ascii_end()).into();
        let mut process = Self { pid, name, memory, lists: Vec::new() };
        let directories = process.directories()?;
        if directories.iter().any(|directory| directory.version != page::VERSION) {
            return Err(problem(
                pid,
                "has counters of another version of Eventide; use its launcher",
            ));
        }
        process.lists = directories.iter().map(|it| it.pages).filter(|&list| list != 0).collect();
        if process.lists.is_empty() {
            let state =
                if directories.is_empty() { "does not run on Eventide" } else { "is not watched" };
            let remedy =
                "start it with `eventide --watch PROGRAM`, or on Eventide with EVENTIDE_WATCH=1";
            return Err(problem(pid, &format!("{state}; {remedy}")));
        }
        Ok(process)
    }

    pub fn mappings(&self) -> io::Result<Vec<Mapping>> {
        let maps = fs::read(format!("/proc/{}/maps", self.pid))?;
        Ok(String::from_utf8_lossy(&maps).lines().filter_map(Mapping::parse).collect())
    }

    /// A base may be freed between reading the list and reading its page, so it tries again.
    pub fn sample(&self) -> io::Result<Sample> {
        let Some(mut pages) = (0..ATTEMPTS).find_map(|_| self.pages()) else {
            let has_ended =
                self.memory.read_at(&mut [0], self.lists[0]).is_ok_and(|count| count == 0);
            return Err(problem(
                self.pid,
                if has_ended { "has ended" } else { "has damaged counters" },
            ));
        };
        pages.sort_by_key(|page| page.number);
        let mut now = libc::timespec::default();
        // SAFETY: `now` is writable.
        unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now) };
        Ok(Sample { time: now.tv_sec as u64 * 1_000_000 + now.tv_nsec as u64 / 1000, pages })
    }

    fn directories(&self) -> io::Result<Vec<Directory<u64>>> {
        let mut found = Vec::new();
        for Mapping { addresses, .. } in self.mappings()?.into_iter().filter(|it| it.is_writable) {
            let mut data = vec![0; (addresses.end - addresses.start).min(LARGEST_DATA) as usize];
            let len = self.memory.read_at(&mut data, addresses.start).unwrap_or(0);
            let places = data[..len].chunks(align_of::<Directory<u64>>());
            let directories = places.filter(|place| place.starts_with(&page::DIRECTORY_MAGIC));
            found.extend(directories.filter_map(from_bytes));
        }
        Ok(found)
    }

    fn pages(&self) -> Option<Vec<Page<u64>>> {
        let lists: Option<Vec<[u64; page::MOST_BASES]>> =
            self.lists.iter().map(|&list| self.read(list)).collect();
        let is_sound = |page: &Page<u64>| {
            page.magic == page::PAGE_MAGIC && page.time.activity <= Activity::Busy as u64
        };
        let addresses = lists?.into_iter().flatten().filter(|&address| address != 0);
        addresses.map(|address| self.read(address).filter(is_sound)).collect()
    }

    fn read<T: Plain>(&self, address: u64) -> Option<T> {
        let mut bytes = vec![0; size_of::<T>()];
        self.memory.read_exact_at(&mut bytes, address).ok()?;
        from_bytes(&bytes)
    }
}

impl Mapping {
    /// Takes `START-END PERMISSIONS OFFSET DEVICE INODE PATH`.
    fn parse(line: &str) -> Option<Self> {
        let hexadecimal = |text| u64::from_str_radix(text, 16).ok();
        let [range, permissions, offset, _, inode, path] =
            line.splitn(6, ' ').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let (start, end) = range.split_once('-')?;
        Some(Self {
            addresses: hexadecimal(start)?..hexadecimal(end)?,
            is_writable: permissions == "rw-p",
            offset: hexadecimal(offset)?,
            inode: inode.parse().ok().filter(|&inode| inode != 0)?,
            path: path.trim_start().trim_end_matches(" (deleted)").into(),
        })
    }
}

fn from_bytes<T: Plain>(bytes: &[u8]) -> Option<T> {
    // SAFETY: there are enough bytes, and any will do.
    (bytes.len() >= size_of::<T>()).then(|| unsafe { bytes.as_ptr().cast::<T>().read_unaligned() })
}

fn problem(pid: u32, what: &str) -> io::Error {
    io::Error::other(format!("process {pid} {what}"))
}
