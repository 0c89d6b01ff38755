//! Files that open a wave file in GTKWave or Surfer at the failure, with the right signals shown.
//!
//! Names come from the wave file itself, since they differ between versions of Verilator.

use std::io::{self, Write};
use std::path::Path;

use indexmap::IndexMap;

use super::Groups;
use crate::base::{Error, Failure, Result, write_atomic};
use crate::sim::{Library, Pin};

/// The name of GTKWave's save file in a run's folder.
pub(crate) const GTKWAVE_FILE: &str = "view.gtkw";
/// The name of Surfer's command file in a run's folder.
pub(crate) const SURFER_FILE: &str = "view.sucl";

/// GTKWave's zoom for a run with no failure. Each step doubles the time that is shown.
const DEFAULT_ZOOM: f64 = 14.0;

/// A variable of the wave file.
struct Variable {
    /// With a dot before each level and each array index, as Surfer has it.
    path: String,
    /// The declared range, like `[7:0]`, or nothing.
    range: String,
}

/// Headings, each with its variables.
type Sections<'a> = Vec<(String, Vec<&'a Variable>)>;

pub(super) fn write(
    waves: &Path,
    library: &Library,
    groups: &Groups,
    failure: Option<&Failure>,
) -> Result<()> {
    let variables = read_variables(waves, library.top())?;
    let timing = groups.clocks.iter().flatten().chain(&groups.resets).collect();
    let mut wanted: Vec<(&str, Vec<&Pin>)> = vec![("clocks and resets", timing)];
    wanted.extend(failure.map(|failure| (failure.rule.as_str(), groups.failing(failure))));
    wanted.extend(groups.interfaces.iter().map(|(name, pins)| (&**name, pins.iter().collect())));

    let (mut sections, mut shown) = (Sections::new(), rustc_hash::FxHashSet::default());
    for (heading, pins) in wanted {
        let found = pins.iter().flat_map(|pin| variables_of(pin.name(), &variables));
        let new: Vec<_> = found.filter(|variable| shown.insert(&variable.path)).collect();
        if !new.is_empty() {
            // Both formats give some punctuation a meaning.
            let plain = |c: char| if c.is_alphanumeric() || "._[]".contains(c) { c } else { '_' };
            sections.push((heading.chars().map(plain).collect(), new));
        }
    }
    let gtkwave = waves.with_file_name(GTKWAVE_FILE);
    write_atomic(&gtkwave, |out| write_gtkwave(out, waves, &sections, failure))?;
    write_atomic(&waves.with_file_name(SURFER_FILE), |out| write_surfer(out, &sections, failure))
}

/// The variables by their path below the top module, or below the wrapper around it.
fn read_variables(waves: &Path, top: &str) -> Result<IndexMap<String, Variable>> {
    let header = wellen::viewers::read_header_from_file(waves, &Default::default());
    let hierarchy = header.map_err(|cause| Error::writing(waves, cause))?.hierarchy;
    let mut variables = IndexMap::new();
    for variable in hierarchy.all_vars().map(|variable| &hierarchy[variable]) {
        let path = variable.full_name(&hierarchy);
        let mut name = path.as_str();
        for level in ["TOP", "$rootio", "pinwright_top", top] {
            name = name.strip_prefix(level).and_then(|rest| rest.strip_prefix('.')).unwrap_or(name);
        }
        let name = name.replace(".[", "[");
        let range = variable.index().map(|range| format!("[{}:{}]", range.msb(), range.lsb()));
        variables.entry(name).or_insert(Variable { path, range: range.unwrap_or_default() });
    }
    Ok(variables)
}

/// The variable that holds a pin, or the fields and elements that the pin is made of.
fn variables_of<'a>(pin: &str, variables: &'a IndexMap<String, Variable>) -> Vec<&'a Variable> {
    let cuts = pin.rmatch_indices(['.', '[']).map(|(at, _)| at);
    for name in [pin.len()].into_iter().chain(cuts).map(|cut| &pin[..cut]) {
        if let Some(variable) = variables.get(name) {
            return vec![variable];
        }
        let is_part =
            |known: &str| known.strip_prefix(name).is_some_and(|r| r.starts_with(['.', '[']));
        let parts = variables.iter().filter(|(known, _)| is_part(known));
        let parts: Vec<_> = parts.map(|(_, variable)| variable).collect();
        if !parts.is_empty() {
            return parts;
        }
    }
    Vec::new()
}

fn write_gtkwave(
    out: &mut dyn Write,
    waves: &Path,
    sections: &Sections,
    failure: Option<&Failure>,
) -> io::Result<()> {
    // GTKWave relates these two paths to find the waves beside the save file, wherever it is now.
    writeln!(out, "[dumpfile] \"/run/{}\"", waves.file_name().unwrap_or_default().display())?;
    writeln!(out, "[savefile] \"/run/{GTKWAVE_FILE}\"")?;
    writeln!(out, "[size] 1400 900")?;
    match failure {
        Some(Failure { time, cycle, .. }) => {
            let (time, period) = (time.as_ps(), (time.as_ps() / (*cycle).max(1)).max(1));
            writeln!(out, "[timestart] {}", time.saturating_sub(period.saturating_mul(16)))?;
            // The zoom, the primary marker, and the first named marker.
            writeln!(out, "*-{:.6} {time} {time}", (period as f64).log2() + 1.0)?;
            writeln!(out, "[markername] Afailure")?;
        }
        None => writeln!(out, "*-{DEFAULT_ZOOM:.6} -1")?,
    }
    for (heading, variables) in sections {
        // The flags for a comment, and then for right-justified hexadecimal.
        writeln!(out, "@200\n-{heading}\n@22")?;
        for Variable { path, range } in variables {
            writeln!(out, "{}{range}", path.replace(".[", "["))?;
            // Newer versions of Verilator put the elements of an array in a scope of its name.
            // Both forms read alike here, and GTKWave passes over the one that it does not find.
            if let Some((array, element)) = path.split_once(".[") {
                let name = array.rsplit('.').next().unwrap_or(array);
                writeln!(out, "{array}.{name}[{}{range}", element.replace(".[", "["))?;
            }
        }
    }
    Ok(())
}

fn write_surfer(
    out: &mut dyn Write,
    sections: &Sections,
    failure: Option<&Failure>,
) -> io::Result<()> {
    for (heading, variables) in sections {
        writeln!(out, "divider_add {heading}")?;
        variables
            .iter()
            .try_for_each(|variable| writeln!(out, "variable_add {}", variable.path))?;
    }
    if let Some(time) = failure.map(|failure| failure.time.as_ps()) {
        writeln!(out, "marker_set failure {time}\ncursor_set {time}")?;
    }
    Ok(())
}
