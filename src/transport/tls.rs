//! The TLS configuration that all clients share, and the meaning of its errors.

use std::path::Path;
use std::sync::Arc;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{CertificateError, ClientConfig, RootCertStore};
use rustls_platform_verifier::Verifier;

use super::TlsFault;

fn read_certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>, String> {
    let invalid = |cause: &dyn std::fmt::Display| format!("cannot read certificates from {}: {cause}", path.display());
    let certificates = CertificateDer::pem_file_iter(path)
        .and_then(Iterator::collect::<Result<Vec<_>, _>>)
        .map_err(|error| invalid(&error))?;
    if certificates.is_empty() { Err(invalid(&"it holds none in PEM form")) } else { Ok(certificates) }
}

/// `cacert` replaces the system's roots, as in curl.
pub fn configuration(cacert: Option<&Path>) -> Result<ClientConfig, String> {
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let builder = ClientConfig::builder_with_provider(provider.clone())
        .with_safe_default_protocol_versions()
        .map_err(|error| error.to_string())?;
    let mut roots = RootCertStore::empty();
    if let Some(path) = cacert {
        roots.add_parsable_certificates(read_certificates(path)?);
        return Ok(builder.with_root_certificates(roots).with_no_client_auth());
    }
    // On Linux the platform verifier reads this variable itself.
    let variable = std::env::var_os("SSL_CERT_FILE").filter(|path| !path.is_empty() && !cfg!(target_os = "linux"));
    let extra = variable.map(|path| read_certificates(path.as_ref())).transpose()?.unwrap_or_default();
    Ok(match Verifier::new_with_extra_roots(extra, provider) {
        Ok(verifier) => builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier)),
        // A bare container has no roots, and can still check a development server over HTTP.
        Err(_) => builder.with_root_certificates(roots),
    }
    .with_no_client_auth())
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
