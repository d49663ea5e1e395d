//! Error pages.

use std::ffi::{CStr, c_int};
use std::{ptr, slice};

use super::session::Session;
use crate::abi::http_settings::PAGE_SHOWS_STATUS;
use crate::buffer::Buffer;
use crate::error::Failed;
use crate::http::head::{CLOSE, CONNECTION, CONTENT_TYPE};
use crate::http::parser::Version;
use crate::http::request::Request;
use crate::http::status;
use crate::http::uri::escape_html;
use crate::mem::{CText, OutOfMemory, Shared, Text};

/// Why a request gets an error page.
#[derive(Clone, Copy)]
enum Cause<'a> {
    /// The status says it all.
    Status,
    /// It is in the status line and on the page.
    Reason(&'a CStr),
    NoHandler,
}

impl Shared<Request> {
    /// Sends an error page in place of any headers set so far, and closes the connection.
    pub fn send_error(&self, code: c_int, reason: Option<&CStr>) {
        if self.is_handed_off() {
            return self.post_error(code, reason);
        }
        self.send_page(code, reason.map_or(Cause::Status, Cause::Reason), None);
    }

    /// The same, with a header that tells the client what to do.
    pub fn send_error_with(&self, code: c_int, reason: &CStr, name: &[u8], value: &[u8]) {
        self.send_page(code, Cause::Reason(reason), Some((name, value)));
    }

    /// Sends one of the server's own error pages.
    pub(super) fn refuse(&self, code: c_int) {
        let cause = match code {
            status::NOT_FOUND => Cause::NoHandler,
            status::FIELDS_TOO_LARGE => Cause::Reason(c"Request Header Fields Too Large"),
            _ => Cause::Status,
        };
        self.send_page(code, cause, None);
    }

    fn send_page(&self, code: c_int, cause: Cause<'_>, header: Option<(&[u8], &[u8])>) {
        self.finish(&|session| {
            session.exchange().is_last.set(true);
            // A copy, since the reason may be a string of the request's that is about to go.
            let (detail, is_reason) = match cause {
                Cause::Status => (None, false),
                Cause::Reason(reason) => (Some(CText::new(reason.to_bytes())?), true),
                Cause::NoHandler => (Some(self.describe_missing_path()?), false),
            };
            let detail = detail.as_deref();
            self.set_status(code, detail.filter(|_| is_reason).map(CStr::to_bytes))?;
            let page = Buffer::new_shared()?;
            if !session.make_custom_page(self, &page, detail) {
                page.clear();
                page.append(&default_page(code, cause, detail.map(CStr::to_bytes))?)?;
            }
            self.reset_head_for_page(header)?;
            session.queue_reply(self, Some(&page))
        });
    }

    fn describe_missing_path(&self) -> Result<CText, OutOfMemory> {
        let fields = self.fields.borrow();
        let target = fields.target.as_deref().unwrap_or_default().to_bytes();
        let mut text = Text::new();
        text.append(b"The requested URL ")?;
        escape_html(target).try_for_each(|piece| text.append(piece))?;
        text.append(b" was not found on this server.")?;
        text.into_c_text()
    }

    fn reset_head_for_page(&self, header: Option<(&[u8], &[u8])>) -> Result<(), Failed> {
        let mut fields = self.fields.borrow_mut();
        if fields.version() < Version::HTTP_1_1 {
            fields.set_version(Version::HTTP_1_1);
        }
        fields.output_headers.clear();
        let mut headers =
            [(CONTENT_TYPE, &b"text/html"[..]), (CONNECTION, CLOSE)].into_iter().chain(header);
        Ok(headers.try_for_each(|(name, value)| fields.output_headers.push(name, value))?)
    }
}

impl Session<'_> {
    /// Says whether the program has filled `page`.
    fn make_custom_page(
        self,
        request: &Shared<Request>,
        page: &Shared<Buffer>,
        detail: Option<&CStr>,
    ) -> bool {
        let Some(callback) = self.server().settings.make_error_page.get() else { return false };
        let detail = detail.map_or(ptr::null(), CStr::as_ptr);
        callback.call(request.as_ptr(), page.as_ptr(), request.response_code(), detail) >= 0
            && !page.is_empty()
    }
}

/// libevent 2.1 has one layout for a missing path and another for the rest. 2.2 has only the first.
fn default_page(code: c_int, cause: Cause<'_>, detail: Option<&[u8]>) -> Result<Text, OutOfMemory> {
    let phrase = status::reason(code);
    let mut page = Text::new();
    if PAGE_SHOWS_STATUS || matches!(cause, Cause::NoHandler) {
        write!(page, "<html><head><title>{code} {phrase}</title></head><body><h1>")?;
        if PAGE_SHOWS_STATUS {
            write!(page, "{code} ")?;
        }
        write!(page, "{phrase}</h1>")?;
        if let Some(detail) = detail {
            append_between(&mut page, b"<p>", detail, b"</p>")?;
        }
        page.append(b"</body></html>\n")?;
    } else {
        let reason = detail.unwrap_or(phrase.as_bytes());
        write!(page, "<HTML><HEAD>\n<TITLE>{code}")?;
        append_between(&mut page, b" ", reason, b"</TITLE>\n</HEAD><BODY>\n")?;
        append_between(&mut page, b"<H1>", reason, b"</H1>\n</BODY></HTML>\n")?;
    }
    Ok(page)
}

/// libevent escapes nothing in a reason, so careful programs pass entities. Escaping only the angle
/// brackets leaves those alone, and still keeps the text from becoming markup.
fn append_between(
    page: &mut Text,
    open: &[u8],
    text: &[u8],
    close: &[u8],
) -> Result<(), OutOfMemory> {
    page.append(open)?;
    for byte in text {
        page.append(match byte {
            b'<' => b"&lt;",
            b'>' => b"&gt;",
            _ => slice::from_ref(byte),
        })?;
    }
    page.append(close)
}
