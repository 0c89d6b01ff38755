//! Turns a [`Design`] into arguments that do not depend on where its files lie.
//!
//! Tools run in a scratch folder and reach the user's folders through links with plain names.
//! So a moved project is still a cache hit, and no tool meets a space or a quote in a path.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::Design;
use crate::cache::{hash, hash_file};
use crate::error::{Error, IoContext, Result};
use crate::filelist;

/// Ends the loop of a list that names itself.
const DEEPEST_LIST: usize = 32;
const MOST_WORDS: usize = 1_000_000;
const LARGEST_LIST: u64 = 64 << 20;

/// Options that would change what kind of thing Verilator writes, or where.
const RESERVED: &[&str] = &[
    "binary",
    "build",
    "E",
    "exe",
    "hierarchical",
    "json-only",
    "lib-create",
    "lint-only",
    "main",
    "Mdir",
    "prefix",
    "protect-ids",
    "protect-lib",
    "sc",
    "threads",
    "timescale-override",
    "trace",
    "trace-fst",
    "trace-saif",
    "trace-vcd",
    "xml-only",
];

/// The links' names, each with what it stands for.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Links(Vec<(String, PathBuf)>);

impl Links {
    fn add(&mut self, target: &Path, suffix: &str) -> String {
        if let Some((name, _)) = self.0.iter().find(|(_, known)| known == target) {
            return name.clone();
        }
        let name = format!("pinwright-path{}{suffix}", self.0.len());
        self.0.push((name.clone(), target.to_owned()));
        name
    }

    /// Ends with a slash.
    fn folder(&mut self, path: &Path) -> String {
        self.add(path, "/")
    }

    fn file(&mut self, path: &Path) -> String {
        let plain =
            |name: &&str| name.bytes().all(|c| c.is_ascii_alphanumeric() || b"_-.".contains(&c));
        match path.file_name().and_then(|name| name.to_str()).filter(plain) {
            Some(name) => self.folder(path.parent().unwrap_or(path)) + name,
            None => self.add(path, &format!(".{}", extension(path))),
        }
    }

    /// The user's path for one that a tool saw.
    pub fn resolve(&self, seen: &str) -> PathBuf {
        let through = |(name, target): &(String, PathBuf)| match seen.strip_prefix(name)? {
            "" => Some(target.clone()),
            rest => Some(target.join(rest.trim_start_matches('/'))),
        };
        self.0.iter().find_map(through).unwrap_or_else(|| seen.into())
    }

    /// Puts the user's paths back into a tool's output.
    pub fn restore(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, (name, target)| {
            let target = if name.ends_with('/') { target.join("") } else { target.clone() };
            text.replace(name, &target.to_string_lossy())
        })
    }

    pub fn create_in(&self, folder: &Path) -> Result<()> {
        self.0.iter().try_for_each(|(name, target)| {
            let target = std::path::absolute(Path::new(".").join(target)).reading(target)?;
            std::os::unix::fs::symlink(target, folder.join(name.trim_end_matches('/')))
                .in_cache(folder)
        })
    }
}

pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// A design with its lists read, and every path given through a link.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Inputs {
    pub top: Option<String>,
    pub parameters: BTreeMap<String, String>,
    pub defines: BTreeMap<String, String>,
    pub flags: Vec<String>,
    pub sources: Vec<String>,
    /// Files whose modules are used only if instantiated.
    pub libraries: Vec<String>,
    pub search: Vec<String>,
    pub native: Vec<String>,
    pub c_flags: Vec<String>,
    pub link_flags: Vec<String>,
    /// The hash of each file that `link_flags` lead to, outside the linker's own folders.
    pub linked: BTreeMap<PathBuf, String>,
    pub probes: Vec<String>,
    pub forces: Vec<String>,
    pub interface_ports: BTreeMap<String, String>,
    /// The hash of each file named so far.
    pub contents: BTreeMap<String, String>,
    #[serde(skip)]
    pub lists: Vec<PathBuf>,
    #[serde(skip)]
    pub links: Links,
    #[serde(skip)]
    base: PathBuf,
    #[serde(skip)]
    words_read: usize,
}

impl Inputs {
    pub fn read(design: &Design) -> Result<Self> {
        let mut inputs = Self {
            probes: design.probes.clone(),
            forces: design.forces.clone(),
            interface_ports: design.interface_ports.clone(),
            base: design.base.clone(),
            ..Self::default()
        };
        let base = &design.base;
        for folder in &design.include_dirs {
            let folder = base.join(folder);
            fs::read_dir(Path::new(".").join(&folder)).reading(&folder)?;
            inputs.add_search(&folder);
        }
        for list in &design.filelists {
            inputs.add_list(&base.join(list), false, 0)?;
        }
        for source in &design.sources {
            inputs.add_source(&base.join(source))?;
        }
        let mut flags = design.verilator_flags.iter().cloned();
        while let Some(flag) = flags.next() {
            inputs.add_word(&flag, &mut flags, &[base], 0)?;
        }
        inputs.add_search(base);
        for file in linked_files(&inputs.link_flags) {
            inputs.linked.insert(file.clone(), hash_file(&file).reading(&file)?);
        }
        inputs.top = design.top.clone().or(inputs.top);
        inputs.defines.extend(design.defines.clone());
        inputs.parameters.extend(design.parameters.clone());
        if inputs.sources.is_empty() {
            return Err(Error::input("the design has no SystemVerilog or Verilog source")
                .with_help("name at least one source file or filelist"));
        }
        Ok(inputs)
    }

    /// Identifies the design, given the hashes of the other files that it turned out to read.
    pub fn rtl_hash<'a>(&'a self, top: &str, found: impl Iterator<Item = &'a String>) -> String {
        let named = self.sources.iter().chain(&self.libraries).chain(&self.native);
        let mut files: Vec<_> = named.map(|name| &self.contents[name]).chain(found).collect();
        files.extend(self.linked.values());
        files.sort();
        files.dedup();
        // Folders are left out, since a project may move.
        let is_setting = |flag: &&String| !flag.starts_with("-I") && !flag.starts_with("-L");
        let native = self.c_flags.iter().chain(&self.link_flags).filter(is_setting);
        let native = native.filter(|flag| !self.linked.contains_key(Path::new(flag)));
        let flags = Vec::from_iter(self.flags.iter().chain(native));
        hash(format!("{:?}", (top, files, &self.parameters, &self.defines, flags)))
    }

    fn add_search(&mut self, folder: &Path) {
        let link = self.links.folder(folder);
        if !self.search.contains(&link) {
            self.search.push(link);
        }
    }

    /// Returns the file's link, unless it was named before.
    fn add_file(&mut self, path: &Path) -> Result<Option<String>> {
        if !fs::metadata(path).reading(path)?.is_file() {
            return Err(Error::input(format!("{} is not a file", path.display())));
        }
        let link = self.links.file(path);
        if !link.contains('/') {
            // Linked by itself, it has no neighbours to include.
            self.add_search(path.parent().unwrap_or(path));
        }
        let before = self.contents.insert(link.clone(), hash_file(path).reading(path)?);
        Ok(before.is_none().then_some(link))
    }

    fn add_source(&mut self, path: &Path) -> Result<()> {
        let link = self.add_file(path)?;
        match extension(path).as_str() {
            "c" | "cc" | "cpp" | "cxx" | "o" | "a" | "so" => self.native.extend(link),
            _ => self.sources.extend(link),
        }
        Ok(())
    }

    /// Paths in a `-F` list start at its folder. Those in a `-f` list start at the base, as
    /// Verilator has it, or failing that at its folder or one above.
    fn add_list(&mut self, path: &Path, own_folder: bool, depth: usize) -> Result<()> {
        let meta = fs::metadata(path).reading(path)?;
        if !meta.is_file() || meta.len() > LARGEST_LIST {
            return Err(Error::input(format!(
                "{} is not a file of at most 64 MiB",
                path.display()
            )));
        }
        let words = filelist::words(&fs::read(path).reading(path)?);
        self.words_read += words.len();
        if depth > DEEPEST_LIST || self.words_read > MOST_WORDS {
            let limits = format!("{DEEPEST_LIST} levels or {MOST_WORDS} words");
            return Err(Error::input(format!("filelists go past {limits}"))
                .with_help("look for a list that includes itself"));
        }
        self.lists.push(path.to_owned());
        let (base, folder) = (self.base.clone(), path.parent().unwrap_or(path));
        let wider = Vec::from_iter([&*base].into_iter().chain(folder.ancestors()));
        let starts: &[&Path] = if own_folder { &[folder] } else { &wider };
        let mut words = words.into_iter();
        while let Some((word, line)) = words.next() {
            let mut rest = words.by_ref().map(|(word, _)| word);
            let nested = matches!(word.as_str(), "-f" | "-F") && depth > 2;
            self.add_word(&word, &mut rest, starts, depth + 1).map_err(|error| match nested {
                true => error,
                false => error.map_message(|text| format!("{}:{line}: {text}", path.display())),
            })?;
        }
        Ok(())
    }

    fn add_word(
        &mut self,
        word: &str,
        rest: &mut dyn Iterator<Item = String>,
        starts: &[&Path],
        depth: usize,
    ) -> Result<()> {
        let mut value =
            || rest.next().ok_or_else(|| Error::input(format!("`{word}` needs a value")));
        let pair = |text: &str| {
            let (name, value) = text.split_once('=').unwrap_or((text, ""));
            (name.to_owned(), value.to_owned())
        };
        let option = word.strip_prefix('-').map(|name| name.trim_start_matches('-'));
        match option {
            Some(name @ ("f" | "F")) => {
                self.add_list(&locate(&value()?, starts)?, name == "F", depth)?
            }
            Some("y") => self.add_search(&locate(&value()?, starts)?),
            Some("v") => {
                let link = self.add_file(&locate(&value()?, starts)?)?;
                self.libraries.extend(link);
            }
            Some("top" | "top-module") => self.top = Some(value()?),
            Some("CFLAGS") => self.c_flags.extend(native_flags(&value()?, starts)?),
            Some("LDFLAGS") => self.link_flags.extend(native_flags(&value()?, starts)?),
            // Other simulators need these to read SystemVerilog.
            Some("sv" | "sverilog" | "cc") => {}
            Some(name) if RESERVED.contains(&name) => {
                return Err(Error::input(format!("Pinwright sets or rules out `{word}` itself"))
                    .with_help("remove it from the design's flags and filelists"));
            }
            Some(name) if name.starts_with('I') => self.add_search(&locate(&name[1..], starts)?),
            Some(name) if name.starts_with('D') => self.defines.extend([pair(&name[1..])]),
            Some(name) if name.starts_with('G') => self.parameters.extend([pair(&name[1..])]),
            Some(_) => self.flags.push(word.to_owned()),
            None if word.starts_with('+') => {
                let mut parts = word.split('+').filter(|part| !part.is_empty());
                match parts.next() {
                    Some("incdir") => parts
                        .try_for_each(|part| locate(part, starts).map(|at| self.add_search(&at)))?,
                    Some("define") => self.defines.extend(parts.map(pair)),
                    _ => self.flags.push(word.to_owned()),
                }
            }
            None => {
                let path = locate(word, starts)?;
                let known = ["sv", "v", "svh", "vh", "vlt", "c", "cc", "cpp"];
                let follows_option = self.flags.last().is_some_and(|last| last.starts_with('-'));
                // What is not a source is the value of an option, as in `--unroll-count 256`.
                if follows_option && !path.is_file() && !known.contains(&extension(&path).as_str())
                {
                    self.flags.push(word.to_owned());
                } else {
                    self.add_source(&path)?;
                }
            }
        }
        Ok(())
    }
}

/// The first reading of a path that exists, or else the first.
fn locate(written: &str, starts: &[&Path]) -> Result<PathBuf> {
    let path = filelist::expand(written, |name| std::env::var(name).ok()).map_err(|name| {
        Error::input(format!("`{written}` needs the environment variable {name}, which is not set"))
    })?;
    let spellings = [path.clone(), path.replace('\\', "/")];
    let mut readings =
        spellings.iter().flat_map(|path| starts.iter().map(move |start| start.join(path)));
    Ok(readings.find(|path| path.exists()).unwrap_or_else(|| starts[0].join(path)))
}

/// The files that linker flags name, and those that a `-l` may stand for in a `-L` folder.
fn linked_files(flags: &[String]) -> Vec<PathBuf> {
    let values = |option| flags.iter().filter_map(move |flag| flag.strip_prefix(option));
    let names = values("-l").flat_map(|name| match name.strip_prefix(':') {
        Some(exact) => vec![exact.to_owned()],
        None => vec![format!("lib{name}.a"), format!("lib{name}.so")],
    });
    let found = names.flat_map(|name| values("-L").map(move |at| Path::new(at).join(&name)));
    let named = flags.iter().flat_map(|flag| flag.split(',')).map(PathBuf::from);
    let named = named.filter(|path| path.is_absolute());
    found.chain(named).filter(|path| path.is_file()).collect()
}

/// Splits compiler or linker flags, joins `-I`, `-L` and `-l` to their values, and anchors paths.
fn native_flags(text: &str, starts: &[&Path]) -> Result<Vec<String>> {
    let flags =
        shlex::split(text).ok_or_else(|| Error::input(format!("`{text}` has an open quote")))?;
    let anchored = |path: &str| -> Result<String> {
        let path = locate(path, starts)?;
        Ok(std::path::absolute(&path).reading(&path)?.display().to_string())
    };
    let (mut flags, mut all) = (flags.into_iter(), Vec::new());
    while let Some(mut flag) = flags.next() {
        if ["-I", "-L", "-l"].contains(&&*flag) {
            flag.extend(flags.next());
        }
        let is_library = ["a", "o", "so"].contains(&&*extension(Path::new(&flag)));
        all.push(match flag.split_at_checked(2) {
            Some((option @ ("-I" | "-L"), folder)) if !folder.is_empty() => {
                option.to_owned() + &anchored(folder)?
            }
            _ if is_library && !flag.starts_with('-') => anchored(&flag)?,
            _ => flag,
        });
    }
    Ok(all)
}
