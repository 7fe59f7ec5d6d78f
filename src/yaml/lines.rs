//! Lines that end in LF, CRLF or CR. Places are byte offsets.

pub const BREAKS: [char; 2] = ['\n', '\r'];

/// The line end that new lines of `text` get.
pub fn newline_of(text: &str) -> &'static str {
    if text.contains("\r\n") {
        "\r\n"
    } else if text.contains('\r') && !text.contains('\n') {
        "\r"
    } else {
        "\n"
    }
}

pub fn with_newline(text: &str, newline: &str) -> String {
    text.replace("\r\n", "\n").replace(BREAKS, newline)
}

/// Where the line of `at` begins.
pub fn start(text: &str, at: usize) -> usize {
    memchr::memrchr2(b'\n', b'\r', &text.as_bytes()[..at]).map_or(0, |end| end + 1)
}

/// Where the line after that of `at` begins.
pub fn next(text: &str, at: usize) -> usize {
    match memchr::memchr2(b'\n', b'\r', &text.as_bytes()[at..]) {
        Some(length) if text[at + length..].starts_with("\r\n") => at + length + 2,
        Some(length) => at + length + 1,
        None => text.len(),
    }
}

/// The spaces at the start of the line of `at`.
pub fn indent(text: &str, at: usize) -> usize {
    text[start(text, at)..].bytes().take_while(|&byte| byte == b' ').count()
}

/// The indentation of the block entry whose key is at `key`. The dash of a list item before it counts.
pub fn key_indent(text: &str, key: usize) -> usize {
    text[start(text, key)..key].bytes().take_while(|byte| matches!(byte, b' ' | b'-')).count()
}

/// The end of the line of `at`, and of the comments that follow and are indented more than `outer`.
pub fn end_with_comments(text: &str, at: usize, outer: usize) -> usize {
    let mut end = next(text, at);
    while indent(text, end) > outer && text[end + indent(text, end)..].starts_with('#') {
        end = next(text, end);
    }
    end
}
