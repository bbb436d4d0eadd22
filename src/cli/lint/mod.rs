//! The main command.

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
use crate::engine::{Engine, EngineError};
use crate::hosting::Purpose;
use crate::options::Options;
use crate::policy::baseline::Baseline;
use crate::policy::{Policy, Usage};
use check::Checker;
use jobs::Jobs;
use reports::Reports;
use workers::Workers;

const OPEN_FILES_WANTED: u64 = 1 << 16;

pub fn run(mut args: LintArgs, runtime: &Handle) -> CommandResult {
    let policy = config::load(&mut args.settings)?;
    let settings = &args.settings;
    let mut engine = make_engine(&args, policy)?;
    let targets = targets::gather(&args, &engine.options)?;
    if let Some(path) = settings.baseline_to_read() {
        engine.baseline = Some(Baseline::read(path)?);
    }
    let uses_network = targets.iter().any(|typed| typed.parse().is_ok_and(|target| engine.uses_network(&target)));
    if uses_network {
        let _ = rlimit::increase_nofile_limit(OPEN_FILES_WANTED);
        // Setting the network up now reports a wrong option before any target is checked.
        let _in_runtime = runtime.enter();
        engine.network()?;
    }
    if args.diff {
        return runtime.block_on(repair::show(&engine, &targets, settings.allowed_fixes()));
    }

    let fail_on = settings.fail_on.unwrap_or(FailOn::Error).threshold();
    let earlier = runtime.block_on(releases::read_earlier(&engine, settings, &targets))?;
    let earlier_files = match &earlier {
        Some(earlier) if !releases::is_renewal(settings) => earlier.files.as_slice(),
        _ => &[],
    };
    let reports = Reports::open(&args, fail_on, earlier_files)?;
    if args.fix {
        runtime.block_on(repair::write(&engine, &targets, settings.allowed_fixes()))?;
    }
    engine.earlier = earlier;

    let jobs = match settings.jobs {
        Some(Count(count)) => Jobs::fixed(count),
        None if uses_network => Jobs::adaptive(engine.options.limits.timeout),
        None => Jobs::for_local_targets(),
    };
    let progress = if uses_network { workers::progress(&targets) } else { ProgressBar::hidden() };
    let wait = settings.wait.as_ref().map_or(Duration::ZERO, |TimeSpan(time)| *time);
    let checker = Arc::new(Checker { engine, wants: reports.wants.clone(), fail_on, wait });
    let workers = Workers::new(&checker, targets, jobs, runtime);
    report_each(workers, &checker, reports, &progress)
}

fn make_engine(args: &LintArgs, policy: Policy) -> Result<Engine, CommandError> {
    let purpose = if args.fix || args.diff { Purpose::Edit } else { Purpose::Check };
    let mut engine = Engine::new(Options { aim: args.aim, purpose, ..args.settings.options()? }, policy);
    if let Some(transport) = &args.transport {
        engine.use_transport(transport.clone())?;
    }
    Ok(engine)
}

/// Hands each target to the reports as it finishes.
fn report_each(workers: Workers, checker: &Checker, mut reports: Reports, progress: &ProgressBar) -> CommandResult {
    let total = workers.waiting_count();
    let mut usages = vec![Usage::NotTried; checker.engine.policy.ignores.count()];
    let mut last_report = None;
    for (index, outcome) in workers {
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
        if reports.have_no_reader() && reports.summary.targets < total {
            if reports.summary.failed > 0 {
                return Ok(Status::Failed);
            }
            return Err("the output was closed before every target was checked".into());
        }
    }
    progress.finish_and_clear();
    if let Some(mut report) = last_report {
        report.absorb(checker.engine.report_unused_ignores(&usages, &checker.wants));
        reports.add(total - 1, report)?;
    }
    if reports.summary.targets < total {
        return Err(EngineError::Panicked.into());
    }
    reports.finish()
}
