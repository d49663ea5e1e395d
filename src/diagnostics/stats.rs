//! The table that says where one base's time has gone.

use std::cmp::Reverse;
use std::ffi::CStr;

use super::counters::Counters;
use super::output::{Function, Time};
use super::page::{self, Activity, Word};
use crate::mem::{OutOfMemory, Text, try_collect};

const ROWS: usize = 8;

pub fn table(counters: &Counters, now: u64) -> Result<Text, OutOfMemory> {
    let Counters { number, method, time, lateness, callbacks, .. } = counters;
    let mut table = Text::new();
    let method = CStr::from_bytes_until_nul(method).unwrap_or_default().to_bytes().escape_ascii();
    let (pid, turns) = (std::process::id(), time.turns.get());
    let [waiting, busy] = [Activity::Waiting, Activity::Busy].map(|it| Time(time.spent(it, now)));
    writeln!(
        table,
        "eventide[{pid}]: base {number} on {method}: {turns} turns, {waiting} waiting, {busy} busy"
    )?;
    if let count @ 1.. = lateness.count_before(page::BINS) {
        let [median, high, worst] = [50, 99, 100].map(|percent| Time(lateness.percentile(percent)));
        writeln!(
            table,
            "  {count} timers late by: median {median}, 99th percentile {high}, worst {worst}"
        )?;
    }
    // Copied, because the loop's thread may still be running, and a sort needs keys that hold still.
    let tallies = callbacks.iter().filter(|tally| tally.calls.get() > 0);
    let mut rows = try_collect(tallies.map(|tally| (tally.total.get(), tally)))?;
    rows.sort_unstable_by_key(|&(total, _)| Reverse(total));
    if !rows.is_empty() {
        writeln!(table, "  {:>10} {:>10} {:>10}  callback", "total", "calls", "worst")?;
    }
    for &(total, tally) in rows.iter().take(ROWS) {
        let (total, calls, worst) = (Time(total), tally.calls.get(), Time(tally.worst.get()));
        writeln!(
            table,
            "  {total:>10} {calls:>10} {worst:>10}  {}",
            Function(tally.function.get())
        )?;
    }
    Ok(table)
}
