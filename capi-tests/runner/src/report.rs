//! The running totals.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::process::ExitCode;
use std::sync::Mutex;

#[derive(Default)]
pub struct Report(Mutex<Totals>);

#[derive(Default)]
struct Totals {
    passed: usize,
    failed: usize,
    skipped: usize,
    failures: Vec<String>,
    /// How many C tests were skipped for each reason.
    reasons: BTreeMap<String, usize>,
}

impl Report {
    pub fn add(&self, passed: usize, failed: usize, skipped: usize) {
        let mut totals = self.0.lock().unwrap();
        totals.passed += passed;
        totals.failed += failed;
        totals.skipped += skipped;
    }

    pub fn skip(&self, reason: &str) {
        self.add(0, 0, 1);
        *self.0.lock().unwrap().reasons.entry(reason.to_owned()).or_default() += 1;
    }

    pub fn fail(&self, title: &str, details: impl Display) {
        println!("---- {title}\n{details}\n----");
        self.add(0, 1, 0);
        self.0.lock().unwrap().failures.push(title.to_owned());
    }

    /// Prints the totals. A run in which nothing passed is a failure too.
    pub fn conclude(self) -> ExitCode {
        let Totals { passed, failed, skipped, mut failures, reasons } =
            self.0.into_inner().unwrap();
        for (reason, count) in reasons {
            println!("skipped {count}: {reason}");
        }
        failures.sort();
        for title in failures {
            println!("FAILED {title}");
        }
        let skips = if skipped > 0 { format!(", {skipped} skipped") } else { String::new() };
        println!("{passed} passed, {failed} failed{skips}");
        ExitCode::from(u8::from(failed > 0 || passed == 0))
    }
}
