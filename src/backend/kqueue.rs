//! The kqueue back end. Changes go to the kernel in the same call as the next wait.

use std::cell::RefCell;
use std::ffi::CStr;

use super::changelist::{Change, Changelist};
use super::{Features, Method, Options, Selector, grow_if_full, new_batch};
use crate::abi::event_layout::What;
use crate::mem::try_box;
use crate::sys::clock::Micros;
use crate::sys::kqueue::{self, Filter, Kevent, Report};
use crate::sys::{Errno, Fd};

pub const METHOD: Method = Method {
    name: c"kqueue",
    veto: c"EVENT_NOKQUEUE",
    features: Features::EDGE_TRIGGERED
        .union(Features::CONSTANT_TIME)
        .union(Features::ANY_DESCRIPTOR),
    open,
};

const FILTERS: [(What, Filter); 2] = [(What::READ, Filter::Read), (What::WRITE, Filter::Write)];

struct Kqueue {
    kernel: kqueue::Kqueue,
    changelist: RefCell<Changelist>,
    batch: RefCell<Batch>,
}

/// What one wait sends and receives.
struct Batch {
    changes: Vec<Kevent>,
    reports: Vec<Kevent>,
    out_of_memory: bool,
    /// A descriptor that the last wait would not watch.
    refused: Option<(Fd, Errno)>,
}

fn open(_: Options) -> Result<Box<dyn Selector>, Errno> {
    let batch =
        Batch { changes: Vec::new(), reports: new_batch()?, out_of_memory: false, refused: None };
    let kernel = kqueue::Kqueue::new()?;
    Ok(try_box(Kqueue { kernel, changelist: RefCell::default(), batch: RefCell::new(batch) })?)
}

/// What brings a descriptor's two filters into line with a change.
fn kevents(fd: Fd, Change { old, new, mut kept }: Change) -> impl Iterator<Item = Kevent> {
    let mut deleted = old - new;
    if (old ^ new).contains(What::EDGE) {
        // Adding a filter again does not change its flags.
        (deleted, kept) = (old, What::empty());
    }
    let filters = |of: What| FILTERS.into_iter().filter(move |&(what, _)| of.contains(what));
    let add = move |(_, filter)| Kevent::add(fd, filter, new.contains(What::EDGE));
    let delete = move |(_, filter)| Kevent::delete(fd, filter);
    filters(deleted).map(delete).chain(filters(new - kept).map(add))
}

fn readiness(found: &Kevent) -> Option<(Fd, What)> {
    match found.report() {
        Report::Ready(fd, Filter::Read) => Some((fd, What::READ)),
        Report::Ready(fd, Filter::Write) => Some((fd, What::WRITE)),
        Report::Woken | Report::Refused(..) | Report::Obsolete => None,
    }
}

impl Selector for Kqueue {
    fn name(&self) -> &'static CStr {
        METHOD.name
    }

    fn change(&self, fd: Fd, new: What) -> Result<(), Errno> {
        Ok(self.changelist.borrow_mut().set(fd, new)?)
    }

    fn prepare(&self) -> Option<(Fd, Errno)> {
        let Batch { changes, reports, out_of_memory, refused } = &mut *self.batch.borrow_mut();
        let mut changelist = self.changelist.borrow_mut();
        grow_if_full(reports);
        reports.clear();
        // Without room to report each change that fails, the kernel would stop halfway.
        let most = changes.len() + 2 * FILTERS.len() * changelist.len();
        *out_of_memory = changes.try_reserve(most).and(reports.try_reserve(most)).is_err();
        while !*out_of_memory && let Some((fd, change)) = changelist.pop() {
            changes.extend(kevents(fd, change));
        }
        refused.take()
    }

    fn wait(&self, limit: Option<Micros>) -> Result<(), Errno> {
        let Batch { changes, reports, out_of_memory, refused } = &mut *self.batch.borrow_mut();
        if *out_of_memory {
            return Err(Errno::ENOMEM);
        }
        let result = self.kernel.wait(changes, reports, limit);
        changes.clear();
        result?;
        if !reports.first().is_some_and(Kevent::is_failure) {
            return Ok(());
        }
        // Deleting an event and closing its descriptor is routine, and must not cost the others a
        // turn. So ask again, and sleep unless a failure has to wake its watcher.
        reports.retain(|failure| match failure.report() {
            Report::Refused(fd, errno) => {
                *refused = Some((fd, errno));
                false
            }
            report => matches!(report, Report::Ready(..)),
        });
        let limit = if reports.is_empty() { limit } else { Some(0) };
        self.kernel.wait(&[], reports, limit)
    }

    /// A descriptor's two filters make one report, so its events run in the same order as elsewhere.
    fn collect(&self, report: &mut dyn FnMut(Fd, What)) {
        let reports = &mut self.batch.borrow_mut().reports;
        reports.sort_unstable_by_key(|found| readiness(found).map(|(fd, _)| fd));
        let mut ready = reports.iter().filter_map(readiness).peekable();
        while let Some((fd, mut what)) = ready.next() {
            while let Some((_, more)) = ready.next_if(|&(next, _)| next == fd) {
                what |= more;
            }
            report(fd, what | What::EDGE);
        }
    }

    fn open_waker(&self) -> bool {
        self.kernel.add_user_event().is_ok()
    }

    fn wake(&self) {
        // This fails only if the program has closed our descriptor.
        let _ = self.kernel.wake();
    }
}
