//! From a reply to a move, and from a move into the record. Rules 1 and 5, and what may become an attack.

use super::Floor;
use crate::context::{RANK_LABELS, Task};
use crate::limits::ATTACKS_PER_TURN;
use crate::patch::{self, Closing, Refusal, Reply, Unnamed};
use crate::problem::{Problem, Result};
use crate::record::{
    Arbiter, Attack, AttackId, AttackState, Candidate, CandidateId, Change, Event, File, Held, Mode, Move,
    Note, Patch, Record, SeatId, USER,
};
use crate::text;
use crate::trial::guard::{self, Parts};

const NOTE_BYTES: usize = 2000;

/// A usable reply.
pub enum Motion {
    Patch(Proposal),
    Attacks {
        tests: Vec<Patch>,
        aim: Aim,
    },
    Dispute {
        attack: AttackId,
        reason: String,
    },
    /// An objection that no test backs, to a candidate or to one of the user's own tests.
    Note {
        kind: Move,
        target: Option<String>,
        text: String,
    },
    NoObjection,
    Ruling {
        attack: AttackId,
        state: AttackState,
        reason: Option<String>,
    },
    /// Which of the two; `None` for a tie.
    Choice(Option<usize>),
}

/// What the attacks of one turn are meant to show.
#[derive(Default)]
pub struct Aim {
    target: Option<CandidateId>,
    rival: Option<CandidateId>,
    claim: Option<String>,
    basis: Option<String>,
}

pub struct Proposal {
    /// With whatever it does to tests.
    pub whole: Patch,
    pub claim: Option<String>,
    pub basis: Option<String>,
}

impl Motion {
    pub fn kind(&self) -> Move {
        match self {
            Self::Patch(_) => Move::Patch,
            Self::Attacks { .. } => Move::Attack,
            Self::Dispute { .. } => Move::Dispute,
            Self::Note { kind, .. } => *kind,
            Self::NoObjection => Move::NoObjection,
            Self::Ruling { .. } | Self::Choice(_) => Move::Ruling,
        }
    }
}

impl Floor {
    pub(super) fn interpret(&self, seat: SeatId, task: &Task, reply: &Reply) -> Result<Motion, Refusal> {
        let absent = Closing::default();
        let closing = reply.closing.as_ref().unwrap_or(&absent);
        let argument =
            || closing.claim.clone().unwrap_or_else(|| text::head_and_tail(reply.prose.trim(), NOTE_BYTES));
        let ruling = closing.ruling.as_deref().unwrap_or_default().trim().to_lowercase();
        match task {
            Task::Propose | Task::Answer { .. } if closing.r#move == Some(Move::Dispute) => {
                let felled_by = if let Task::Answer { attack: Some(attack), .. } = task {
                    Some(&attack.id)
                } else {
                    None
                };
                let named = closing.target.as_ref().map(|target| target.trim().to_uppercase());
                let attack =
                    named.or(felled_by.cloned()).filter(|id| self.read(|record| record.attack(id).is_some()));
                Ok(match attack {
                    Some(attack) => Motion::Dispute { attack, reason: argument() },
                    None => {
                        Motion::Note { kind: Move::Dispute, target: closing.target.clone(), text: argument() }
                    }
                })
            }
            Task::Propose | Task::Answer { .. } => {
                let whole = self.proposed_patch(seat, task, reply)?;
                Ok(Motion::Patch(Proposal {
                    whole,
                    claim: closing.claim.clone(),
                    basis: closing.basis.clone(),
                }))
            }
            Task::Attack { .. } if closing.r#move == Some(Move::NoObjection) => Ok(Motion::NoObjection),
            Task::Attack { target, rival, paths, .. } if !reply.edits.is_empty() => {
                let unnamed = Unnamed::NewFile(paths.first().map_or("", String::as_str));
                let edits = patch::apply(&reply.edits, &*self.case.files, unnamed)?.patch;
                let aim = Aim {
                    target: target.as_ref().map(|target| target.id.clone()),
                    rival: rival.as_ref().map(|rival| rival.id.clone()),
                    claim: closing.claim.clone(),
                    basis: closing.basis.clone(),
                };
                Ok(Motion::Attacks { tests: self.lab.guard.attacks(&edits)?, aim })
            }
            Task::Attack { target, .. } => match reply.closing.as_ref().map(|closing| closing.r#move) {
                // Rule 7: words that are not understood are not "no objection".
                None | Some(Some(Move::Patch | Move::Ruling)) => Err(self.templates.refusal("no_attack", "")),
                Some(None) => Ok(Motion::NoObjection),
                Some(_) => {
                    let target = target.as_ref().map(|target| target.id.clone());
                    Ok(Motion::Note { kind: Move::Attack, target, text: argument() })
                }
            },
            Task::Rule { attack, .. } => {
                let state = match &*ruling {
                    "stands" | "standing" => AttackState::Standing,
                    "struck" => AttackState::Struck,
                    "unrelated" => AttackState::Unrelated,
                    _ => return Err(self.templates.refusal("no_ruling", "")),
                };
                Ok(Motion::Ruling {
                    attack: attack.id.clone(),
                    state,
                    reason: Some(argument()).filter(|text| !text.is_empty()),
                })
            }
            Task::Rank { .. } => {
                match RANK_LABELS.iter().position(|label| label.eq_ignore_ascii_case(&ruling)) {
                    None if ruling != "tie" => Err(self.templates.refusal("no_choice", "")),
                    choice => Ok(Motion::Choice(choice)),
                }
            }
        }
    }

    fn proposed_patch(&self, seat: SeatId, task: &Task, reply: &Reply) -> Result<Patch, Refusal> {
        if reply.edits.is_empty() {
            return Err(self.templates.refusal("no_edit", ""));
        }
        let files = &*self.case.files;
        let likely: Vec<_> = self.case.leads.suspects.iter().map(|suspect| suspect.path.clone()).collect();
        let unnamed = Unnamed::Function { likely: &likely };
        let whole = match (patch::apply(&reply.edits, files, unnamed), task) {
            // A revision is asked for against the snapshot, but is often written on top of the last patch.
            (Err(refusal), Task::Answer { latest, .. }) => {
                let on_top = patch::apply(&reply.edits, &*patch::patched(files, &latest.patch), unnamed);
                latest.patch.then(&on_top.map_err(|_| refusal)?.patch)
            }
            (applied, _) => {
                let applied = applied?;
                applied
                    .remarks
                    .into_iter()
                    .for_each(|text| self.emit(Event::Noted(Note::new(seat, None, text))));
                applied.patch
            }
        };
        let whole = patch::without_reformatting(whole);
        let (candidate, _) = self.admit(&whole, false);
        if candidate.patch.is_empty() && candidate.held.is_none() {
            return Err(self.templates.refusal("no_code", ""));
        }
        self.read(|record| match twin(record, &candidate) {
            Some(twin) if twin.veto.is_some() => Err(self.templates.refusal("vetoed", &twin.id)),
            Some(twin)
                if record.trial(Some(&twin.id), None).is_some()
                    && !record.survives(twin)
                    && matches!(task, Task::Answer { .. }) =>
            {
                Err(self.templates.refusal("repeated", &twin.id))
            }
            _ => Ok(whole),
        })
    }

    /// Rule 1: the candidate is `whole` without its edits to what judges it, unless the user allows them.
    fn admit(&self, whole: &Patch, is_approved: bool) -> (Candidate, Vec<Patch>) {
        let Parts { code: mut patch, guarded, attacks, dependencies, meddling } =
            self.lab.guard.take_apart(whole);
        let is_allowed = |path: &String| is_approved || self.allowed_edits.is_match(path);
        let allowed = guarded.iter().filter(|path| is_allowed(path));
        patch.files.extend(allowed.filter_map(|path| Some((path.clone(), whole.files.get(path)?.clone()))));

        let kinds = [("edits", &guarded[..]), ("needs a new dependency in", &dependencies)];
        let kinds =
            kinds.into_iter().chain(meddling.iter().map(|(what, path)| (*what, std::slice::from_ref(path))));
        let (mut paths, mut reasons) = (Vec::new(), Vec::new());
        for (verb, touched) in kinds {
            let waiting: Vec<_> = touched.iter().filter(|path| !is_allowed(path)).cloned().collect();
            reasons.extend((!waiting.is_empty()).then(|| format!("{verb} {}", waiting.join(", "))));
            paths.extend(waiting);
        }
        let candidate = Candidate {
            id: CandidateId::new(),
            votes: Vec::new(),
            round: self.read(|record| record.round),
            claim: None,
            size: patch::size(&patch),
            patch,
            held: (!paths.is_empty()).then(|| Held {
                whole: whole.clone(),
                paths,
                reason: reasons.join(" and "),
            }),
            fetches: !dependencies.is_empty() && dependencies.iter().all(is_allowed),
            veto: None,
        };
        (candidate, attacks)
    }

    pub(super) fn approve(&self, id: &str) -> Result<()> {
        let waiting = self.read(|record| record.candidate(id).cloned());
        let Some((Some(held), old)) = waiting.map(|old| (old.held.clone(), old)) else {
            return Err(Problem::new(format!("{id} waits for no approval")));
        };
        let Candidate { patch, size, fetches, .. } = self.admit(&held.whole, true).0;
        self.emit(Event::CandidateEntered(Candidate { patch, size, fetches, held: None, ..old }));
        Ok(())
    }

    /// The user's own patch, under the same rules as a seat's.
    pub(super) fn enter_users_patch(&self, whole: Patch, claim: Option<String>) -> Result<()> {
        let (candidate, _) = self.admit(&whole, false);
        if candidate.patch.is_empty() && candidate.held.is_none() {
            return Err(Problem::new("that changes no code").hint("to add a test, write an attack"));
        }
        if let Some(id) =
            self.read(|record| Some(twin(record, &candidate).filter(|twin| twin.veto.is_some())?.id.clone()))
        {
            return Err(Problem::new(format!("that is the same patch as {id}, which you vetoed")));
        }
        self.enter_candidate(USER, Proposal { whole, claim, basis: None });
        Ok(())
    }

    pub(super) fn enter_users_attack(&self, source: &str) -> Result<()> {
        if source.trim().is_empty() {
            return Err(Problem::new("the attack is empty").hint("write a whole test file"));
        }
        let path = self.attack_path(&format!("u{}", self.read(|record| record.attacks.len()) + 1));
        let change = Change { before: None, after: Some(File::new(source.as_bytes(), Mode::Regular)) };
        let tests = self.lab.guard.attacks(&Patch { files: [(path, change)].into() });
        let tests =
            tests.map_err(|Refusal(reason)| Problem::new(format!("the attack cannot be used: {reason}")))?;
        match self.enter_attacks(
            USER,
            tests,
            Aim { basis: Some("the user wrote it".into()), ..Aim::default() },
        ) {
            true => Ok(()),
            false => Err(Problem::new("that attack is in the matrix already")),
        }
    }

    /// A new file, beside the user's tests, in which the runner would find an attack.
    pub(super) fn attack_path(&self, label: &str) -> String {
        let leads = &self.case.leads;
        let beside = leads.tests.first().or(leads.suspects.first()).map(|excerpt| &*excerpt.path);
        self.lab.runner.attack_path(&format!("attack_{label}"), beside, &*self.case.files)
    }

    /// Returns whether the move brought anything new.
    pub(super) fn enter(&self, seat: SeatId, motion: Motion) -> bool {
        match motion {
            Motion::Patch(proposal) => self.enter_candidate(seat, proposal),
            Motion::Attacks { tests, aim } => self.enter_attacks(seat, tests, aim),
            Motion::Dispute { attack, reason } => self.dispute(seat, attack, reason),
            Motion::Ruling { attack, state, reason } => {
                // The user may have ruled while the judge was at work.
                let is_open = self.read(|record| {
                    record.attack(&attack).is_some_and(|each| each.state == AttackState::Disputed)
                });
                if is_open {
                    self.emit(Event::AttackRuled { attack, state, by: Some(Arbiter::Judge(seat)), reason });
                }
                is_open
            }
            Motion::Note { target, text, .. } => {
                self.emit(Event::Noted(Note::new(seat, target, text)));
                false
            }
            Motion::NoObjection | Motion::Choice(_) => false,
        }
    }

    pub(super) fn enter_candidate(&self, seat: SeatId, Proposal { whole, claim, basis }: Proposal) -> bool {
        let (candidate, tests) = self.admit(&whole, false);
        let own =
            self.read(|record| record.candidates.iter().filter(|each| each.id.starts_with(seat)).count());
        self.emit(match self.read(|record| twin(record, &candidate).map(|twin| twin.id.clone())) {
            Some(candidate) => Event::Voted { candidate, seat },
            None => {
                let (id, claim) = (format!("{seat}{}", own + 1), claim.clone());
                Event::CandidateEntered(Candidate { id, votes: vec![seat], claim, ..candidate })
            }
        });
        let basis = basis.or_else(|| Some("it came with a patch".into()));
        self.enter_attacks(seat, tests, Aim { claim, basis, ..Aim::default() });
        true
    }

    fn enter_attacks(
        &self,
        author: SeatId,
        tests: Vec<Patch>,
        Aim { target, rival, claim, basis }: Aim,
    ) -> bool {
        let mut seen: Vec<_> =
            self.read(|record| record.attacks.iter().map(|each| guard::fingerprint(&each.patch)).collect());
        let known = seen.len();
        for patch in tests {
            let fingerprint = guard::fingerprint(&patch);
            if seen.contains(&fingerprint) {
                continue;
            }
            if seen.len() == known + ATTACKS_PER_TURN {
                let text = format!("only the first {ATTACKS_PER_TURN} new attacks of a turn are run");
                self.emit(Event::Noted(Note::new(author, target, text)));
                break;
            }
            seen.push(fingerprint);
            self.emit(Event::AttackEntered(Attack {
                id: format!("T{}", seen.len()),
                author,
                round: self.read(|record| record.round),
                target: target.clone(),
                rival: rival.clone(),
                claim: claim.clone(),
                basis: basis.clone(),
                patch,
                state: AttackState::Standing,
                reason: None,
                ruled_by: None,
            }));
        }
        seen.len() > known
    }
}

/// Rule 5: the candidate that is equal to `new` but for comments and layout.
fn twin<'a>(record: &'a Record, new: &Candidate) -> Option<&'a Candidate> {
    let fingerprint =
        |each: &Candidate| patch::fingerprint(each.held.as_ref().map_or(&each.patch, |held| &held.whole));
    let (whole, code) = (fingerprint(new), patch::fingerprint(&new.patch));
    // A vetoed patch does not get back in by bringing an edit to a test along.
    let is_vetoed_code = |each: &Candidate| {
        each.veto.is_some() && !each.patch.is_empty() && patch::fingerprint(&each.patch) == code
    };
    record.candidates.iter().find(|each| fingerprint(each) == whole || is_vetoed_code(each))
}
