//! `names.toml`: how C spells each Rust type.

use std::fs;
use std::path::Path;

use crate::Result;

pub struct Names(toml::Table);

impl Names {
    pub fn load(path: &Path) -> Result<Self> {
        let blame = |error: String| format!("{}: {error}", path.display());
        let text = fs::read_to_string(path).map_err(|error| blame(error.to_string()))?;
        let table = toml::from_str(&text).map_err(|error| blame(error.to_string()))?;
        Ok(Self(table))
    }

    /// Looks in the header's table (`[dns_compat]`), its family's (`[dns]`), then at the top level.
    pub fn get(&self, header: &str, rust_name: &str) -> Option<&str> {
        [header, family(header)]
            .into_iter()
            .find_map(|table| self.0.get(table)?.get(rust_name))
            .or_else(|| self.0.get(rust_name))?
            .as_str()
    }
}

/// `dns` for `dns`, `dns_compat` and `dns_struct`.
pub fn family(header: &str) -> &str {
    header.split_once('_').map_or(header, |(family, _)| family)
}
