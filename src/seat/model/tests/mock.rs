//! An HTTP server that gives scripted replies and keeps the requests.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::Notify;

#[derive(Clone)]
pub struct Reply {
    status: u16,
    headers: String,
    body: String,
    chunk_bytes: usize,
    end: End,
}

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    Clean,
    /// The connection closes in the middle of the body.
    Dropped,
    /// The connection stays open until the client closes it.
    Stalled,
    /// The same, before even the status.
    Mute,
}

impl Reply {
    pub fn ok(body: impl ToString) -> Self {
        Self::status(200, body)
    }

    pub fn status(status: u16, body: impl ToString) -> Self {
        Self { status, headers: String::new(), body: body.to_string(), chunk_bytes: 1 << 16, end: End::Clean }
    }

    pub fn header(self, name: &str, value: &str) -> Self {
        Self { headers: format!("{}{name}: {value}\r\n", self.headers), ..self }
    }

    pub fn in_chunks_of(self, chunk_bytes: usize) -> Self {
        Self { chunk_bytes, ..self }
    }

    pub fn ending(self, end: End) -> Self {
        Self { end, ..self }
    }
}

#[derive(Clone, Debug)]
pub struct Request {
    pub path: String,
    pub headers: HashMap<String, String>,
    pub body: Value,
}

impl Request {
    pub fn asks_for_window(&self) -> bool {
        ["/api/show", "/props"].contains(&self.path.as_str())
    }
}

pub struct Mock {
    pub url: String,
    requests: Mutex<Vec<Request>>,
    /// The last one repeats.
    replies: Vec<Reply>,
    window: Reply,
    /// The client has closed a stalled connection.
    pub hung_up: Notify,
}

impl Mock {
    /// With a window of 8,192 tokens.
    pub async fn start(replies: &[Reply]) -> Arc<Self> {
        let window = json!({
            "default_generation_settings": { "n_ctx": 8192 },
            "model_info": { "general.architecture": "llama", "llama.context_length": 8192 },
        });
        Self::with_window(Reply::ok(window), replies).await
    }

    pub async fn with_window(window: Reply, replies: &[Reply]) -> Arc<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (requests, hung_up) = Default::default();
        let mock = Arc::new(Self { url, requests, replies: replies.into(), window, hung_up });
        let server = Arc::clone(&mock);
        tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                tokio::spawn(Arc::clone(&server).serve(BufReader::new(socket)));
            }
        });
        mock
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    pub fn chats(&self) -> Vec<Request> {
        self.requests().into_iter().filter(|request| !request.asks_for_window()).collect()
    }

    async fn serve(self: Arc<Self>, mut socket: BufReader<TcpStream>) -> std::io::Result<()> {
        let request = read_request(&mut socket).await?;
        let reply = match request.asks_for_window() {
            true => &self.window,
            false => &self.replies[self.chats().len().min(self.replies.len() - 1)],
        };
        self.requests.lock().unwrap().push(request);

        let Reply { status, headers, body, chunk_bytes, end } = reply;
        let mut bytes = format!(
            "HTTP/1.1 {status} X\r\nconnection: close\r\ntransfer-encoding: chunked\r\n{headers}\r\n"
        )
        .into_bytes();
        for chunk in body.as_bytes().chunks(*chunk_bytes) {
            bytes.extend([format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat());
        }
        match end {
            End::Clean => bytes.extend(b"0\r\n\r\n"),
            End::Mute => bytes.clear(),
            End::Dropped | End::Stalled => {}
        }
        socket.write_all(&bytes).await?;
        if matches!(end, End::Stalled | End::Mute) {
            let _ = socket.read_to_end(&mut bytes).await;
            self.hung_up.notify_one();
        }
        Ok(())
    }
}

async fn read_request(socket: &mut BufReader<TcpStream>) -> std::io::Result<Request> {
    let mut head = String::new();
    while socket.read_line(&mut head).await? > 2 {}
    let path = head.split(' ').nth(1).ok_or(std::io::ErrorKind::UnexpectedEof)?.to_owned();
    let headers = head.lines().filter_map(|line| line.split_once(": "));
    let headers: HashMap<_, _> = headers.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
    let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
    socket.read_exact(&mut body).await?;
    Ok(Request { path, headers, body: serde_json::from_slice(&body).unwrap_or_default() })
}

/// A port that is ours while the socket lives, and on which nothing listens.
pub fn closed_port() -> (TcpSocket, String) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    (socket, url)
}
