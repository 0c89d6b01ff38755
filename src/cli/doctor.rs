//! `pinwright doctor`.

use clap::Args;
use pinwright_build::Finding;

use super::{Passed, print};
use crate::base::{Error, Result};

/// Show the tools that were found, and what to install
#[derive(Args)]
pub(super) struct Doctor {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Doctor {
    pub fn execute(self) -> Result<Passed> {
        let findings = pinwright_build::examine();
        let missing: Vec<_> =
            findings.iter().filter(|it| it.is_fault()).map(|it| it.name).collect();
        if !self.json {
            findings.iter().for_each(|finding| print(describe(finding)));
        } else if missing.is_empty() {
            print(serde_json::json!({ "status": "pass", "findings": findings }));
        } else {
            findings.iter().for_each(|finding| super::remark(describe(finding)));
        }
        match missing[..] {
            [] => Ok(true),
            _ => Err(Error::tool(format!("Pinwright cannot work without: {}", missing.join(", ")))),
        }
    }
}

fn describe(finding: &Finding) -> String {
    let Finding { name, found, detail, .. } = finding;
    let state = match (found, finding.is_fault()) {
        (true, _) => "ok",
        (_, true) => "MISSING",
        _ => "absent",
    };
    format!("{state:<8}{name:<14}{}", detail.replace('\n', &format!("\n{:22}", "")))
}
