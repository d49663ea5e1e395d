//! From a request's host and path to its handler.

use std::cell::RefCell;
use std::cmp::Ordering;

use super::{RequestCallback, Server};
use crate::diagnostics::leaks;
use crate::error::Failed;
use crate::http::request::Request;
use crate::http::uri::{Component, Plus, decode};
use crate::mem::{List, Method, OutOfMemory, Shared, TryGrow, try_copy};

/// Who answers a request.
#[derive(Clone)]
pub enum Handler {
    Program(RequestCallback),
    /// A layer above this one.
    Library(Method<Shared<Request>>),
}

impl Handler {
    pub(super) fn call(&self, request: &Shared<Request>) {
        match self {
            Self::Program(callback) => {
                leaks::note_callback(request.as_ptr(), callback.function() as usize);
                callback.call(request.as_ptr());
            }
            Self::Library(method) => method.call(request.clone()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RouteError {
    /// The path has a handler already.
    Taken,
    OutOfMemory,
}

impl From<OutOfMemory> for RouteError {
    fn from(_: OutOfMemory) -> Self {
        Self::OutOfMemory
    }
}

/// The names and handlers of a server or virtual host.
#[derive(Default)]
pub(super) struct Site {
    /// Sorted by path.
    routes: RefCell<Vec<(Vec<u8>, Handler)>>,
    fallback: RefCell<Option<Handler>>,
    aliases: RefCell<Vec<Vec<u8>>>,
    /// The names that a virtual host answers to.
    pattern: RefCell<Option<Vec<u8>>>,
    virtual_hosts: List<Server>,
}

impl Site {
    pub fn clear(&self) {
        self.routes.take();
        self.fallback.take();
        self.aliases.take();
        self.pattern.take();
        while let Some(host) = self.virtual_hosts.pop_front() {
            host.free();
        }
    }

    /// Where the route is that `compare` finds equal, or else where it would go.
    fn search(&self, compare: impl Fn(&[u8]) -> Ordering) -> Result<usize, usize> {
        self.routes.borrow().binary_search_by(|(path, _)| compare(path))
    }

    fn handler(&self, encoded_path: &[u8]) -> Option<Handler> {
        match self.search(|path| path.iter().copied().cmp(decode(encoded_path, Plus::Literal))) {
            Ok(index) => Some(self.routes.borrow()[index].1.clone()),
            Err(_) => self.fallback.borrow().clone(),
        }
    }

    fn alias_position(&self, name: &[u8]) -> Option<usize> {
        self.aliases.borrow().iter().position(|alias| alias.eq_ignore_ascii_case(name))
    }

    fn virtual_host_matching(&self, name: &[u8]) -> Option<Shared<Server>> {
        self.virtual_hosts.iter().find(|host| {
            host.site.pattern.borrow().as_ref().is_some_and(|pattern| matches(pattern, name))
        })
    }
}

impl Server {
    /// Gives `handler` the requests whose decoded path is exactly `path`.
    pub fn route(&self, path: &[u8], handler: Handler) -> Result<(), RouteError> {
        let place = self.site.search(|other| other.cmp(path)).err().ok_or(RouteError::Taken)?;
        Ok(self.site.routes.borrow_mut().try_insert(place, (try_copy(path)?, handler))?)
    }

    /// Says whether `path` had a handler.
    pub fn unroute(&self, path: &[u8]) -> bool {
        let place = self.site.search(|other| other.cmp(path));
        place.map(|index| self.site.routes.borrow_mut().remove(index)).is_ok()
    }

    /// Sets the handler of the paths that have none.
    pub fn set_fallback(&self, handler: Option<Handler>) {
        self.site.fallback.replace(handler);
    }

    pub fn add_alias(&self, name: &[u8]) -> Result<(), OutOfMemory> {
        self.site.aliases.borrow_mut().try_push(try_copy(name)?)
    }

    pub fn remove_alias(&self, name: &[u8]) -> Result<(), Failed> {
        let index = self.site.alias_position(name).ok_or(Failed)?;
        self.site.aliases.borrow_mut().remove(index);
        Ok(())
    }

    pub fn remove_virtual_host(&self, host: &Shared<Server>) -> Result<(), Failed> {
        self.site.virtual_hosts.iter().find(|child| child == host).ok_or(Failed)?;
        self.site.virtual_hosts.remove(host);
        host.site.pattern.take();
        Ok(())
    }
}

impl Shared<Server> {
    /// Hands `host` the requests whose host name matches `pattern`, and takes charge of it.
    pub fn add_virtual_host(&self, pattern: &[u8], host: &Self) -> Result<(), Failed> {
        let makes_a_cycle = host.find_in_tree(&|server| server == self).is_some();
        if host.link.is_linked() || !host.sockets.is_empty() || makes_a_cycle {
            return Err(Failed);
        }
        host.site.pattern.replace(Some(try_copy(pattern)?));
        self.site.virtual_hosts.push_back(host);
        Ok(())
    }

    /// The server or virtual host that is known by `name`.
    pub(super) fn host_named(&self, name: &[u8]) -> Option<Self> {
        self.find_in_tree(&|server| server.site.alias_position(name).is_some()).or_else(|| {
            let outermost = self.site.virtual_host_matching(name);
            std::iter::successors(outermost, |host| host.site.virtual_host_matching(name)).last()
        })
    }

    pub(super) fn handler_for(&self, request: &Request) -> Option<Handler> {
        let host = if self.site.virtual_hosts.is_empty() {
            None
        } else {
            request.host().and_then(|name| self.host_named(name.to_bytes()))
        };
        let fields = request.fields.borrow();
        let path = fields.target_part(Component::Path).unwrap_or_default();
        host.as_ref().unwrap_or(self).site.handler(path)
    }

    /// Searches this server, and then its virtual hosts depth first.
    fn find_in_tree(&self, wanted: &impl Fn(&Self) -> bool) -> Option<Self> {
        if wanted(self) {
            return Some(self.clone());
        }
        self.site.virtual_hosts.iter().find_map(|host| host.find_in_tree(wanted))
    }
}

/// Whether `name` matches `pattern`, in which `*` stands for any run of bytes.
///
/// Taking the leftmost place for each literal part needs no backtracking, so a long name from a
/// client costs linear time.
fn matches(pattern: &[u8], name: &[u8]) -> bool {
    let mut parts = pattern.split(|&byte| byte == b'*');
    let (Some(first), Some(last)) = (parts.next(), parts.next_back()) else {
        return name.eq_ignore_ascii_case(pattern);
    };
    let Some(end) = name.len().checked_sub(last.len()).filter(|&end| end >= first.len()) else {
        return false;
    };
    let mut middle = &name[first.len()..end];
    let mut skip_past = |part: &[u8]| {
        let place = middle.windows(part.len()).position(|run| run.eq_ignore_ascii_case(part));
        place.map(|place| middle = &middle[place + part.len()..]).is_some()
    };
    name[..first.len()].eq_ignore_ascii_case(first)
        && name[end..].eq_ignore_ascii_case(last)
        && parts.all(|part| part.is_empty() || skip_past(part))
}
