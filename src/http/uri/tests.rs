// Tests may abort when memory runs out.
#![allow(clippy::disallowed_methods, clippy::disallowed_macros)]

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

fn components(uri: &Uri) -> ([Option<&[u8]>; 7], Option<u32>) {
    use Component::*;
    let texts = [Scheme, Userinfo, Host, UnixSocket, Path, Query, Fragment];
    (texts.map(|component| uri.get(component)), uri.port())
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(2000) })]

    #[test]
    fn a_joined_uri_parses_to_the_same_components(
        text in r"(s:)?(//)?(unix:|\[::1\]|%41|80|[a:/?#@% \[\]\x00]){0,8}",
        flags in (0..16u32).prop_map(Flags::from_bits_truncate),
    ) {
        if let Ok(uri) = Uri::parse(text.as_bytes(), flags) {
            let again = Uri::parse(&uri.join().unwrap(), flags).unwrap();
            prop_assert_eq!(components(&uri), components(&again));
        }
    }

    #[test]
    fn the_last_value_is_what_replacing_one_by_one_leaves(query in "([abAB]=[0-9]&){0,12}") {
        let mut expected: Vec<Parameter<'_>> = Vec::new();
        for parameter in parse_query(query.as_bytes(), QueryFlags::empty()).unwrap() {
            expected.retain(|earlier| !earlier.key.eq_ignore_ascii_case(parameter.key));
            expected.push(parameter);
        }
        prop_assert_eq!(parse_query(query.as_bytes(), QueryFlags::LAST_VALUE).unwrap(), expected);
    }
}
