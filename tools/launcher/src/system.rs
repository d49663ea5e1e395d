//! What the launcher needs of the C library and the loader.

use std::ffi::{CString, OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io, ptr};

use crate::elf::Elf;
use crate::options::Variable;

/// Replaces this process, or returns why it could not. `Command::exec` would reset SIGPIPE.
pub fn execute(command: &[OsString], settings: &[Variable]) -> io::Error {
    for (name, value) in settings {
        // SAFETY: the launcher has one thread.
        unsafe { env::set_var(name, value) };
    }
    let arguments: Vec<_> = command.iter().map(|argument| c_string(argument)).collect();
    let pointers: Vec<_> =
        arguments.iter().map(|each| each.as_ptr()).chain([ptr::null()]).collect();
    // SAFETY: `pointers` holds C strings, and ends with a null.
    unsafe { libc::execvp(pointers[0], pointers.as_ptr()) };
    io::Error::last_os_error()
}

/// The file that `execute` would run.
pub fn find_program(name: &OsStr) -> io::Result<PathBuf> {
    if name.as_bytes().contains(&b'/') {
        return fs::canonicalize(name);
    }
    let is_executable = |file: &PathBuf| file.is_file() && mode(file) & 0o111 != 0;
    let search_path = env::var_os("PATH").unwrap_or("/bin:/usr/bin".into());
    let found = env::split_paths(&search_path).map(|folder| folder.join(name)).find(is_executable);
    fs::canonicalize(found.ok_or(io::Error::new(io::ErrorKind::NotFound, "not found in PATH"))?)
}

/// The attribute for which the loader would ignore its environment when it runs `file`, if any.
pub fn privilege(file: &Path) -> Option<&'static str> {
    // `libc`'s constants have 16 bits on some systems.
    const SETUID: u32 = 0o4000;
    const SETGID: u32 = 0o2000;
    match mode(file) {
        mode if mode & SETUID != 0 => Some("is setuid"),
        mode if mode & SETGID != 0 => Some("is setgid"),
        _ => has_capabilities(file).then_some("has file capabilities"),
    }
}

#[cfg(target_os = "linux")]
fn has_capabilities(file: &Path) -> bool {
    let (path, attribute) = (c_string(file.as_os_str()), c"security.capability");
    // SAFETY: both names are C strings, and a size of 0 asks only for the value's length.
    unsafe { libc::getxattr(path.as_ptr(), attribute.as_ptr(), ptr::null_mut(), 0) > 0 }
}

#[cfg(not(target_os = "linux"))]
fn has_capabilities(_: &Path) -> bool {
    false
}

pub struct Dependency {
    pub soname: String,
    /// None if the loader cannot find it.
    pub file: Option<PathBuf>,
}

/// Every library that `program` would load at start-up, in the order in which symbols are sought.
/// The list comes from the loader that runs the launcher itself,
/// so no code of the program's choosing is run.
pub fn dependencies(program: &Path, search_path: Option<Variable>) -> io::Result<Vec<Dependency>> {
    if !cfg!(target_os = "linux") {
        return Err(io::Error::other("only Linux's loaders can be asked what a program needs"));
    }
    let loader = Elf::open(&env::current_exe()?)?.interpreter;
    let mut command = Command::new(loader.ok_or(io::Error::other("the launcher has no loader"))?);
    if cfg!(target_env = "musl") {
        command.arg("--list");
    }
    command.arg(program).env_remove("LD_PRELOAD").env("LD_TRACE_LOADED_OBJECTS", "1");
    let output = command.envs(search_path).output()?;
    if !output.status.success() {
        return Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim()));
    }
    let listing = String::from_utf8_lossy(&output.stdout);
    Ok(listing.lines().filter_map(|line| dependency(line.trim())).collect())
}

/// Reads a line of the loader's list, which has only the path of a library that was linked by path.
fn dependency(line: &str) -> Option<Dependency> {
    let (soname, place) = line.split_once(" => ").unzip();
    let file = place.unwrap_or(line).rsplit_once(" (0x").map(|(file, _address)| file);
    // The kernel's vDSO has neither a soname nor a path.
    let soname = soname.or_else(|| Some(file?.rsplit_once('/')?.1))?;
    Some(Dependency { soname: soname.to_owned(), file: file.map(PathBuf::from) })
}

fn mode(file: &Path) -> u32 {
    fs::metadata(file).map_or(0, |status| status.permissions().mode())
}

fn c_string(text: &OsStr) -> CString {
    CString::new(text.as_bytes()).expect("arguments and paths hold no NUL")
}
