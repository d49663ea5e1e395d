//! What must hold of each parser for any input, beyond not panicking.

mod addresses;
mod dns;
mod http;
mod tags;
mod uri;
mod websocket;

pub use addresses::ADDRESSES;
pub use dns::{DNS_FILES, DNS_MESSAGE};
pub use http::{HTTP_REQUEST, HTTP_RESPONSE};
pub use tags::TAGS;
pub use uri::URI;
pub use websocket::WEBSOCKET;

pub struct Target {
    pub name: &'static str,
    /// Panics if the input shows a fault.
    pub check: fn(&[u8]),
    pub seeds: &'static [&'static [u8]],
}

pub const TARGETS: [Target; 8] =
    [HTTP_REQUEST, HTTP_RESPONSE, URI, DNS_MESSAGE, DNS_FILES, TAGS, ADDRESSES, WEBSOCKET];

/// The quick form: seeded mutations of the seeds, with no guidance by coverage.
#[cfg(test)]
mod tests {
    use super::TARGETS;

    #[test]
    fn mutated_seeds_show_no_fault() {
        let mut state = 1u64;
        let mut below = |limit: usize| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (state >> 33) as usize % limit
        };
        for target in TARGETS {
            for &seed in target.seeds.iter().cycle().take(3000) {
                let mut input = seed.to_vec();
                for _ in 0..below(5) {
                    let start = below(input.len() + 1);
                    let end = input.len().min(start + below(4));
                    let donor = target.seeds[below(target.seeds.len())];
                    let patch = match below(2) {
                        0 => vec![below(256) as u8],
                        _ => {
                            donor.iter().skip(below(donor.len())).take(below(12)).copied().collect()
                        }
                    };
                    input.splice(start..end, patch);
                }
                (target.check)(&input);
            }
        }
    }
}
