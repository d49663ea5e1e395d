//! The `EVENTIDE_*` variables.

use std::ffi::CStr;
use std::fmt::Write;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{counters, leaks, output};
use crate::sys::clock::Micros;
use crate::sys::fork::Once;
use crate::sys::process;
use crate::util::log::{ErrorText, Line, warning};

#[derive(Clone, Copy, Default)]
pub struct Settings {
    pub stall_threshold: Option<Micros>,
    pub stats: bool,
    pub watch: bool,
}

static SETTINGS: OnceLock<Settings> = OnceLock::new();

/// What was wrong with each variable. The first base that heeds the environment reports it.
static COMPLAINTS: [Once<Line>; 5] = [const { Once::new() }; _];
static HAS_TO_COMPLAIN: AtomicBool = AtomicBool::new(false);

/// Called as the library is loaded: later, the program may have changed its root, its user or its
/// environment. It allocates nothing.
pub fn read_environment() {
    SETTINGS.get_or_init(|| {
        let [bad_stalls, bad_stats, bad_watch, bad_leaks, bad_log] = &COMPLAINTS;
        let stall_threshold = read(c"EVENTIDE_STALLS", bad_stalls, |value| {
            parse_milliseconds(value).ok_or("it is not a positive number of milliseconds")
        });
        let settings = Settings {
            stall_threshold,
            stats: is_on(c"EVENTIDE_STATS", bad_stats),
            watch: is_on(c"EVENTIDE_WATCH", bad_watch),
        };
        if settings.watch {
            counters::open_directory();
        }
        if is_on(c"EVENTIDE_LEAKS", bad_leaks) {
            leaks::enable();
        }
        if settings.stall_threshold.is_some() || settings.stats || leaks::is_enabled() {
            prepare_output(bad_log);
        }
        settings
    });
}

/// Not inlined, or every process would touch the pages of its large frame.
#[inline(never)]
fn prepare_output(complaint: &Once<Line>) {
    output::remember_program();
    read(c"EVENTIDE_LOG", complaint, |path| output::send_to(path).map_err(ErrorText));
}

pub fn stats_are_on() -> bool {
    SETTINGS.get().is_some_and(|settings| settings.stats)
}

pub fn get() -> Settings {
    read_environment();
    if HAS_TO_COMPLAIN.swap(false, Relaxed) {
        COMPLAINTS.iter().filter_map(Once::get).for_each(|complaint| warning!("{complaint}"));
    }
    SETTINGS.get().copied().unwrap_or_default()
}

fn is_on(name: &CStr, complaint: &Once<Line>) -> bool {
    let parse = |value: &CStr| match value.to_bytes() {
        b"0" => Ok(false),
        b"1" => Ok(true),
        _ => Err("it is neither 0 nor 1"),
    };
    read(name, complaint, parse).unwrap_or(false)
}

/// A variable that is empty counts as unset.
fn read<T, E: std::fmt::Display>(
    name: &CStr,
    complaint: &Once<Line>,
    parse: impl FnOnce(&CStr) -> Result<T, E>,
) -> Option<T> {
    process::with_env(name, |value| {
        let complain = |reason: &E| {
            let (name, value) = (name.to_bytes().escape_ascii(), value.to_bytes().escape_ascii());
            let mut line = Line::default();
            let _ = write!(line, "{name}={value} is ignored: {reason}");
            complaint.get_or_init(|| line);
            HAS_TO_COMPLAIN.store(true, Relaxed);
        };
        (!value.is_empty()).then(|| parse(value).inspect_err(complain).ok())?
    })?
}

fn parse_milliseconds(value: &CStr) -> Option<Micros> {
    let milliseconds: f64 = value.to_str().ok()?.trim().parse().ok()?;
    (milliseconds > 0.0 && milliseconds.is_finite()).then_some((milliseconds * 1000.0) as Micros)
}
