//! Dates as HTTP and logs write them.
#![forbid(unsafe_code)]

use std::fmt;

const DAY: i64 = 86_400;
const WEEKDAYS: [&str; 7] = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];
const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/// A moment in UTC, which displays as `Sun, 06 Nov 1994 08:49:37 GMT` (RFC 1123).
#[derive(Clone, Copy)]
pub struct Date {
    weekday: &'static str,
    day: i64,
    month: &'static str,
    year: i64,
    time_of_day: [i64; 3],
}

impl Date {
    /// The date `seconds` after the Unix epoch.
    ///
    /// `gmtime_r` would take a lock and read the time zone's file, which a sandbox may forbid.
    pub fn from_unix(seconds: i64) -> Self {
        const THURSDAY: i64 = 4;
        let (days, time) = (seconds.div_euclid(DAY), seconds.rem_euclid(DAY));
        let (year, month, day) = civil_date(days);
        Self {
            weekday: WEEKDAYS[(days + THURSDAY).rem_euclid(7) as usize],
            day,
            month: MONTHS[month],
            year,
            time_of_day: [time / 3600, time / 60 % 60, time % 60],
        }
    }

    /// Takes the fields on trust. `None` if the weekday or month has no name.
    pub fn from_fields(fields: &libc::tm) -> Option<Self> {
        Some(Self {
            weekday: WEEKDAYS.get(usize::try_from(fields.tm_wday).ok()?)?,
            day: fields.tm_mday.into(),
            month: MONTHS.get(usize::try_from(fields.tm_mon).ok()?)?,
            year: i64::from(fields.tm_year) + 1900,
            time_of_day: [fields.tm_hour, fields.tm_min, fields.tm_sec].map(i64::from),
        })
    }
}

impl fmt::Display for Date {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { weekday, day, month, year, time_of_day: [hour, minute, second] } = self;
        write!(out, "{weekday}, {day:02} {month} {year:4} {hour:02}:{minute:02}:{second:02} GMT")
    }
}

/// Microseconds since the Unix epoch, which display as `1994-11-06T08:49:37.000Z` (RFC 3339).
pub struct Timestamp(pub i64);

impl fmt::Display for Timestamp {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (seconds, millis) = (self.0.div_euclid(1_000_000), self.0.rem_euclid(1_000_000) / 1000);
        let (year, month, day) = civil_date(seconds.div_euclid(DAY));
        let [hour, minute, second] = Date::from_unix(seconds).time_of_day;
        write!(
            out,
            "{year:04}-{:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{millis:03}Z",
            month + 1
        )
    }
}

/// The Gregorian year, month (from 0) and day (from 1) that lie `days` after the Unix epoch.
fn civil_date(days: i64) -> (i64, usize, i64) {
    // Years are counted from March, which puts each leap day at the end of its period.
    const EPOCH_TO_MARCH_2000: i64 = 11_017;
    const DAYS_IN_400_YEARS: i64 = 146_097;
    const MONTH_LENGTHS_FROM_MARCH: [i64; 11] = [31, 30, 31, 30, 31, 31, 30, 31, 30, 31, 31];

    let days = days - EPOCH_TO_MARCH_2000;
    let mut year = 2000 + 400 * days.div_euclid(DAYS_IN_400_YEARS);
    let mut day = days.rem_euclid(DAYS_IN_400_YEARS);
    for (years, length, most) in [(100, 36_524, 3), (4, 1461, 24), (1, 365, 3)] {
        let periods = (day / length).min(most);
        year += periods * years;
        day -= periods * length;
    }
    let mut month = 2;
    for length in MONTH_LENGTHS_FROM_MARCH {
        if day < length {
            break;
        }
        day -= length;
        month += 1;
    }
    (year + i64::from(month >= 12), month % 12, day + 1)
}
