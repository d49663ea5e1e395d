//! Setting options, and reading resolv.conf and hosts files.

use std::ffi::{CStr, c_int};

use super::{AddServerError, Resolver};
use crate::abi::version::OPTIONS_IGNORED_IN_FILES;
use crate::dns::config::resolv_conf::{self, Directive};
use crate::dns::config::{BadValue, ConfigFlags, Hosts, Options, SearchList};
use crate::dns::log::report;
use crate::mem::{OutOfMemory, Shared, TryGrowVec};
use crate::sys::{Errno, file, netdb};
use crate::util::ascii::split_once;

const DEFAULT_NAMESERVER: [u8; 4] = [127, 0, 0, 1];

/// The numbers are those that libevent returns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ConfigError {
    CannotOpen = 1,
    CannotRead = 2,
    OutOfMemory = 4,
    /// The file was read, and the default server stands in for those that it lacks.
    NoNameserver = 6,
}

impl From<OutOfMemory> for ConfigError {
    fn from(_: OutOfMemory) -> Self {
        Self::OutOfMemory
    }
}

impl Resolver {
    pub fn set_option(
        &self,
        name: &[u8],
        value: &[u8],
        parts: ConfigFlags,
    ) -> Result<(), BadValue> {
        self.change_options(|options| options.set(name, value, parts))
    }

    pub fn set_ndots(&self, ndots: c_int) {
        self.change_options(|options| options.ndots = ndots);
    }

    fn change_options<R>(&self, change: impl FnOnce(&mut Options) -> R) -> R {
        let _guard = self.lock.guard();
        let mut options = self.options.get();
        let result = change(&mut options);
        self.options.set(options);
        result
    }

    /// The domain is tried before those added earlier.
    pub fn add_search_domain(&self, domain: &[u8]) {
        let _guard = self.lock.guard();
        let longer = self.search_list.borrow().with_first(domain);
        match longer {
            Ok(list) => _ = self.search_list.replace(list),
            Err(OutOfMemory) => {
                report!(Warning, "No memory for the search domain {}", domain.escape_ascii())
            }
        }
    }

    pub fn clear_search(&self) {
        let _guard = self.lock.guard();
        self.search_list.take();
        self.set_ndots(Options::default().ndots);
    }

    /// With no file, or one that cannot be read, only `localhost` is added.
    pub fn load_hosts(&self, path: Option<&CStr>) -> Result<(), ConfigError> {
        let file = path.map(read_text).transpose();
        let text = file.as_ref().ok().and_then(Option::as_deref).unwrap_or(Hosts::LOCALHOST);
        let _guard = self.lock.guard();
        self.hosts.borrow_mut().load(text)?;
        file.map(drop)
    }

    pub fn clear_hosts(&self) {
        let _guard = self.lock.guard();
        self.hosts.take();
    }

    /// Applies the system's settings, wherever it keeps them.
    pub fn read_system_settings(
        this: &Shared<Self>,
        parts: ConfigFlags,
    ) -> Result<(), ConfigError> {
        let _guard = this.lock.guard();
        let mut added = Ok(());
        netdb::for_each_name_server(|address| {
            added = added.and_then(|()| skip_if_unusable(Self::add_server_by_text(this, address)));
        });
        added?;
        Self::configure(this, parts, netdb::RESOLV_CONF.map_or(Ok(Vec::new()), read_text))
    }

    pub fn read_resolv_conf(
        this: &Shared<Self>,
        parts: ConfigFlags,
        path: Option<&CStr>,
    ) -> Result<(), ConfigError> {
        Self::configure(this, parts, path.map_or(Err(ConfigError::CannotOpen), read_text))
    }

    /// Applies the text of a resolv.conf, and the defaults for what it leaves out.
    fn configure(
        this: &Shared<Self>,
        parts: ConfigFlags,
        text: Result<Vec<u8>, ConfigError>,
    ) -> Result<(), ConfigError> {
        let _guard = this.lock.guard();
        if parts.contains(ConfigFlags::HOSTS_FILE)
            && netdb::with_hosts_path(|path| this.load_hosts(path)) == Err(ConfigError::OutOfMemory)
        {
            return Err(ConfigError::OutOfMemory);
        }
        let is_missing = match text {
            Ok(text) => Self::apply_resolv_conf(this, &text, parts).map(|()| false)?,
            Err(ConfigError::CannotOpen) => true,
            Err(error) => return Err(error),
        };
        if parts.contains(ConfigFlags::SEARCH)
            && (is_missing || this.search_list.borrow().is_empty())
        {
            let mut buffer = [0; _];
            let domain = netdb::host_name(&mut buffer).and_then(|name| split_once(name, b'.'));
            this.search_list.replace(SearchList::new(domain.map(|(_, domain)| domain))?);
        }
        let needs_default = parts.contains(ConfigFlags::NAMESERVERS)
            && !parts.contains(ConfigFlags::NO_DEFAULT_NAMESERVER)
            && (is_missing || this.count_servers() == 0);
        if needs_default {
            skip_if_unusable(Self::add_server_by_ipv4(this, DEFAULT_NAMESERVER))?;
        }
        match (is_missing, needs_default) {
            (true, _) => Err(ConfigError::CannotOpen),
            (false, true) => Err(ConfigError::NoNameserver),
            (false, false) => Ok(()),
        }
    }

    fn apply_resolv_conf(
        this: &Shared<Self>,
        text: &[u8],
        parts: ConfigFlags,
    ) -> Result<(), OutOfMemory> {
        for directive in resolv_conf::parse(text) {
            match directive {
                Directive::Nameserver(address) if parts.contains(ConfigFlags::NAMESERVERS) => {
                    skip_if_unusable(Self::add_server_by_text(this, address))?;
                }
                Directive::Domain(domain) if parts.contains(ConfigFlags::SEARCH) => {
                    this.search_list.replace(SearchList::new([domain])?);
                }
                Directive::Search(domains) if parts.contains(ConfigFlags::SEARCH) => {
                    this.search_list.replace(SearchList::new(domains)?);
                }
                Directive::Options(fields) => {
                    for (name, value) in fields.map(resolv_conf::split_option) {
                        if !OPTIONS_IGNORED_IN_FILES.contains(&name)
                            && this.set_option(name, value, parts).is_err()
                        {
                            let (name, value) = (name.escape_ascii(), value.escape_ascii());
                            report!(Debug, "Ignoring the value '{value}' of the option {name}");
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn skip_if_unusable(added: Result<(), AddServerError>) -> Result<(), OutOfMemory> {
    if added == Err(AddServerError::OutOfMemory) { Err(OutOfMemory) } else { Ok(()) }
}

/// Reads a file up to its end or its first NUL, where libevent stops too.
fn read_text(path: &CStr) -> Result<Vec<u8>, ConfigError> {
    let file = file::open_for_reading(path).map_err(|_| ConfigError::CannotOpen)?;
    let (mut text, mut block) = (Vec::new(), [0; 4096]);
    loop {
        let bytes = match file::read(file.raw(), &mut block) {
            Ok(0) => return Ok(text),
            Ok(len) => &block[..len],
            Err(Errno::EINTR) => continue,
            Err(_) => return Err(ConfigError::CannotRead),
        };
        let before_nul = split_once(bytes, 0).map(|(before, _)| before);
        text.try_extend_from_slice(before_nul.unwrap_or(bytes))?;
        if before_nul.is_some() {
            let (path, len) = (path.to_bytes().escape_ascii(), text.len());
            report!(
                Warning,
                "{path} is ignored from the NUL at byte {len}; if it is UTF-16, save it as UTF-8"
            );
            return Ok(text);
        }
    }
}
