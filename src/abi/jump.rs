//! The instruction with which one function hands its arguments, untouched, to another.

/// The body of a naked function that continues in `$target`.
macro_rules! jump {
    ($target:ident) => {
        std::cfg_select! {
            any(target_arch = "x86_64", target_arch = "x86") => {
                std::arch::naked_asm!("jmp {}", sym $target)
            }
            any(target_arch = "aarch64", target_arch = "arm") => {
                std::arch::naked_asm!("b {}", sym $target)
            }
            target_arch = "s390x" => { std::arch::naked_asm!("jg {}", sym $target) }
        }
    };
}

pub(crate) use jump;
