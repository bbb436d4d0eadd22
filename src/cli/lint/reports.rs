//! Hands each target's report to every output of the run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::destinations::Destinations;
use super::releases;
use crate::cli::args::LintArgs;
use crate::cli::output::{Output, terminal_width};
use crate::cli::values::ExtraReport;
use crate::cli::{CommandError, CommandResult, Status, tell};
use crate::policy::baseline;
use crate::report::{Format, Report, ReportOptions, Style, Summary, Verbosity};
use crate::rules::Severity;
use crate::surface::Surface;
use crate::{files, text};

/// Everything that a run writes: its reports, its baseline and its snapshot.
pub struct Reports {
    outputs: Vec<Output>,
    destinations: Destinations,
    snapshot: Option<PathBuf>,
    /// What the snapshot is to hold, once the target has been checked.
    pub surface: Option<Surface>,
    baseline: Option<(PathBuf, Vec<baseline::Item>)>,
    /// Reports that finished ahead of their turn. JSON Lines waits for none.
    early: BTreeMap<usize, Report>,
    /// The position in the list of the target whose turn it is.
    next: usize,
    fail_on: Option<Severity>,
    /// The first target that was not checked to the end, and why. No baseline or snapshot is written then.
    incomplete: Option<String>,
    pub report_options: ReportOptions,
    pub summary: Summary,
}

impl Reports {
    pub fn open(args: &LintArgs, fail_on: Option<Severity>, other_inputs: &[PathBuf]) -> Result<Self, CommandError> {
        let settings = &args.settings;
        let mut requested = vec![(settings.format.unwrap_or(Format::Human), settings.output.as_deref())];
        for ExtraReport((format, path)) in &settings.report {
            requested.push((*format, Some(path.as_path())));
        }
        let destinations = check_destinations(args, &requested, other_inputs)?;
        let baseline = settings.write_baseline.clone().map(|path| (path, Vec::new()));
        let mut report_options = ReportOptions {
            everything: baseline.is_some(),
            source: settings.source.clone(),
            ..ReportOptions::default()
        };
        report_options.surface = settings.write_snapshot.is_some();
        for (format, _) in &requested {
            format.require_parts(&mut report_options);
        }
        let mut reports = Self {
            outputs: Vec::new(),
            destinations,
            snapshot: settings.write_snapshot.clone(),
            surface: None,
            baseline,
            early: BTreeMap::new(),
            next: 0,
            fail_on,
            incomplete: None,
            report_options,
            summary: Summary::default(),
        };
        let verbosity = if settings.verbose { Verbosity::Verbose } else { Verbosity::Normal };
        for (format, path) in requested {
            let is_standard_output = path.is_none_or(|path| path == "-");
            let width = if is_standard_output { terminal_width() } else { None };
            let style = Style { colour: false, width, is_brief: args.targets.is_some(), fail_on, verbosity };
            reports.outputs.push(Output::open(format, path, style)?);
        }
        Ok(reports)
    }

    pub fn add(&mut self, index: usize, report: Report) -> Result<(), CommandError> {
        for input in &report.metadata.files {
            self.destinations.check_input(input)?;
        }
        self.summary.add(&report, self.fail_on);
        if let Some((_, items)) = &mut self.baseline {
            items.extend(report.baseline_items());
        }
        if self.incomplete.is_none()
            && let Some(reason) = report.why_incomplete()
        {
            self.incomplete = Some(format!("for {}, {reason}", report.target));
        }

        let (streamed, mut ordered): (Vec<_>, Vec<_>) =
            self.outputs.iter_mut().partition(|output| output.format == Format::Jsonl);
        for output in streamed {
            output.target(&report)?;
        }
        if !ordered.is_empty() {
            self.early.insert(index, report);
        }
        while let Some(report) = self.early.remove(&self.next) {
            for output in &mut ordered {
                output.target(&report)?;
            }
            self.next += 1;
        }
        Ok(())
    }

    /// Whether standard output was closed, and no file is to be written.
    pub fn go_nowhere(&self) -> bool {
        self.baseline.is_none() && self.snapshot.is_none() && self.outputs.iter().all(Output::is_closed)
    }

    /// Completes every report and file, and says whether the run passed.
    pub fn finish(self) -> CommandResult {
        if self.summary.targets > 1 && self.outputs.iter().all(|output| output.format != Format::Human) {
            if let Some(line) = self.summary.commonest_rules() {
                tell(&line);
            }
            tell(&self.summary.to_string());
        }
        for output in self.outputs {
            output.finish(&self.summary)?;
        }
        let snapshot_status = match (&self.snapshot, &self.surface, &self.incomplete) {
            (None, _, _) => Status::Passed,
            (Some(path), Some(surface), None) => releases::write_snapshot(path, surface)?,
            (Some(path), _, reason) => releases::not_written(path, reason.as_deref().unwrap_or_default()),
        };
        let Some((path, items)) = self.baseline else {
            return Ok(if self.summary.failed > 0 { Status::Failed } else { snapshot_status });
        };
        if let Some(reason) = self.incomplete {
            return Ok(releases::not_written(&path, &reason));
        }
        let recorded = text::count(items.len(), "finding");
        files::replace(&path, baseline::render(items)?.as_bytes())?;
        tell(&format!("recorded {recorded} in {}", path.display()));
        Ok(snapshot_status)
    }
}

/// Lists the files that the run will write, and fails if two are the same or if one is also read.
fn check_destinations(
    args: &LintArgs,
    reports: &[(Format, Option<&Path>)],
    other_inputs: &[PathBuf],
) -> Result<Destinations, CommandError> {
    let settings = &args.settings;
    let mut written: Vec<Option<&Path>> = reports.iter().map(|(_, path)| *path).collect();
    written.push(settings.write_baseline.as_deref());
    written.push(settings.write_snapshot.as_deref());
    let mut destinations = Destinations::default();
    for path in written.into_iter().flatten() {
        files::check_links(path)?;
        destinations.add(path)?;
    }
    let read = [
        args.targets.as_ref(),
        settings.config.as_ref(),
        settings.cacert.as_ref(),
        settings.calls.as_ref(),
        settings.baseline_to_read(),
    ];
    for input in read.into_iter().flatten().chain(other_inputs) {
        destinations.check_input(input)?;
    }
    Ok(destinations)
}
