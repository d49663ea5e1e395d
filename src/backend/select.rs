//! The select back end, with sets that grow past `FD_SETSIZE`.

use std::cell::RefCell;
use std::ffi::CStr;

use super::{Features, Method, Rotation, Selector};
use crate::abi::event_layout::What;
use crate::mem::{OutOfMemory, TryGrowVec, try_box};
use crate::sys::clock::Micros;
use crate::sys::poll::Word;
use crate::sys::{self, Errno, Fd};

pub const METHOD: Method = Method {
    name: c"select",
    veto: c"EVENT_NOSELECT",
    features: Features::ANY_DESCRIPTOR,
    open: |_| Ok(try_box(Select::default())?),
};

const WORD_BITS: usize = Word::BITS as usize;

#[derive(Default)]
struct Select {
    watches: RefCell<Sets>,
    batch: RefCell<Batch>,
}

#[derive(Default)]
struct Sets {
    read: Vec<Word>,
    write: Vec<Word>,
}

/// The copy of the sets that the kernel writes to.
#[derive(Default)]
struct Batch {
    sets: Sets,
    out_of_memory: bool,
    rotation: Rotation,
}

impl Sets {
    fn clear(&mut self) {
        self.read.clear();
        self.write.clear();
    }

    fn copy_from(&mut self, other: &Self) -> Result<(), OutOfMemory> {
        self.clear();
        self.read.try_extend_from_slice(&other.read)?;
        self.write.try_extend_from_slice(&other.write)
    }
}

impl Selector for Select {
    fn name(&self) -> &'static CStr {
        METHOD.name
    }

    fn change(&self, fd: Fd, new: What) -> Result<(), Errno> {
        let Sets { read, write } = &mut *self.watches.borrow_mut();
        let (word, bit) = (fd as usize / WORD_BITS, fd as usize % WORD_BITS);
        read.try_grow_to(word + 1)?;
        write.try_grow_to(word + 1)?;
        for (set, direction) in [(read, What::READ), (write, What::WRITE)] {
            set[word] = set[word] & !(1 << bit) | Word::from(new.contains(direction)) << bit;
        }
        Ok(())
    }

    fn prepare(&self) -> Option<(Fd, Errno)> {
        let mut batch = self.batch.borrow_mut();
        batch.out_of_memory = batch.sets.copy_from(&self.watches.borrow()).is_err();
        None
    }

    fn wait(&self, limit: Option<Micros>) -> Result<(), Errno> {
        let Batch { sets, out_of_memory, .. } = &mut *self.batch.borrow_mut();
        let result = match out_of_memory {
            true => Err(Errno::ENOMEM),
            false => sys::poll::select(&mut sets.read, &mut sets.write, limit),
        };
        result.map(drop).inspect_err(|_| sets.clear())
    }

    fn collect(&self, report: &mut dyn FnMut(Fd, What)) {
        let Batch { sets, rotation, .. } = &mut *self.batch.borrow_mut();
        let limit = sets.read.len().min(sets.write.len()) * WORD_BITS;
        let start = rotation.next_below(limit);
        for fd in (start..limit).chain(0..start) {
            let has = |set: &[Word]| set[fd / WORD_BITS] >> (fd % WORD_BITS) & 1 != 0;
            let mut ready = What::empty();
            ready.set(What::READ, has(&sets.read));
            ready.set(What::WRITE, has(&sets.write));
            if !ready.is_empty() {
                report(fd as Fd, ready);
            }
        }
    }
}
