//! Compiles test programs for one library, and proves that they got that library.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::options::Options;
use crate::report::Report;
use crate::suite::{Source, TestFile};
use crate::{Result, in_parallel, output_of, platform};

const COMPILER_FLAGS: &str = "-g -Wall -Wextra -Werror -pthread -funwind-tables -Icapi-tests -MD";
/// `--as-needed` keeps libssl out of the programs that do not call it.
const LIBRARIES: &str = "-Wl,--as-needed -levent_pthreads -levent -lm -ldl";
/// Only the threads' library is static, so that a program needs no DLL of MinGW's.
const WINDOWS_LIBRARIES: &str = "-levent -lws2_32 -liphlpapi -lntdll -l:libwinpthread.a";
const TLS_LIBRARIES: &str = "-levent_openssl -lssl -lcrypto";
/// For the files whose name has `mbedtls` in it. The reference has no such library.
const MBEDTLS_LIBRARIES: &str = "-levent_mbedtls -lmbedtls -lmbedx509 -lmbedcrypto";
const HEADERS_OF_1_4: [&str; 5] = ["event.h", "evdns.h", "evhttp.h", "evrpc.h", "evutil.h"];

pub struct Library {
    pub is_eventide: bool,
    /// Eventide's prefix: the one place from which its files come, and the reference's do not.
    prefix: PathBuf,
    build_folder: PathBuf,
    sanitizer: Option<String>,
    is_static: bool,
    with_tls: bool,
}

pub struct Program<'a> {
    pub library: &'a Library,
    pub file: &'a TestFile,
    pub path: PathBuf,
    pub tests: Vec<Test>,
}

pub struct Test {
    pub name: String,
    pub is_difference: bool,
}

impl Library {
    /// libevent, wherever the compiler and the loader find it by themselves.
    pub fn reference(options: &Options) -> Self {
        let name = platform::target().iter().fold("reference".into(), |a, b| format!("{a}-{b}"));
        let build_folder = Path::new("target/capi-tests").join(name);
        Self { is_eventide: false, build_folder, sanitizer: None, ..Self::eventide(options) }
    }

    pub fn eventide(options: &Options) -> Self {
        let Options { ref prefix, ref sanitizer, is_static, with_tls, .. } = *options;
        let relative = env::current_dir().ok().and_then(|here| prefix.strip_prefix(here).ok());
        let name = relative.unwrap_or(prefix).display().to_string().replace('/', "-");
        let variants = sanitizer.as_deref().into_iter().chain(is_static.then_some("static"));
        let name = variants.fold(name, |name, variant| format!("{name}+{variant}"));
        let build_folder = Path::new("target/capi-tests").join(name.trim_start_matches('-'));
        let (prefix, sanitizer) = (prefix.clone(), sanitizer.clone());
        Self { is_eventide: true, prefix, build_folder, sanitizer, is_static, with_tls }
    }

    pub fn name(&self) -> &'static str {
        if self.is_eventide { "eventide" } else { "reference" }
    }

    /// Reports each source that does not compile, and returns the programs made of the rest.
    pub fn compile<'a>(
        &'a self,
        sources: &'a [Source],
        report: &Report,
    ) -> Result<Vec<Program<'a>>> {
        let wanted = sources.iter().filter(|each| self.is_eventide || each.has_tests_for_reference);
        let files: Vec<_> = wanted.map(|source| &source.file).collect();
        if files.is_empty() {
            return Ok(Vec::new());
        }
        let system: &[_] = if platform::is_windows() {
            &["windows/process", "windows/posix", "windows/imports"]
        } else {
            &["process"]
        };
        let harness = ["harness", "helpers"].iter().chain(system).map(|name| self.object(name));
        let harness = harness.collect::<Result<Vec<_>>>()?;
        let programs = in_parallel(&files, 1, |&file| {
            let blame = |error| report.fail(&format!("{} [{}]", file.label, self.name()), error);
            self.program(file, &harness).map_err(blame).ok()
        });
        let mut programs: Vec<_> = programs.into_iter().flatten().collect();
        programs.sort_by_key(|program| &program.file.label);
        Ok(programs)
    }

    fn object(&self, name: &str) -> Result<PathBuf> {
        let object = self.build_folder.join(name).with_extension("o");
        let source = Path::new("capi-tests").join(name).with_extension("c");
        self.build(&object, &[source], "-c -ffunction-sections")?;
        Ok(object)
    }

    fn program<'a>(&'a self, file: &'a TestFile, harness: &[PathBuf]) -> Result<Program<'a>> {
        let (extension, libraries) =
            if platform::is_windows() { ("exe", WINDOWS_LIBRARIES) } else { ("", LIBRARIES) };
        let path = self.build_folder.join(&file.label).with_extension(extension);
        let mut inputs = [std::slice::from_ref(&file.path), harness].concat();
        // Without unused helpers, a program imports only what its tests call.
        if self.is_static {
            inputs.push(self.prefix.join("lib/libevent.a"));
            self.build(&path, &inputs, "-Wl,--gc-sections -static -lunwind")?;
        } else {
            let tls = if self.with_tls { TLS_LIBRARIES } else { "" };
            let mbedtls = if file.label.contains("mbedtls") { MBEDTLS_LIBRARIES } else { "" };
            self.build(&path, &inputs, &format!("-Wl,--gc-sections {libraries} {tls} {mbedtls}"))?;
            let identity = output_of(platform::command(&path, false).arg("--identify"))?;
            let (headers, loaded) = identity.trim().split_once(' ').unwrap_or_default();
            if headers != self.name() || !self.owns(loaded) {
                return Err(format!("built with {headers}'s headers, and runs on {loaded}").into());
            }
        }
        let listing = output_of(platform::command(&path, self.is_static).arg("--list"))?;
        let tests = listing.lines().filter_map(|line| line.split_once(' '));
        let tests = tests
            .filter(|&(kind, _)| self.is_eventide || kind == "test")
            .map(|(kind, name)| Test { name: name.into(), is_difference: kind == "difference" });
        Ok(Program { library: self, file, path, tests: tests.collect() })
    }

    fn build(&self, output: &Path, inputs: &[PathBuf], last_flags: &str) -> Result<()> {
        if !is_up_to_date(output, inputs) {
            fs::create_dir_all(output.parent().unwrap_or(&self.build_folder))?;
            let mut compiler = platform::compiler();
            compiler.args(COMPILER_FLAGS.split(' ')).args(self.search_flags());
            compiler.args(platform::search_flags());
            compiler.args(self.sanitizer.iter().map(|name| format!("-fsanitize={name}")));
            output_of(
                compiler.arg("-o").arg(output).args(inputs).args(last_flags.split_whitespace()),
            )?;
        }
        // With libevent installed, a header that Eventide lacked would come from there unnoticed.
        match included_files(output)
            .iter()
            .find(|file| is_libevent_header(file) && !self.owns(file))
        {
            Some(stray) => Err(format!("{stray} is not {}'s", self.name()).into()),
            None => Ok(()),
        }
    }

    fn search_flags(&self) -> Vec<String> {
        if !self.is_eventide {
            return Vec::new();
        }
        let prefix = self.prefix.display();
        let mut flags = vec![format!("-I{prefix}/include"), format!("-L{prefix}/lib")];
        // Unlike a RUNPATH, an RPATH holds even when LD_LIBRARY_PATH leads to the reference.
        if !platform::is_windows() {
            flags.push(format!("-Wl,--disable-new-dtags,-rpath,{prefix}/lib"));
        }
        flags
    }

    fn owns(&self, file: &str) -> bool {
        Path::new(file).starts_with(&self.prefix) == self.is_eventide
    }
}

fn is_libevent_header(file: &str) -> bool {
    let is_from_1_4 = |name| file.ends_with(&format!("include/{name}"));
    file.contains("/event2/") || HEADERS_OF_1_4.into_iter().any(is_from_1_4)
}

/// The files that the compiler read to make `output`, from the rule that `-MD` wrote.
fn included_files(output: &Path) -> Vec<String> {
    let rule = fs::read_to_string(output.with_extension("d")).unwrap_or_default();
    let rule = rule.replace("\\\n", "").replace("\\ ", "\0");
    rule.split_whitespace().skip(1).map(|file| file.replace('\0', " ")).collect()
}

fn is_up_to_date(output: &Path, inputs: &[PathBuf]) -> bool {
    let modified = |file: &Path| fs::metadata(file).and_then(|status| status.modified()).ok();
    let Some(built) = modified(output) else { return false };
    let included = included_files(output);
    let mut files = included.iter().map(Path::new).chain(inputs.iter().map(PathBuf::as_path));
    files.all(|file| modified(file).is_some_and(|changed| changed < built))
}
