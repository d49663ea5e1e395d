//! Why an event could not be added. The program's log callback may call us, so the warning waits
//! until the base is unlocked.

use crate::error::{Failed, OutOfMemory};
use crate::sys::{Errno, Fd};
use crate::util::log::{ErrorText, warning};

#[derive(Clone, Copy)]
pub(super) enum AddError {
    Finalizing,
    OutOfMemory,
    Descriptor(Fd, Errno),
    TooManyEvents(Fd),
    MixedTriggering(Fd),
    Signal(Fd, Errno),
}

impl From<OutOfMemory> for AddError {
    fn from(_: OutOfMemory) -> Self {
        Self::OutOfMemory
    }
}

impl AddError {
    /// Logs the warning and sets `errno`, where there is one.
    #[cold]
    pub fn report(self) -> Failed {
        match self {
            Self::Finalizing | Self::OutOfMemory => {}
            Self::Descriptor(fd, errno) => warning!("cannot watch fd {fd}: {}", ErrorText(errno)),
            Self::TooManyEvents(fd) => warning!("too many events on fd {fd}"),
            Self::MixedTriggering(fd) => {
                warning!("edge- and level-triggered events mixed on fd {fd}");
            }
            Self::Signal(n, errno) => warning!("cannot catch signal {n}: {}", ErrorText(errno)),
        }
        match self {
            Self::OutOfMemory => Errno::ENOMEM.into(),
            Self::Descriptor(_, errno) | Self::Signal(_, errno) => errno.into(),
            _ => Failed,
        }
    }
}
