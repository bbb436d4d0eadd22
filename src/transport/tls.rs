//! The TLS configuration that all clients share, and the meaning of its errors.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use rustls::client::verify_server_cert_signed_by_trust_anchor;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, RootCertStore};
use rustls_platform_verifier::Verifier;

use super::{SetupError, TlsFault};

/// The period in which a certificate is valid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CertificateValidity {
    pub from: Timestamp,
    pub until: Timestamp,
}

impl CertificateValidity {
    /// rustls names a certificate's dates only in an error, so it is asked about times that lie outside them.
    pub fn of(der: &[u8]) -> Option<Self> {
        let der = CertificateDer::from(der);
        let certificate = ParsedCertificate::try_from(&der).ok()?;
        let bound_seen_from = |seconds: u64| {
            let time = UnixTime::since_unix_epoch(Duration::from_secs(seconds));
            match verify_server_cert_signed_by_trust_anchor(&certificate, &RootCertStore::empty(), &[], time, &[]) {
                Err(rustls::Error::InvalidCertificate(
                    CertificateError::NotValidYetContext { not_before: bound, .. }
                    | CertificateError::ExpiredContext { not_after: bound, .. },
                )) => Timestamp::from_second(bound.as_secs().try_into().ok()?).ok(),
                _ => None,
            }
        };
        Some(Self { from: bound_seen_from(0).unwrap_or(Timestamp::UNIX_EPOCH), until: bound_seen_from(u64::MAX)? })
    }
}

fn read_certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>, SetupError> {
    let unreadable = |cause| SetupError::UnreadableCertificates { path: path.into(), cause };
    let mut certificates = Vec::new();
    for certificate in CertificateDer::pem_file_iter(path).map_err(unreadable)? {
        certificates.push(certificate.map_err(unreadable)?);
    }
    if certificates.is_empty() {
        return Err(SetupError::NoCertificates(path.into()));
    }
    Ok(certificates)
}

/// Makes the configuration. `cacert` replaces the system's roots, as in curl.
pub fn configuration(cacert: Option<&Path>) -> Result<ClientConfig, SetupError> {
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let builder = ClientConfig::builder_with_provider(provider.clone())
        .with_safe_default_protocol_versions()
        .map_err(SetupError::Tls)?;
    let mut roots = RootCertStore::empty();
    if let Some(path) = cacert {
        roots.add_parsable_certificates(read_certificates(path)?);
        return Ok(builder.with_root_certificates(roots).with_no_client_auth());
    }
    // On Linux the platform verifier reads this variable itself.
    let extra_roots = match std::env::var_os("SSL_CERT_FILE") {
        Some(path) if !path.is_empty() && !cfg!(target_os = "linux") => read_certificates(path.as_ref())?,
        _ => Vec::new(),
    };
    let builder = match Verifier::new_with_extra_roots(extra_roots, provider) {
        Ok(verifier) => builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier)),
        // A bare container has no roots, and can still check a development server over HTTP.
        Err(_) => builder.with_root_certificates(roots),
    };
    Ok(builder.with_no_client_auth())
}

pub fn fault(error: &rustls::Error) -> TlsFault {
    use CertificateError::*;
    match error {
        rustls::Error::InvalidCertificate(Expired | ExpiredContext { .. }) => TlsFault::Expired,
        rustls::Error::InvalidCertificate(NotValidYet | NotValidYetContext { .. }) => TlsFault::NotYetValid,
        rustls::Error::InvalidCertificate(NotValidForName | NotValidForNameContext { .. }) => TlsFault::WrongName,
        rustls::Error::InvalidCertificate(UnknownIssuer | BadSignature) => TlsFault::Untrusted,
        // What `openssl req -x509` makes: a self-signed authority used as the server's certificate.
        rustls::Error::InvalidCertificate(Other(cause)) if cause.to_string().contains("CaUsedAsEndEntity") => {
            TlsFault::Untrusted
        }
        other => TlsFault::Other(other.to_string()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_certificate_gives_its_dates() {
        let mut params = rcgen::CertificateParams::new(["shop.test".into()]).unwrap();
        (params.not_before, params.not_after) = (rcgen::date_time_ymd(2026, 1, 2), rcgen::date_time_ymd(2051, 3, 4));
        let certificate = params.self_signed(&rcgen::KeyPair::generate().unwrap()).unwrap();
        let CertificateValidity { from, until } = CertificateValidity::of(certificate.der()).unwrap();
        assert_eq!([from.to_string(), until.to_string()], ["2026-01-02T00:00:00Z", "2051-03-04T00:00:00Z"]);
        assert_eq!(CertificateValidity::of(b"not a certificate"), None);
    }
}
