//! What two samples say of each base.

use std::cmp::Reverse;

use serde_json::{Value, json};

use super::names::{Function, Names};
use super::page::{self, Activity, Page, Tally};
use super::process::{Process, Sample};

const COSTLIEST: usize = 8;

pub struct Report<'a> {
    pub process: &'a Process,
    pub bases: Vec<Base<'a>>,
}

/// Shares and rates are of the time between the samples.
pub struct Base<'a> {
    pub page: &'a Page<u64>,
    pub busy: f64,
    pub turns_per_second: f64,
    /// The callback that is running, and for how many microseconds it has been.
    pub running: Option<(Function, u64)>,
    pub callbacks: Vec<Callback<'a>>,
}

pub struct Callback<'a> {
    pub function: Function,
    pub share: f64,
    pub tally: &'a Tally<u64>,
}

impl Page<u64> {
    pub fn method(&self) -> String {
        String::from_utf8_lossy(&self.method).trim_end_matches('\0').into()
    }

    pub fn state(&self) -> &'static str {
        ["stopped", "waiting", "busy"][self.time.activity as usize]
    }

    pub fn running(&self, now: u64, names: &mut Names<'_>) -> Option<(Function, u64)> {
        let page::Running { function, since } = self.running;
        (function != page::NOTHING).then(|| (names.function(function), now.saturating_sub(since)))
    }
}

pub fn seconds(micros: u64) -> f64 {
    micros as f64 / 1e6
}

impl<'a> Report<'a> {
    pub fn between(
        earlier: &Sample,
        later: &'a Sample,
        process: &'a Process,
        names: &mut Names<'_>,
    ) -> Self {
        let bases = later.pages.iter().map(|page| Base::between(earlier, page, later.time, names));
        Self { process, bases: bases.collect() }
    }

    pub fn to_json(&self) -> Value {
        let bases: Vec<Value> = self.bases.iter().map(Base::to_json).collect();
        json!({ "pid": self.process.pid, "program": self.process.name, "bases": bases })
    }
}

impl<'a> Base<'a> {
    fn between(earlier: &Sample, page: &'a Page<u64>, now: u64, names: &mut Names<'_>) -> Self {
        let before = earlier.pages.iter().find(|before| before.number == page.number);
        let interval = now.saturating_sub(earlier.time).max(1) as f64;
        let share =
            |new: u64, old: Option<u64>| new.saturating_sub(old.unwrap_or(0)) as f64 / interval;

        let recent = |index: usize| {
            page.callbacks[index]
                .total
                .saturating_sub(before.map_or(0, |it| it.callbacks[index].total))
        };
        let mut used: Vec<usize> =
            (0..page::MOST_CALLBACKS).filter(|&index| page.callbacks[index].calls > 0).collect();
        used.sort_by_key(|&index| Reverse((recent(index), page.callbacks[index].total)));
        let callbacks = used.into_iter().take(COSTLIEST).map(|index| {
            let tally = &page.callbacks[index];
            Callback {
                function: names.function(tally.function),
                share: share(recent(index), None).min(1.0),
                tally,
            }
        });
        let busy_before = before.map(|before| before.time.spent(Activity::Busy, earlier.time));
        Self {
            page,
            callbacks: callbacks.collect(),
            busy: share(page.time.spent(Activity::Busy, now), busy_before).min(1.0),
            turns_per_second: share(page.time.turns, before.map(|before| before.time.turns)) * 1e6,
            running: page.running(now, names),
        }
    }

    fn to_json(&self) -> Value {
        let Page { number, load, lateness, .. } = self.page;
        let running = self.running.as_ref().map(|(function, time)| json!({ "function": function_to_json(function), "seconds": seconds(*time) }));
        let callbacks = self.callbacks.iter().map(|Callback { function, share, tally }| {
            json!({
                "function": function_to_json(function),
                "share": share,
                "calls": tally.calls,
                "total_seconds": seconds(tally.total),
                "worst_seconds": seconds(tally.worst),
            })
        });
        json!({
            "base": number,
            "method": self.page.method(),
            "state": self.page.state(),
            "busy": self.busy,
            "turns_per_second": self.turns_per_second,
            "pending_events": load.events,
            "connections": load.connections,
            "input_bytes": load.input,
            "output_bytes": load.output,
            "timer_lateness": {
                "timers": lateness.count_before(page::BINS),
                "median_seconds": seconds(lateness.percentile(50)),
                "p99_seconds": seconds(lateness.percentile(99)),
                "worst_seconds": seconds(lateness.worst),
            },
            "running": running,
            "callbacks": callbacks.collect::<Vec<_>>(),
        })
    }
}

fn function_to_json(Function { name, place, source }: &Function) -> Value {
    let (file, line) = source.clone().unzip();
    json!({ "name": name, "place": place, "file": file, "line": line })
}
