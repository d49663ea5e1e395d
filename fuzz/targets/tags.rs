#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| (eventide_fuzz::TAGS.check)(input));
