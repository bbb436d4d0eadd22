//! The only place that strings the stages together: collect, facts, rules, policy, report.

mod calls;
mod error;
mod linter;
mod releases;
pub mod repair;
mod sources;
mod tokens;
pub mod try_command;

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

pub use error::EngineError;
pub use linter::{Linter, LinterOptions};
pub use releases::{EarlierRelease, read_snapshot};

use crate::calls::file::ListedCall;
use crate::calls::plan::plan;
use crate::clock::Clock;
use crate::collect::{Collector, mcp};
use crate::document::{Address, Place};
use crate::facts::Facts;
use crate::facts::calls::CallFacts;
use crate::options::Options;
use crate::parallel::Pool;
use crate::policy::baseline::Baseline;
use crate::policy::{IgnoreUsage, Policy, PolicyOutcome};
use crate::report::{self, Report, ReportOptions};
use crate::rules::{self, Finding, Rule, Severity};
use crate::secrets::{Secrets, mask_target};
use crate::site::{Site, SiteScope, StartingPoint};
use crate::surface::{self, Surface};
use crate::target::{Target, TargetError};
use crate::text;
use crate::transport::{SharedNetwork, Transport};
use error::{StageError, stage_error};

/// Judging has at least this long, so that a run whose requests used up the deadline still says what it found.
const LEAST_JUDGING_TIME: Duration = Duration::from_secs(2);

/// Checks targets. It holds what all targets of a run share.
pub struct Engine {
    pub options: Options,
    pub policy: Policy,
    pub baseline: Option<Baseline>,
    pub earlier: Option<EarlierRelease>,
    /// The calls that `--calls` lists.
    pub calls: Vec<ListedCall>,
    /// The network is set up at first use, so that local files can be linted on a machine with no network.
    network: OnceLock<Result<Arc<SharedNetwork>, StageError>>,
    pool: Pool,
}

/// The result of checking one target.
pub struct Checked {
    pub report: Report,
    /// Whether each ignore was used, in the order of the configuration.
    pub usages: Vec<IgnoreUsage>,
    /// The secrets to mask in whatever else is printed about this target.
    pub secrets: Secrets,
    /// What agents can call, if a snapshot was asked for.
    pub surface: Option<Surface>,
}

/// The result of one attempt under `--wait`.
pub enum Attempt {
    /// The target failed before any client was registered or call was made, so it may be checked again.
    Failing(Checked),
    /// The target passed, or those steps were taken. They must not be repeated, whatever they gave.
    Final(Checked),
}

impl Engine {
    pub fn new(options: Options, policy: Policy) -> Self {
        Self {
            options,
            policy,
            baseline: None,
            earlier: None,
            calls: Vec::new(),
            network: OnceLock::new(),
            pool: Pool::default(),
        }
    }

    /// Sends every request to `transport` in place of the network.
    pub fn use_transport(&mut self, transport: Arc<dyn Transport>) -> Result<(), EngineError> {
        self.network = OnceLock::from(SharedNetwork::over(&self.options.network, transport).map_err(stage_error));
        self.network()?;
        Ok(())
    }

    pub fn uses_network(&self, target: &Target) -> bool {
        target.url().is_some() || self.options.online || !self.options.network.maps.is_empty()
    }

    /// Gives the network, setting it up if need be. It must be called within a tokio runtime.
    pub fn network(&self) -> Result<&Arc<SharedNetwork>, EngineError> {
        let network = self.network.get_or_init(|| SharedNetwork::new(&self.options.network).map_err(stage_error));
        network.as_ref().map_err(|cause| EngineError::NetworkSetup(cause.clone()))
    }

    /// Prepares a target to be collected once or several times.
    fn open<'a>(&'a self, target: &'a Target) -> Result<Collector<'a>, EngineError> {
        let network = if self.uses_network(target) { Some(self.network()?) } else { None };
        Collector::open(target, &self.options, network).map_err(EngineError::input)
    }

    /// Fetches all that a target advertises, without judging it.
    async fn collect(&self, target: &Target) -> Result<Site, EngineError> {
        self.open(target)?.collect().await.map_err(EngineError::input)
    }

    pub async fn check(&self, target: &Target, report_options: &ReportOptions) -> Result<Checked, EngineError> {
        let collector = self.open(target)?;
        let site = collector.collect().await.map_err(EngineError::input)?;
        self.act_and_report(&collector, site, report_options).await
    }

    /// Does what `check` does, but registers and calls only if nothing else is as grave as `threshold`.
    pub async fn attempt(
        &self,
        target: &Target,
        report_options: &ReportOptions,
        threshold: Severity,
    ) -> Result<Attempt, EngineError> {
        let collector = self.open(target)?;
        let site = collector.collect().await.map_err(EngineError::input)?;
        let planned = plan(&self.calls, &site).map_err(EngineError::input)?;
        let held_back: Vec<CallFacts> = planned.iter().map(calls::hold_back).collect();
        let checked = self.report_on_collected(&collector, &site, &held_back, report_options);
        if checked.report.metadata.counts.fails(Some(threshold)) {
            return Ok(Attempt::Failing(checked));
        }
        if self.calls.is_empty() && !self.options.register {
            return Ok(Attempt::Final(checked));
        }
        Ok(Attempt::Final(self.act_and_report(&collector, site, report_options).await?))
    }

    /// Takes the steps that are not read-only, `--register` and `--calls`, and reports on the site.
    async fn act_and_report(
        &self,
        collector: &Collector<'_>,
        mut site: Site,
        report_options: &ReportOptions,
    ) -> Result<Checked, EngineError> {
        if self.options.register {
            // A mistake in the calls file must stop the run before it has done anything.
            plan(&self.calls, &site).map_err(EngineError::input)?;
            Box::pin(mcp::register(&collector.fetcher, &mut site, &self.options.publishers)).await;
        }
        let planned = plan(&self.calls, &site).map_err(EngineError::input)?;
        let made = calls::make(&planned, &site, &collector.fetcher).await;
        Ok(self.report_on_collected(collector, &site, &made, report_options))
    }

    fn report_on_collected(
        &self,
        collector: &Collector,
        site: &Site,
        calls: &[CallFacts],
        report_options: &ReportOptions,
    ) -> Checked {
        let deadline = collector.fetcher.deadline().into_std();
        self.report_on(site, calls, collector.target, deadline, report_options)
    }

    fn report_on(
        &self,
        site: &Site,
        calls: &[CallFacts],
        target: &Target,
        deadline: Instant,
        report_options: &ReportOptions,
    ) -> Checked {
        let clock = Clock::until(deadline.max(Instant::now() + LEAST_JUDGING_TIME));
        let mut facts = Facts::new(site, &self.options, &clock, &self.pool);
        facts.calls = calls;
        let secrets = self.secrets_in(&facts, target);
        if let Some(earlier) = &self.earlier {
            let current = self.surface_to_compare(&facts, target, earlier);
            facts.release = Some(surface::compare(&earlier.surface, &current, &|| clock.is_late()));
        }
        let surface_to_record =
            report_options.surface.then(|| surface::read(site, &|text| secrets.mask_data(text).into()));
        let results = rules::run(&facts);
        let outcome = self.policy.apply(results.findings, &results.coverage, &facts, self.baseline.as_ref());
        let mut report =
            report::build(&target.shown(), &facts, &outcome, &results.skipped_checks, &secrets, report_options);
        report.metadata.was_cut_short = results.coverage.was_cut_short;
        Checked { report, usages: outcome.usages, secrets, surface: surface_to_record }
    }

    /// The values that must not be shown: those that the user gave, and those that either release exposes.
    fn secret_values(&self, facts: &Facts, target: &Target) -> Vec<String> {
        let mut values = self.options.secrets.clone();
        values.extend_from_slice(&facts.observations.secrets);
        values.extend(target.secrets().map(String::from));
        if let Some(earlier) = &self.earlier {
            values.extend_from_slice(&earlier.secrets);
        }
        values
    }

    fn secrets_in(&self, facts: &Facts, target: &Target) -> Secrets {
        Secrets::new(self.secret_values(facts, target).iter().map(String::as_str))
    }

    /// The findings that a repair works from. A baseline hides none of them.
    fn findings_on(&self, site: &Site) -> PolicyOutcome {
        let clock = Clock::until(Instant::now() + self.options.limits.deadline);
        let facts = Facts::new(site, &self.options, &clock, &self.pool);
        let results = rules::run(&facts);
        self.policy.apply(results.findings, &results.coverage, &facts, None)
    }

    /// Reports on a line of a list that names no target. That line fails, and the others are still checked.
    pub fn report_unusable(&self, line: &str, error: TargetError, report_options: &ReportOptions) -> Report {
        let label = text::clip(&mask_target(line), 300).into_owned();
        let help = "Correct this line of the list: one domain, URL or path on each.";
        let message = crate::error::Error::from(EngineError::Target(error)).to_string();
        let finding = Finding::new(Rule::SiteUnreachable, Place::whole(Address::named(&label)), message, help);
        self.report_without_site(&label, vec![finding], report_options)
    }

    /// Reports the ignores that no target used. `usages` must cover all targets of the run.
    pub fn report_unused_ignores(&self, usages: &[IgnoreUsage], report_options: &ReportOptions) -> Report {
        self.report_without_site("", self.policy.unused_ignores(usages), report_options)
    }

    /// Makes a report of findings that belong to no site.
    fn report_without_site(&self, label: &str, findings: Vec<Finding>, report_options: &ReportOptions) -> Report {
        let site =
            Site::new(StartingPoint::File, Address::named(label), SiteScope { base: None, allow_private: false });
        let clock = Clock::until(Instant::now());
        let facts = Facts::new(&site, &self.options, &clock, &self.pool);
        let secrets = Secrets::new(self.options.secrets.iter().map(String::as_str));
        report::build(
            label,
            &facts,
            &PolicyOutcome { findings, ..PolicyOutcome::default() },
            &[],
            &secrets,
            report_options,
        )
    }
}
