//! Puts MX and SRV records in the order in which a client is to try them.

use crate::dns::wire::reply::Data;
use crate::util::random;

pub(super) fn order_for_trying(data: &mut Data) {
    match data {
        // Equal preferences share the load (RFC 5321, section 5.1).
        Data::Mx(all) => order(all, |mx| mx.preference, |_| 1),
        Data::Srv(all) => order(all, |srv| srv.priority, |srv| srv.weight),
        Data::A(_) | Data::Aaaa(_) | Data::Ptr(_) | Data::Txt(_) => {}
    }
}

/// Lowest priority first. Among equals, each place is drawn with chances in proportion to the
/// weights, where a weight of 0 leaves a very small chance (RFC 2782).
fn order<T>(records: &mut [T], priority: impl Fn(&T) -> u16, weight: impl Fn(&T) -> u16) {
    let chances = |record: &T| (u64::from(weight(record)) << 8).max(1);
    records.sort_unstable_by_key(&priority);
    for equals in records.chunk_by_mut(|left, right| priority(left) == priority(right)) {
        let mut total: u64 = equals.iter().map(chances).sum();
        for place in 0..equals.len() - 1 {
            let mut draw = u64::from_ne_bytes(random::array()) % total;
            let mut drawn = place;
            while draw >= chances(&equals[drawn]) {
                draw -= chances(&equals[drawn]);
                drawn += 1;
            }
            total -= chances(&equals[drawn]);
            equals.swap(place, drawn);
        }
    }
}
