//! A response, whose body is read and unpacked only as fast as it is asked for.

use std::time::Instant;

use hyper::{body::Bytes, ext::ReasonPhrase};
use url::Url;

use super::{
    HttpError, LONGEST_SILENCE, Method, StatusCode,
    header::{self, HeaderMap, HeaderName},
};
use crate::base::{
    compression::{Codec, CodecError, Format, PIECE_BYTES},
    tasks,
};

const MAX_ENCODINGS: usize = 5;

/// Dropping it before the end of its body closes the connection.
pub struct Response {
    pub status: StatusCode,
    pub status_text: String,
    pub headers: HeaderMap,
    /// False where the method or the status rules one out, whatever the headers say.
    pub has_body: bool,
    incoming: reqwest::Response,
    /// The bytes pass through these in order. The last one unpacks nothing.
    stages: Vec<Stage>,
}

#[derive(Default)]
struct Stage {
    format: Option<Format>,
    /// Made when the first byte is there.
    codec: Option<Codec>,
    input: Bytes,
    has_all_input: bool,
}

impl Response {
    pub(super) fn new(mut incoming: reqwest::Response, method: &Method) -> Result<Self, HttpError> {
        let status = incoming.status();
        let status_text = match incoming.extensions().get::<ReasonPhrase>() {
            Some(phrase) => String::from_utf8_lossy(phrase.as_bytes()).into_owned(),
            None => status.canonical_reason().unwrap_or_default().into(),
        };
        let headers = std::mem::take(incoming.headers_mut());
        let has_body = method != Method::HEAD && !matches!(status.as_u16(), 101 | 204 | 205 | 304);
        let formats = encodings(&headers).unwrap_or_default();
        if formats.len() > MAX_ENCODINGS {
            return Err(CodecError::Corrupt(format!("it is packed more than {MAX_ENCODINGS} times")).into());
        }
        let formats = formats.into_iter().rev().map(Some).chain([None]);
        let stages = formats.map(|format| Stage { format, ..Stage::default() }).collect();
        Ok(Self { status, status_text, headers, has_body, incoming, stages })
    }

    pub fn header(&self, name: HeaderName) -> Option<&str> {
        str::from_utf8(self.headers.get(name)?.as_bytes()).ok()
    }

    pub fn is_redirect(&self) -> bool {
        matches!(self.status.as_u16(), 301..=303 | 307 | 308)
    }

    /// Where a redirect from `base` leads.
    pub fn location(&self, base: &Url) -> Result<Url, HttpError> {
        self.header(header::LOCATION).and_then(|location| base.join(location).ok()).ok_or(HttpError::BadRedirect)
    }

    /// The next bytes of the decoded body, at most [`PIECE_BYTES`] and never none.
    pub async fn next_piece(&mut self) -> Result<Option<Bytes>, HttpError> {
        let last = self.stages.len() - 1;
        let mut index = last;
        loop {
            let stage = &mut self.stages[index];
            match stage.step()? {
                Some(piece) if index == last => return Ok(Some(piece)),
                Some(piece) => {
                    index += 1;
                    self.stages[index].input = piece;
                    // A few bytes can unpack for a long time, and must not keep the loop meanwhile.
                    tasks::yield_to_io().await;
                }
                None if stage.has_all_input && index == last => return Ok(None),
                None if stage.has_all_input => {
                    index += 1;
                    self.stages[index].has_all_input = true;
                }
                None if index > 0 => index -= 1,
                None => self.receive().await?,
            }
        }
    }

    /// Roughly the memory that unpacking holds at this moment.
    pub fn held_bytes(&self) -> usize {
        self.stages.iter().map(|stage| stage.input.len() + stage.codec.as_ref().map_or(0, Codec::held_bytes)).sum()
    }

    /// The connection is another task, so even a server that is always ready lets the loop turn.
    async fn receive(&mut self) -> Result<(), HttpError> {
        let arriving = tasks::before(Instant::now() + LONGEST_SILENCE, self.incoming.chunk());
        match arriving.await.ok_or(HttpError::Silence)?? {
            Some(chunk) => self.stages[0].input = chunk,
            None => self.stages[0].has_all_input = true,
        }
        Ok(())
    }
}

impl Stage {
    /// `None` when it has used up its input.
    fn step(&mut self) -> Result<Option<Bytes>, CodecError> {
        let Some(format) = self.format else {
            let piece = self.input.split_to(self.input.len().min(PIECE_BYTES));
            return Ok(if piece.is_empty() { None } else { Some(piece) });
        };
        let codec = match (&mut self.codec, self.input.first()) {
            (Some(codec), _) => codec,
            // An empty body is empty, whatever it is said to be packed with.
            (None, None) => return Ok(None),
            // Some servers leave out zlib's header, whose low bits are always 8.
            (slot, Some(byte)) if format == Format::Deflate && byte & 0xf != 8 => {
                slot.insert(Codec::decompressor(Format::DeflateRaw))
            }
            (slot, Some(_)) => slot.insert(Codec::decompressor(format)),
        };
        let mut rest = &self.input[..];
        let piece = codec.step(&mut rest, self.has_all_input)?;
        // As browsers do, it passes over whatever follows the end of the packed data.
        self.input = if piece.is_some() { self.input.slice_ref(rest) } else { Bytes::new() };
        Ok(piece.map(Bytes::from))
    }
}

/// In the order in which they were applied. `None` if one is unknown, and then the body is left as it is.
fn encodings(headers: &HeaderMap) -> Option<Vec<Format>> {
    let mut formats = Vec::new();
    for value in headers.get_all(header::CONTENT_ENCODING) {
        for name in value.to_str().ok()?.split(',') {
            match name.trim().to_ascii_lowercase().as_str() {
                "gzip" | "x-gzip" => formats.push(Format::Gzip),
                "deflate" => formats.push(Format::Deflate),
                "br" => formats.push(Format::Brotli),
                "identity" | "" => {}
                _ => return None,
            }
        }
    }
    Some(formats)
}
