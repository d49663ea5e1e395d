//! A sample in Prometheus's text format.

use std::io::{Result, Write};

use super::names::{Function, Names};
use super::page::{self, Activity, Page, Tally};
use super::process::{Process, Sample};
use super::report::seconds;
use super::table::printable;

/// About 1 ms, 8 ms, 66 ms, 0.5 s and 4 s. Powers of two are edges of the page's bins.
const LATENESS_BUCKETS: [u64; 5] = [1 << 10, 1 << 13, 1 << 16, 1 << 19, 1 << 22];

/// A metric's name after `eventide_`, its help, and its value in a `T` at a given time.
type Metric<T> = (&'static str, &'static str, fn(&T, u64) -> f64);

const OF_A_BASE: [Metric<Page<u64>>; 8] = [
    ("turns_total", "Times that the loop has polled.", |page, _| page.time.turns as f64),
    ("busy_seconds_total", "Time in the loop outside the poll.", |page, now| {
        seconds(page.time.spent(Activity::Busy, now))
    }),
    ("waiting_seconds_total", "Time in the poll.", |page, now| {
        seconds(page.time.spent(Activity::Waiting, now))
    }),
    (
        "running_callback_seconds",
        "How long the present callback has run; 0 if there is none.",
        |page, now| {
            if page.running.function == page::NOTHING {
                0.0
            } else {
                seconds(now.saturating_sub(page.running.since))
            }
        },
    ),
    ("pending_events", "Events that wait, at the last poll.", |page, _| page.load.events as f64),
    ("connections", "Bufferevents that have a descriptor.", |page, _| page.load.connections as f64),
    ("input_bytes", "Bytes in the input of all bufferevents.", |page, _| page.load.input as f64),
    ("output_bytes", "Bytes in the output of all bufferevents.", |page, _| page.load.output as f64),
];

const OF_A_CALLBACK: [Metric<Tally<u64>>; 3] = [
    ("callback_calls_total", "Calls of a callback that have returned.", |tally, _| {
        tally.calls as f64
    }),
    ("callback_seconds_total", "Time in those calls.", |tally, _| seconds(tally.total)),
    ("callback_worst_seconds", "The longest of those calls.", |tally, _| seconds(tally.worst)),
];

pub fn write(
    out: &mut impl Write,
    process: &Process,
    sample: &Sample,
    names: &mut Names<'_>,
) -> Result<()> {
    let labels =
        |page: &Page<u64>| format!("program={},base=\"{}\"", quoted(&process.name), page.number);
    let bases: Vec<_> = sample.pages.iter().map(|page| (labels(page), page)).collect();
    let mut callbacks = Vec::new();
    for (labels, page) in &bases {
        for tally in page.callbacks.iter().filter(|tally| tally.calls > 0) {
            let Function { name, place, .. } = names.function(tally.function);
            let name = quoted(name.as_ref().unwrap_or(&place));
            callbacks.push((format!("{labels},callback={name},place={}", quoted(&place)), tally));
        }
    }
    write_all(out, &OF_A_BASE, &bases, sample.time)?;
    write_all(out, &OF_A_CALLBACK, &callbacks, sample.time)?;

    let name = write_head(
        out,
        "timer_lateness_seconds",
        "From a timer's deadline to its callback.",
        "histogram",
    )?;
    for (labels, Page { lateness, .. }) in bases {
        for edge in LATENESS_BUCKETS {
            let count = lateness.count_before(page::bin_of(edge));
            writeln!(out, "{name}_bucket{{{labels},le=\"{}\"}} {count}", seconds(edge))?;
        }
        let count = lateness.count_before(page::BINS);
        writeln!(out, "{name}_bucket{{{labels},le=\"+Inf\"}} {count}")?;
        writeln!(out, "{name}_sum{{{labels}}} {}", seconds(lateness.total))?;
        writeln!(out, "{name}_count{{{labels}}} {count}")?;
    }
    Ok(())
}

fn write_all<T>(
    out: &mut impl Write,
    metrics: &[Metric<T>],
    series: &[(String, &T)],
    now: u64,
) -> Result<()> {
    for (name, help, value) in metrics {
        let name = write_head(
            out,
            name,
            help,
            if name.ends_with("_total") { "counter" } else { "gauge" },
        )?;
        for (labels, source) in series {
            writeln!(out, "{name}{{{labels}}} {}", value(source, now))?;
        }
    }
    Ok(())
}

/// Gives the metric's full name.
fn write_head(out: &mut impl Write, name: &str, help: &str, kind: &str) -> Result<String> {
    let name = format!("eventide_{name}");
    writeln!(out, "# HELP {name} {help}\n# TYPE {name} {kind}").map(|()| name)
}

fn quoted(value: &str) -> String {
    format!("\"{}\"", printable(value).replace('\\', "\\\\").replace('"', "\\\""))
}
