//! The options of `evdns_base_set_option` and of resolv.conf.

use std::ffi::c_int;
use std::net::SocketAddr;
use std::time::Duration;

use crate::dns::wire::PLAIN_UDP_SIZE;
use crate::util::address::parse_host_and_port;
use crate::util::ascii::{leading_integer, split_once};

const MAX_PROBE_DELAY: u16 = 3600;

bitflags::bitflags! {
    /// The `DNS_OPTION_*` bits: which parts of a resolv.conf file are obeyed.
    #[derive(Clone, Copy)]
    pub struct ConfigFlags: c_int {
        const SEARCH = 1;
        const NAMESERVERS = 2;
        const MISC = 4;
        const HOSTS_FILE = 8;
        const NO_DEFAULT_NAMESERVER = 16;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BadValue;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// A name with this many dots is tried as it is before the search list.
    pub ndots: c_int,
    pub timeout: Duration,
    /// How many rounds a query makes over the servers.
    pub attempts: u8,
    /// How many timeouts in a row a server is forgiven.
    pub max_timeouts: u8,
    pub max_in_flight: u16,
    pub randomize_case: bool,
    pub initial_probe_delay: Duration,
    pub max_probe_delay: Duration,
    pub probe_backoff: u8,
    /// How long one address family is awaited once the other has settled the result.
    pub skew: Duration,
    pub receive_buffer: c_int,
    pub send_buffer: c_int,
    pub source: Option<SocketAddr>,
    pub always_tcp: bool,
    pub never_retry_over_tcp: bool,
    pub tcp_idle_timeout: Duration,
    pub udp_size: u16,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            ndots: 1,
            timeout: Duration::from_secs(5),
            attempts: 3,
            max_timeouts: 3,
            max_in_flight: 64,
            randomize_case: true,
            initial_probe_delay: Duration::from_secs(10),
            max_probe_delay: Duration::from_secs(MAX_PROBE_DELAY.into()),
            probe_backoff: 3,
            skew: Duration::from_secs(3),
            receive_buffer: 0,
            send_buffer: 0,
            source: None,
            always_tcp: false,
            never_retry_over_tcp: false,
            tcp_idle_timeout: Duration::from_secs(5),
            udp_size: PLAIN_UDP_SIZE,
        }
    }
}

impl Options {
    /// Sets the option that `name` starts with, up to any colon. One that is unknown, or outside
    /// `parts`, is ignored.
    pub fn set(&mut self, name: &[u8], value: &[u8], parts: ConfigFlags) -> Result<(), BadValue> {
        let name = split_once(name, b':').map_or(name, |(name, _)| name);
        let needed = match name {
            b"ndots" => ConfigFlags::SEARCH,
            b"bind-to" => ConfigFlags::NAMESERVERS,
            _ => ConfigFlags::MISC,
        };
        if !parts.contains(needed) {
            return Ok(());
        }
        match name {
            b"ndots" => self.ndots = integer(value)?,
            b"timeout" => self.timeout = seconds(value)?,
            b"attempts" => self.attempts = clamped(value, 1, u8::MAX)?,
            b"max-timeouts" => self.max_timeouts = clamped(value, 1, u8::MAX)?,
            b"max-inflight" => self.max_in_flight = clamped(value, 1, 65000)?,
            b"randomize-case" => self.randomize_case = integer(value)? != 0,
            b"initial-probe-timeout" => self.initial_probe_delay = seconds(value)?,
            b"max-probe-timeout" => {
                let limit = clamped(value, 1, MAX_PROBE_DELAY)?;
                self.max_probe_delay = Duration::from_secs(limit.into());
            }
            b"probe-backoff-factor" => self.probe_backoff = clamped(value, 1, 10)?,
            b"getaddrinfo-allow-skew" => self.skew = seconds(value)?,
            b"so-rcvbuf" => self.receive_buffer = integer(value)?,
            b"so-sndbuf" => self.send_buffer = integer(value)?,
            b"bind-to" => self.source = Some(parse_host_and_port(value).ok_or(BadValue)?),
            b"use-vc" => self.always_tcp = switch(value)?,
            b"ignore-tc" => self.never_retry_over_tcp = switch(value)?,
            b"tcp-idle-timeout" => self.tcp_idle_timeout = seconds(value)?,
            b"edns-udp-size" => self.udp_size = clamped(value, PLAIN_UDP_SIZE, u16::MAX)?,
            _ => {}
        }
        Ok(())
    }

    /// The wait before the next probe of a server that has left `failures` of them unanswered.
    pub fn probe_delay(&self, failures: u32) -> Duration {
        let factor = u32::from(self.probe_backoff).saturating_pow(failures);
        self.initial_probe_delay.saturating_mul(factor).min(self.max_probe_delay)
    }
}

/// As in libevent, nothing is 0 and -1 is an error.
fn integer(text: &[u8]) -> Result<c_int, BadValue> {
    match leading_integer(text) {
        _ if text.is_empty() => Ok(0),
        Some((value, [])) if value != -1 => {
            Ok(value.clamp(c_int::MIN.into(), c_int::MAX.into()) as c_int)
        }
        _ => Err(BadValue),
    }
}

fn clamped<T: Into<c_int> + TryFrom<c_int>>(text: &[u8], min: T, max: T) -> Result<T, BadValue> {
    integer(text)?.clamp(min.into(), max.into()).try_into().map_err(|_| BadValue)
}

fn seconds(text: &[u8]) -> Result<Duration, BadValue> {
    let number = str::from_utf8(text.trim_ascii_start()).ok().and_then(|text| text.parse().ok());
    let number = number.filter(|&seconds: &f64| seconds >= 0.001).ok_or(BadValue)?;
    Duration::try_from_secs_f64(number).map_err(|_| BadValue)
}

/// An option that is turned on by being named.
fn switch(text: &[u8]) -> Result<bool, BadValue> {
    text.is_empty().then_some(true).ok_or(BadValue)
}
