//! Finds the tests that a platform does not compile, so that they count as skipped.

use std::collections::BTreeMap;

use crate::options::Options;
use crate::platform;
use crate::suite::TestFile;

/// A file that includes one of these needs OpenSSL.
const WAYS_TO_OPENSSL: [&str; 3] = ["<openssl/", "\"tls_support.h\"", "\"scenarios.h\""];

/// Adds to `reasons` one for each such test in `text`. Returns whether the whole file is left out.
pub fn count(file: &TestFile, text: &str, options: &Options, reasons: &mut Vec<String>) -> bool {
    let reason_in = |line, start| {
        let reason = str::strip_prefix(line, start).filter(|_| platform::is_windows());
        reason.map(|rest: &str| rest.trim_end_matches(['.', ' ', '*', '/']).to_owned())
    };
    let needs_tls = file.layer == "tls" || WAYS_TO_OPENSSL.iter().any(|name| text.contains(name));
    let for_file = if needs_tls && !options.with_tls {
        Some("no TLS library is at hand".to_owned())
    } else if platform::target().is_some() && file.label.contains("mbedtls") {
        Some("no Mbed TLS is at hand".to_owned())
    } else {
        text.lines().find_map(|line| reason_in(line, "/* Not on Windows: "))
    };

    // An entry for each `#if` that is open, with its reason if it hides tests from this platform.
    let mut conditions = vec![for_file.clone()];
    // By name, as a test may have one definition for each ABI.
    let mut tests = BTreeMap::new();
    for line in text.lines() {
        if line.starts_with("#if") {
            conditions.push(reason_in(line, "#ifndef _WIN32 /* "));
        } else if line.starts_with("#endif") {
            conditions.pop();
        } else if let Some(("TEST" | "DIFFERENCE" | "EXTENSION", name)) = line.split_once('(') {
            tests.extend(conditions.iter().flatten().next().map(|reason| (name, reason.clone())));
        }
    }
    let parts = options.selectors(&file.label);
    tests.retain(|name, _| parts.iter().any(|part| name.contains(part)));
    reasons.extend(tests.into_values());
    for_file.is_some()
}
