//! Cancels a connection's statement, and waits until the server has taken the request.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpStream, UnixStream};
use tokio_postgres::config::Host;
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres::{CancelToken, Config};
use tokio_postgres_rustls::MakeRustlsConnect;

const DEFAULT_PORT: u16 = 5432;

/// The library does not tell which of several hosts it chose, so each is asked. The others ignore the request's key.
pub async fn cancel(token: CancelToken, config: Arc<Config>, tls: MakeRustlsConnect) {
    let ask = async |(position, host): (usize, &Host)| {
        let port = config.get_ports().get(position).or(config.get_ports().first()).copied().unwrap_or(DEFAULT_PORT);
        match host {
            Host::Tcp(name) => {
                send(&token, TcpStream::connect((name.as_str(), port)).await.ok()?, tls.clone(), name).await
            }
            Host::Unix(folder) => {
                let socket = UnixStream::connect(folder.join(format!(".s.PGSQL.{port}"))).await.ok()?;
                send(&token, socket, tls.clone(), "localhost").await
            }
        }
    };
    futures::future::join_all(config.get_hosts().iter().enumerate().map(ask)).await;
}

async fn send<S>(token: &CancelToken, socket: S, mut tls: MakeRustlsConnect, host: &str) -> Option<()>
where
    S: AsyncRead + AsyncWrite + Unpin + Send + 'static,
{
    let tls = MakeTlsConnect::<ClosedByServer<S>>::make_tls_connect(&mut tls, host).ok()?;
    token.cancel_query_raw(ClosedByServer(socket), tls).await.ok()
}

/// A socket whose shutdown waits for the server to close it, which it does once it has signalled the statement.
/// Closing first would let the cancel hit a later statement, and crashes PgBouncer 1.18.
struct ClosedByServer<S>(S);

impl<S: AsyncRead + Unpin> AsyncRead for ClosedByServer<S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_read(context, buffer)
    }
}

impl<S: AsyncRead + AsyncWrite + Unpin> AsyncWrite for ClosedByServer<S> {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.0).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        loop {
            let mut bytes = [0; 256];
            let mut buffer = ReadBuf::new(&mut bytes);
            ready!(self.as_mut().poll_read(context, &mut buffer))?;
            if buffer.filled().is_empty() {
                return Poll::Ready(Ok(()));
            }
        }
    }
}
