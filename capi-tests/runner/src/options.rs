//! The command line.

use std::path::{Path, PathBuf};

use crate::Result;

const USAGE: &str = "usage: capi-tests PREFIX [--reference | --eventide | --valgrind] [--no-python] \
                     [--sanitize=address|thread] [--other-reference] [--model=BACK_END]... \
                     [--static] [--without-tls] [LAYER[/FILE][::PART_OF_A_NAME]]...";

pub struct Options {
    /// Where Eventide is staged or installed.
    pub prefix: PathBuf,
    pub on_reference: bool,
    /// Whether the reference is the very build that the tests describe, and so has to pass them.
    pub reference_is_exact: bool,
    pub on_eventide: bool,
    pub under_valgrind: bool,
    /// What the C programs are compiled with, as a value for `-fsanitize`.
    pub sanitizer: Option<String>,
    /// The back ends of other systems to run on, in place of Linux's: see `ci/models`.
    pub models: Vec<String>,
    /// Whether the programs are linked with `-static`, for musl.
    pub is_static: bool,
    /// False where the platform has no TLS library at hand.
    pub with_tls: bool,
    pub with_python: bool,
    pub filters: Vec<Filter>,
}

pub struct Filter {
    path: PathBuf,
    part_of_name: String,
}

impl Options {
    pub fn parse(mut arguments: impl Iterator<Item = String>) -> Result<Self> {
        let prefix = arguments.next().filter(|first| !first.starts_with('-')).ok_or(USAGE)?;
        let mut options = Self {
            prefix: std::fs::canonicalize(&prefix).map_err(|error| format!("{prefix}: {error}"))?,
            on_reference: true,
            reference_is_exact: true,
            on_eventide: true,
            under_valgrind: false,
            sanitizer: None,
            models: Vec::new(),
            is_static: false,
            with_tls: true,
            with_python: true,
            filters: Vec::new(),
        };
        for argument in arguments {
            match argument.as_str() {
                "--reference" => (options.on_eventide, options.with_python) = (false, false),
                "--eventide" => options.on_reference = false,
                "--other-reference" => options.reference_is_exact = false,
                "--no-python" => options.with_python = false,
                "--static" => (options.is_static, options.on_reference) = (true, false),
                "--without-tls" => options.with_tls = false,
                "--valgrind" => {
                    options.under_valgrind = true;
                    (options.on_reference, options.with_python) = (false, false);
                }
                flag if let Some(name) = flag.strip_prefix("--sanitize=") => {
                    options.sanitizer = Some(name.to_owned());
                    (options.on_reference, options.with_python) = (false, false);
                }
                flag if let Some(name) = flag.strip_prefix("--model=") => {
                    options.models.push(name.to_owned());
                    (options.on_reference, options.with_python) = (false, false);
                }
                flag if flag.starts_with('-') => return Err(USAGE.into()),
                filter => options.filters.push(Filter::parse(filter)),
            }
        }
        Ok(options)
    }

    /// The parts of names that select tests in the file called `label`. None means that the file
    /// is left out, and an empty part selects every test.
    pub fn selectors(&self, label: &str) -> Vec<&str> {
        if self.filters.is_empty() {
            return vec![""];
        }
        let matching = self.filters.iter().filter(|each| Path::new(label).starts_with(&each.path));
        matching.map(|filter| filter.part_of_name.as_str()).collect()
    }
}

impl Filter {
    fn parse(text: &str) -> Self {
        let (path, part_of_name) = text.split_once("::").unwrap_or((text, ""));
        let path = Path::new(path.trim_start_matches("capi-tests/")).with_extension("");
        Self { path, part_of_name: part_of_name.to_owned() }
    }
}
