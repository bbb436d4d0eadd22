//! Makes requests that start together wait for one TLS handshake, to see whether they can share its connection.
//!
//! Otherwise each opens its own, and over HTTP/2 all but one are thrown away. Handshakes are much of what a list of
//! sites costs. A server that has only HTTP/1.1 is reached one handshake later, so a single site is not checked this way.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hyper_util::client::legacy::connect::Connection;
use tokio::sync::Mutex;
use tower::util::BoxCloneSyncService;
use tower::{BoxError, Service, ServiceExt};

/// This is ample time for the pool to hand a shared connection to the requests that wait for one.
const HANDOVER_TIME: Duration = Duration::from_secs(1);

/// What the latest attempt to connect to the origin gave.
#[derive(Clone, Copy)]
enum LastAttempt {
    NotMade,
    /// An HTTP/2 connection was opened at this time.
    Shared(Instant),
    /// The attempt failed, or the server has only HTTP/1.1.
    NotShared,
}

/// Wraps the connector of one origin's client.
pub fn share<S, Uri>(connector: S) -> BoxCloneSyncService<Uri, S::Response, BoxError>
where
    S: Service<Uri, Response: Connection + Send, Error = BoxError, Future: Send> + Clone + Send + Sync + 'static,
    Uri: Send + 'static,
{
    let last_attempt = Arc::new(Mutex::new(LastAttempt::NotMade));
    let service = tower::service_fn(move |uri| connect(connector.clone().oneshot(uri), last_attempt.clone()));
    BoxCloneSyncService::new(service)
}

async fn connect<C: Connection>(
    dial: impl Future<Output = Result<C, BoxError>>,
    last_attempt: Arc<Mutex<LastAttempt>>,
) -> Result<C, BoxError> {
    let asked_at = Instant::now();
    // The lock is held while dialling, which is what makes the others wait.
    let mut last = last_attempt.lock().await;
    match *last {
        LastAttempt::NotShared => {
            drop(last);
            dial.await
        }
        LastAttempt::Shared(opened_at) if opened_at >= asked_at => {
            drop(last);
            // The client takes whichever comes first: this attempt, or the new connection from its pool. If the pool
            // gives none in time, the request counts as dropped, and is retried.
            tokio::time::sleep(HANDOVER_TIME).await;
            Err(io::Error::from(io::ErrorKind::ConnectionReset).into())
        }
        LastAttempt::NotMade | LastAttempt::Shared(_) => {
            let outcome = dial.await;
            let is_shared = outcome.as_ref().is_ok_and(|connection| connection.connected().is_negotiated_h2());
            *last = if is_shared { LastAttempt::Shared(Instant::now()) } else { LastAttempt::NotShared };
            outcome
        }
    }
}
