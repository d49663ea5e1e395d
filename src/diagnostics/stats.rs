//! Where one base's time has gone.

use std::cmp::Reverse;
use std::ffi::CStr;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::histogram::Histogram;
use super::output::{self, Function, Time};
use crate::mem::{OutOfMemory, Text, TryGrow, try_copy};
use crate::sys::clock::{self, Micros};

const ROWS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Activity {
    Stopped,
    Waiting,
    Busy,
}

pub struct Stats {
    number: u32,
    method: &'static CStr,
    turns: u64,
    activity: Activity,
    since: Micros,
    waiting: Micros,
    busy: Micros,
    lateness: Histogram,
    /// Sorted by function.
    callbacks: Vec<Tally>,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    function: Option<usize>,
    calls: u64,
    total: Micros,
    worst: Micros,
}

impl Stats {
    pub fn new(method: &'static CStr) -> Self {
        static BASES: AtomicU32 = AtomicU32::new(0);
        Self {
            number: BASES.fetch_add(1, Relaxed) + 1,
            method,
            turns: 0,
            activity: Activity::Stopped,
            since: 0,
            waiting: 0,
            busy: 0,
            lateness: Histogram::default(),
            callbacks: Vec::new(),
        }
    }

    pub fn enter(&mut self, activity: Activity) {
        self.catch_up();
        self.turns += u64::from(activity == Activity::Waiting);
        self.activity = activity;
    }

    fn catch_up(&mut self) {
        let now = clock::steady();
        let elapsed = now - std::mem::replace(&mut self.since, now);
        match self.activity {
            Activity::Stopped => {}
            Activity::Waiting => self.waiting += elapsed,
            Activity::Busy => self.busy += elapsed,
        }
    }

    pub fn count_callback(
        &mut self,
        function: Option<usize>,
        time: Micros,
        lateness: Option<Micros>,
    ) {
        if let Some(lateness) = lateness {
            self.lateness.add(lateness);
        }
        match self.callbacks.binary_search_by_key(&function, |tally| tally.function) {
            Ok(index) => {
                let tally = &mut self.callbacks[index];
                tally.calls += 1;
                tally.total += time;
                tally.worst = tally.worst.max(time);
            }
            // Without memory, this call goes uncounted.
            Err(index) => {
                let tally = Tally { function, calls: 1, total: time, worst: time };
                let _ = self.callbacks.try_insert(index, tally);
            }
        }
    }

    pub fn print(&mut self) {
        self.catch_up();
        if let Ok(table) = self.table() {
            output::write(&table);
        }
    }

    fn table(&self) -> Result<Text, OutOfMemory> {
        let mut table = Text::new();
        let (pid, method) = (std::process::id(), self.method.to_bytes().escape_ascii());
        let Self { number, turns, lateness, .. } = self;
        let (waiting, busy) = (Time(self.waiting), Time(self.busy));
        writeln!(
            table,
            "eventide[{pid}]: base {number} on {method}: {turns} turns, {waiting} waiting, {busy} busy"
        )?;
        if lateness.count > 0 {
            let [median, high] = [50, 99].map(|percent| Time(lateness.percentile(percent)));
            let (count, worst) = (lateness.count, Time(lateness.worst));
            writeln!(
                table,
                "  {count} timers late by: median {median}, 99th percentile {high}, worst {worst}"
            )?;
        }
        if !self.callbacks.is_empty() {
            writeln!(table, "  {:>10} {:>10} {:>10}  callback", "total", "calls", "worst")?;
        }
        let mut callbacks = try_copy(&self.callbacks)?;
        callbacks.sort_unstable_by_key(|tally| Reverse(tally.total));
        for &Tally { function, calls, total, worst } in callbacks.iter().take(ROWS) {
            let (total, worst, function) = (Time(total), Time(worst), Function(function));
            writeln!(table, "  {total:>10} {calls:>10} {worst:>10}  {function}")?;
        }
        Ok(table)
    }
}
