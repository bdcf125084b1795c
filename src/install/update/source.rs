//! Where releases are kept: a URL or a folder.

use std::fs::File;
use std::io::Read;
use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use ureq::http::Uri;
use ureq::tls::TlsConfig;
use ureq::{Agent, Proxy};

use crate::{Error, ErrorKind, Result, environment};

const STALL_TIMEOUT: Duration = Duration::from_secs(30);

pub enum Source {
    Url(String, Agent),
    Folder(PathBuf),
}

impl Source {
    pub fn parse(location: &str) -> Result<Self> {
        let location = location.trim().trim_end_matches("latest.json");
        let location = location.strip_prefix("file://").unwrap_or(location);
        if !location.contains("://") {
            return Ok(Self::Folder(environment::absolute(location.into())?));
        }
        let uri: Uri = location
            .parse()
            .map_err(|error| Error::usage(format!("{location} is not a URL: {error}")))?;
        let host = uri.host().unwrap_or("").trim_matches(['[', ']']);
        let is_local = host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
        // The checksums come the same way as the tarballs, so the way itself must be safe.
        if uri.scheme_str() != Some("https") && !is_local {
            return Err(Error::usage(format!("{location} could be tampered with on the way"))
                .with_hint("use https, or a folder"));
        }
        #[expect(deprecated, reason = "the other provider needs a large C build")]
        let ring = Arc::new(rustls::crypto::ring::default_provider());
        let config = Agent::config_builder()
            .tls_config(TlsConfig::builder().unversioned_rustls_crypto_provider(ring).build())
            .https_only(!is_local)
            .proxy(Proxy::try_from_env().filter(|_| !is_local))
            .timeout_connect(Some(STALL_TIMEOUT))
            .timeout_per_read(Some(STALL_TIMEOUT));
        Ok(Self::Url(location.trim_end_matches('/').to_owned(), config.build().new_agent()))
    }

    /// The whole of a file below the location.
    pub fn fetch(&self, path: &str, max_bytes: u64) -> Result<Vec<u8>> {
        let place = match self {
            Self::Url(base, _) => format!("{base}/{path}"),
            Self::Folder(folder) => folder.join(path).display().to_string(),
        };
        let failed =
            |cause: String| Error::new(ErrorKind::Io, format!("cannot fetch {place}: {cause}"));
        if path.split('/').any(|step| matches!(step, "" | "..")) {
            return Err(failed("it lies outside the release location".into()));
        }
        let reader: Box<dyn Read> = match self {
            Self::Url(_, agent) => {
                let response =
                    agent.get(&place).call().map_err(|error| failed(error.to_string()))?;
                Box::new(response.into_body().into_reader())
            }
            Self::Folder(_) => {
                Box::new(File::open(&place).map_err(|error| failed(error.to_string()))?)
            }
        };
        let mut bytes = Vec::new();
        match reader.take(max_bytes + 1).read_to_end(&mut bytes) {
            Err(error) => {
                Err(failed(format!("it broke off after {} bytes ({error})", bytes.len())))
            }
            Ok(read) if read as u64 > max_bytes => {
                Err(failed(format!("it is above {max_bytes} bytes")))
            }
            Ok(_) => Ok(bytes),
        }
    }
}
