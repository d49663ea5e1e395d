//! Sorting where it is rare. Each use of the standard library's sort takes 4 KiB of code.
#![forbid(unsafe_code)]

use std::cmp::Ordering;

pub fn sort_by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    sort_by(items, |left, right| key(left).cmp(&key(right)));
}

/// Heapsort: O(n log n) whatever the input, with no allocation. Equal items end up in any order.
pub fn sort_by<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    for root in (0..items.len() / 2).rev() {
        sift_down(items, root, &compare);
    }
    for end in (1..items.len()).rev() {
        items.swap(0, end);
        sift_down(&mut items[..end], 0, &compare);
    }
}

fn sift_down<T>(heap: &mut [T], mut parent: usize, compare: &dyn Fn(&T, &T) -> Ordering) {
    loop {
        let children = 2 * parent + 1..heap.len().min(2 * parent + 3);
        match children.max_by(|&left, &right| compare(&heap[left], &heap[right])) {
            Some(child) if compare(&heap[parent], &heap[child]).is_lt() => {
                heap.swap(parent, child);
                parent = child;
            }
            _ => return,
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_short_sequence_gets_sorted() {
        for len in 0..=6 {
            for code in 0..6_u32.pow(len) {
                let digits = [0, 1, 2, 3, 4, 5].map(|place| code / 6_u32.pow(place) % 6);
                let (mut items, mut expected) = (digits, digits);
                expected[..len as usize].sort_unstable();
                super::sort_by(&mut items[..len as usize], Ord::cmp);
                assert_eq!(items, expected);
            }
        }
    }
}
