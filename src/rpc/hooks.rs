//! Hooks: the program's functions that see, and may change, stop or delay, each message.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::abi::Callback;
use crate::buffer::Buffer;
use crate::error::Failed;
use crate::http::{Connection, Request};
use crate::mem::{Method, OutOfMemory, Shared, TryGrow, try_copy};

type HookFn =
    unsafe extern "C-unwind" fn(*mut c_void, *mut Request, *mut Buffer, *mut c_void) -> c_int;

const TERMINATE: c_int = -1;
const PAUSE: c_int = 1;

#[derive(Clone, Copy)]
pub enum Direction {
    Input,
    Output,
}

/// What becomes of a call once its hooks are done with it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Continue,
    Terminate,
}

impl From<c_int> for Verdict {
    fn from(result: c_int) -> Self {
        if result == TERMINATE { Self::Terminate } else { Self::Continue }
    }
}

/// Never 0 and never reused, and a later hook has a greater one.
pub type HookId = usize;

#[derive(Clone, Copy)]
struct Hook {
    id: HookId,
    callback: Callback<HookFn>,
}

/// The hooks of a service or a pool, and the calls that they have paused.
#[derive(Default)]
pub struct Hooks {
    chains: [RefCell<Vec<Hook>>; 2],
    paused: RefCell<VecDeque<Method<Verdict>>>,
}

impl Hooks {
    pub fn add(
        &self,
        direction: Direction,
        callback: Callback<HookFn>,
    ) -> Result<HookId, OutOfMemory> {
        static NEXT_ID: AtomicUsize = AtomicUsize::new(1);
        let id = NEXT_ID.fetch_add(1, Relaxed);
        self.chains[direction as usize].borrow_mut().try_push(Hook { id, callback })?;
        Ok(id)
    }

    pub fn remove(&self, direction: Direction, id: HookId) -> bool {
        let mut chain = self.chains[direction as usize].borrow_mut();
        chain.iter().position(|hook| hook.id == id).map(|at| chain.remove(at)).is_some()
    }

    /// Shows `body` to the hooks, and calls `next` with their verdict: now, or on being resumed.
    /// The owner of `next` is the call, as the hooks know it.
    pub(super) fn run(
        &self,
        direction: Direction,
        http: &Shared<Request>,
        body: &Shared<Buffer>,
        next: Method<Verdict>,
    ) -> Progress {
        let call = next.owner().cast_mut().cast();
        let mut verdict = Verdict::Continue;
        let mut last = 0;
        while verdict == Verdict::Continue
            && let Some(hook) = self.hook_after(direction, last)
        {
            last = hook.id;
            verdict = match hook.callback.call(call, http.as_ptr(), body.as_ptr()) {
                PAUSE if self.paused.borrow_mut().try_push(next.clone()).is_ok() => {
                    return Progress::Paused;
                }
                PAUSE => Verdict::Terminate,
                result => result.into(),
            };
        }
        next.call(verdict);
        Progress::Finished
    }

    /// Goes by identity rather than position, since a hook may add and remove hooks.
    fn hook_after(&self, direction: Direction, last: HookId) -> Option<Hook> {
        self.chains[direction as usize].borrow().iter().find(|hook| hook.id > last).copied()
    }

    /// The next step of `call`, if it is paused. That step may free us, so the caller takes it.
    pub fn take_paused(&self, call: *const ()) -> Result<Method<Verdict>, Failed> {
        let mut paused = self.paused.borrow_mut();
        let at = paused.iter().position(|next| next.owner() == call).ok_or(Failed)?;
        paused.remove(at).ok_or(Failed)
    }

    /// Removes all hooks, and terminates the calls that nobody could resume any more.
    pub(super) fn close(&self) {
        self.chains.iter().for_each(|chain| drop(chain.take()));
        self.paused.take().iter().for_each(|next| next.call(Verdict::Terminate));
    }
}

#[derive(PartialEq, Eq)]
pub(super) enum Progress {
    Finished,
    Paused,
}

/// What hooks can learn about one call, and leave there for each other.
#[derive(Default)]
pub struct Context {
    meta: RefCell<Vec<(Vec<u8>, Vec<u8>)>>,
    connection: RefCell<Option<Shared<Connection>>>,
}

impl Context {
    pub fn add_meta(&self, key: &[u8], data: &[u8]) -> Result<(), OutOfMemory> {
        self.meta.borrow_mut().try_push((try_copy(key)?, try_copy(data)?))
    }

    /// The first data added under `key`. It stays in place for as long as the call.
    pub fn find_meta(&self, key: &[u8]) -> Option<(*mut u8, usize)> {
        let mut meta = self.meta.borrow_mut();
        let (_, data) = meta.iter_mut().find(|entry| entry.0 == key)?;
        Some((data.as_mut_ptr(), data.len()))
    }

    pub fn connection(&self) -> Option<Shared<Connection>> {
        self.connection.borrow().clone()
    }

    pub(super) fn set_connection(&self, connection: Option<Shared<Connection>>) {
        self.connection.replace(connection);
    }
}
