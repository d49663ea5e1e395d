//! evdns's messages, which a program may ask for apart from the library's others.

use std::ffi::{c_char, c_int};
use std::fmt::{self, Write};

use crate::abi::Foreign;
use crate::sync::Global;
use crate::util::log::{self, Line, Severity};

pub type LogCallback = Foreign<unsafe extern "C-unwind" fn(c_int, *const c_char)>;

static CALLBACK: Global<Option<LogCallback>> = Global::new(None);

pub fn set_callback(callback: Option<LogCallback>) {
    CALLBACK.lock().set(callback);
}

/// Logs text, formatted as by `format!`, at the [`Severity`] named first.
macro_rules! report {
    ($severity:ident, $($text:tt)*) => {
        $crate::dns::log::emit($crate::util::log::Severity::$severity, format_args!($($text)*))
    };
}

pub(super) use report;

pub(super) fn emit(severity: Severity, text: fmt::Arguments<'_>) {
    let callback = *CALLBACK.lock();
    if let Some(callback) = callback {
        let mut line = Line::default();
        let _ = line.write_fmt(text);
        callback.call(matches!(severity, Severity::Warning).into(), line.as_c_string());
    } else if !matches!(severity, Severity::Debug) || log::is_debugging() {
        log::log(severity, text);
    }
}
