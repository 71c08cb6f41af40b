//! TLS as the URL's `sslmode` and `sslrootcert` ask for it, with the meaning that they have for `psql`.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{WebPkiSupportedAlgorithms, ring, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use sluice_seams::Fault;
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;
use url::Url;

pub struct Tls {
    mode: SslMode,
    verify: bool,
    root_file: Option<PathBuf>,
    /// Built on first use, as loading the system's certificates would slow the start.
    connector: OnceLock<Result<MakeRustlsConnect, Fault>>,
}

impl Tls {
    /// Removes the TLS options from `url`, since the client library knows only some of them.
    pub fn take_from(url: &mut Url, base: &Path) -> Result<Self, Fault> {
        let option = |name| url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned());
        let (mode, root_file) = (option("sslmode"), option("sslrootcert"));
        let (mode, verify) = match mode.as_deref().unwrap_or("prefer") {
            "disable" => (SslMode::Disable, false),
            "allow" | "prefer" => (SslMode::Prefer, root_file.is_some()),
            "require" => (SslMode::Require, root_file.is_some()),
            "verify-ca" | "verify-full" => (SslMode::Require, true),
            _ => {
                return Err(Fault::BadUrl { reason: "sslmode must be disable, prefer, require or verify-full".into() });
            }
        };
        let is_other = |pair: &&str| !pair.starts_with("sslmode=") && !pair.starts_with("sslrootcert=");
        let others = url.query().unwrap_or_default().split('&').filter(is_other).collect::<Vec<_>>().join("&");
        url.set_query(Some(others.as_str()).filter(|others| !others.is_empty()));
        let root_file = root_file.filter(|file| file != "system").map(|file| base.join(file));
        Ok(Self { mode, verify, root_file, connector: OnceLock::new() })
    }

    pub fn mode(&self) -> SslMode {
        self.mode
    }

    pub fn connector(&self) -> Result<MakeRustlsConnect, Fault> {
        self.connector.get_or_init(|| self.client_config().map(MakeRustlsConnect::new)).clone()
    }

    fn client_config(&self) -> Result<ClientConfig, Fault> {
        #[allow(deprecated, reason = "the other provider needs a C toolchain with CMake, and minutes to build")]
        let provider = Arc::new(ring::default_provider());
        let unverified = Arc::new(AnyCertificate(provider.signature_verification_algorithms));
        let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let builder = builder.map_err(Fault::internal)?;
        if !self.verify {
            return Ok(builder.dangerous().with_custom_certificate_verifier(unverified).with_no_client_auth());
        }
        let certificates = match &self.root_file {
            Some(file) => CertificateDer::pem_file_iter(file)
                .and_then(Iterator::collect)
                .map_err(|error| Fault::BadUrl { reason: format!("sslrootcert cannot be read: {error}") })?,
            None => rustls_native_certs::load_native_certs().certs,
        };
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(certificates);
        Ok(builder.with_root_certificates(roots).with_no_client_auth())
    }
}

/// Encrypts without asking who the server is, which is all that `prefer` and `require` promise.
#[derive(Debug)]
struct AnyCertificate(WebPkiSupportedAlgorithms);

impl ServerCertVerifier for AnyCertificate {
    fn verify_server_cert(
        &self,
        _: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.0)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.0)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.supported_schemes()
    }
}
