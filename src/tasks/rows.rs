//! Files of JSON rows, read as people save them, with errors that name the line and the field.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

use flate2::bufread::MultiGzDecoder;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::limits::{ROW_BYTES, ROWS_FILE_BYTES};
use crate::problem::{Attempt, Problem, Result};
use crate::text;

const GZIP_START: &[u8] = b"\x1f\x8b";

pub struct JsonRow {
    /// Where the row is, such as "tasks.jsonl, line 3".
    pub place: String,
    /// The values, by their names in lower case.
    fields: Map<String, Value>,
}

/// Adds `row` to a file that is open to read and append. A last line that a kill or an editor left open is
/// ended first.
pub fn append(mut file: &File, row: &Value) -> io::Result<()> {
    let mut last = [b'\n'];
    file.read_at(&mut last, file.metadata()?.len().saturating_sub(1))?;
    let closing = if last == [b'\n'] { "" } else { "\n" };
    file.write_all(format!("{closing}{row}\n").as_bytes())
}

/// Reads JSON Lines, objects that span several lines, or one array of objects, gzipped or not.
pub fn read(path: &Path) -> Result<Vec<JsonRow>> {
    let name = path.display();
    let too_large = |size: String| {
        Problem::new(format!("{name} is larger than {} MiB{size}", ROWS_FILE_BYTES >> 20)).hint("split it")
    };
    let file = File::open(path).cannot(|| format!("read {name}"))?;
    let size = file.metadata().cannot(|| format!("read {name}"))?.len();
    if size > ROWS_FILE_BYTES as u64 {
        return Err(too_large(format!(": it has {} MiB", size.div_ceil(1 << 20))));
    }
    let mut file = BufReader::new(file);
    let is_packed = file.fill_buf().cannot(|| format!("read {name}"))?.starts_with(GZIP_START);
    let (content, verb): (Box<dyn Read>, _) =
        if is_packed { (Box::new(MultiGzDecoder::new(file)), "unpack") } else { (Box::new(file), "read") };
    // A pipe, or what is packed, has no size until it is read.
    let mut bytes = Vec::new();
    content.take(ROWS_FILE_BYTES as u64 + 1).read_to_end(&mut bytes).cannot(|| format!("{verb} {name}"))?;
    if bytes.len() > ROWS_FILE_BYTES {
        return Err(too_large(String::new()));
    }
    parse(&text::decode(&bytes), &name.to_string())
}

fn parse(text: &str, name: &str) -> Result<Vec<JsonRow>> {
    let is_array = text.trim_start().starts_with('[');
    let is_gap = |c: char| c.is_whitespace() || c == '\u{feff}' || is_array && "[,]".contains(c);
    let mut rows = Vec::new();
    let mut rest = text;
    let mut line = 1;
    loop {
        let start = rest.trim_start_matches(is_gap);
        line += rest[..rest.len() - start.len()].matches('\n').count();
        let place = format!("{name}, line {line}");
        let mut values =
            serde_json::Deserializer::from_str(&start[..start.floor_char_boundary(ROW_BYTES)]).into_iter();
        let Some(value) = values.next() else { return Ok(rows) };
        let value = value.map_err(|error: serde_json::Error| {
            let why = match error.is_eof() && start.len() > ROW_BYTES {
                true => format!("the row is longer than {} MiB", ROW_BYTES >> 20),
                false => format!(
                    "the row is not JSON: {}",
                    error.to_string().split(" at line").next().unwrap_or_default()
                ),
            };
            Problem::new(format!("{place}: {why}")).hint("give one JSON object a line")
        })?;
        rows.push(JsonRow::new(value, place)?);
        let (own, after) = start.split_at(values.byte_offset());
        rest = after;
        line += own.matches('\n').count();
    }
}

impl JsonRow {
    pub fn new(value: Value, place: String) -> Result<Self> {
        let Value::Object(object) = value else {
            return Err(Problem::new(format!("{place}: the row is not an object"))
                .hint("give one JSON object a line"));
        };
        let given = object.into_iter().filter(|(_, value)| !value.is_null());
        Ok(Self { place, fields: given.map(|(key, value)| (key.trim().to_lowercase(), value)).collect() })
    }

    pub fn has(&self, field: &str) -> bool {
        self.fields.contains_key(field)
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.fields.keys()
    }

    /// `wrong` completes "`field` …".
    pub fn mistake(&self, field: &str, wrong: &str) -> Problem {
        Problem::new(format!("{}: `{field}` {wrong}", self.place)).hint("mend that row, or leave it out")
    }

    pub fn text(&self, field: &str) -> Result<String> {
        self.optional(field)?.ok_or_else(|| self.mistake(field, "is missing"))
    }

    /// A number counts as its digits.
    pub fn optional(&self, field: &str) -> Result<Option<String>> {
        match self.fields.get(field) {
            None => Ok(None),
            Some(Value::String(text)) => Ok(Some(text.clone())),
            Some(Value::Number(number)) => Ok(Some(number.to_string())),
            Some(_) => Err(self.mistake(field, "must be text")),
        }
    }

    /// `wrong` says what the field has to be, as for `mistake`.
    pub fn value<T: DeserializeOwned>(&self, field: &str, wrong: &str) -> Result<Option<T>> {
        self.fields.get(field).map(T::deserialize).transpose().map_err(|_| self.mistake(field, wrong))
    }

    /// A missing list is empty. SWE-bench keeps its lists as JSON in a string.
    pub fn list(&self, field: &str) -> Result<Vec<String>> {
        let list = match self.fields.get(field) {
            None => return Ok(Vec::new()),
            Some(Value::String(text)) => serde_json::from_str(text),
            Some(value) => serde_json::from_value(value.clone()),
        };
        list.map_err(|_| self.mistake(field, "must be a list of texts"))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn places(text: &str) -> Vec<(String, String)> {
        parse(text, "f").unwrap().iter().map(|row| (row.place.clone(), row.text("id").unwrap())).collect()
    }

    #[test]
    fn lines_and_arrays_give_the_line_on_which_each_row_starts() {
        let expected = [("f, line 2".to_owned(), "1".to_owned()), ("f, line 5".into(), "b".into())];
        assert_eq!(places("\r\n{\"ID\":\r\n1}\r\n\r\n{\"id\": \"b\"}"), expected);
        assert_eq!(places("[\n{\"id\":\n1},\n\n{\"id\": \"b\"}\n]\n"), expected);
        assert!(
            parse("{}\n{\"id\": }\n", "f").err().unwrap().cause.starts_with("f, line 2: the row is not JSON")
        );
    }

    #[test]
    fn a_huge_file_is_refused_by_its_size() {
        let file = tempfile::NamedTempFile::new().unwrap();
        file.as_file().set_len(5 << 30).unwrap();
        assert!(read(file.path()).err().unwrap().cause.ends_with("larger than 1024 MiB: it has 5120 MiB"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), cases: 256, ..Default::default() })]

        #[test]
        fn any_text_gives_rows_or_an_error_with_a_line(text in r#"(\{"id": ?[0-9]\}|[\[\]{},:"\\\n é]){0,12}"#) {
            match parse(&text, "f") {
                Ok(rows) => prop_assert!(rows.len() <= text.matches('{').count(), "too many rows"),
                Err(problem) => prop_assert!(problem.cause.starts_with("f, line ")),
            }
        }
    }
}
