//! `struct evdns_server_request` and its questions, which programs read and may edit.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int};
use std::{mem, ptr, slice};

use crate::mem::{OutOfMemory, TryGrow, hooks};

/// `struct evdns_server_question`. The name runs on past the end of the struct.
#[repr(C)]
struct Question {
    record_type: c_int,
    class: c_int,
    name: [c_char; 1],
}

/// Owns the block of one question, and has the layout of a pointer to it.
#[repr(transparent)]
struct QuestionBlock(ptr::NonNull<Question>);

impl QuestionBlock {
    fn new(name: &[u8], record_type: u16, class: u16) -> Result<Self, OutOfMemory> {
        let block = hooks::allocate(size_of::<Question>() + name.len())?;
        let question = Question { record_type: record_type.into(), class: class.into(), name: [0] };
        // SAFETY: the block is aligned, and has room for the struct, the name and its NUL.
        unsafe {
            block.cast().write(question);
            let text = block.add(mem::offset_of!(Question, name));
            text.as_ptr().copy_from_nonoverlapping(name.as_ptr(), name.len());
            text.add(name.len()).write(0);
        }
        Ok(Self(block.cast()))
    }
}

impl Drop for QuestionBlock {
    fn drop(&mut self) {
        // SAFETY: we own the block, and it came from the hooks.
        unsafe { hooks::release(self.0) }
    }
}

/// The start of a request. The first three fields are `struct evdns_server_request`.
#[repr(C)]
pub struct RequestHead {
    pub flags: Cell<c_int>,
    question_count: Cell<c_int>,
    questions: Cell<*const *const Question>,
    /// What `questions` points to at first. A program that lowers the count leaks nothing.
    blocks: Vec<QuestionBlock>,
}

impl RequestHead {
    pub fn new(flags: c_int) -> Self {
        Self {
            flags: Cell::new(flags),
            question_count: Cell::new(0),
            questions: Cell::new(ptr::dangling()),
            blocks: Vec::new(),
        }
    }

    pub fn add_question(
        &mut self,
        name: &[u8],
        record_type: u16,
        class: u16,
    ) -> Result<(), OutOfMemory> {
        self.blocks.try_push(QuestionBlock::new(name, record_type, class)?)?;
        self.questions.set(self.blocks.as_mut_ptr().cast());
        self.question_count.set(self.blocks.len() as c_int);
        Ok(())
    }

    /// The name, type and class of each question, as the program has left them.
    pub fn questions(&self) -> impl Iterator<Item = (&[u8], u16, u16)> + Clone {
        let count = self.question_count.get().try_into().unwrap_or(0);
        // SAFETY: a program that edits these fields keeps them consistent.
        let questions = unsafe { slice::from_raw_parts(self.questions.get(), count) };
        // SAFETY: each points to a question whose name is a C string.
        questions.iter().map(|&question| unsafe {
            let name = CStr::from_ptr((&raw const (*question).name).cast());
            (name.to_bytes(), (*question).record_type as u16, (*question).class as u16)
        })
    }
}
