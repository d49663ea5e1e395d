//! Reading blocked signals from a descriptor, which only Linux can do.

cfg_select! {
    target_os = "linux" => {
        mod linux;
        pub use linux::SignalFd;
    }
    _ => {
        mod absent;
        pub use absent::SignalFd;
    }
}
