//! Finds the test files.

use std::fs;
use std::path::{Path, PathBuf};

use crate::options::Options;
use crate::{Result, left_out, platform};

pub struct TestFile {
    pub path: PathBuf,
    pub layer: String,
    /// `layer/topic`
    pub label: String,
}

/// A C file of tests.
pub struct Source {
    pub file: TestFile,
    pub has_tests_for_reference: bool,
}

#[derive(Default)]
pub struct Suite {
    pub sources: Vec<Source>,
    pub scripts: Vec<TestFile>,
    /// The reason for each test that is not even compiled.
    pub left_out: Vec<String>,
}

impl Suite {
    pub fn discover(options: &Options) -> Result<Self> {
        let mut suite = Self::default();
        for folder in entries(&fs::canonicalize("capi-tests")?)? {
            if folder.is_dir() {
                for path in entries(&folder)? {
                    suite.consider(stem(&folder), path, options)?;
                }
            }
        }
        if suite.sources.is_empty() && suite.scripts.is_empty() {
            return Err("no test file matches".into());
        }
        Ok(suite)
    }

    fn consider(&mut self, layer: String, path: PathBuf, options: &Options) -> Result<()> {
        let file = TestFile { label: format!("{layer}/{}", stem(&path)), layer, path };
        let lacks_models = file.layer == "models" && options.models.is_empty();
        let lacks_windows = file.layer == "windows" && !platform::is_windows();
        if lacks_models || lacks_windows || options.selectors(&file.label).is_empty() {
            return Ok(());
        }
        // The other scripts drive this machine's programs.
        let takes_scripts = platform::target().is_none() || file.layer == "platform";
        match file.path.extension().and_then(|extension| extension.to_str()) {
            Some("py") if takes_scripts && stem(&file.path).starts_with("test_") => {
                self.scripts.push(file);
            }
            Some("c") => {
                // A C file without tests is a program for one of the Python tests.
                let text = fs::read_to_string(&file.path)?;
                if left_out::count(&file, &text, options, &mut self.left_out) {
                    return Ok(());
                }
                if ["TEST(", "DIFFERENCE(", "EXTENSION("].iter().any(|each| text.contains(each)) {
                    let has_tests_for_reference = text.contains("TEST(");
                    self.sources.push(Source { file, has_tests_for_reference });
                }
            }
            _ => {}
        }
        Ok(())
    }
}

fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder)? {
        paths.push(entry?.path());
    }
    paths.sort();
    Ok(paths)
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().display().to_string()
}
