//! The library that was installed with this launcher, wherever the two have been moved since.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::{env, fs};

use crate::options::Variable;

pub struct Installation {
    pub library: PathBuf,
    /// Such as `libevent-2.1.so.7`.
    pub soname: String,
    folder: PathBuf,
}

impl Installation {
    pub fn find() -> Result<Self, String> {
        let launcher =
            env::current_exe().map_err(|error| format!("cannot find myself: {error}"))?;
        let folder = launcher.ancestors().nth(2).unwrap_or(&launcher).join("lib");
        let link = folder.join(format!("libeventide{}", env::consts::DLL_SUFFIX));
        let library = fs::canonicalize(&link)
            .map_err(|error| format!("cannot find the library {}: {error}", link.display()))?;
        if folder.as_os_str().as_bytes().iter().any(|byte| b":;".contains(byte)) {
            let folder = folder.display();
            return Err(format!("the loader cannot search {folder}, as its name has a : or ;"));
        }
        let soname = library.file_name().unwrap_or_default().display().to_string();
        Ok(Self { library, soname, folder })
    }

    /// Preloading wins even over a program's RPATH. The search path serves programs that `dlopen`
    /// libevent by name, and machines that have no libevent at all.
    pub fn environment(&self) -> Vec<Variable> {
        // Apple's loader binds each import to one library, which only the search path can replace.
        if cfg!(target_os = "macos") {
            return vec![self.search_path()];
        }
        // LD_PRELOAD splits at spaces, but it looks for a bare name along the search path.
        let has_space = self.library.as_os_str().as_bytes().contains(&b' ');
        let library = if has_space { (&self.soname).into() } else { (&self.library).into() };
        // A sanitizer's run-time library, if it is preloaded, insists on staying first.
        let preload = join([env::var_os("LD_PRELOAD"), Some(library)]);
        vec![("LD_PRELOAD", preload), self.search_path()]
    }

    pub fn search_path(&self) -> Variable {
        let name = if cfg!(target_os = "macos") { "DYLD_LIBRARY_PATH" } else { "LD_LIBRARY_PATH" };
        (name, join([Some((&self.folder).into()), env::var_os(name)]))
    }
}

/// Leaves out empty entries, which the loader would take for the current directory.
fn join(entries: [Option<OsString>; 2]) -> OsString {
    let entries: Vec<_> = entries.into_iter().flatten().filter(|each| !each.is_empty()).collect();
    entries.join(":".as_ref())
}
