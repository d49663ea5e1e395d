//! Running a function as the library is loaded or unloaded.

/// Runs a function when the library is loaded.
macro_rules! at_load {
    ($function:ident) => {
        const _: () = {
            #[used]
            #[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
            #[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func"))]
            #[cfg_attr(
                not(any(windows, target_vendor = "apple")),
                unsafe(link_section = ".init_array")
            )]
            static AT_LOAD: extern "C" fn() = $function;
        };
    };
}

/// Runs a function when the library is unloaded, or the process exits.
macro_rules! at_unload {
    ($function:ident) => {
        #[cfg(not(any(windows, target_vendor = "apple")))]
        const _: () = {
            #[used]
            #[unsafe(link_section = ".fini_array")]
            static AT_UNLOAD: extern "C" fn() = $function;
        };
        #[cfg(any(windows, target_vendor = "apple"))]
        const _: () = {
            extern "C" fn register() {
                // SAFETY: a library's exit functions run no later than its unloading.
                unsafe { libc::atexit($function) };
            }
            $crate::sys::at_load!(register);
        };
    };
}

pub(crate) use {at_load, at_unload};
