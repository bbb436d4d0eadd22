//! The lasting options. One struct is both the flags and the keys of `ard-lint.toml`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::Args;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde::Deserialize;

use super::config::IgnoreItem;
use super::values::{Count, Domain, Extra, FailOn, Level, Moment, Route, Server, Site, Size, Span, one_or_many};
use crate::options::{Limits, NetworkOptions, Options};
use crate::report::Format;
use crate::rules::Rule;
use crate::spec::Spec;

#[derive(Args, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Settings {
    /// The public address of a file, directory or preview
    #[arg(long = "as", value_name = "DOMAIN|URL", help_heading = "What to check")]
    #[serde(rename = "as")]
    pub public_address: Option<Site>,
    /// Whose requirements become findings; repeatable. All get a verdict [default: ard-0.91]
    #[arg(long, value_delimiter = ',', help_heading = "What to check")]
    #[serde(deserialize_with = "one_or_many")]
    pub spec: Vec<Spec>,
    /// Another domain that you own; repeatable
    #[arg(long, value_name = "DOMAIN", help_heading = "What to check")]
    #[serde(deserialize_with = "one_or_many")]
    pub publisher: Vec<Domain>,
    /// Follow links out of a file or directory
    #[arg(long, help_heading = "What to check")]
    pub online: bool,
    /// Fetch documents only: probe no MCP server, registry or endpoint
    #[arg(long, help_heading = "What to check")]
    pub no_probe: bool,
    /// Judge signatures as of this time [default: now]
    #[arg(long, value_name = "TIME", help_heading = "What to check")]
    pub at: Option<Moment>,
    /// The configuration [default: ard-lint.toml, here or above in the repository]
    #[arg(long, value_name = "FILE", help_heading = "What to check")]
    #[serde(skip)]
    pub config: Option<PathBuf>,

    /// The report's format [default: human]
    #[arg(long, help_heading = "Reports")]
    pub format: Option<Format>,
    /// Write the report to a file
    #[arg(long, short, value_name = "FILE", help_heading = "Reports")]
    pub output: Option<PathBuf>,
    /// Write a further report from the same run; repeatable
    #[arg(long, value_name = "FORMAT=FILE", help_heading = "Reports")]
    #[serde(deserialize_with = "one_or_many")]
    pub report: Vec<Extra>,
    /// The mildest finding that gives exit status 1 [default: error]
    #[arg(long, value_name = "LEVEL", help_heading = "Reports")]
    pub fail_on: Option<FailOn>,
    /// The repository folder with the site's files, for SARIF and annotations to point into
    #[arg(long, value_name = "DIR", help_heading = "Reports")]
    pub source: Option<PathBuf>,

    /// Turn a rule off; repeatable
    #[arg(long = "ignore", value_name = "RULE", help_heading = "Known findings")]
    #[arg(value_parser = Rule::named, value_delimiter = ',')]
    #[serde(skip)]
    pub off: Vec<Rule>,
    #[arg(skip)]
    pub ignore: Vec<toml::Spanned<IgnoreItem>>,
    #[arg(skip)]
    pub rules: BTreeMap<Rule, Level>,
    /// Leave out the findings that this file records
    #[arg(long, value_name = "FILE", help_heading = "Known findings")]
    pub baseline: Option<PathBuf>,
    /// Record today's findings, and exit 0
    #[arg(long, value_name = "FILE", help_heading = "Known findings")]
    pub write_baseline: Option<PathBuf>,

    /// Compare the live site with this build
    #[arg(long, value_name = "DIR", help_heading = "Deploys")]
    pub expect: Option<PathBuf>,
    /// Try again until the run passes or this time is up, such as 90s
    #[arg(long, value_name = "DURATION", help_heading = "Deploys")]
    pub wait: Option<Span>,

    /// Include repairs that change an identifier or signed content
    #[arg(long, help_heading = "Repairs")]
    pub unsafe_fixes: bool,
    /// Targets to check at once [default: 16]
    #[arg(long, short, value_name = "N", help_heading = "Many targets")]
    pub jobs: Option<Count>,

    /// For a whole request, body included [default: 10s]
    #[arg(long, value_name = "DURATION", help_heading = "Limits")]
    pub timeout: Option<Span>,
    /// For a whole target [default: 120s]
    #[arg(long, value_name = "DURATION", help_heading = "Limits")]
    pub deadline: Option<Span>,
    /// Of one document, decoded [default: 64MiB]
    #[arg(long, value_name = "SIZE", help_heading = "Limits")]
    pub max_size: Option<Size>,
    /// For one target [default: 5000]
    #[arg(long, value_name = "N", help_heading = "Limits")]
    pub max_requests: Option<Count>,

    /// Sent to the target's origin only, and never printed; repeatable. Also ARD_LINT_HEADERS, one per line
    // A plain string, because clap would echo a value that fails to parse.
    #[arg(long, short = 'H', value_name = "'NAME: VALUE'", help_heading = "Network")]
    #[serde(deserialize_with = "one_or_many")]
    pub header: Vec<String>,
    /// Trust these certificates in place of the system's
    #[arg(long, value_name = "FILE", help_heading = "Network")]
    pub cacert: Option<PathBuf>,
    /// Ask this DNS server
    #[arg(long, value_name = "ADDR[:PORT]", help_heading = "Network")]
    pub dns_server: Option<Server>,
    /// Reach HOST1:PORT1 at HOST2:PORT2, as in curl; repeatable
    #[arg(long, value_name = "HOST1:PORT1:HOST2:PORT2", help_heading = "Network")]
    #[serde(deserialize_with = "one_or_many")]
    pub connect_to: Vec<Route>,
    /// Let a site's URLs lead to non-public addresses
    #[arg(long, help_heading = "Network")]
    pub allow_private: bool,
}

impl Settings {
    /// Fills in what the command line left unsaid.
    pub fn fall_back_on(&mut self, file: Self) {
        macro_rules! merge {
            (single: $($single:ident)*; flag: $($flag:ident)*; list: $($list:ident)*) => {
                $(self.$single = self.$single.take().or(file.$single);)*
                $(self.$flag |= file.$flag;)*
                $(self.$list.extend(file.$list);)*
            };
        }
        merge! {
            single: public_address at format output fail_on source baseline write_baseline expect wait jobs
                timeout deadline max_size max_requests cacert dns_server;
            flag: online no_probe unsafe_fixes allow_private;
            list: publisher report ignore rules connect_to
        }
        self.header.splice(..0, file.header);
        if self.spec.is_empty() {
            self.spec = file.spec;
        }
    }

    /// Drops what a pull request must not be able to set, and gives the keys.
    pub fn drop_privileged(&mut self) -> Vec<&'static str> {
        use std::mem::take;
        let dropped = [
            ("allow-private", take(&mut self.allow_private)),
            ("connect-to", !take(&mut self.connect_to).is_empty()),
            ("dns-server", self.dns_server.take().is_some()),
            ("cacert", self.cacert.take().is_some()),
            ("header", !take(&mut self.header).is_empty()),
            ("output", self.output.take().is_some()),
            ("report", !take(&mut self.report).is_empty()),
            ("write-baseline", self.write_baseline.take().is_some()),
        ];
        dropped.into_iter().filter(|(_, was_set)| *was_set).map(|(key, _)| key).collect()
    }

    pub fn paths(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let single = [
            &mut self.output,
            &mut self.source,
            &mut self.baseline,
            &mut self.write_baseline,
            &mut self.expect,
            &mut self.cacert,
        ];
        single.into_iter().flatten().chain(self.report.iter_mut().map(|Extra((_, path))| path))
    }

    pub fn options(&self) -> Result<Options, String> {
        let default = Limits::default();
        let limits = Limits {
            timeout: self.timeout.as_ref().map_or(default.timeout, |span| span.0),
            deadline: self.deadline.as_ref().map_or(default.deadline, |span| span.0),
            max_size: self.max_size.as_ref().map_or(default.max_size, |size| size.0),
            max_requests: self.max_requests.as_ref().map_or(default.max_requests, |count| count.0),
        };
        if limits.timeout.is_zero() || limits.deadline.is_zero() {
            return Err("--timeout and --deadline must be more than zero".into());
        }
        if let Some(folder) = [&self.source, &self.expect].into_iter().flatten().find(|folder| !folder.is_dir()) {
            return Err(format!("{}: no such directory", folder.display()));
        }
        let chosen = |spec: &Spec| self.spec.contains(spec) || (self.spec.is_empty() && *spec == Spec::Ard091);
        let headers = self.headers()?;
        Ok(Options {
            specs: Spec::ALL.into_iter().filter(chosen).collect(),
            public_address: self.public_address.clone().map(|site| site.0),
            publishers: self.publisher.iter().map(|domain| domain.0.clone()).collect(),
            online: self.online,
            probe: !self.no_probe,
            expect: self.expect.clone(),
            at: self.at.as_ref().map(|moment| moment.0),
            secrets: headers.values().map(|value| String::from_utf8_lossy(value.as_bytes()).into()).collect(),
            limits,
            network: NetworkOptions {
                headers,
                cacert: self.cacert.clone(),
                dns_server: self.dns_server.as_ref().map(|server| server.0),
                connect_to: self.connect_to.iter().map(|route| route.0.clone()).collect(),
                allow_private: self.allow_private,
            },
        })
    }

    fn headers(&self) -> Result<HeaderMap, String> {
        let (variable, mut headers) = (std::env::var("ARD_LINT_HEADERS").unwrap_or_default(), HeaderMap::new());
        let lines =
            variable.lines().chain(self.header.iter().map(String::as_str)).filter(|line| !line.trim().is_empty());
        for (index, line) in lines.enumerate() {
            let parsed = line.split_once(':').and_then(|(name, value)| {
                HeaderName::try_from(name.trim()).ok().zip(HeaderValue::try_from(value.trim()).ok())
            });
            let (name, mut value) = parsed.ok_or_else(|| {
                format!(
                    "header number {} (of ARD_LINT_HEADERS and --header) does not have the form 'Name: value'",
                    index + 1
                )
            })?;
            value.set_sensitive(true);
            headers.try_insert(name, value).map_err(|_| "there are too many headers")?;
        }
        Ok(headers)
    }
}
