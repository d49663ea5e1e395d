//! Error pages.

use std::ffi::{CStr, c_int};
use std::{ptr, slice};

use super::session::Session;
use crate::buffer::Buffer;
use crate::error::Failed;
use crate::http::head::{CLOSE, CONNECTION, CONTENT_TYPE};
use crate::http::parser::Version;
use crate::http::uri::escape_html;
use crate::http::{Fields, Request, status};
use crate::mem::{OutOfMemory, Shared, Text};

impl Shared<Request> {
    /// Sends an error page in place of any headers set so far, and closes the connection.
    pub fn send_error(&self, code: c_int, reason: Option<&CStr>) {
        self.send_page(code, reason, status_page);
    }

    pub(super) fn send_not_found(&self) {
        self.send_page(status::NOT_FOUND, None, not_found_page);
    }

    fn send_page(
        &self,
        code: c_int,
        reason: Option<&CStr>,
        default_page: fn(&Fields) -> Result<Text, OutOfMemory>,
    ) {
        self.exchange.is_last.set(true);
        self.finish(|session| {
            let had_reason = reason.is_some();
            self.set_status(code, reason.map(CStr::to_bytes))?;
            let page = Buffer::new_shared()?;
            if !session.make_custom_page(self, &page, had_reason) {
                page.clear();
                let text = default_page(&self.fields.borrow())?;
                page.append(&text)?;
            }
            self.reset_head_for_page()?;
            session.queue_reply(self, Some(&page))
        });
    }

    fn reset_head_for_page(&self) -> Result<(), Failed> {
        let mut fields = self.fields.borrow_mut();
        if fields.version() < Version::HTTP_1_1 {
            fields.set_version(Version::HTTP_1_1);
        }
        fields.output_headers.clear();
        fields.output_headers.push(CONTENT_TYPE, b"text/html")?;
        Ok(fields.output_headers.push(CONNECTION, CLOSE)?)
    }
}

impl Session<'_> {
    /// Says whether the program has filled `page`.
    fn make_custom_page(
        self,
        request: &Shared<Request>,
        page: &Shared<Buffer>,
        had_reason: bool,
    ) -> bool {
        let Some(callback) = self.server().settings.make_error_page.get() else { return false };
        let reason = match &request.fields.borrow().reason {
            Some(reason) if had_reason => reason.as_ptr(),
            _ => ptr::null(),
        };
        callback.call(request.as_ptr(), page.as_ptr(), request.response_code(), reason) >= 0
            && !page.is_empty()
    }
}

fn status_page(fields: &Fields) -> Result<Text, OutOfMemory> {
    // libevent escapes nothing here, so careful programs pass entities. Escaping only the angle
    // brackets leaves those alone, and still keeps the reason from becoming markup.
    let mut reason = Text::new();
    for byte in fields.reason.as_deref().unwrap_or_default().to_bytes() {
        reason.append(match byte {
            b'<' => b"&lt;",
            b'>' => b"&gt;",
            _ => slice::from_ref(byte),
        })?;
    }
    let mut page = Text::new();
    write!(page, "<HTML><HEAD>\n<TITLE>{} ", fields.response_code)?;
    page.append(&reason)?;
    page.append(b"</TITLE>\n</HEAD><BODY>\n<H1>")?;
    page.append(&reason)?;
    page.append(b"</H1>\n</BODY></HTML>\n")?;
    Ok(page)
}

fn not_found_page(fields: &Fields) -> Result<Text, OutOfMemory> {
    let target = fields.target.as_deref().unwrap_or_default().to_bytes();
    let mut page = Text::new();
    page.append(b"<html><head><title>404 Not Found</title></head><body><h1>Not Found</h1>")?;
    page.append(b"<p>The requested URL ")?;
    escape_html(target).try_for_each(|piece| page.append(piece))?;
    page.append(b" was not found on this server.</p></body></html>\n")?;
    Ok(page)
}
