//! Compiles the library's one C file.

fn main() {
    compile_variadic_functions();
}

fn compile_variadic_functions() {
    const SOURCE: &str = "src/capi/variadic.c";
    println!("cargo::rerun-if-changed={SOURCE}");
    cc::Build::new().file(SOURCE).flag("-fvisibility=hidden").compile("variadic");
}
