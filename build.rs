//! Compiles the library's C files, and links the shared library as a stand-in for libevent's.

fn main() {
    choose_back_ends();
    compile_c_files();
    link_as_libevent();
}

/// Sets a `cfg` for each back end that the target has, beside poll and select.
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
}

fn compile_c_files() {
    const SOURCES: [&str; 2] = ["src/capi/variadic.c", "src/sys/stderr.c"];
    for source in SOURCES {
        println!("cargo::rerun-if-changed={source}");
    }
    cc::Build::new().files(SOURCES).flag("-fvisibility=hidden").compile("variadic");
}

fn link_as_libevent() {
    let is_2_2 = std::env::var_os("CARGO_FEATURE_ABI_2_2").is_some();
    let soname = if is_2_2 { "libevent-2.2.so.1" } else { "libevent-2.1.so.7" };
    println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,{soname}");
    // The library's calls to itself must not reach a libevent that is loaded beside it.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-Bsymbolic-functions");
    // Otherwise a missing symbol would come to light only when a program loads the library.
    // An instrumented build is meant to miss some: the fuzzer supplies them.
    // So is a build for the models, which are preloaded.
    if std::env::var_os("CARGO_CFG_FUZZING").is_none() && !cfg!(feature = "models") {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,defs");
    }
}
