//! The main command.

mod calls;
mod check;
mod destinations;
mod jobs;
mod releases;
mod repair;
mod reports;
mod targets;
mod workers;

use std::sync::Arc;
use std::time::Duration;

use indicatif::ProgressBar;
use tokio::runtime::Handle;

use super::args::LintArgs;
use super::values::{Count, FailOn, TimeSpan};
use super::{CommandError, CommandResult, Status, config};
use crate::calls::file::ListedCall;
use crate::engine::{Engine, EngineError};
use crate::hosting::FolderPurpose;
use crate::options::Options;
use crate::policy::baseline::Baseline;
use crate::policy::{IgnoreUsage, Policy};
use check::Checker;
use jobs::Jobs;
use reports::Reports;
use targets::TargetText;
use workers::{Finished, Workers};

const OPEN_FILES_WANTED: u64 = 1 << 16;

pub fn run(mut args: LintArgs, runtime: &Handle) -> CommandResult {
    let (engine, targets) = {
        let _in_runtime = runtime.enter();
        load(&mut args)?
    };
    if args.diff {
        return runtime.block_on(repair::show(&engine, &targets, args.settings.allowed_fixes()));
    }
    let uses_network = any_uses_network(&engine, &targets);
    let jobs = match args.settings.jobs {
        Some(Count(count)) => Jobs::fixed(count),
        None if uses_network => Jobs::adaptive(engine.options.limits.timeout),
        None => Jobs::for_local_targets(),
    };
    let (checker, reports) = runtime.block_on(prepare(&args, engine, &targets))?;
    let checker = Arc::new(checker);
    let progress = if uses_network { workers::progress(&targets) } else { ProgressBar::hidden() };
    let total = targets.len();
    let workers = Workers::new(&checker, targets, jobs, runtime);
    report_each(workers, total, &checker, reports, &progress)
}

/// Does what `run` does, but checks one target after another in the caller's task. Tests can then pause tokio's clock.
pub async fn run_without_threads(mut args: LintArgs) -> CommandResult {
    let (engine, targets) = load(&mut args)?;
    if args.diff {
        return repair::show(&engine, &targets, args.settings.allowed_fixes()).await;
    }
    let (checker, reports) = prepare(&args, engine, &targets).await?;
    let mut finished = Vec::new();
    for (index, target) in targets.iter().enumerate() {
        finished.push((index, checker.check(target).await));
    }
    report_each(finished, targets.len(), &checker, reports, &ProgressBar::hidden())
}

/// Reads the configuration, the list of targets and the baseline. It must be called within a tokio runtime.
fn load(args: &mut LintArgs) -> Result<(Engine, Vec<TargetText>), CommandError> {
    let policy = config::load(&mut args.settings)?;
    let mut engine = make_engine(args, policy)?;
    let targets = targets::gather(args, &engine.options)?;
    engine.calls = calls::read(args)?;
    engine.options.secrets.extend(engine.calls.iter().flat_map(ListedCall::secrets));
    if let Some(path) = args.settings.baseline_to_read() {
        engine.baseline = Some(Baseline::parse(path, crate::files::read_text(path)?)?);
    }
    if any_uses_network(&engine, &targets) {
        let _ = rlimit::increase_nofile_limit(OPEN_FILES_WANTED);
        // Setting the network up now reports a wrong option before any target is checked.
        engine.network()?;
    }
    Ok((engine, targets))
}

fn any_uses_network(engine: &Engine, targets: &[TargetText]) -> bool {
    targets.iter().any(|typed| typed.parse().is_ok_and(|target| engine.uses_network(&target)))
}

/// Does all that comes before the checks: it reads the earlier release, opens the reports and applies `--fix`.
async fn prepare(
    args: &LintArgs,
    mut engine: Engine,
    targets: &[TargetText],
) -> Result<(Checker, Reports), CommandError> {
    let settings = &args.settings;
    let fail_on = settings.fail_on.unwrap_or(FailOn::Error).threshold();
    let earlier = releases::read_earlier(&engine, settings, targets).await?;
    let earlier_files = match &earlier {
        Some(earlier) if !releases::is_renewal(settings) => earlier.files.as_slice(),
        _ => &[],
    };
    let reports = Reports::open(args, fail_on, earlier_files)?;
    if args.fix {
        repair::write(&engine, targets, settings.allowed_fixes()).await?;
    }
    engine.earlier = earlier;

    let wait = settings.wait.as_ref().map_or(Duration::ZERO, |TimeSpan(time)| *time);
    let checker = Checker { engine, report_options: reports.report_options.clone(), fail_on, wait };
    Ok((checker, reports))
}

fn make_engine(args: &LintArgs, policy: Policy) -> Result<Engine, CommandError> {
    let purpose = if args.fix || args.diff { FolderPurpose::Edit } else { FolderPurpose::Check };
    let mut engine =
        Engine::new(Options { target_mode: args.target_mode, purpose, ..args.settings.options()? }, policy);
    if let Some(transport) = &args.transport {
        engine.use_transport(transport.clone())?;
    }
    Ok(engine)
}

/// Hands each target to the reports as it finishes.
fn report_each(
    finished: impl IntoIterator<Item = Finished>,
    total: usize,
    checker: &Checker,
    mut reports: Reports,
    progress: &ProgressBar,
) -> CommandResult {
    let mut usages = vec![IgnoreUsage::NotTried; checker.engine.policy.ignores.count()];
    let mut last_report = None;
    for (index, outcome) in finished {
        let checked = outcome?;
        progress.inc(1);
        reports.surface = checked.surface;
        for (overall, in_target) in usages.iter_mut().zip(checked.usages) {
            *overall = in_target.max(*overall);
        }
        // An ignore is unused only if no target used it, so the last report waits to say so.
        if index + 1 == total && !usages.is_empty() {
            last_report = Some(checked.report);
        } else {
            progress.suspend(|| reports.add(index, checked.report))?;
        }
        if reports.go_nowhere() && reports.summary.targets < total {
            if reports.summary.failed > 0 {
                return Ok(Status::Failed);
            }
            return Err("the output was closed before every target was checked".into());
        }
    }
    progress.finish_and_clear();
    if let Some(mut report) = last_report {
        report.absorb(checker.engine.report_unused_ignores(&usages, &checker.report_options));
        reports.add(total - 1, report)?;
    }
    if reports.summary.targets < total {
        return Err(EngineError::Panicked.into());
    }
    reports.finish()
}
