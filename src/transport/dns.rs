//! DNS lookups, with "no record" kept apart from "the lookup failed".

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use hickory_resolver::TokioResolver;
use hickory_resolver::config::{LookupIpStrategy, NameServerConfig, ResolverConfig};
use hickory_resolver::net::runtime::TokioRuntimeProvider;
use hickory_resolver::proto::rr::{RData, RecordType};

use super::Failure;

pub struct Resolver(TokioResolver);

impl Resolver {
    pub fn new(server: Option<SocketAddr>) -> Result<Self, String> {
        let with = |servers| {
            TokioResolver::builder_with_config(
                ResolverConfig::from_name_servers(servers),
                TokioRuntimeProvider::default(),
            )
        };
        let mut builder = match server {
            Some(server) => {
                let mut configuration = NameServerConfig::udp_and_tcp(server.ip());
                configuration.connections.iter_mut().for_each(|connection| connection.port = server.port());
                with(vec![configuration])
            }
            // With no configuration, `localhost` and the hosts file still resolve.
            None => TokioResolver::builder_tokio().unwrap_or_else(|_| with(Vec::new())),
        };
        let options = builder.options_mut();
        options.ip_strategy = LookupIpStrategy::Ipv4AndIpv6;
        options.timeout = Duration::from_secs(2);
        options.edns0 = true;
        options.max_active_requests = 4096;
        // A cache would grow with a list of targets, and hide a new record from --wait.
        options.cache_size = 0;
        builder.build().map(Self).map_err(|error| format!("cannot set up DNS: {error}"))
    }

    pub async fn addresses(&self, host: &str) -> Result<Vec<IpAddr>, Failure> {
        // The final dot keeps search domains out, except for a bare name such as a container's.
        let name = if host.contains('.') { format!("{}.", host.trim_end_matches('.')) } else { host.to_owned() };
        match self.0.lookup_ip(name).await {
            Ok(found) => {
                let mut addresses: Vec<IpAddr> = found.iter().collect();
                addresses.sort();
                Ok(addresses)
            }
            Err(error) if error.is_no_records_found() => Err(Failure::NoSuchHost(host.into())),
            Err(error) => Err(Failure::Unreachable(format!("the DNS lookup of {host} failed: {error}"))),
        }
    }

    pub async fn records(&self, name: &str, kind: RecordType) -> Result<Vec<RData>, String> {
        match self.0.lookup(format!("{}.", name.trim_end_matches('.')), kind).await {
            Ok(found) => {
                let records = found.answers().iter().filter(|record| record.record_type() == kind);
                let mut records: Vec<RData> = records.map(|record| record.data.clone()).collect();
                // Servers rotate their answers, and a report must not.
                records.sort();
                Ok(records)
            }
            Err(error) if error.is_no_records_found() => Ok(Vec::new()),
            Err(error) => Err(error.to_string()),
        }
    }
}
