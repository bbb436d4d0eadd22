//! DNS lookups, with "no record" kept apart from "the lookup failed".

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use dns_lookup::LookupErrorKind;
use hickory_resolver::TokioResolver;
use hickory_resolver::config::{LookupIpStrategy, NameServerConfig, ResolverConfig};
use hickory_resolver::net::NetError;
use hickory_resolver::net::runtime::TokioRuntimeProvider;
use hickory_resolver::proto::rr::{RData, RecordType};
use tokio::sync::Semaphore;

use super::limiter::{is_descriptor_shortage, lacks_descriptors_now};
use super::{Failure, SetupError, Skip};

const SHORTAGE: Failure = Failure::Skipped(Skip::Descriptors);
/// A server's socket holds about 250 questions. It drops the rest of a burst, and healthy sites would then seem to be down.
/// These two allow 192, since an address takes two. They are apart so that no connection waits for discovery records.
const ADDRESSES_AT_ONCE: usize = 48;
const RECORDS_AT_ONCE: usize = 96;
/// A lookup that is still open after this long gives up its permit, so that dead names hold up no others.
const LONGEST_HOLD: Duration = Duration::from_millis(400);

/// The DNS client that all targets of a run share.
pub struct Resolver {
    client: TokioResolver,
    address_lookups: Semaphore,
    record_lookups: Semaphore,
    /// `--dns-server`. Without it, addresses come from the system, which also knows hosts files and VPNs.
    server: Option<SocketAddr>,
}

impl Resolver {
    pub fn new(server: Option<SocketAddr>) -> Result<Self, SetupError> {
        let builder_for = |servers| {
            TokioResolver::builder_with_config(
                ResolverConfig::from_name_servers(servers),
                TokioRuntimeProvider::default(),
            )
        };
        let mut builder = match server {
            Some(server) => {
                let mut configuration = NameServerConfig::udp_and_tcp(server.ip());
                for connection in &mut configuration.connections {
                    connection.port = server.port();
                }
                builder_for(vec![configuration])
            }
            // A machine with no name server can still check a site in its hosts file.
            None => TokioResolver::builder_tokio().unwrap_or_else(|_| builder_for(Vec::new())),
        };
        let options = builder.options_mut();
        options.ip_strategy = LookupIpStrategy::Ipv4AndIpv6;
        options.timeout = Duration::from_secs(2);
        options.edns0 = true;
        options.max_active_requests = 4096;
        // A cache would grow with a list of targets, and hide a new record from --wait.
        options.cache_size = 0;
        let client = builder.build().map_err(SetupError::Dns)?;
        let address_lookups = Semaphore::new(ADDRESSES_AT_ONCE);
        let record_lookups = Semaphore::new(RECORDS_AT_ONCE);
        Ok(Self { client, address_lookups, record_lookups, server })
    }

    pub async fn addresses(&self, host: &str) -> Result<Vec<IpAddr>, Failure> {
        // RFC 6761 fixes what these two mean, and not every system knows it.
        let mut addresses = match (host.trim_end_matches('.').rsplit('.').next(), self.server) {
            (Some("localhost"), _) => vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()],
            (Some("invalid"), _) => return Err(Failure::NoSuchHost(host.into())),
            (_, Some(_)) => with_permit(&self.address_lookups, self.ask_server(host)).await?,
            (_, None) => with_permit(&self.address_lookups, ask_system(host)).await?,
        };
        addresses.sort();
        addresses.dedup();
        Ok(addresses)
    }

    async fn ask_server(&self, host: &str) -> Result<Vec<IpAddr>, Failure> {
        match self.client.lookup_ip(absolute(host)).await {
            Ok(found) => Ok(found.iter().collect()),
            Err(error) if error.is_no_records_found() => Err(Failure::NoSuchHost(host.into())),
            Err(error) if is_our_shortage(&error) => Err(SHORTAGE),
            Err(error) => Err(lookup_failed(host, &error)),
        }
    }

    pub async fn records(&self, name: &str, kind: RecordType) -> Result<Vec<RData>, Failure> {
        match with_permit(&self.record_lookups, self.client.lookup(absolute(name), kind)).await {
            Ok(found) => {
                let records = found.answers().iter().filter(|record| record.record_type() == kind);
                Ok(records.map(|record| record.data.clone()).collect())
            }
            Err(error) if error.is_no_records_found() => Ok(Vec::new()),
            Err(error) if is_our_shortage(&error) => Err(SHORTAGE),
            Err(error) => Err(Failure::Unreachable(error.to_string())),
        }
    }
}

/// Runs a lookup once it has a permit, and gives the permit back early if the lookup is slow.
async fn with_permit<T>(semaphore: &Semaphore, lookup: impl Future<Output = T>) -> T {
    let mut lookup = Box::pin(lookup);
    let permit = semaphore.acquire().await;
    let prompt = tokio::time::timeout(LONGEST_HOLD, &mut lookup).await;
    drop(permit);
    match prompt {
        Ok(answer) => answer,
        Err(_) => lookup.await,
    }
}

/// The final dot keeps search domains out.
fn absolute(name: &str) -> String {
    format!("{}.", name.trim_end_matches('.'))
}

fn is_our_shortage(error: &NetError) -> bool {
    matches!(error, NetError::Io(cause) if is_descriptor_shortage(cause)) || lacks_descriptors_now()
}

fn lookup_failed(host: &str, cause: &dyn std::fmt::Display) -> Failure {
    Failure::Unreachable(format!("the DNS lookup of {host} failed: {cause}"))
}

async fn ask_system(host: &str) -> Result<Vec<IpAddr>, Failure> {
    let name = host.to_owned();
    let lookup = move || match dns_lookup::lookup_host(&name) {
        Ok(found) => Ok(found.collect()),
        // Without a descriptor, some systems say that there is no such name.
        Err(_) if lacks_descriptors_now() => Err(SHORTAGE),
        Err(error) => Err(match (error.kind(), std::io::Error::from(error)) {
            (LookupErrorKind::NoName | LookupErrorKind::NoData, _) => Failure::NoSuchHost(name),
            (LookupErrorKind::Again, _) => lookup_failed(&name, &"the name server gave an error, or no answer"),
            (_, cause) if is_descriptor_shortage(&cause) => SHORTAGE,
            (_, cause) => lookup_failed(&name, &cause),
        }),
    };
    tokio::task::spawn_blocking(lookup).await.unwrap_or_else(|cause| Err(lookup_failed(host, &cause)))
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn lookups_take_turns_and_a_dead_one_gives_up_its_place() {
        let semaphore = Semaphore::new(2);
        let open = Cell::new(0);
        let most = Cell::new(0);
        let prompt = || async {
            open.set(open.get() + 1);
            most.set(most.get().max(open.get()));
            tokio::task::yield_now().await;
            open.set(open.get() - 1);
        };
        let dead =
            futures_util::future::join_all((0..2).map(|_| with_permit(&semaphore, std::future::pending::<()>())));
        let living = futures_util::future::join_all((0..10).map(|_| with_permit(&semaphore, prompt())));
        tokio::select! {
            biased;
            _ = dead => unreachable!(),
            answers = living => assert_eq!(answers.len(), 10),
        }
        assert!((1..=2).contains(&most.get()));
    }
}
