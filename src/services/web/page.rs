//! One page as `web.fetch` reads it: text of a known type, decoded and cut.

use encoding_rs::{Encoding, UTF_8};
use memchr::memmem;

use super::{Failure, Transfer};
use crate::os::http::{Response, header};

const MAX_BODY_BYTES: usize = 5_000_000;
const MAX_CONTENT_UNITS: usize = 100_000;
/// HTML asks for the declaration within 1,024 bytes, but pages put it later and browsers find it.
const DECLARATION_WITHIN_BYTES: usize = 16 << 10;

pub struct Page {
    pub url: String,
    pub status: u16,
    pub kind: &'static str,
    pub content: String,
    pub truncated: bool,
}

pub async fn read(mut transfer: Transfer) -> Result<Page, Failure> {
    let mut response = transfer.send().await?;
    let content_type = response.header(header::CONTENT_TYPE).unwrap_or_default();
    let Some((kind, named_encoding)) = classify(content_type) else {
        let why = format!("its content type {content_type:?} is not a known text");
        return Err(transfer.failure("WEB_UNSUPPORTED_CONTENT_TYPE", &why));
    };
    let (bytes, is_cut) = read_body(&mut transfer, &mut response).await?;
    let encoding = match named_encoding {
        Some(encoding) => encoding,
        None if kind == "html" => declared_encoding(&bytes).unwrap_or(UTF_8),
        None => UTF_8,
    };
    let text = encoding.decode_with_bom_removal(&bytes).0;
    let fitting = text.chars().scan(0, |units, character| {
        *units += character.len_utf16();
        (*units <= MAX_CONTENT_UNITS).then_some(character)
    });
    let content = String::from_iter(fitting);
    let truncated = is_cut || content.len() < text.len();
    Ok(Page { url: transfer.request.url.into(), status: response.status.as_u16(), kind, content, truncated })
}

/// The body up to the limit, and whether it was cut there.
async fn read_body(transfer: &mut Transfer, response: &mut Response) -> Result<(Vec<u8>, bool), Failure> {
    let length = response.header(header::CONTENT_LENGTH).and_then(|length| length.parse::<u64>().ok());
    if response.has_body && length.is_some_and(|length| length > MAX_BODY_BYTES as u64) {
        return Err(transfer.failure("WEB_FETCH_TOO_LARGE", &format!("its body has more than {MAX_BODY_BYTES} bytes")));
    }
    let mut charge = transfer.fiber().owner.charge(0).map_err(|_| transfer.out_of_memory())?;
    let mut bytes = Vec::new();
    while let Some(piece) = transfer.read(response).await? {
        bytes.extend_from_slice(&piece);
        if !charge.resize(bytes.len()) {
            return Err(transfer.out_of_memory());
        }
        if bytes.len() > MAX_BODY_BYTES {
            bytes.truncate(MAX_BODY_BYTES);
            return Ok((bytes, true));
        }
    }
    Ok((bytes, false))
}

/// The page's kind, and its encoding if the header names one.
fn classify(content_type: &str) -> Option<(&'static str, Option<&'static Encoding>)> {
    let media = super::media_type(content_type)?;
    let kind = match (&*media.type_, &*media.subtype) {
        ("text", "html") | ("application", "xhtml+xml") => "html",
        ("text", _) | ("application", "json" | "xml") => "text",
        (_, subtype) if subtype.ends_with("+json") || subtype.ends_with("+xml") => "text",
        _ => return None,
    };
    match media.get_parameter("charset") {
        Some(label) => Some((kind, Some(Encoding::for_label_no_replacement(label.as_bytes())?))),
        None => Some((kind, None)),
    }
}

/// What a byte order mark says, or else the first `<meta>` outside a comment that names a known charset.
fn declared_encoding(html: &[u8]) -> Option<&'static Encoding> {
    if let Some((encoding, _)) = Encoding::for_bom(html) {
        return Some(encoding);
    }
    let head = html[..html.len().min(DECLARATION_WITHIN_BYTES)].to_ascii_lowercase();
    let mut rest = &head[..];
    loop {
        rest = after(rest, "<")?;
        if rest.starts_with(b"!--") {
            rest = after(rest, "-->")?;
        } else if rest.starts_with(b"meta") {
            let (tag, others) = rest.split_at(memchr::memchr(b'>', rest)?);
            if let Some(encoding) = charset_in(tag) {
                // A page in which the tag could be read this way is not in UTF-16, whatever it says.
                return Some(encoding.output_encoding());
            }
            rest = others;
        }
    }
}

fn charset_in(tag: &[u8]) -> Option<&'static Encoding> {
    let value = after(tag, "charset")?.trim_ascii_start().strip_prefix(b"=")?;
    let mut words = value.split(|byte| byte.is_ascii_whitespace() || b"\"';/".contains(byte));
    Encoding::for_label_no_replacement(words.find(|word| !word.is_empty())?)
}

fn after<'a>(bytes: &'a [u8], marker: &str) -> Option<&'a [u8]> {
    Some(&bytes[memmem::find(bytes, marker.as_bytes())? + marker.len()..])
}
