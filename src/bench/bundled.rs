//! The designs that ship inside Pinwright.

use std::path::{Path, PathBuf};

use include_dir::{Dir, DirEntry, File};

use crate::base::{Result, write_atomic};

#[cfg(feature = "bundled")]
static RTL: Dir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/rtl");
#[cfg(not(feature = "bundled"))]
static RTL: Dir = Dir::new("", &[]);

/// Every file below an embedded folder.
pub(super) fn files(folder: &'static Dir) -> Vec<&'static File<'static>> {
    let inside = |entry: &'static DirEntry| match entry {
        DirEntry::Dir(folder) => files(folder),
        DirEntry::File(file) => vec![file],
    };
    folder.entries().iter().flat_map(inside).collect()
}

/// Each bench file's name and its path below `rtl/`.
fn benches() -> impl Iterator<Item = (&'static str, &'static Path)> {
    let paths = files(&RTL).into_iter().map(File::path);
    paths.filter_map(|path| Some((path.file_name()?.to_str()?.strip_suffix(".toml")?, path)))
}

/// The names of the bundled benches.
pub(crate) fn bundled_names() -> Vec<&'static str> {
    benches().map(|(name, _)| name).collect()
}

/// The path below `rtl/` and the text of the bundled bench file called `name`.
pub(super) fn bench_file(name: &str) -> Option<(&'static Path, &'static str)> {
    let path = benches().find(|(known, _)| *known == name)?.1;
    Some((path, RTL.get_file(path)?.contents_utf8()?))
}

/// Writes the bundled sources into the cache, for builds with other parameters, waves or coverage.
pub(super) fn unpack(cache: &Path) -> Result<PathBuf> {
    let (files, mut hash) = (files(&RTL), blake3::Hasher::new());
    for file in &files {
        hash.update(file.path().as_os_str().as_encoded_bytes()).update(file.contents());
    }
    let root = cache.join("bundled").join(&hash.finalize().to_hex()[..16]).join("rtl");
    for file in files {
        let path = root.join(file.path());
        if std::fs::read(&path).ok().as_deref() != Some(file.contents()) {
            write_atomic(&path, |out| out.write_all(file.contents()))?;
        }
    }
    Ok(root)
}
