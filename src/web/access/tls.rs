//! TLS for the door to the network, under a certificate that the store keeps.

use std::error::Error as Cause;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use axum::serve::Listener;
use rcgen::{CertificateParams, DnType, ExtendedKeyUsagePurpose, KeyPair};
use rustls::ServerConfig;
use rustls::pki_types::PrivatePkcs8KeyDer;
use serde::{Deserialize, Serialize};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Semaphore, mpsc};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

use crate::live::{load, save};
use crate::store::Store;
use crate::{Error, ErrorKind, Result};

const HANDSHAKE_TIME: Duration = Duration::from_secs(10);
const HANDSHAKES_AT_ONCE: usize = 64;

pub struct Tls {
    acceptor: TlsAcceptor,
    certificate: Vec<u8>,
}

/// Kept between starts, so that a phone has to accept it only once.
#[derive(Serialize, Deserialize)]
struct Identity {
    address: IpAddr,
    certificate: Vec<u8>,
    key: Vec<u8>,
}

impl Tls {
    pub fn load_or_create(store: &Store, address: IpAddr) -> Result<Self> {
        let path = store.folder().join("lan.key");
        let fault = |cause: Box<dyn Cause>| {
            Error::new(ErrorKind::Config, format!("cannot set up TLS: {cause}"))
                .with_hint(format!("delete {} to get a new certificate", path.display()))
        };
        let identity = match load(&path).filter(|kept: &Identity| kept.address == address) {
            Some(identity) => identity,
            None => {
                let identity = Identity::new(address).map_err(fault)?;
                save(&path, &identity)?;
                identity
            }
        };
        let acceptor = identity.acceptor().map_err(fault)?;
        Ok(Self { acceptor, certificate: identity.certificate })
    }

    /// SHA-256, spelled as browsers show it.
    pub fn fingerprint(&self) -> String {
        let digest = ring::digest::digest(&ring::digest::SHA256, &self.certificate);
        let pairs: Vec<_> = digest.as_ref().iter().map(|byte| format!("{byte:02X}")).collect();
        pairs.join(" ")
    }

    /// Handshakes run side by side, so that a client that stalls in one holds up nobody.
    pub fn listen(self, mut listener: TcpListener) -> TlsListener {
        let (sender, connections) = mpsc::channel(1);
        let address = listener.local_addr().expect("a bound socket has an address");
        let places = Arc::new(Semaphore::new(HANDSHAKES_AT_ONCE));
        tokio::spawn(async move {
            while let Ok(place) = Arc::clone(&places).acquire_owned().await {
                let (stream, peer) = Listener::accept(&mut listener).await;
                let (handshake, sender) = (self.acceptor.accept(stream), sender.clone());
                tokio::spawn(async move {
                    if let Ok(Ok(stream)) = tokio::time::timeout(HANDSHAKE_TIME, handshake).await {
                        _ = sender.send((stream, peer)).await;
                    }
                    drop(place);
                });
            }
        });
        TlsListener { connections, address }
    }
}

impl Identity {
    fn new(address: IpAddr) -> Result<Self, Box<dyn Cause>> {
        let (key, mut params) =
            (KeyPair::generate()?, CertificateParams::new([address.to_string()])?);
        params.distinguished_name.push(DnType::CommonName, "ratchet");
        params.extended_key_usages.push(ExtendedKeyUsagePurpose::ServerAuth);
        let certificate = params.self_signed(&key)?.der().to_vec();
        Ok(Self { address, certificate, key: key.serialize_der() })
    }

    fn acceptor(&self) -> Result<TlsAcceptor, Box<dyn Cause>> {
        let key = PrivatePkcs8KeyDer::from(self.key.clone());
        #[expect(deprecated, reason = "the other provider needs a large C build")]
        let ring = rustls::crypto::ring::default_provider();
        let config = ServerConfig::builder_with_provider(ring.into())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(vec![self.certificate.clone().into()], key.into())?;
        Ok(Arc::new(config).into())
    }
}

pub struct TlsListener {
    connections: mpsc::Receiver<(TlsStream<TcpStream>, SocketAddr)>,
    address: SocketAddr,
}

impl Listener for TlsListener {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, SocketAddr) {
        self.connections.recv().await.expect("the task that accepts runs as long as the server")
    }

    fn local_addr(&self) -> std::io::Result<SocketAddr> {
        Ok(self.address)
    }
}
