//! Checks of the paths that a command will write to, so that a wrong one is refused before any work.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use clap::builder::{PathBufValueParser, TypedValueParser};

/// Parses the path of a folder that exists or can be made.
pub(super) fn folder() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| check_folder(&path).map(|()| path))
}

/// Parses the path of a file that exists or can be made.
pub(super) fn file() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| check_file(&path).map(|()| path))
}

/// Parses the path of a file, or that of a folder which stands for the file `name` in it.
pub(super) fn file_or_folder(name: &'static str) -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(move |path| {
        let path = if names_folder(&path) { path.join(name) } else { path };
        check_file(&path).map(|()| path)
    })
}

fn names_folder(path: &Path) -> bool {
    let last = path.as_os_str().as_encoded_bytes().rsplit(|&byte| byte == b'/').next();
    path.is_dir() || matches!(last, Some(b"" | b"." | b".."))
}

fn check_file(path: &Path) -> Result<(), String> {
    if names_folder(path) {
        return Err("it names a folder; give the name of a file".into());
    }
    check_folder(path.parent().unwrap_or(path))?;
    exists(path).map(drop)
}

/// Says why `path` cannot be or become a folder.
pub(super) fn check_folder(path: &Path) -> Result<(), String> {
    for part in path.ancestors() {
        if exists(part)? && !part.is_dir() {
            return Err(format!("{} is not a folder; name a folder or a new path", part.display()));
        }
    }
    Ok(())
}

fn exists(path: &Path) -> Result<bool, String> {
    match path.symlink_metadata() {
        Ok(_) => Ok(true),
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(false)
        }
        Err(cause) => Err(cause.to_string()),
    }
}
