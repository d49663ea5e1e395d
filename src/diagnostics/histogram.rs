//! Percentiles of times in fixed memory.

use crate::sys::clock::Micros;

/// Each power of two is split into 16 bins, so a percentile is at most 1/16 too high.
const FINE_BITS: u32 = 4;
/// Times from 19 hours up share the last bin.
const BINS: usize = 33 << FINE_BITS;

pub struct Histogram {
    bins: [u64; BINS],
    pub count: u64,
    pub worst: Micros,
}

impl Default for Histogram {
    fn default() -> Self {
        Self { bins: [0; BINS], count: 0, worst: 0 }
    }
}

impl Histogram {
    pub fn add(&mut self, time: Micros) {
        let time = time.max(0);
        let shift = (time | 1).ilog2().saturating_sub(FINE_BITS);
        let bin = ((shift as usize) << FINE_BITS) + (time >> shift) as usize;
        self.bins[bin.min(BINS - 1)] += 1;
        self.count += 1;
        self.worst = self.worst.max(time);
    }

    /// A time that at least `percent` of those added do not exceed.
    pub fn percentile(&self, percent: u64) -> Micros {
        let mut wanted = (self.count * percent).div_ceil(100);
        let reaches = |&count: &u64| {
            wanted = wanted.saturating_sub(count);
            wanted == 0
        };
        let bin = self.bins[..BINS - 1].iter().position(reaches);
        bin.map_or(self.worst, |bin| {
            let shift = (bin >> FINE_BITS).saturating_sub(1);
            let highest = ((bin - (shift << FINE_BITS) + 1) << shift) - 1;
            self.worst.min(highest as Micros)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_at_most_a_sixteenth_high() {
        let mut histogram = Histogram::default();
        (1..=100_000).for_each(|time| histogram.add(time));
        for percent in [1, 50, 99, 100] {
            let exact = percent as Micros * 1000;
            assert!((exact..=exact + exact / 16).contains(&histogram.percentile(percent)));
        }
    }

    #[test]
    fn extreme_times_have_a_bin() {
        let mut histogram = Histogram::default();
        [-5, 0, Micros::MAX].into_iter().for_each(|time| histogram.add(time));
        assert_eq!((histogram.percentile(50), histogram.percentile(99)), (0, Micros::MAX));
    }
}
