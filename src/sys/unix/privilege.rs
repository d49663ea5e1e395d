//! Whether the process has rights that whoever started it lacks.

use nix::unistd::{getegid, geteuid, getgid, getuid};

/// As in libevent, acting as another user or group counts too.
pub fn is_raised() -> bool {
    gained_privileges() || getuid() != geteuid() || getgid() != getegid()
}

/// Whether starting the program gave it rights that its caller lacks, by a setuid or setgid bit,
/// file capabilities or a security module. Comparing user ids would miss the last two.
fn gained_privileges() -> bool {
    // SAFETY: neither call has a precondition.
    unsafe {
        cfg_select! {
            target_os = "linux" => libc::getauxval(libc::AT_SECURE) != 0,
            _ => {
                unsafe extern "C" {
                    fn issetugid() -> std::ffi::c_int;
                }
                issetugid() != 0
            }
        }
    }
}
