//! Turns the merged settings into what the engine takes.

use std::path::PathBuf;
use std::sync::Arc;

use super::Settings;
use crate::cli::headers::Headers;
use crate::cli::values::{Count, DnsServer, Domain, Map, Moment, PublicAddress, Route, Size, TimeSpan};
use crate::cli::{CommandError, credentials, tell};
use crate::collect::token::form_encode;
use crate::engine::repair::AllowedFixes;
use crate::limits::Limits;
use crate::named::Named;
use crate::options::Options;
use crate::secrets::Secrets;
use crate::transport::{NetworkOptions, Tracer};

impl Settings {
    pub fn options(&self) -> Result<Options, CommandError> {
        let limits = self.limits()?;
        for folder in [&self.source, &self.expect] {
            if let Some(folder) = folder
                && !folder.is_dir()
            {
                return Err(format!("{}: no such directory", folder.display()).into());
            }
        }
        let headers = Headers::gather(&self.header)?;
        let client_credentials = credentials::gather(&self.client_credentials)?;
        let mut secrets = headers.secrets();
        for credentials in &client_credentials {
            secrets.extend([credentials.client_secret.clone(), form_encode(&credentials.client_secret)]);
        }
        let default = Options::default();
        Ok(Options {
            specs: chosen_or(&self.spec, default.specs),
            clients: chosen_or(&self.client, default.clients),
            public_address: self.public_address.clone().map(|PublicAddress(url)| url),
            publishers: self.publisher.iter().map(|Domain(name)| name.clone()).collect(),
            host: self.host.unwrap_or(default.host),
            require_checked: self.require_checked,
            online: self.online && !self.offline,
            probe: !self.no_probe,
            expect: self.expect.clone(),
            at: self.at.as_ref().map(|Moment(time)| *time),
            limits,
            client_credentials,
            register: self.register,
            network: self.network(headers, &secrets),
            secrets,
            ..default
        })
    }

    fn limits(&self) -> Result<Limits, CommandError> {
        let default = Limits::default();
        let limits = Limits {
            timeout: self.timeout.as_ref().map_or(default.timeout, |TimeSpan(time)| *time),
            deadline: self.deadline.as_ref().map_or(default.deadline, |TimeSpan(time)| *time),
            max_size: self.max_size.as_ref().map_or(default.max_size, |Size(bytes)| *bytes),
            max_requests: self.max_requests.as_ref().map_or(default.max_requests, |Count(count)| *count),
        };
        if limits.timeout.is_zero() || limits.deadline.is_zero() {
            return Err("--timeout and --deadline must be more than zero".into());
        }
        Ok(limits)
    }

    fn network(&self, headers: Headers, secrets: &[String]) -> NetworkOptions {
        NetworkOptions {
            tracer: if self.verbose { Some(tracer(secrets)) } else { None },
            headers: headers.for_target,
            origin_headers: headers.by_origin,
            distrusts_public_address: self.has_found_address,
            tokens: Vec::new(),
            maps: self.map.iter().map(|Map(mapping)| mapping.clone()).collect(),
            user_agent: self.user_agent.clone(),
            cacert: self.cacert.clone(),
            dns_server: self.dns_server.as_ref().map(|DnsServer(address)| *address),
            connect_to: self.connect_to.iter().map(|Route(route)| route.clone()).collect(),
            allow_private: self.allow_private,
        }
    }

    pub fn allowed_fixes(&self) -> AllowedFixes {
        if self.unsafe_fixes { AllowedFixes::All } else { AllowedFixes::Safe }
    }

    /// A run that writes a baseline records every finding, so it reads none.
    pub fn baseline_to_read(&self) -> Option<&PathBuf> {
        if self.write_baseline.is_some() { None } else { self.baseline.as_ref() }
    }
}

/// Gives each chosen value once, in the order in which the values are declared.
fn chosen_or<T: Named + PartialEq>(chosen: &[T], default: Vec<T>) -> Vec<T> {
    let chosen = if chosen.is_empty() { default.as_slice() } else { chosen };
    T::ALL.iter().copied().filter(|value| chosen.contains(value)).collect()
}

fn tracer(secrets: &[String]) -> Tracer {
    let secrets = Secrets::new(secrets.iter().map(String::as_str));
    Arc::new(move |line| tell(&secrets.mask(line)))
}
