//! The limits on concurrency that all targets of a run share.

use std::collections::HashMap;
use std::io;
use std::net::{Ipv4Addr, UdpSocket};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

pub const REQUESTS_PER_HOST: usize = 16;

/// These are kept for files, the runtime, open event streams, and sockets that are still closing.
const RESERVED_DESCRIPTORS: usize = 48;
const MOST_DESCRIPTORS: usize = 16_384;
/// A connection may be tried over IPv4 and IPv6 at once.
const DESCRIPTORS_PER_REQUEST: usize = 2;
const FEW_IDLE_CONNECTIONS: usize = 4;

/// Limits the requests in flight to each host, and the file descriptors that the whole process uses.
pub struct Limiter {
    hosts: Mutex<HashMap<String, Weak<Semaphore>>>,
    /// Half of the descriptors are for requests in flight, and half for connections kept open between requests.
    share: usize,
    in_flight: Arc<Semaphore>,
    idle: Arc<Semaphore>,
}

/// A share of one limit, which is given back when it is dropped.
pub struct Permit(OwnedSemaphorePermit);

impl Permit {
    pub fn count(&self) -> usize {
        self.0.num_permits()
    }
}

async fn acquire(semaphore: Arc<Semaphore>, count: usize) -> Permit {
    Permit(semaphore.acquire_many_owned(count as u32).await.expect("the semaphore is never closed"))
}

impl Limiter {
    pub fn within_process_limit() -> Self {
        #[cfg(unix)]
        let limit = rlimit::Resource::NOFILE.get_soft().ok().and_then(|limit| usize::try_from(limit).ok());
        #[cfg(not(unix))]
        let limit = None;
        Self::new(limit.unwrap_or(MOST_DESCRIPTORS))
    }

    fn new(descriptors: usize) -> Self {
        let spare = descriptors.min(MOST_DESCRIPTORS).saturating_sub(RESERVED_DESCRIPTORS);
        let share = (spare / 2).max(DESCRIPTORS_PER_REQUEST);
        let semaphore = || Arc::new(Semaphore::new(share));
        Self { hosts: Mutex::default(), share, in_flight: semaphore(), idle: semaphore() }
    }

    /// Waits until one more request may go to this host. First come, first served.
    pub async fn request(&self, host: &str) -> [Permit; 2] {
        let host_permit = acquire(self.host(host), 1).await;
        [host_permit, self.descriptors(DESCRIPTORS_PER_REQUEST).await]
    }

    /// Waits for this many descriptors, or for as many as there are.
    pub async fn descriptors(&self, wanted: usize) -> Permit {
        acquire(self.in_flight.clone(), wanted.min(self.share)).await
    }

    /// How many connections to one origin may stay open: fewer as descriptors run low, down to none.
    pub(super) fn idle_connections(&self) -> Option<Permit> {
        let is_ample = self.idle.available_permits() > self.share / 2;
        let wanted = if is_ample { REQUESTS_PER_HOST } else { FEW_IDLE_CONNECTIONS };
        self.idle.clone().try_acquire_many_owned(wanted.min(self.share) as u32).ok().map(Permit)
    }

    fn host(&self, host: &str) -> Arc<Semaphore> {
        let mut hosts = self.hosts.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(busy) = hosts.get(host).and_then(Weak::upgrade) {
            return busy;
        }
        // Idle hosts are forgotten only when the map would otherwise grow.
        if hosts.len() == hosts.capacity() {
            hosts.retain(|_, semaphore| semaphore.strong_count() > 0);
        }
        let fresh = Arc::new(Semaphore::new(REQUESTS_PER_HOST));
        hosts.insert(host.into(), Arc::downgrade(&fresh));
        fresh
    }
}

/// Whether an error says that this process, or the machine, has no descriptor left.
pub fn is_descriptor_shortage(error: &io::Error) -> bool {
    // ENFILE and EMFILE; on Windows, ERROR_TOO_MANY_OPEN_FILES and WSAEMFILE.
    let codes = if cfg!(windows) { [4, 10024] } else { [23, 24] };
    error.raw_os_error().is_some_and(|code| codes.contains(&code))
}

/// Resolvers hide the cause of a failure, so this tries whether sockets can be had.
pub fn lacks_descriptors_now() -> bool {
    let sockets = [(); 2].map(|()| UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)));
    sockets.iter().any(|socket| socket.as_ref().is_err_and(is_descriptor_shortage))
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn requests_and_idle_connections_together_stay_under_the_limit() {
        for limit in [64, 200, 1024] {
            let limiter = Limiter::new(limit);
            let requests: Vec<_> = (0..).map_while(|n| limiter.request(&format!("h{n}")).now_or_never()).collect();
            let idle: Vec<Permit> = std::iter::from_fn(|| limiter.idle_connections()).collect();
            let used = requests.len() * DESCRIPTORS_PER_REQUEST + idle.iter().map(Permit::count).sum::<usize>();
            assert!(!requests.is_empty() && used <= limit - RESERVED_DESCRIPTORS, "{used} of {limit}");
        }
    }

    #[test]
    fn a_busy_host_holds_up_no_other() {
        let limiter = Limiter::new(1024);
        let places: Vec<_> = std::iter::from_fn(|| limiter.request("busy.test").now_or_never()).collect();
        assert_eq!(places.len(), REQUESTS_PER_HOST);
        assert!(limiter.request("other.test").now_or_never().is_some());
    }
}
