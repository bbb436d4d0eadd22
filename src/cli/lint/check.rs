//! One target, from its name to its report.

use std::time::Duration;

use tokio::time::Instant;

use super::targets::TargetText;
use crate::cli::tell;
use crate::engine::{Attempt, Checked, Engine, EngineError};
use crate::report::ReportOptions;
use crate::rules::Severity;
use crate::secrets::Secrets;
use crate::target::Target;

const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// Checks one target at a time, and waits for it to pass if `--wait` says so.
pub struct Checker {
    pub engine: Engine,
    pub report_options: ReportOptions,
    pub fail_on: Option<Severity>,
    pub wait: Duration,
}

impl Checker {
    pub async fn check(&self, typed: &TargetText) -> Result<Checked, EngineError> {
        match typed.parse() {
            Ok(target) => self.until_it_passes(&target).await,
            Err(error) if typed.is_listed => {
                let report = self.engine.report_unusable(&typed.text, error, &self.report_options);
                Ok(Checked { report, usages: Vec::new(), secrets: Secrets::default(), surface: None })
            }
            Err(error) => Err(error.into()),
        }
    }

    async fn until_it_passes(&self, target: &Target) -> Result<Checked, EngineError> {
        if self.wait.is_zero() || target.url().is_none() {
            return self.engine.check(target, &self.report_options).await;
        }
        // With `--fail-on never`, an error is still worth waiting for.
        let threshold = self.fail_on.unwrap_or(Severity::Error);
        let until = Instant::now() + self.wait;
        let mut pause = FIRST_PAUSE;
        loop {
            let checked = match self.engine.attempt(target, &self.report_options, threshold).await? {
                Attempt::Final(checked) => return Ok(checked),
                Attempt::Failing(checked) => checked,
            };
            let left = until.saturating_duration_since(Instant::now());
            if left.is_zero() {
                return Ok(checked);
            }
            tell(&format!("waiting for {}: {} s left", target.shown(), left.as_secs_f64().ceil()));
            tokio::time::sleep(pause.min(left)).await;
            pause = LONGEST_PAUSE.min(pause * 3 / 2);
        }
    }
}
