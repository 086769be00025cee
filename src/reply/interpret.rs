//! From the text of a reply to a move, to look-ups, or to the reason why it cannot be used.

use std::path::Path;

use super::apply::apply;
use super::closing::ClosingBlock;
use super::edit::Unnamed;
use super::parse::Reply;
use super::{plan, repair, rulings};
use crate::patch::Refusal;
use crate::prompt::{self, Look, RANK_LABELS, Task, Turn};
use crate::record::{
    AttackId, AttackState, Attacks, Ballot, GradedRuling, Move, MoveKind, Patch, Proposal, SeatId, Severity,
    Target, TestClaim,
};
use crate::secrets::{self, Secrets};
use crate::tamper::Guard;
use crate::text;

/// A longer argument or piece of advice is cut in the middle.
const NOTE_BYTES: usize = 2000;

/// What a seat wants to do with one request.
pub enum Intent {
    Move(Move),
    /// The seat is asked again with the results.
    LookUp(Vec<Look>),
    /// The seat is told why, and may be asked again.
    Refused(Refusal),
}

/// An intent, with what the seat says of it.
pub struct Reading {
    pub intent: Intent,
    pub claim: Option<String>,
    pub confidence: Option<f64>,
    pub severity: Option<Severity>,
    /// A sentence for each liberty that was taken with the reply.
    pub remarks: Vec<String>,
}

impl Reading {
    pub fn new(intent: Intent, claim: Option<String>) -> Self {
        Self { intent, claim, confidence: None, severity: None, remarks: Vec::new() }
    }
}

/// `masked` is the reply with its secrets masked.
pub fn interpret(turn: &Turn, masked: &str, guard: &Guard, secrets: &Secrets) -> Reading {
    let mut reply = match parse(turn, masked, secrets) {
        Ok(reply) => reply,
        Err(refusal) => return Reading::new(Intent::Refused(refusal), None),
    };
    if reply.edits.is_empty() && !reply.looks.is_empty() && turn.looks_left() > 0 {
        reply.looks.truncate(turn.looks_left());
        return Reading::new(Intent::LookUp(reply.looks), None);
    }
    let absent = ClosingBlock::default();
    let closing = reply.closing.as_ref().unwrap_or(&absent);
    let mut reader = MoveReader { turn, guard, reply: &reply, closing, remarks: Vec::new() };
    let is_draft = reply.looks.iter().any(|look| matches!(look, Look::Test(_))) && turn.looks_left() > 0;
    Reading {
        intent: match reader.made() {
            Ok(Move::Patch(draft)) if is_draft => Intent::LookUp(vec![Look::Test(draft.whole)]),
            made => made.map_or_else(Intent::Refused, Intent::Move),
        },
        claim: closing.claim.clone(),
        confidence: closing.confidence,
        severity: closing.severity,
        remarks: reader.remarks,
    }
}

/// A masked value returns to the edits, so that they apply, but only if it came from the user's code.
fn parse(turn: &Turn, masked: &str, secrets: &Secrets) -> Result<Reply, Refusal> {
    let reply = Reply::parse(masked)?;
    if !secrets::is_masked(masked) {
        return Ok(reply);
    }
    let restored = secrets.restore(masked, |value| prompt::is_in_code(&*turn.case.files, value));
    Ok(Reply { edits: Reply::parse(&restored)?.edits, ..reply })
}

struct MoveReader<'a> {
    turn: &'a Turn,
    guard: &'a Guard,
    reply: &'a Reply,
    /// This is empty if the reply has no closing block.
    closing: &'a ClosingBlock,
    remarks: Vec<String>,
}

impl MoveReader<'_> {
    fn made(&mut self) -> Result<Move, Refusal> {
        let Self { turn, reply, closing, .. } = *self;
        match (&turn.task, closing.r#move) {
            (Task::Propose | Task::Answer { .. }, Some(MoveKind::Dispute)) => Ok(self.dispute()),
            (
                Task::Answer { survives: true, .. }
                | Task::Attack { .. }
                | Task::Check { .. }
                | Task::Advise { .. },
                Some(MoveKind::NoObjection),
            ) => Ok(Move::NoObjection),
            (Task::Propose | Task::Answer { .. }, _) => self.patch(),
            (Task::Attack { .. } | Task::Check { .. }, _) if !reply.edits.is_empty() => self.attacks(),
            // Rule 7: words that are not understood are not "no objection".
            (Task::Attack { .. }, _) if reply.closing.is_none() => Err(Refusal::NoAttack),
            (Task::Attack { .. }, Some(MoveKind::Patch | MoveKind::Ruling)) | (Task::Check { .. }, _) => {
                Err(Refusal::NoAttack)
            }
            (Task::Attack { .. }, None) => Ok(Move::NoObjection),
            (Task::Attack { .. }, Some(_)) => Ok(Move::Objection(self.argument())),
            (Task::Rule { .. }, _) => self.ruling().map(|(state, reason)| Move::Ruling { state, reason }),
            (Task::RuleOnAll(asked), _) => self.rulings(asked).map(Move::Rulings),
            (Task::Rank { betters, .. }, _) => self.ballot(betters).map(Move::Vote),
            (Task::Advise { .. }, _) => self.advice(),
            (Task::Plan { .. }, _) => plan::plan(turn, self.guard, closing).map(Move::Plan),
            (Task::Write { node, .. }, _) => {
                let code = plan::function_code(turn, node, reply)?;
                Ok(Move::Function {
                    code,
                    tests: repair::own_test(turn, reply, &mut self.remarks).into_iter().collect(),
                })
            }
        }
    }

    fn patch(&mut self) -> Result<Move, Refusal> {
        if self.reply.edits.is_empty() {
            return Err(Refusal::NoEdit);
        }
        let whole = repair::patch(self.turn, self.guard, self.reply, &mut self.remarks)?;
        Ok(Move::Patch(Proposal {
            whole,
            claim: self.closing.claim.clone(),
            basis: self.closing.basis.clone(),
        }))
    }

    fn attacks(&mut self) -> Result<Move, Refusal> {
        let unnamed = Unnamed::NewFile(self.turn.test_paths.first().map_or("", String::as_str));
        let applied = apply(&self.reply.edits, &*self.turn.case.files, unnamed)?;
        self.remarks.extend(applied.remarks);
        let tests = repair::tests(self.turn, self.guard.attacks(&applied.patch)?, &mut self.remarks)?;
        let ClosingBlock { claim, basis, severity, .. } = self.closing;
        let each = tests.iter().map(|test| self.claim_for(test, tests.len())).collect();
        Ok(Move::Attacks(Attacks {
            tests,
            claim: claim.clone(),
            basis: basis.clone(),
            severity: *severity,
            each,
        }))
    }

    /// What the closing block says of `test` alone, which is one of `count`.
    fn claim_for(&self, test: &Patch, count: usize) -> TestClaim {
        let is_about_it = |item: &&ClosingBlock| match &item.test {
            Some(named) => {
                test.files.keys().any(|path| Path::new(path).ends_with(named.trim_start_matches("./")))
            }
            None => count == 1,
        };
        match self.closing.items.iter().find(is_about_it) {
            Some(ClosingBlock { claim, basis, call, .. }) => {
                TestClaim { claim: claim.clone(), basis: basis.clone(), call: call.clone(), difference: None }
            }
            None => {
                TestClaim { call: self.closing.call.clone().filter(|_| count == 1), ..TestClaim::default() }
            }
        }
    }

    /// A dispute that names nothing is of the attack that felled the seat's candidate.
    fn dispute(&self) -> Move {
        let target = match (&self.closing.target, &self.turn.task) {
            (Some(named), _) => Some(Target::named(named)),
            (None, Task::Answer { attack: Some(attack), .. }) => Some(attack.id.into()),
            (None, _) => None,
        };
        Move::Dispute { target, reason: self.argument() }
    }

    /// One word is a ruling only where there is one test.
    fn rulings(&self, asked: &[AttackId]) -> Result<Vec<GradedRuling>, Refusal> {
        let given = rulings::read(asked, self.closing, &self.reply.prose);
        match *asked {
            _ if !given.is_empty() => Ok(given),
            [attack] => {
                let (state, reason) = self.ruling()?;
                Ok(vec![GradedRuling {
                    attack,
                    state,
                    reason,
                    severity: self.closing.severity,
                    same_as: None,
                }])
            }
            _ => Err(Refusal::NoRulings),
        }
    }

    fn ruling(&self) -> Result<(AttackState, Option<String>), Refusal> {
        let state = rulings::state_named(&self.ruling_word()).ok_or(Refusal::NoRuling)?;
        // A reply that is only the ruling itself gives no reason.
        let reason = Some(self.argument())
            .filter(|text| text.contains(char::is_whitespace) || self.closing.claim.is_some());
        Ok((state, reason))
    }

    fn ballot(&self, betters: &[SeatId]) -> Result<Ballot, Refusal> {
        let word = self.ruling_word();
        if let Some(index) = RANK_LABELS.iter().position(|label| label.eq_ignore_ascii_case(&word)) {
            return Ok(Ballot::For(index));
        }
        let named = self.closing.target.as_deref().unwrap_or_default();
        let better = betters.iter().find(|seat| named.eq_ignore_ascii_case(&seat.to_string()));
        match (&*word, better) {
            ("tie", _) => Ok(Ballot::Tie),
            ("delegate", Some(better)) => Ok(Ballot::HandedTo(*better)),
            _ => Err(Refusal::NoChoice),
        }
    }

    fn advice(&self) -> Result<Move, Refusal> {
        let prose = Some(self.reply.prose.trim()).filter(|prose| !prose.is_empty());
        let words = prose.or(self.closing.claim.as_deref()).ok_or(Refusal::NoWords)?;
        Ok(Move::Advice(text::head_and_tail(words, NOTE_BYTES)))
    }

    /// The reply's claim, or else its prose.
    fn argument(&self) -> String {
        self.closing.claim.clone().unwrap_or_else(|| text::head_and_tail(self.reply.prose.trim(), NOTE_BYTES))
    }

    fn ruling_word(&self) -> String {
        self.closing.ruling.as_deref().unwrap_or_else(|| lone_word(&self.reply.prose)).trim().to_lowercase()
    }
}

/// The one ruling that has a line to itself but for a label and marks, as in "Ruling: **struck**."
fn lone_word(prose: &str) -> &str {
    let values = prose.lines().filter_map(|line| line.rsplit(':').next());
    let words = values.map(|value| value.trim_matches(|c: char| !c.is_alphanumeric()));
    let known = || ["stands", "struck", "unrelated", "tie"].into_iter().chain(RANK_LABELS);
    let mut rulings = words.filter_map(|word| known().find(|ruling| ruling.eq_ignore_ascii_case(word)));
    rulings.next().filter(|first| rulings.all(|other| other == *first)).unwrap_or_default()
}
