//! Runs the tests under `capi-tests/`, from the root of the repository. See `README.md` there.

mod audit;
mod compile;
mod left_out;
mod options;
mod platform;
mod report;
mod run;
mod suite;

use std::process::{Command, ExitCode};
use std::sync::Mutex;
use std::thread;

use compile::{Library, Program};
use options::Options;
use report::Report;
use suite::Suite;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

fn main() -> ExitCode {
    match Options::parse(std::env::args().skip(1)).and_then(|options| test(&options)) {
        Ok(report) => report.conclude(),
        Err(error) => {
            eprintln!("capi-tests: {error}");
            ExitCode::from(2)
        }
    }
}

fn test(options: &Options) -> Result<Report> {
    let report = Report::default();
    let suite = Suite::discover(options)?;
    suite.left_out.iter().for_each(|reason| report.skip(reason));
    let eventide = Library::eventide(options);
    let reference = Library::reference(options);
    let libraries = [(&reference, options.on_reference), (&eventide, options.on_eventide)];

    let mut programs: Vec<Program> = Vec::new();
    for (library, _) in libraries.into_iter().filter(|(_, wanted)| *wanted) {
        programs.extend(library.compile(&suite.sources, &report)?);
    }
    run::c_tests(&programs, options, &report);
    if options.with_python {
        run::python_tests(&suite.scripts, options, &report)?;
    }
    let is_whole_suite = options.filters.is_empty() && platform::target().is_none();
    if is_whole_suite && options.on_eventide && options.sanitizer.is_none() {
        programs.retain(|program| program.library.is_eventide);
        audit::differences_are_documented(&programs, &report)?;
        audit::exports_are_tested(&programs, &options.prefix, &report)?;
    }
    Ok(report)
}

/// Maps `work` over `items` on several threads per processor. The results come in no set order.
fn in_parallel<'a, T: Sync, R: Send>(
    items: &'a [T],
    threads_per_processor: usize,
    work: impl Fn(&'a T) -> R + Sync,
) -> Vec<R> {
    let threads = thread::available_parallelism().map_or(1, usize::from) * threads_per_processor;
    let queue = Mutex::new(items.iter());
    let next = || queue.lock().unwrap().next();
    thread::scope(|scope| {
        let worker = || std::iter::from_fn(next).map(&work).collect::<Vec<_>>();
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(worker)).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    })
}

/// The standard output of a command that has to succeed.
fn output_of(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output().map_err(|error| format!("{program}: {error}"))?;
    if !output.status.success() {
        let errors = String::from_utf8_lossy(&output.stderr);
        return Err(format!("{errors}{program}: {}", output.status).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}
