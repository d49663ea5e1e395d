//! Exports for the functions in `variadic.c`. Their prototypes are in the headers' `tail.h`.
//!
//! A Rust library exports only what Rust defines, so each is a jump that leaves the registers and
//! the stack as the caller set them.

/// Exports `$name` as a jump to the C function `$body`.
macro_rules! export_c_function {
    ($name:ident => $body:ident) => {
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        unsafe extern "C-unwind" fn $name() {
            unsafe extern "C-unwind" {
                fn $body();
            }
            std::cfg_select! {
                target_arch = "x86_64" => { std::arch::naked_asm!("jmp {}", sym $body) }
                target_arch = "aarch64" => { std::arch::naked_asm!("b {}", sym $body) }
            }
        }
    };
}

export_c_function!(evutil_snprintf => eventide_snprintf);
export_c_function!(evutil_vsnprintf => eventide_vsnprintf);
