//! The code coverage points of a bench.

use super::Bench;
use crate::base::Result;
use crate::coverage::CodeCoverage;
use crate::sim::Model;

impl Bench {
    /// Its points, with no hits and with the bench file's exclusions, if it was opened for them.
    pub(crate) fn code_points(&self) -> Result<Option<CodeCoverage>> {
        if !self.library.built().variant.code_coverage {
            return Ok(None);
        }
        let mut points = Model::new(&self.library, 1, &[])?.coverage_points()?;
        // Verilator adds its own `std` package to a design that has a mailbox or a covergroup.
        points.retain(|(_, key)| !key.contains("verilated_std.sv"));
        let mut code = CodeCoverage::new(&points);
        for (which, reason) in &self.file.exclude_code {
            let locate = |error: crate::base::Error| error.key(which).key("exclude_code");
            code.exclude(which, reason).map_err(|error| self.source.locate(locate(error)))?;
        }
        Ok(Some(code))
    }
}
