//! `stmg verify`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::Reply;
use crate::verify::{Verification, verify};
use stmg_base::error::Result;
use stmg_base::text::{percent, printable, table};

#[derive(Args)]
pub(super) struct Verify {
    /// A folder that fixtures/golden/generate.py wrote
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

impl Verify {
    pub fn run(self, as_json: bool) -> Result<Reply> {
        let verification = verify(&self.folder)?;
        let failure = verification.failure(&self.folder);
        let mut json = json!(verification);
        json["passed"] = failure.is_none().into();
        let reply = Reply::new(describe(&verification), json);
        match failure {
            Some(error) => reply.print(as_json, &mut std::io::stdout()).and(Err(error)),
            None => Ok(reply),
        }
    }
}

fn describe(Verification { checks, not_checked, missing, .. }: &Verification) -> String {
    let rows = checks.iter().map(|check| {
        let [cases, values] = [check.cases, check.values].map(|count| count.to_string());
        let result = match check.mismatches {
            0 => "ok".into(),
            count => format!("{count} wrong"),
        };
        let (file, backend) = (check.file.clone(), check.backend.to_string());
        vec![file, backend, cases, values, percent(check.worst), result]
    });
    let mut text =
        table(&["File", "Back end", "Cases", "Values", "Tolerance used", "Result"], rows);
    for name in not_checked {
        text += &format!("Not checked, of no known kind: {}\n", printable(name));
    }
    for name in missing {
        text += &format!("Not checked, missing: {name}\n");
    }
    text
}
