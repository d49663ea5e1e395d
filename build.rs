//! Compiles the library's C files, and links the shared library as a stand-in for libevent's.

fn main() {
    choose_back_ends();
    choose_exports();
    compile_c_files();
    // A DLL takes its name from its file.
    if !is_windows() {
        link_as_libevent();
    }
}

/// Sets a `cfg` for each back end that the target has, beside poll and select, or win32.
fn choose_back_ends() {
    let system = std::env::var("CARGO_CFG_TARGET_OS").unwrap_or_default();
    let systems: [(&str, &[&str]); 4] = [
        ("evport", &["illumos"]),
        ("kqueue", &["freebsd", "netbsd", "macos"]),
        ("epoll", &["linux"]),
        ("devpoll", &["illumos"]),
    ];
    for (back_end, systems) in systems {
        println!("cargo::rustc-check-cfg=cfg({back_end})");
        if systems.contains(&system.as_str()) || cfg!(feature = "models") {
            println!("cargo::rustc-cfg={back_end}");
        }
    }
    // libevent 2.1 lacks this one, and programs list the methods.
    println!("cargo::rustc-check-cfg=cfg(wepoll)");
    if is_windows() && cfg!(feature = "abi-2-2") {
        println!("cargo::rustc-cfg=wepoll");
    }
    // On the models, a base is woken through a pipe, as on the systems that they stand for.
    println!("cargo::rustc-check-cfg=cfg(eventfd)");
    if system == "linux" && !cfg!(feature = "models") {
        println!("cargo::rustc-cfg=eventfd");
    }
}

/// Sets a `cfg` for each group of functions that libevent has only on some systems.
fn choose_exports() {
    println!("cargo::rustc-check-cfg=cfg(pthreads, winapi)");
    println!("cargo::rustc-cfg={}", if is_windows() { "winapi" } else { "pthreads" });
}

fn is_windows() -> bool {
    std::env::var_os("CARGO_CFG_WINDOWS").is_some()
}

fn compile_c_files() {
    const SOURCES: [&str; 2] = ["src/capi/variadic.c", "src/sys/stderr.c"];
    for source in SOURCES {
        println!("cargo::rerun-if-changed={source}");
    }
    c_compiler().files(SOURCES).compile("variadic");
}

fn c_compiler() -> cc::Build {
    let mut build = cc::Build::new();
    match is_windows() {
        // The printf of MinGW's C runtime lacks C99's formats, so MinGW has one of its own.
        true => build.define("__USE_MINGW_ANSI_STDIO", "1"),
        // On 32-bit ARM, unwinding through C needs tables that it does not get by default.
        false => build.flag("-fvisibility=hidden").flag("-funwind-tables"),
    };
    build
}

fn link_personality() {
    const SOURCE: &str = "src/sys/unix/unwind.c";
    println!("cargo::rerun-if-changed={SOURCE}");
    for object in c_compiler().file(SOURCE).compile_intermediates() {
        println!("cargo::rustc-link-arg-cdylib={}", object.display());
    }
}

#[allow(clippy::disallowed_macros)]
fn link_as_libevent() {
    let is_2_2 = std::env::var_os("CARGO_FEATURE_ABI_2_2").is_some();
    let (version, major, minor) = if is_2_2 { ("2.2", 1, 0) } else { ("2.1", 7, 1) };
    let link_with = |option: &str| println!("cargo::rustc-link-arg-cdylib=-Wl,{option}");
    let target = std::env::var("TARGET").unwrap_or_default();
    if target.ends_with("darwin") {
        link_with(&format!("-install_name,@rpath/libevent-{version}.{major}.dylib"));
        link_with(&format!("-compatibility_version,{}.0.0", major + 1));
        link_with(&format!("-current_version,{}.{minor}.0", major + 1));
        return;
    }
    link_with(&format!("-soname,libevent-{version}.so.{major}"));
    // The library's calls to itself must not reach a libevent that is loaded beside it. Zig, which
    // links for the other systems, lacks the option.
    if target.contains("linux-gnu") {
        link_with("-Bsymbolic-functions");
    }
    // 32-bit ARM unwinds by other rules. A static archive gets the program's unwinder from the linker.
    if target.ends_with("linux-gnu") {
        link_personality();
    }
    // Otherwise a missing symbol would come to light only when a program loads the library.
    // An instrumented build is meant to miss some: the fuzzer supplies them.
    // So is a build for the models, which are preloaded.
    if std::env::var_os("CARGO_CFG_FUZZING").is_none() && !cfg!(feature = "models") {
        link_with("-z,defs");
    }
}
