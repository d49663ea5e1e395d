//! `eventide top` and `eventide metrics`: looking into a process that runs with `--watch`.

mod metrics;
mod names;
#[allow(dead_code)]
#[path = "../../../../src/diagnostics/page.rs"]
mod page;
mod process;
mod report;
mod table;

use std::io::{self, IsTerminal, Write};
use std::thread;
use std::time::Duration;

use names::Names;
use process::Process;
use report::Report;

#[derive(Clone, Copy, PartialEq)]
pub enum View {
    /// A table, again and again.
    Live,
    Once,
    Json,
    Metrics,
}

/// Rates are taken over this long, and the live table is renewed as often.
const INTERVAL: Duration = Duration::from_secs(1);
const CLEAR_SCREEN: &str = "\x1b[H\x1b[2J";

pub fn show(pid: u32, view: View) -> io::Result<()> {
    let process = Process::open(pid)?;
    let mut names = Names::of(&process);
    let mut earlier = process.sample()?;
    let mut output = io::stdout().lock();
    if view == View::Metrics {
        return metrics::write(&mut output, &process, &earlier, &mut names);
    }
    loop {
        thread::sleep(INTERVAL);
        let later = process.sample()?;
        let report = Report::between(&earlier, &later, &process, &mut names);
        match view {
            View::Json => return writeln!(output, "{:#}", report.to_json()),
            View::Live if output.is_terminal() => write!(output, "{CLEAR_SCREEN}{report}")?,
            View::Live => writeln!(output, "{report}")?,
            _ => return write!(output, "{report}"),
        }
        earlier = later;
    }
}
