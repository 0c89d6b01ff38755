//! Files that Pinwright writes and reads back.

use std::fs::{self, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Error, Result};

/// Writes a file whole or not at all, creating its folder if need be. One that it replaces keeps
/// its permissions.
pub(crate) fn write_atomic(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let folder = path.parent().filter(|p| !p.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let attempt = || {
        // A device or a pipe, such as /dev/null, is written to: a rename would replace it.
        if path.metadata().is_ok_and(|found| !found.is_file()) {
            let mut buffered = BufWriter::new(fs::File::options().write(true).open(path)?);
            return write(&mut buffered).and_then(|()| buffered.flush());
        }
        fs::create_dir_all(folder)?;
        // The umask narrows this, as it does for any new file.
        let permissions = Permissions::from_mode(0o666);
        let file = tempfile::Builder::new().permissions(permissions).tempfile_in(folder)?;
        if let Ok(replaced) = path.metadata() {
            file.as_file().set_permissions(replaced.permissions())?;
        }
        let mut buffered = BufWriter::new(file);
        write(&mut buffered)?;
        buffered.into_inner()?.persist(path)?;
        io::Result::Ok(())
    };
    attempt().map_err(|cause| Error::writing(path, cause))
}

/// Writes `value` as indented JSON, whole or not at all.
pub(crate) fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write_atomic(path, |out| {
        serde_json::to_writer_pretty(&mut *out, value)?;
        out.write_all(b"\n")
    })
}

/// Reads a stored JSON object whose `version` key must be at most `newest`.
pub(crate) fn read_json<T: DeserializeOwned>(path: &Path, newest: u32) -> Result<T> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        version: u32,
    }
    let bytes = fs::read(path).map_err(|cause| Error::reading(path, cause))?;
    let damaged = |cause| Error::reading(path, format!("it is damaged: {cause}"));
    let Versioned { version } = serde_json::from_slice(&bytes).map_err(damaged)?;
    if version > newest {
        let cause = format!("its format is version {version}, and this release reads {newest}");
        return Err(Error::reading(path, cause).help("upgrade Pinwright"));
    }
    serde_json::from_slice(&bytes).map_err(damaged)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_private_file_stays_private() {
        let file = tempfile::NamedTempFile::new().unwrap();
        write_json(file.path(), &1).unwrap();
        assert_eq!(file.path().metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
}
