//! Compiles the library's one C file, and links the shared library as a stand-in for libevent's.

fn main() {
    compile_variadic_functions();
    link_as_libevent();
}

fn compile_variadic_functions() {
    const SOURCE: &str = "src/capi/variadic.c";
    println!("cargo::rerun-if-changed={SOURCE}");
    cc::Build::new().file(SOURCE).flag("-fvisibility=hidden").compile("variadic");
}

fn link_as_libevent() {
    let is_2_2 = std::env::var_os("CARGO_FEATURE_ABI_2_2").is_some();
    let soname = if is_2_2 { "libevent-2.2.so.1" } else { "libevent-2.1.so.7" };
    println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,{soname}");
    // The library's calls to itself must not reach a libevent that is loaded beside it.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-Bsymbolic-functions");
    // Signal handlers and thread-local destructors may outlive a dlclose.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    // Otherwise a missing symbol would come to light only when a program loads the library.
    // An instrumented build is meant to miss some: the fuzzer supplies them.
    if std::env::var_os("CARGO_CFG_FUZZING").is_none() {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,defs");
    }
}
