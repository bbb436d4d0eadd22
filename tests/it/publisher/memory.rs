//! The same site with no socket in between, for a lint in this process.

use std::sync::{Arc, Mutex};

use ard_lint::testing::{self, Body, CertificateValidity, Failure, MemoryTransport, TlsFault};
use futures_util::StreamExt;
use http_body_util::BodyExt;
use hyper::body::Body as _;
use hyper::header::HOST;

use super::site::Certificate;
use super::{Request, Shared, Site, State, http};

/// Every name with a route is reachable, whatever its address: the address policy belongs to the real network.
pub fn transport(site: &Site) -> MemoryTransport {
    let state = Arc::new(Mutex::new(State { site: site.clone(), ..State::default() }));
    let site = site.clone();
    MemoryTransport::new(move |request| answer(request, state.clone())).with_dns(move |name, kind| {
        site.records_at(name).into_iter().filter(|record| record.record_type() == kind).collect()
    })
}

fn handshake(site: &Site, host: &str, scheme: &str) -> Result<Option<CertificateValidity>, Failure> {
    let fault = match site.certificate {
        _ if site.records_at(host).is_empty() => return Err(Failure::NoSuchHost(host.into())),
        _ if scheme == "http" => return Ok(None),
        Certificate::Expired => TlsFault::Expired,
        Certificate::WrongName => TlsFault::WrongName,
        Certificate::SelfSigned => TlsFault::Untrusted,
        Certificate::Valid | Certificate::Expiring | Certificate::ShortLived => {
            let (from, until) = site.certificate.dates();
            return Ok(Some(CertificateValidity { from: from.try_into().unwrap(), until: until.try_into().unwrap() }));
        }
    };
    Err(Failure::Tls { host: host.into(), fault })
}

async fn answer(request: testing::Request, state: Shared) -> Result<testing::Reply, Failure> {
    let testing::Request { method, url, mut headers, body, .. } = request;
    let host = url.host_str().unwrap();
    let certificate = handshake(&state.lock().unwrap().site, host, url.scheme())?;
    headers.insert(HOST, url.authority().parse().unwrap());
    let (place, query) = (format!("{host}{}", url.path()), url.query().unwrap_or_default().into());
    let request = Request { method: method.to_string(), place, query, headers, body };
    let (head, body) = http::respond(request, &state).await.into_parts();
    let length = body.size_hint().exact();
    let body = Body::streaming(body.into_data_stream().map(|chunk| Ok(chunk.unwrap())), length);
    Ok(testing::Reply { certificate, ..testing::Reply::new(head.status, head.headers, body) })
}
