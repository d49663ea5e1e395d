//! Decides from its files alone whether a program will run on Eventide.

use std::ffi::OsStr;
use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::elf::Elf;
use crate::installation::Installation;
use crate::system::{self, Dependency};

/// How the names of libevent's functions begin, those that it exports by accident included.
const PREFIXES: &str = "event_ evbuffer_ bufferevent_ evconnlistener_ evdns_ evhttp_ evmap_ evrpc_ \
    evsig_ evtag_ evthread_ evthreadimpl_ evutil_ EVUTIL_ evwatch_ evws_ ev_token_bucket_ \
    libevent_";
/// What it exports by accident ends in an underscore, except for these.
const ACCIDENTS: &str = "bufferevent_ops_filter bufferevent_ops_openssl bufferevent_ops_pair \
    bufferevent_ops_socket epollops event_debug_map_HT_CLEAR event_debug_map_HT_GROW \
    event_disable_debug_mode event_sock_err event_sock_warn evhttp_decode_uri_internal \
    evthread_get_condition_callbacks evthread_get_lock_callbacks nil_eventop pollops selectops";
const PARTS: [&str; 6] = ["", "_core", "_extra", "_pthreads", "_openssl", "_mbedtls"];

pub enum Verdict {
    Works { functions: usize },
    Script,
    OtherArchitecture,
    Static,
    Privileged(&'static str),
    OtherSoname { needed: String, offered: String },
    MissingLibrary(String),
    MissingFunctions(Vec<String>),
    NoLibevent,
}

impl Verdict {
    pub fn on(program: &OsStr, installation: &Installation) -> io::Result<Self> {
        let path = system::find_program(program)?;
        match magic_number(&path)?.as_slice() {
            b"\x7fELF" => {}
            [b'#', b'!', ..] => return Ok(Self::Script),
            _ => return Err(io::Error::other("neither an ELF program nor a script")),
        }
        let (elf, ours) = (Elf::open(&path)?, Elf::open(&installation.library)?);
        if elf.architecture != ours.architecture {
            return Ok(Self::OtherArchitecture);
        }
        // A plug-in has no interpreter either, but it has imports.
        let is_plugin = elf.interpreter.is_none();
        if is_plugin && elf.imported.is_empty() {
            return Ok(Self::Static);
        }
        if let Some(privilege) = system::privilege(&path) {
            return Ok(Self::Privileged(privilege));
        }
        let dependencies = system::dependencies(&path, Some(installation.search_path()))?;
        let (libevents, others): (Vec<_>, Vec<_>) =
            dependencies.iter().partition(|x| is_libevent(x));
        let is_ours = |soname: &str| {
            let our_part = |part| installation.soname.replace('-', &format!("{part}-"));
            PARTS.map(our_part).iter().any(|ours| ours == soname)
        };
        if let Some(foreign) = libevents.iter().find(|each| !is_ours(&each.soname)) {
            let (needed, offered) = (foreign.soname.clone(), installation.soname.clone());
            return Ok(Self::OtherSoname { needed, offered });
        }
        // A library may use libevent and leave linking it to the program.
        if libevents.is_empty() && elf.imported.is_disjoint(&ours.defined) {
            return Ok(Self::NoLibevent);
        }
        Ok(match Self::on_imports(elf, &others, &ours)? {
            // Another library, such as libev, has the same names.
            Self::Works { functions: 0 } if libevents.is_empty() => Self::NoLibevent,
            verdict => verdict,
        })
    }

    /// Judges what the program and its other libraries import, and do not provide among themselves.
    fn on_imports(mut all: Elf, others: &[&Dependency], ours: &Elf) -> io::Result<Self> {
        let is_plugin = all.interpreter.is_none();
        for dependency in others {
            let Some(file) = &dependency.file else {
                return Ok(Self::MissingLibrary(dependency.soname.clone()));
            };
            let symbols = Elf::open(file)?;
            all.defined.extend(symbols.defined);
            all.imported.extend(symbols.imported);
        }
        let (served, mut missing): (Vec<_>, Vec<_>) =
            (&all.imported - &all.defined).into_iter().partition(|x| ours.defined.contains(x));
        // A plug-in imports from its host too, whose names may begin as libevent's do.
        missing.retain(|name| is_internal(name) || (!is_plugin && has_prefix(name)));
        if missing.is_empty() {
            return Ok(Self::Works { functions: served.len() });
        }
        Ok(Self::MissingFunctions(missing))
    }

    /// With Eventide loaded, it would stop at a missing function or mix two libraries' objects.
    pub fn would_break_the_program(&self) -> bool {
        matches!(self, Self::OtherSoname { .. } | Self::MissingFunctions(_))
    }

    /// It runs as it always did.
    pub fn shuts_eventide_out(&self) -> bool {
        matches!(self, Self::OtherArchitecture | Self::Static | Self::Privileged(_))
    }
}

/// Completes a sentence that begins with the program's name.
impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let reason = match self {
            Self::Works { functions } => {
                return write!(
                    out,
                    "will run on Eventide, which has every libevent function that it uses ({functions})"
                );
            }
            Self::Script => {
                return write!(
                    out,
                    "is a script: what it starts inherits Eventide, so check those programs"
                );
            }
            Self::NoLibevent => {
                return write!(
                    out,
                    "does not link libevent: a plug-in that does will get Eventide, \
                     but a copy compiled into the program cannot be replaced"
                );
            }
            Self::OtherArchitecture => "it is built for another architecture".into(),
            Self::Static => "it is statically linked; relink it with Eventide's archives".into(),
            Self::Privileged(privilege) => {
                format!("it {privilege}, so the loader ignores LD_PRELOAD; relink it")
            }
            Self::OtherSoname { needed, offered } => {
                format!("it needs {needed}, and this build stands in for the soname {offered}")
            }
            Self::MissingLibrary(soname) => format!("it needs {soname}, which is not installed"),
            Self::MissingFunctions(names) => format!("Eventide lacks {}", names.join(", ")),
        };
        write!(out, "will not run on Eventide: {reason}")
    }
}

fn magic_number(path: &Path) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    // Opening a FIFO would wait for a writer.
    if path.is_file() {
        File::open(path)?.take(4).read_to_end(&mut start)?;
    }
    Ok(start)
}

fn has_prefix(name: &str) -> bool {
    PREFIXES.split(' ').any(|prefix| name.starts_with(prefix))
}

fn is_internal(name: &str) -> bool {
    (has_prefix(name) && name.ends_with('_')) || ACCIDENTS.split(' ').any(|each| each == name)
}

pub fn is_libevent(dependency: &Dependency) -> bool {
    let name = dependency.soname.split(['-', '.']).next().unwrap_or_default();
    name.strip_prefix("libevent").is_some_and(|part| PARTS.contains(&part))
}
