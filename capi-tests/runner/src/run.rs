//! Runs the C programs and the Python tests.

use std::fs;
use std::io::{self, Read};
use std::process::{Command, Stdio};

use crate::compile::Program;
use crate::options::Options;
use crate::report::Report;
use crate::suite::TestFile;
use crate::{Result, in_parallel, platform};

/// A back end, and the variables that choose it.
struct Backend(&'static str, &'static [&'static str]);

const BACKENDS: [Backend; 4] = [
    Backend("epoll", &[]),
    Backend("poll", &["EVENT_NOEPOLL"]),
    Backend("select", &["EVENT_NOEPOLL", "EVENT_NOPOLL"]),
    Backend("io_uring", &["EVENTIDE_IO_URING"]),
];
const WINDOWS_BACKENDS: [Backend; 2] =
    [Backend("win32", &[]), Backend("wepoll", &["EVENT_NOWIN32"])];
const MODELLED_BACKENDS: [Backend; 3] = [
    Backend("evport", &[]),
    Backend("kqueue", &["EVENT_NOEVPORT"]),
    Backend("devpoll", &["EVENT_NOEVPORT", "EVENT_NOKQUEUE", "EVENT_NOEPOLL"]),
];
const VALGRIND_FLAGS: &str = "--quiet --error-exitcode=99 --fair-sched=yes --read-inline-info=no \
    --leak-check=full --show-leak-kinds=definite --errors-for-leak-kinds=definite";
const SANITIZER_OPTIONS: [(&str, &str); 2] = [
    ("ASAN_OPTIONS", "detect_leaks=1 allocator_may_return_null=1"),
    ("TSAN_OPTIONS", "halt_on_error=1 allocator_may_return_null=1 atexit_sleep_ms=0"),
];

pub fn c_tests(programs: &[Program], options: &Options, report: &Report) {
    let is_instrumented = options.under_valgrind || options.sanitizer.is_some();
    let mut jobs = Vec::new();
    for program in programs {
        let backends = match &*program.file.layer {
            "bufferevent" | "core" | "windows" if has_wepoll(options) => &WINDOWS_BACKENDS[..],
            _ if platform::is_windows() => &WINDOWS_BACKENDS[..1],
            _ if is_instrumented => &BACKENDS[..1],
            "bufferevent" if program.library.is_eventide && platform::target().is_none() => {
                &BACKENDS
            }
            "bufferevent" | "core" => &BACKENDS[..3],
            _ => &BACKENDS[..1],
        };
        if options.models.is_empty() {
            jobs.extend(backends.iter().map(|backend| (program, backend)));
        }
        let is_wanted = |backend: &&Backend| options.models.iter().any(|name| name == backend.0);
        jobs.extend(MODELLED_BACKENDS.iter().filter(is_wanted).map(|backend| (program, backend)));
    }
    // At full speed, tests spend most of their time waiting for timers.
    let threads_per_processor = if is_instrumented { 1 } else { 3 };
    in_parallel(&jobs, threads_per_processor, |&(program, backend)| {
        let place = format!("[{}, {}]", program.library.name(), backend.0);
        let parts = options.selectors(&program.file.label);
        let names = program.tests.iter().map(|test| test.name.as_str());
        let names: Vec<_> = names.filter(|name| parts.iter().any(|x| name.contains(x))).collect();
        if names.is_empty() {
            return;
        }
        let label = &program.file.label;
        let must_pass = program.library.is_eventide || options.reference_is_exact;
        match transcript_of(command(program, backend, options).args(&names)) {
            Ok(transcript) => judge(&transcript, &names, label, &place, must_pass, report),
            Err(error) => report.fail(&format!("{label} {place}"), error),
        }
    });
}

fn has_wepoll(options: &Options) -> bool {
    let config = fs::read_to_string(options.prefix.join("include/event2/event-config.h"));
    config.is_ok_and(|text| text.contains("#define EVENT__HAVE_WEPOLL"))
}

fn command(program: &Program, backend: &Backend, options: &Options) -> Command {
    let mut command = platform::command(&program.path, options.is_static);
    if options.under_valgrind {
        command = Command::new("valgrind");
        command.args(VALGRIND_FLAGS.split_whitespace()).arg(&program.path);
        command.env("TEST_UNDER_VALGRIND", "1").env("TEST_TIME_LIMIT", "120");
    }
    if options.sanitizer.is_some() {
        command.envs(SANITIZER_OPTIONS).env("TEST_TIME_LIMIT", "120");
    }
    if !options.models.is_empty() {
        let libraries = std::env::var_os("MODEL_LIBRARIES").unwrap_or_default();
        command.env("LD_PRELOAD", libraries).env("TEST_MODEL", backend.0);
    }
    command.envs(backend.1.iter().map(|variable| (variable, "1")));
    command
}

/// Standard output and standard error, interleaved as they were written.
fn transcript_of(command: &mut Command) -> Result<String> {
    let (mut reader, writer) = io::pipe()?;
    let mut child = command.stdout(writer.try_clone()?).stderr(writer).spawn()?;
    // The command holds the pipe's writing ends until they are replaced.
    command.stdout(io::stdout()).stderr(io::stderr());
    let mut transcript = Vec::new();
    reader.read_to_end(&mut transcript)?;
    child.wait()?;
    Ok(String::from_utf8_lossy(&transcript).into_owned())
}

/// The harness ends each test's output with `ok NAME`, `skip NAME` or `FAIL NAME`.
fn judge(
    transcript: &str,
    names: &[&str],
    label: &str,
    place: &str,
    must_pass: bool,
    report: &Report,
) {
    let mut lines = transcript.lines();
    let mut passed = 0;
    for name in names {
        let title = format!("{label}::{name} {place}");
        let verdicts = ["ok", "skip", "FAIL"].map(|word| format!("{word} {name}"));
        let mut output = Vec::new();
        let verdict = lines.find_map(|line| {
            output.push(line);
            verdicts.iter().position(|verdict| line.contains(verdict))
        });
        match verdict {
            Some(0) => passed += 1,
            Some(1) => {
                let reason = output.iter().find_map(|line| line.split_once("skipping: "));
                report.skip(reason.unwrap_or_default().1);
            }
            _ if must_pass => report.fail(&title, output.join("\n")),
            _ => {
                println!("skipped {title}: this build of libevent behaves otherwise");
                report.add(0, 0, 1);
            }
        }
    }
    report.add(passed, 0, 0);
    println!("{label} {place}: {passed} of {}", names.len());
}

/// Runs pytest once for each layer, so that layers may use the same module names.
pub fn python_tests(scripts: &[TestFile], options: &Options, report: &Report) -> Result<()> {
    // The tests of packaging stage the prefix again, which must not happen under the others.
    let (alone, together): (Vec<_>, Vec<_>) = scripts
        .chunk_by(|a, b| a.layer == b.layer)
        .partition(|files| files[0].layer == "packaging");
    let run = |files: &&[TestFile]| run_pytest(files, options, report);
    in_parallel(&together, 2, run).into_iter().chain(alone.iter().map(run)).collect()
}

fn run_pytest(files: &[TestFile], options: &Options, report: &Report) -> Result<()> {
    let mut pytest = Command::new("python3");
    pytest.args(["-m", "pytest"]).args(files.iter().map(|file| &file.path));
    let parts: Vec<_> = files.iter().flat_map(|file| options.selectors(&file.label)).collect();
    if !parts.contains(&"") {
        pytest.arg("-k").arg(parts.join(" or "));
    }
    let output =
        pytest.env("EVENTIDE_PREFIX", &options.prefix).stderr(Stdio::inherit()).output()?;
    let text = String::from_utf8_lossy(&output.stdout);
    // The last line is held back: only the grand total may read "N passed".
    let (details, summary) = text.trim_end().rsplit_once('\n').unwrap_or(("", &text));
    let count = |outcome: &str| number_before(outcome, summary).unwrap_or(0);
    let (passed, failed) = (count("passed"), count("failed") + count("error"));
    report.add(passed, failed, count("skipped"));
    let title = format!("{} [pytest]", files[0].layer);
    println!("{details}\n{title}: {passed} of {}", passed + failed);
    if !output.status.success() && failed + count("deselected") == 0 {
        report.fail(&title, summary.to_owned());
    }
    Ok(())
}

/// Reads a count from pytest's summary, such as `2 failed, 7 passed in 0.31s`.
fn number_before(outcome: &str, summary: &str) -> Option<usize> {
    let words: Vec<_> = summary.split(' ').collect();
    words.windows(2).find(|pair| pair[1].starts_with(outcome))?[0].parse().ok()
}
