//! Steps that must follow a call into the program even if it unwinds, as a C++ exception,
//! `pthread_exit` and cancellation do.

/// Runs `work`, and then `epilogue` however `work` ends. The epilogue must not call the program
/// in a way that could unwind a second time.
#[inline(always)]
pub fn finally<R>(work: impl FnOnce() -> R, epilogue: impl FnOnce()) -> R {
    struct Epilogue<F: FnOnce()>(Option<F>);

    impl<F: FnOnce()> Drop for Epilogue<F> {
        #[inline(always)]
        fn drop(&mut self) {
            if let Some(epilogue) = self.0.take() {
                epilogue();
            }
        }
    }

    let _epilogue = Epilogue(Some(epilogue));
    work()
}
