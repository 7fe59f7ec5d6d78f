//! Models often hand over a source in the Markdown fence in which they would show it.

use std::ops::Range;

/// Where the code is, if all of `source` is one fenced block.
pub fn inside(source: &str) -> Option<Range<usize>> {
    let block = source.trim();
    let mark = block.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let (opening, rest) = block.split_once('\n')?;
    let language = opening.trim_start_matches(mark);
    let fence = &opening[..opening.len() - language.len()];
    if fence.len() < 3 || language.contains(mark) || !rest.ends_with(fence) {
        return None;
    }
    let code = rest.trim_end_matches(mark).trim_end();
    if code.lines().any(|line| line.trim() == fence) {
        return None;
    }
    let start = source.len() - source.trim_start().len() + opening.len() + 1;
    Some(start..start + code.len())
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_one_whole_block_counts() {
        let cases = [
            ("```js\na\nb\n```", Some("a\nb")),
            ("\n  ```\r\na\r\n```\r\n", Some("a")),
            ("~~~~ javascript\na\n~~~~", Some("a")),
            ("````js\n/*\n```\n*/\n````", Some("/*\n```\n*/")),
            ("```js\na```", Some("a")),
            ("```js\na\n```\ntext\n```js\nb\n```", None),
            ("```js\na", None),
            ("`a\nb`", None),
        ];
        for (source, code) in cases {
            assert_eq!(super::inside(source).map(|code| &source[code]), code, "{source}");
        }
    }
}
