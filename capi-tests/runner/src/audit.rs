//! Checks on the suite as a whole.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use crate::compile::Program;
use crate::report::Report;
use crate::{Result, output_of};

/// The `DIFFERENCE` tests are those named in the last column of the tables of differences.
pub fn differences_are_documented(programs: &[Program], report: &Report) -> Result<()> {
    let page = fs::read_to_string("docs/differences.md")?;
    let rows = page.lines().filter_map(|line| line.strip_suffix('|'));
    let last_cells = rows.filter_map(|row| row.rsplit('|').next());
    let documented = last_cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect();

    let tests = programs.iter().flat_map(|program| &program.tests);
    let pinned = tests.filter(|test| test.is_difference).map(|test| &*test.name).collect();
    expect_subset(&pinned, &documented, "every DIFFERENCE is in docs/differences.md", report);
    expect_subset(&documented, &pinned, "docs/differences.md names only DIFFERENCEs", report);
    Ok(())
}

pub fn exports_are_tested(programs: &[Program], prefix: &Path, report: &Report) -> Result<()> {
    let symbols = |which: &str, files: Vec<&Path>| {
        output_of(Command::new("nm").args(["-D", "--format=just-symbols", which]).args(files))
    };
    let exported = symbols("--defined-only", vec![&prefix.join("lib/libeventide.so")])?;
    // A variable that a program uses is copied into it, and so counts as defined there.
    let called = symbols("--extern-only", programs.iter().map(|each| &*each.path).collect())?;
    let title = "every export is called by a test";
    expect_subset(&exported.lines().collect(), &called.lines().collect(), title, report);
    Ok(())
}

fn expect_subset(part: &BTreeSet<&str>, whole: &BTreeSet<&str>, title: &str, report: &Report) {
    let exceptions: Vec<_> = part.difference(whole).copied().collect();
    if exceptions.is_empty() {
        report.add(1, 0, 0);
    } else {
        report.fail(title, format!("except: {}", exceptions.join(" ")));
    }
}
