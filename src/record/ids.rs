//! The names of seats, candidates and attacks, and the places in the matrix that they make.

use std::fmt::{self, Display};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A seat's letter: `A`, `B`, … for debaters and `J` for a judge of its own.
pub type SeatId = char;

/// The author of what comes from `--patch` and `--attack`.
pub const PATCH_FILE_AUTHOR: SeatId = 'P';
/// The author of the differences that rdebate finds by itself.
pub const DIFFERENCE_AUTHOR: SeatId = 'R';
/// The author of what the user enters at the screen.
pub const USER: SeatId = 'U';

/// A candidate is named by its author's letter and a count, as in `A1` and `B2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct CandidateId {
    pub author: SeatId,
    pub number: usize,
}

/// Attacks are numbered through a debate, as `T1`, `T2`, …
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct AttackId(pub usize);

/// The error of a text that is not written as that kind of id.
#[derive(Debug, PartialEq)]
pub struct NotAnId;

/// What a note, a flag or a veto is about.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Target {
    Attack(AttackId),
    Candidate(CandidateId),
    /// One of the user's tests, as a seat has named it.
    Test(String),
}

/// The code that a trial is held on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Row {
    Snapshot,
    Candidate(CandidateId),
    /// In a review, the snapshot without the change.
    BeforeChange,
}

/// The tests that a trial runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Column {
    YourTests,
    Attack(AttackId),
}

/// A place in the matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Cell {
    pub row: Row,
    pub column: Column,
}

impl Cell {
    pub const BASELINE: Self = Self { row: Row::Snapshot, column: Column::YourTests };

    pub fn new(row: impl Into<Row>, column: impl Into<Column>) -> Self {
        Self { row: row.into(), column: column.into() }
    }
}

impl Target {
    /// What a seat or the user means by `name`.
    pub fn named(name: &str) -> Self {
        let id = name.trim();
        id.parse()
            .map(Self::Attack)
            .or(id.parse().map(Self::Candidate))
            .unwrap_or_else(|_| Self::Test(name.into()))
    }
}

impl Row {
    pub fn candidate(self) -> Option<CandidateId> {
        if let Self::Candidate(id) = self { Some(id) } else { None }
    }
}

impl Column {
    pub fn attack(self) -> Option<AttackId> {
        if let Self::Attack(id) = self { Some(id) } else { None }
    }
}

impl From<CandidateId> for Row {
    fn from(id: CandidateId) -> Self {
        Self::Candidate(id)
    }
}

impl From<AttackId> for Column {
    fn from(id: AttackId) -> Self {
        Self::Attack(id)
    }
}

impl From<CandidateId> for Target {
    fn from(id: CandidateId) -> Self {
        Self::Candidate(id)
    }
}

impl From<AttackId> for Target {
    fn from(id: AttackId) -> Self {
        Self::Attack(id)
    }
}

/// A letter in either case, and then a number from 1.
fn letter_and_number(text: &str) -> Result<(char, usize), NotAnId> {
    let mut characters = text.chars();
    let letter = characters.next().filter(char::is_ascii_alphabetic).ok_or(NotAnId)?;
    let digits = Some(characters.as_str()).filter(|digits| !digits.starts_with(['0', '+']));
    Ok((letter.to_ascii_uppercase(), digits.and_then(|digits| digits.parse().ok()).ok_or(NotAnId)?))
}

impl FromStr for CandidateId {
    type Err = NotAnId;

    fn from_str(text: &str) -> Result<Self, NotAnId> {
        match letter_and_number(text)? {
            ('T', _) => Err(NotAnId),
            (author, number) => Ok(Self { author, number }),
        }
    }
}

impl FromStr for AttackId {
    type Err = NotAnId;

    fn from_str(text: &str) -> Result<Self, NotAnId> {
        match letter_and_number(text)? {
            ('T', number) => Ok(Self(number)),
            _ => Err(NotAnId),
        }
    }
}

impl TryFrom<String> for CandidateId {
    type Error = NotAnId;

    fn try_from(text: String) -> Result<Self, NotAnId> {
        text.parse()
    }
}

impl TryFrom<String> for AttackId {
    type Error = NotAnId;

    fn try_from(text: String) -> Result<Self, NotAnId> {
        text.parse()
    }
}

impl From<CandidateId> for String {
    fn from(id: CandidateId) -> Self {
        id.to_string()
    }
}

impl From<AttackId> for String {
    fn from(id: AttackId) -> Self {
        id.to_string()
    }
}

impl Display for NotAnId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("expected an id such as A1 or T1")
    }
}

impl Display for CandidateId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}{}", self.author, self.number))
    }
}

impl Display for AttackId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("T{}", self.0))
    }
}

impl Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Attack(id) => id.fmt(f),
            Self::Candidate(id) => id.fmt(f),
            Self::Test(name) => name.fmt(f),
        }
    }
}

impl Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Snapshot => f.pad("base"),
            Self::Candidate(id) => id.fmt(f),
            Self::BeforeChange => f.pad("before"),
        }
    }
}

impl Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.column {
            Column::YourTests => write!(f, "{} × your tests", self.row),
            Column::Attack(id) => write!(f, "{} × {id}", self.row),
        }
    }
}

#[test]
fn an_id_is_read_in_either_case_and_never_as_the_other_kind() {
    assert_eq!("b12".parse(), Ok(CandidateId { author: 'B', number: 12 }));
    assert_eq!("t3".parse(), Ok(AttackId(3)));
    for text in ["", "A", "1", "T1", "A0", "A+1", "A1x", "é1"] {
        assert_eq!(text.parse::<CandidateId>(), Err(NotAnId), "{text}");
    }
    assert_eq!("A1".parse::<AttackId>(), Err(NotAnId));
}
