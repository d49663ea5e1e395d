//! What a Rust panic does: it prints one line and aborts. Half-updated queues cannot be trusted, and
//! the C frames above us could not catch it.

use std::fmt::Write;

use super::process::Stream;

/// The hook has no state, so setting it allocates nothing.
extern "C" fn abort_on_panic() {
    #[allow(clippy::disallowed_methods)]
    std::panic::set_hook(Box::new(|panic| {
        let cause = panic.payload_as_str().unwrap_or("panic");
        let place = panic.location().map_or(("?", 0), |at| (at.file(), at.line()));
        let _ = writeln!(Stream::stderr(), "eventide: bug at {}:{}: {cause}", place.0, place.1);
        std::process::abort();
    }));
}
super::at_load!(abort_on_panic);

/// The standard hook never runs, but the compiler cannot know, and keeps its 200 KiB of DWARF reader.
/// Given a stack walk that finds no frame, it drops them. The symbol is hidden, so the program still
/// gets the unwinder's.
#[cfg(all(target_os = "linux", not(debug_assertions)))]
mod without_backtraces {
    use std::ffi::{c_int, c_void};

    const END_OF_STACK: c_int = 5;

    std::arch::global_asm!(".hidden _Unwind_Backtrace");

    #[unsafe(no_mangle)]
    extern "C" fn _Unwind_Backtrace(_visit: *const c_void, _argument: *mut c_void) -> c_int {
        END_OF_STACK
    }
}
