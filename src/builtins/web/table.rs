//! The grid that `console.table` draws.

use indexmap::IndexMap;

use crate::{
    base::text,
    engine::{JsResult, Realm, Value},
    firewall,
};

const MAX_ROWS: usize = 100;
const MAX_COLUMNS: usize = 30;
const MAX_CELL_CHARACTERS: usize = 200;

/// `wanted` may list the columns.
pub fn draw(data: &Value, wanted: &Value) -> JsResult<String> {
    let mut columns: IndexMap<String, Vec<String>> = IndexMap::new();
    if wanted.is_array() {
        for name in wanted.items()?.take(MAX_COLUMNS) {
            columns.entry(name?.coerce_string()?).or_default();
        }
    }
    let keys = data.keys()?;
    if keys.is_empty() && !data.is_array() {
        return Ok(data.inspect());
    }
    let mut plain_values = Vec::new();
    for (index, key) in keys.iter().take(MAX_ROWS).enumerate() {
        Realm::check_running()?;
        let row = data.get(key)?;
        if !row.is_object() {
            put(&mut plain_values, index, &row);
        }
        for name in row.keys()? {
            if columns.contains_key(&name) || (!wanted.is_array() && columns.len() < MAX_COLUMNS) {
                let value = row.get(&name)?;
                put(columns.entry(name).or_default(), index, &value);
            }
        }
    }
    let mut all = vec![("(index)".into(), Vec::from_iter(keys.iter().take(MAX_ROWS).map(|key| cell(key))))];
    all.extend(columns.into_iter().map(|(name, cells)| (cell(&name), cells)));
    if !plain_values.is_empty() {
        all.push(("Values".into(), plain_values));
    }
    let left_out = keys.len().saturating_sub(MAX_ROWS);
    Ok(if left_out == 0 { grid(&all) } else { format!("{}\n… {left_out} more rows", grid(&all)) })
}

fn put(column: &mut Vec<String>, row: usize, value: &Value) {
    column.resize(row, String::new());
    column.push(cell(&value.inspect()));
}

/// Blanked before it is cut, or half a credential could slip through.
fn cell(text: &str) -> String {
    text::cut(&firewall::redact(text), MAX_CELL_CHARACTERS).replace('\n', " ")
}

/// The first column has a cell in every row.
fn grid(columns: &[(String, Vec<String>)]) -> String {
    let widths = Vec::from_iter(
        columns.iter().map(|(name, cells)| cells.iter().map(|cell| width_of(cell)).fold(width_of(name), usize::max)),
    );
    let rule = |joint| Vec::from_iter(widths.iter().map(|width| "─".repeat(width + 2))).join(joint);
    let line = |row: Option<usize>| {
        let cells = columns.iter().zip(&widths).map(|((name, cells), width)| {
            let text = row.map_or(Some(name), |row| cells.get(row)).map_or("", String::as_str);
            format!(" {text}{} ", " ".repeat(width - width_of(text)))
        });
        format!("│{}│\n", Vec::from_iter(cells).join("│"))
    };
    let rows = String::from_iter((0..columns[0].1.len()).map(|row| line(Some(row))));
    format!("┌{}┐\n{}├{}┤\n{rows}└{}┘", rule("┬"), line(None), rule("┼"), rule("┴"))
}

/// Chinese, Japanese and Korean characters and most emoji take two columns.
fn width_of(text: &str) -> usize {
    let columns = |character: char| match u32::from(character) {
        0x2e80..=0xa4cf | 0xac00..=0xd7a3 | 0xf900..=0xfaff | 0xff01..=0xff60 | 0x1f300..=0x3ffff => 2,
        _ => 1,
    };
    text.chars().map(columns).sum()
}
