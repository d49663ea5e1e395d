# shellcheck shell=bash
# Sourced after setup.sh: Rust's standard library for other targets. Nothing is installed outside
# target/packages, unless rustup does it.

# Set by setup.sh.
: "${packages:?}"

# usage: conda_package NAME=VERSION...      Prints the folder that holds them.
conda_package() {
    local folder=$packages/conda/${1/=/-}
    [ -d "$folder" ] || micromamba create --yes --quiet --prefix "$folder" --channel conda-forge "$@" >&2
    echo "$folder"
}

# Prints the folder of the standard library's source.
rust_source() {
    local root
    root=$(rustc --print sysroot)
    [ -d "$root/lib/rustlib/src" ] || root=$(conda_package "rust-src=$(rustc -V | cut -d ' ' -f 2)")
    echo "$root/lib/rustlib/src/rust/library"
}

# It is not optimised, which halves the time. usage: compile_std TARGET build|check SYSROOT
compile_std() {
    local target=$1 lib=$3/lib/rustlib/$1/lib work=$3/work-$1 kind=rmeta command=(check)
    [ "$2" = check ] || kind=rlib command=(rustc --lib --crate-type rlib)
    echo "Compiling Rust's standard library for $target" >&2
    RUSTC_BOOTSTRAP=1 RUSTFLAGS='-Zforce-unstable-if-unmarked -Cembed-bitcode=yes' \
        cargo "${command[@]}" --quiet --release --config profile.release.opt-level=0 --config profile.release.debug=0 \
        --manifest-path "$(rust_source)/std/Cargo.toml" --features panic-unwind --target "$target" --target-dir "$work"
    mkdir -p "$lib.new"
    mv "$work/$target"/release/deps/*."$kind" "$lib.new"
    mv "$lib.new" "$lib"
    rm -rf "$work"
}

# Makes `cargo build --target TARGET` work, or with `check` only `cargo check`, which is quicker.
# usage: need_std TARGET [build|check]
need_std() {
    local target=$1 verb=${2:-build} sysroots variable
    [ ! -d "$(rustc --print target-libdir --target "$target")" ] || return 0
    if ! command -v micromamba >/dev/null && [ ! -d "$(rustc --print sysroot)/lib/rustlib/src" ]; then
        rustup target add "$target"
        return
    fi
    sysroots=$packages/rust-$(rustc -V | cut -d ' ' -f 2)
    [ ! -d "$sysroots/build/lib/rustlib/$target/lib" ] || verb=build
    [ -d "$sysroots/$verb/lib/rustlib/$target/lib" ] || compile_std "$target" "$verb" "$sysroots/$verb"
    variable=CARGO_TARGET_${target^^}_RUSTFLAGS
    export "${variable//-/_}=--sysroot=$sysroots/$verb"
}
