//! The options that every checking command takes. One declaration gives an option its flag, its key in `ard-lint.toml`,
//! its help, and the way in which the two are merged.
//!
//! To add an option, declare it here, and pass its value on in `resolve.rs`.

mod declare;
mod resolve;

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::config::IgnoreItem;
use super::help::{
    CHECKS, DEPLOYS, KNOWN_FINDINGS, LIMITS, MANY_TARGETS, NETWORK, PAST_THE_LOGIN, RELEASES, REPAIRS, REPORTS, UNDO,
};
use super::values::{
    Count, DnsServer, Domain, ExtraReport, FailOn, Level, Map, Moment, PublicAddress, Route, Size, TimeSpan,
    TokenSource, one_of, one_or_many,
};
use crate::hosting::HostChoice;
use crate::profiles::clients::Client;
use crate::profiles::specs::Spec;
use crate::report::Format;
use crate::rules::Rule;

declare::declare_settings! {
    flags_and_keys {
        /// Set the public address of a file, directory or preview
        #[arg(long = "as", value_name = "DOMAIN|URL", help_heading = CHECKS)]
        #[serde(rename = "as")]
        public_address: Option<PublicAddress> { merge: replace, allowed_in: AnyFile }

        /// Report what breaks this spec; repeatable. The report still says whether the other specs accept the catalog [default: ard-0.91]
        #[arg(long, value_delimiter = ',', value_parser = one_of::<Spec>(), ignore_case = true, help_heading = CHECKS)]
        #[serde(deserialize_with = "one_or_many")]
        spec: Vec<Spec> { merge: replace, allowed_in: AnyFile }

        /// Report what this client cannot use; repeatable
        /// [default: claude-code, codex, gemini-cli, python-sdk, typescript-sdk, claude, chatgpt, openai, vscode]
        #[arg(long, value_name = "NAME", value_delimiter = ',', help_heading = CHECKS)]
        #[arg(value_parser = one_of::<Client>(), ignore_case = true)]
        #[serde(deserialize_with = "one_or_many")]
        client: Vec<Client> { merge: replace, allowed_in: AnyFile }

        /// Read a directory as this host would serve it [default: auto]
        #[arg(long, value_name = "NAME", help_heading = CHECKS)]
        #[arg(value_parser = one_of::<HostChoice>(), ignore_case = true)]
        host: Option<HostChoice> { merge: replace, allowed_in: AnyFile }

        /// Report an error for each entry that was left unchecked
        #[arg(long, help_heading = CHECKS)]
        require_checked: bool { merge: replace, allowed_in: AnyFile, undone_by: no_require_checked }

        /// Accept identifiers whose publisher is this other domain of yours; repeatable
        #[arg(long, value_name = "DOMAIN", help_heading = CHECKS)]
        #[serde(deserialize_with = "one_or_many")]
        publisher: Vec<Domain> { merge: command_line_first, allowed_in: AnyFile }

        /// Follow links out of a file or directory
        #[arg(long, help_heading = CHECKS)]
        online: bool { merge: replace, allowed_in: AnyFile, undone_by: offline }

        /// Follow no link out of a file or directory
        #[arg(long, overrides_with = "online", help_heading = CHECKS)]
        offline: bool { merge: replace, allowed_in: AnyFile, undone_by: online }

        /// Fetch documents only, and contact no MCP server, registry or endpoint
        #[arg(long, help_heading = CHECKS)]
        no_probe: bool { merge: replace, allowed_in: AnyFile, undone_by: probe }

        /// Check whether signatures, certificates and ignores have expired as of this time [default: now]
        #[arg(long, value_name = "TIME", help_heading = CHECKS)]
        at: Option<Moment> { merge: replace, allowed_in: AnyFile }

        /// Write the report in this format [default: human]
        #[arg(long, value_parser = one_of::<Format>(), ignore_case = true, help_heading = REPORTS)]
        format: Option<Format> { merge: replace, allowed_in: AnyFile }

        /// Write the report to this file
        #[arg(long, short, value_name = "FILE", help_heading = REPORTS)]
        output: Option<PathBuf> { merge: replace, allowed_in: NamedFile }

        /// Write a further report from the same run, such as sarif=ard.sarif; repeatable
        #[arg(long, value_name = "FORMAT=FILE", help_heading = REPORTS)]
        #[serde(deserialize_with = "one_or_many")]
        report: Vec<ExtraReport> { merge: command_line_first, allowed_in: NamedFile }

        /// Fail on a finding of this level or worse [default: error]
        #[arg(long, value_name = "LEVEL", value_parser = one_of::<FailOn>(), ignore_case = true, help_heading = REPORTS)]
        fail_on: Option<FailOn> { merge: replace, allowed_in: AnyFile }

        /// Name the repository's folder that holds the site, so that SARIF and annotations point into it
        #[arg(long, value_name = "DIR", help_heading = REPORTS)]
        source: Option<PathBuf> { merge: replace, allowed_in: AnyFile }

        #[arg(skip)]
        ignore: Vec<toml::Spanned<IgnoreItem>> { merge: replace, allowed_in: AnyFile }

        #[arg(skip)]
        rules: BTreeMap<Rule, Level> { merge: replace, allowed_in: AnyFile }

        /// Leave out the findings that this file records
        #[arg(long, value_name = "FILE", help_heading = KNOWN_FINDINGS)]
        baseline: Option<PathBuf> { merge: replace, allowed_in: AnyFile }

        /// Record today's findings in this file for --baseline, and exit 0
        #[arg(long, value_name = "FILE", help_heading = KNOWN_FINDINGS)]
        write_baseline: Option<PathBuf> { merge: replace, allowed_in: NamedFile }

        /// Compare the live site with the build in this directory
        #[arg(long, value_name = "DIR", help_heading = DEPLOYS)]
        expect: Option<PathBuf> { merge: replace, allowed_in: AnyFile }

        /// Check a live site again until it passes or this time, such as 90s, is up
        #[arg(long, value_name = "DURATION", help_heading = DEPLOYS)]
        wait: Option<TimeSpan> { merge: replace, allowed_in: AnyFile }

        // It is a path or a site, so `config.rs` resolves and confines it.
        /// Report what has changed for agents, compared with this snapshot or site
        #[arg(long, value_name = "FILE|TARGET", help_heading = RELEASES)]
        against: Option<String> { merge: replace, allowed_in: AnyFile }

        /// Record what agents can call in this file, for --against
        #[arg(long, value_name = "FILE", help_heading = RELEASES)]
        write_snapshot: Option<PathBuf> { merge: replace, allowed_in: NamedFile }

        /// Get an OAuth token from ISSUER, and send it only to SERVER; repeatable
        ///
        /// ARD_LINT_CLIENT_ID and ARD_LINT_CLIENT_SECRET name the client, and ARD_LINT_SCOPE can name scopes
        #[arg(long, value_name = "SERVER=ISSUER", help_heading = PAST_THE_LOGIN)]
        #[serde(deserialize_with = "one_or_many")]
        client_credentials: Vec<TokenSource> { merge: replace, allowed_in: NamedFile }

        /// Make the calls that this file lists, once each, and check their answers
        #[arg(long, value_name = "FILE", help_heading = PAST_THE_LOGIN)]
        calls: Option<PathBuf> { merge: replace, allowed_in: NamedFile }

        /// Check that a new OAuth client can register for your MCP servers and reach the login page
        #[arg(long, help_heading = PAST_THE_LOGIN)]
        register: bool { merge: replace, allowed_in: NamedFile, undone_by: no_register }

        /// Also make the repairs that need review: identifiers, signed content, guesses and hosting files
        #[arg(long, help_heading = REPAIRS)]
        unsafe_fixes: bool { merge: replace, allowed_in: AnyFile, undone_by: no_unsafe_fixes }

        /// Check this many targets at once [default: 16, rising to 128 while sites answer quickly]
        #[arg(long, short, value_name = "N", help_heading = MANY_TARGETS)]
        jobs: Option<Count> { merge: replace, allowed_in: AnyFile }

        /// Give up on a request, including its body, after this time [default: 10s]
        #[arg(long, value_name = "DURATION", help_heading = LIMITS)]
        timeout: Option<TimeSpan> { merge: replace, allowed_in: AnyFile }

        /// Stop checking a target after this time [default: 120s]
        #[arg(long, value_name = "DURATION", help_heading = LIMITS)]
        deadline: Option<TimeSpan> { merge: replace, allowed_in: AnyFile }

        /// Refuse a document that is larger than this once decoded [default: 64MiB]
        #[arg(long, value_name = "SIZE", help_heading = LIMITS)]
        max_size: Option<Size> { merge: replace, allowed_in: AnyFile }

        /// Make at most this many requests for one target [default: 5000]
        #[arg(long, value_name = "N", help_heading = LIMITS)]
        max_requests: Option<Count> { merge: replace, allowed_in: AnyFile }

        // It is a plain string, because clap would repeat a value that fails to parse.
        /// Send 'Name: value' to the target's origin; repeatable
        ///
        /// Write 'https://host Name: value' to send it to that origin instead. Its value is never printed.
        /// ARD_LINT_HEADERS can hold more headers, one per line
        #[arg(long, short = 'H', value_name = "HEADER", help_heading = NETWORK)]
        #[serde(deserialize_with = "one_or_many")]
        header: Vec<String> { merge: command_line_last, allowed_in: NamedFile }

        /// Fetch the URLs under PUBLIC from LOCAL, and report them by their public names; repeatable
        #[arg(long, value_name = "PUBLIC=LOCAL", help_heading = NETWORK)]
        #[serde(deserialize_with = "one_or_many")]
        map: Vec<Map> { merge: replace_same_public_url, allowed_in: NamedFile }

        /// Send this User-Agent header [default: ard-lint/VERSION]
        #[arg(long, value_name = "TEXT", help_heading = NETWORK)]
        user_agent: Option<String> { merge: replace, allowed_in: AnyFile }

        /// Show more detail, and trace each request on standard error
        #[arg(long, short, help_heading = NETWORK)]
        verbose: bool { merge: replace, allowed_in: AnyFile, undone_by: no_verbose }

        /// Trust the certificates in this file in place of the system's
        #[arg(long, value_name = "FILE", help_heading = NETWORK)]
        cacert: Option<PathBuf> { merge: replace, allowed_in: NamedFile }

        /// Look names up on this DNS server in place of the system's
        #[arg(long, value_name = "ADDR[:PORT]", help_heading = NETWORK)]
        dns_server: Option<DnsServer> { merge: replace, allowed_in: NamedFile }

        /// Connect to HOST2:PORT2 for requests to HOST1:PORT1, as curl does; repeatable
        #[arg(long, value_name = "HOST1:PORT1:HOST2:PORT2", help_heading = NETWORK)]
        #[serde(deserialize_with = "one_or_many")]
        connect_to: Vec<Route> { merge: command_line_first, allowed_in: NamedFile }

        /// Let a site's URLs lead to non-public addresses
        #[arg(long, help_heading = NETWORK)]
        allow_private: bool { merge: replace, allowed_in: NamedFile, undone_by: no_allow_private }
    }

    command_line_only {
        /// Read the configuration from this file [default: ard-lint.toml, here or above in the repository]
        #[arg(long, value_name = "FILE", help_heading = CHECKS)]
        config: Option<PathBuf>,

        // `as` came from a configuration that was found, and not named.
        #[arg(skip)]
        has_found_address: bool,

        /// Turn this rule off; repeatable
        #[arg(long = "ignore", value_name = "RULE", help_heading = KNOWN_FINDINGS)]
        #[arg(value_parser = Rule::named, value_delimiter = ',')]
        disabled_rules: Vec<Rule>,

        /// Contact MCP servers, registries and endpoints, even if the configuration sets no-probe
        #[arg(long, overrides_with = "no_probe", help_heading = UNDO)]
        probe: bool,

        /// Make only safe repairs, even if the configuration sets unsafe-fixes
        #[arg(long, overrides_with = "unsafe_fixes", help_heading = UNDO)]
        no_unsafe_fixes: bool,

        /// Let an unchecked entry pass, even if the configuration sets require-checked
        #[arg(long, overrides_with = "require_checked", help_heading = UNDO)]
        no_require_checked: bool,

        /// Refuse non-public addresses, even if the configuration sets allow-private
        #[arg(long, overrides_with = "allow_private", help_heading = UNDO)]
        no_allow_private: bool,

        /// Register no client, even if the configuration sets register
        #[arg(long, overrides_with = "register", help_heading = UNDO)]
        no_register: bool,

        /// Show no extra detail and trace no request, even if the configuration sets verbose
        #[arg(long, overrides_with = "verbose", help_heading = UNDO)]
        no_verbose: bool,
    }
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;
    use crate::cli::args::Cli;

    fn merged(flags: &str, file: &str) -> Settings {
        let cli = Cli::parse_from(format!("ard-lint shop.test {flags}").split_whitespace());
        cli.lint.settings.merged_with(toml::from_str(file).unwrap())
    }

    #[test]
    fn the_command_line_undoes_a_switch() {
        let is_online = |flags, file| merged(flags, file).options().ok().unwrap().online;
        assert!(is_online("", "online = true"));
        assert!(!is_online("--offline", "online = true"));
        assert!(is_online("--online", "offline = true"));
        assert!(!is_online("", "online = true\noffline = true"));
        assert!(merged("", "no-probe = true").no_probe);
        assert!(!merged("--probe", "no-probe = true").no_probe);
    }

    #[test]
    fn a_map_replaces_only_the_files_map_of_the_same_url() {
        let file = "map = ['a.test=localhost:1', 'b.test=localhost:2']";
        let maps = merged("--map a.test=localhost:3", file).map;
        let ports: Vec<_> = maps.iter().filter_map(|Map(map)| map.local.port()).collect();
        assert_eq!(ports, [2, 3]);
    }
}
