//! A report as text for a terminal.

use std::fmt::{Display, Formatter, Result};

use super::page::{self, Page};
use super::report::{Base, Callback, Report, seconds};

impl Display for Report<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        writeln!(out, "{}, process {}", printable(&self.process.name), self.process.pid)?;
        if self.bases.is_empty() {
            writeln!(out, "It has no event base that heeds the environment.")?;
        }
        self.bases.iter().try_for_each(|base| write!(out, "\n{base}"))
    }
}

impl Display for Base<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        let Page { number, load, lateness, .. } = self.page;
        let (method, busy, turns) =
            (printable(self.page.method()), self.busy * 100.0, self.turns_per_second);
        writeln!(out, "base {number} on {method}: {busy:.1}% busy, {turns:.0} turns a second")?;
        match &self.running {
            Some((function, time)) => {
                writeln!(out, "  now:     running {} for {}", printable(function), duration(*time))
            }
            None => writeln!(out, "  now:     {}", self.page.state()),
        }?;
        let page::Load { events, connections, input, output } = load;
        writeln!(
            out,
            "  holds:   {events} pending events, {connections} connections, {input} bytes of input, {output} of output"
        )?;
        if let count @ 1.. = lateness.count_before(page::BINS) {
            let [median, high, worst] =
                [50, 99, 100].map(|percent| duration(lateness.percentile(percent)));
            writeln!(
                out,
                "  timers:  {count} late by: median {median}, 99th percentile {high}, worst {worst}"
            )?;
        }
        if !self.callbacks.is_empty() {
            writeln!(
                out,
                "  {:>6} {:>10} {:>10} {:>10}  callback",
                "share", "total", "calls", "worst"
            )?;
        }
        for Callback { function, share, tally } in &self.callbacks {
            let (share, total, worst) =
                (share * 100.0, duration(tally.total), duration(tally.worst));
            writeln!(
                out,
                "  {share:>5.1}% {total:>10} {:>10} {worst:>10}  {}",
                tally.calls,
                printable(function)
            )?;
        }
        Ok(())
    }
}

fn duration(micros: u64) -> String {
    match micros {
        ..1_000 => format!("{micros} us"),
        1_000..1_000_000 => format!("{:.1} ms", seconds(micros) * 1e3),
        _ => format!("{:.1} s", seconds(micros)),
    }
}

/// The process chooses its names, and must not be able to command the terminal with them.
pub fn printable(text: impl Display) -> String {
    let escape =
        |c: char| if c.is_control() { c.escape_default().to_string() } else { c.to_string() };
    text.to_string().chars().map(escape).collect()
}
