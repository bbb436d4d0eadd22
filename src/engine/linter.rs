//! The engine as a library: options in, a report out.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::sync::oneshot;

use super::error::{StageError, stage_error};
use super::{Engine, EngineError};
use crate::error::Error;
use crate::named::{Named, UnknownName};
use crate::options::Options;
use crate::parallel::STACK_SIZE;
use crate::policy::Policy;
use crate::report::{Report, ReportOptions};
use crate::rules::Rule;
use crate::target::{Location, Target, TargetError, web_address};
use crate::transport::ConnectTo;
use crate::web::as_base;

const SECONDS_IN_A_DAY: u64 = 86_400;

/// What a [`Linter`] checks, and how. Each field is the command's option of the same name, and has its default.
///
/// No configuration file is read. Start from [`Default`], since later releases add fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LinterOptions {
    /// The specs whose requirements become findings, such as `ard-0.9`.
    pub specs: Vec<String>,
    /// The clients whose limits become findings, such as `claude`.
    pub clients: Vec<String>,
    /// Rules to turn off.
    pub ignore: Vec<String>,
    /// `--as`: the public address of a file, a directory or a preview.
    pub public_address: Option<String>,
    /// Fetch documents only, and ask no MCP server, registry or endpoint.
    pub no_probe: bool,
    /// The time allowed for one request.
    pub timeout: Option<Duration>,
    /// The time allowed for one target.
    pub deadline: Option<Duration>,
    /// The `User-Agent` header.
    pub user_agent: Option<String>,
    /// Certificates to trust in place of the system's.
    pub cacert: Option<PathBuf>,
    /// The DNS server to ask in place of the system's resolver.
    pub dns_server: Option<SocketAddr>,
    /// Rules for reaching one host at another, each in the form `HOST1:PORT1:HOST2:PORT2`.
    pub connect_to: Vec<String>,
    /// Let a site, and all that it names, be at a non-public address.
    pub allow_private: bool,
}

/// Checks sites from a program's own tokio runtime.
///
/// It prints nothing, writes no file and handles no signal. Clones share their connection limits, so one can serve
/// many checks at once. Each check runs on a thread of its own, and ends when its future is dropped.
///
/// ```
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), ard_lint::Error> {
/// let mut options = ard_lint::LinterOptions::default();
/// options.public_address = Some("weather.test".into());
/// let report = ard_lint::Linter::new(options)?.check_path("fixtures/weather").await?;
/// assert!(report.passed());
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct Linter(Arc<Engine>);

impl Linter {
    /// Fails on a name or an address that the options get wrong.
    pub fn new(options: LinterOptions) -> Result<Self, Error> {
        let (options, policy) = options.resolve().map_err(EngineError::Options)?;
        Ok(Self(Arc::new(Engine::new(options, policy))))
    }

    /// Checks a domain, or the URL of a site or a catalog.
    ///
    /// The text may be a stranger's. It is never read as a path, and reaches no non-public address without
    /// [`allow_private`](LinterOptions::allow_private).
    pub async fn check_site(&self, site: &str) -> Result<Report, Error> {
        let location = Location::Web(web_address(site).map_err(EngineError::Target)?);
        self.check(Target { label: site.into(), location, is_untrusted: true }).await
    }

    /// Checks a catalog file or a site's directory, offline.
    pub async fn check_path(&self, path: impl AsRef<Path>) -> Result<Report, Error> {
        let path = path.as_ref();
        let location = if path.is_dir() { Location::Directory(path.into()) } else { Location::File(path.into()) };
        self.check(Target { label: path.display().to_string(), location, is_untrusted: true }).await
    }

    /// Parsing and judging can take seconds and a deep stack, so they stay off the caller's threads.
    async fn check(&self, target: Target) -> Result<Report, Error> {
        let runtime = Handle::try_current().map_err(|_| EngineError::Options(OptionsError::NoRuntime))?;
        let engine = self.0.clone();
        let (mut sender, receiver) = oneshot::channel();
        let work = move || {
            let report_options = ReportOptions { everything: true, ..ReportOptions::default() };
            let finished = runtime.block_on(async {
                tokio::select! {
                    checked = engine.check(&target, &report_options) => Some(checked),
                    () = sender.closed() => None,
                }
            });
            if let Some(checked) = finished {
                // Sending fails only if the caller has stopped waiting.
                let _ = sender.send(checked);
            }
        };
        let thread = std::thread::Builder::new().name("ard-lint".into()).stack_size(STACK_SIZE);
        thread.spawn(work).map_err(EngineError::CannotStartThread)?;
        let checked = receiver.await.map_err(|_| EngineError::Panicked)?;
        Ok(checked?.report)
    }
}

impl std::fmt::Debug for Linter {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Linter").finish_non_exhaustive()
    }
}

/// What a caller of the library got wrong.
#[derive(Debug, thiserror::Error)]
pub enum OptionsError {
    #[error(transparent)]
    UnknownName(#[from] UnknownName),
    #[error("{0}")]
    UnknownRule(StageError),
    #[error(transparent)]
    PublicAddress(#[from] TargetError),
    #[error("{0}")]
    ConnectTo(StageError),
    #[error("the timeout and the deadline must be more than zero, and at most a day")]
    TimeOutOfRange,
    #[error("a check needs a tokio runtime")]
    NoRuntime,
}

impl LinterOptions {
    fn resolve(self) -> Result<(Options, Policy), OptionsError> {
        let mut options = Options::default();
        if !self.specs.is_empty() {
            options.specs = parse_names(&self.specs)?;
        }
        if !self.clients.is_empty() {
            options.clients = parse_names(&self.clients)?;
        }
        if let Some(address) = &self.public_address {
            options.public_address = Some(as_base(&web_address(address)?));
        }
        options.probe = !self.no_probe;
        options.limits.timeout = self.timeout.unwrap_or(options.limits.timeout);
        options.limits.deadline = self.deadline.unwrap_or(options.limits.deadline);
        for time in [options.limits.timeout, options.limits.deadline] {
            if time.is_zero() || time.as_secs() > SECONDS_IN_A_DAY {
                return Err(OptionsError::TimeOutOfRange);
            }
        }
        options.network.user_agent = self.user_agent;
        options.network.cacert = self.cacert;
        options.network.dns_server = self.dns_server;
        options.network.allow_private = self.allow_private;
        for text in &self.connect_to {
            let route = text.parse::<ConnectTo>().map_err(|cause| OptionsError::ConnectTo(stage_error(cause)))?;
            options.network.connect_to.push(route);
        }

        let mut policy = Policy::default();
        for name in &self.ignore {
            let rule = Rule::named(name).map_err(|cause| OptionsError::UnknownRule(stage_error(cause)))?;
            policy.levels.insert(rule, None);
        }
        Ok((options, policy))
    }
}

/// Gives each named value once, in the order in which the values are declared.
fn parse_names<T: Named + Ord>(names: &[String]) -> Result<Vec<T>, UnknownName> {
    let mut values = BTreeSet::new();
    for name in names {
        values.insert(T::named(name)?);
    }
    Ok(values.into_iter().collect())
}
