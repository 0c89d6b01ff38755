//! The example projects that ship inside the command.

use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};

use super::bundled::files;
use crate::base::{Error, Result, lookup, write_atomic};

static EXAMPLES: Dir = include_dir!("$CARGO_MANIFEST_DIR/examples");
/// Links to the files of `examples/rust`, which Cargo leaves out of a package as another crate.
static RUST: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/bench/rust_example");

/// Where a Rust project gets Pinwright.
pub(crate) enum Dependency {
    /// From the registry, in this version.
    Released,
    /// From a git repository.
    Git(String),
    /// From a checkout.
    Path(PathBuf),
}

impl Dependency {
    /// The checkout that this program was built from, if it is still there.
    pub fn own() -> Self {
        let checkout = Path::new(env!("CARGO_MANIFEST_DIR"));
        let is_there = checkout.join("pinwright-build").is_dir();
        if is_there { Self::Path(checkout.to_owned()) } else { Self::Released }
    }

    /// The key and value that find the crate in the folder `below` of a checkout.
    fn source(&self, below: &str) -> Result<String> {
        let (key, value) = match self {
            Self::Released => ("version", env!("CARGO_PKG_VERSION").to_owned()),
            Self::Git(url) => ("git", url.clone()),
            Self::Path(checkout) => {
                let folder = checkout.join(below);
                let found =
                    folder.canonicalize().map_err(|cause| Error::reading(&folder, cause))?;
                ("path", found.to_string_lossy().into_owned())
            }
        };
        Ok(format!("{key} = {}", toml::Value::String(value)))
    }
}

/// One example project.
pub(crate) struct Example {
    /// Its name.
    pub name: &'static str,
    files: Vec<(&'static Path, &'static [u8])>,
}

/// Every example, by name.
pub(crate) fn all() -> Vec<Example> {
    let named = |folder: &'static Dir| Some((folder.path().to_str()?, folder));
    let folders = EXAMPLES.dirs().filter_map(named).filter(|(name, _)| *name != "rust");
    let mut all: Vec<_> = folders.chain([("rust", &RUST)]).map(Example::new).collect();
    all.sort_by_key(|example| example.name);
    all
}

/// The example called `name`.
pub(crate) fn find(name: &str) -> Result<Example> {
    let mut all = all();
    Ok(all.swap_remove(lookup("example", name, all.iter().map(|example| example.name))?))
}

impl Example {
    fn new((name, folder): (&'static str, &'static Dir)) -> Self {
        let files = files(folder).into_iter().filter_map(|file| {
            let path = file.path().strip_prefix(folder.path()).ok()?;
            path.iter().all(|part| part != "pinwright-out").then_some((path, file.contents()))
        });
        let mut files: Vec<_> = files.collect();
        files.sort_by_key(|(path, _)| (*path != Path::new("bench.toml"), *path));
        Self { name, files }
    }

    fn is_rust(&self) -> bool {
        self.name == "rust"
    }

    fn texts(&self) -> impl Iterator<Item = (&Path, &str)> {
        self.files.iter().filter_map(|&(path, bytes)| Some((path, str::from_utf8(bytes).ok()?)))
    }

    /// What it shows: the comment that opens its first file that has one.
    pub fn about(&self) -> &str {
        let first_lines = self.texts().filter_map(|(_, text)| text.lines().next());
        first_lines.filter_map(|line| line.strip_prefix("# ")).next().unwrap_or_default()
    }

    /// The commands that run it, from its folder.
    pub fn commands(&self) -> Vec<String> {
        if self.is_rust() {
            return vec!["cargo test".to_owned()];
        }
        let command = |(path, text): (&Path, &str)| match path.extension()?.to_str()? {
            "toml" if text.contains("[design]") => {
                Some(format!("pinwright run {}", path.display()))
            }
            "toml" | "json" if text.contains("entry") => Some(format!(
                "pinwright gen {} -o {}",
                path.display(),
                path.with_extension("bin").display()
            )),
            _ => None,
        };
        self.texts().filter_map(command).collect()
    }

    /// Writes its files, or none if any is there already. Returns their paths.
    pub fn write(&self, folder: &Path, pinwright: &Dependency) -> Result<Vec<PathBuf>> {
        let manifest = self.is_rust().then(|| self.manifest(pinwright)).transpose()?;
        let manifest = manifest.as_ref().map(|text| (Path::new("Cargo.toml"), text.as_bytes()));
        let files = self.files.iter().copied().chain(manifest);
        let files: Vec<_> = files.map(|(path, bytes)| (folder.join(path), bytes)).collect();
        let in_the_way = |(depth, path): &(usize, &Path)| {
            path.symlink_metadata().is_ok() && (*depth == 0 || !path.is_dir())
        };
        let mut needed = files.iter().flat_map(|(path, _)| path.ancestors().enumerate());
        if let Some((_, path)) = needed.find(in_the_way) {
            let error = Error::input(format!("{} exists already", path.display()));
            return Err(error.help("name a new folder"));
        }
        for (path, bytes) in &files {
            write_atomic(path, |file| file.write_all(bytes))?;
        }
        Ok(files.into_iter().map(|(path, _)| path).collect())
    }

    fn manifest(&self, pinwright: &Dependency) -> Result<String> {
        let (library, build) = (pinwright.source("")?, pinwright.source("pinwright-build")?);
        let mut text = format!(
            r#"[package]
name = "benches"
edition = "2024"

[workspace]

[dev-dependencies]
pinwright = {{ {library}, default-features = false, features = ["cli"] }}

[build-dependencies]
pinwright-build = {{ {build} }}

# Unoptimised, a bench simulates many times slower.
[profile.dev]
opt-level = 2
"#
        );
        for (path, _) in self.files.iter().filter(|(path, _)| path.starts_with("tests")) {
            let name = path.file_stem().unwrap_or_default().display();
            text += &format!("\n[[test]]\nname = \"{name}\"\nharness = false\n");
        }
        Ok(text)
    }
}
