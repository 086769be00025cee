//! The state of a debate, folded from its events.

use std::collections::{BTreeMap, BTreeSet};

use super::ability::Ability;
use super::difference::{Comparison, Examination};
use super::event::{Acceptance, Event, Note, Preference, Steer};
use super::evidence::{Arbiter, Attack, AttackState, Baseline, Candidate, ClosingTrial, Progress, Trial};
use super::flag::{Flag, Mutants};
use super::forecast::TurnForecast;
use super::function::{Node, Work};
use super::ids::{AttackId, CandidateId, Cell, Row, SeatId};
use super::job::{Role, TurnKey};
use super::opening::{Mark, Opening, Plan, Rating, Review, Suspect};
use super::seats::SeatInfo;
use super::turn::{Answer, Piece, TurnEnd, TurnRecord};
use super::usage::Usage;
use super::verdict::Verdict;
use crate::problem::Remedy;

#[derive(Clone, Debug, Default)]
pub struct Record {
    pub id: String,
    /// The debate that this one is a branch of.
    pub parent: Option<String>,
    /// What waits for `Command::Begin`.
    pub plan: Option<Plan>,
    pub forecast: Vec<TurnForecast>,
    pub opening: Option<Opening>,
    pub review: Option<Review>,
    pub baseline: Option<Baseline>,
    pub suspects: Vec<Suspect>,
    pub marks: BTreeMap<Suspect, Mark>,
    pub ratings: Vec<Rating>,
    /// The names of the seats that the ratings left out.
    pub dropped: Vec<String>,
    pub attack_path: Option<String>,
    pub round: u32,
    /// The requests, in the order in which they began.
    pub turns: Vec<TurnRecord>,
    /// Seats that it is pointless to ask again.
    pub out: BTreeSet<SeatId>,
    pub candidates: Vec<Candidate>,
    pub attacks: Vec<Attack>,
    /// The attacks that a proposer has disputed, which each can be once.
    pub disputes: BTreeSet<AttackId>,
    /// What each judge ruled, whatever the user made of it.
    pub rulings: Vec<(SeatId, AttackId, AttackState)>,
    /// The plan's functions, children first.
    pub tree: Vec<Node>,
    /// The work on each function, by its name.
    pub work: BTreeMap<String, Work>,
    pub notes: Vec<Note>,
    pub flags: Vec<Flag>,
    pub mutants: BTreeMap<CandidateId, Mutants>,
    pub comparisons: Vec<Comparison>,
    pub examination: Option<Examination>,
    pub matrix: BTreeMap<Cell, Trial>,
    pub closed: BTreeMap<CandidateId, ClosingTrial>,
    pub approved: BTreeSet<CandidateId>,
    pub running: BTreeSet<Cell>,
    /// The long runs under way. The baseline may be among them after the debate has begun.
    pub progress: BTreeMap<Cell, Progress>,
    pub paused: bool,
    /// The turn that a step would start.
    pub next: Option<String>,
    pub steers: Vec<Steer>,
    pub ruling_wanted: Option<AttackId>,
    /// Each judge's own preferences, as judge, winner and loser.
    pub ballots: Vec<(SeatId, CandidateId, CandidateId)>,
    pub preferences: Vec<Preference>,
    pub verdict: Option<Verdict>,
    pub accepted: Option<Acceptance>,
    pub notices: Vec<String>,
    /// What the requests that have ended have used.
    pub usage: Usage,
    pub is_out_of_budget: bool,
}

impl<'a> FromIterator<&'a Event> for Record {
    fn from_iter<T: IntoIterator<Item = &'a Event>>(events: T) -> Self {
        let mut record = Self::default();
        events.into_iter().for_each(|event| record.apply(event));
        record
    }
}

impl Record {
    pub fn apply(&mut self, event: &Event) {
        match event.clone() {
            Event::Began { id } => *self = Self { id, ..Self::default() },
            Event::Resumed { parent } => self.resume(parent),
            Event::Planned(plan) => self.plan = Some(plan),
            Event::Forecast { turns } => self.forecast = turns,
            Event::Confirmed => self.plan = None,
            Event::ChangeEntered(review) => self.review = Some(review),
            Event::Opened(opening) => self.opening = Some(opening),
            Event::Reproduced(baseline) => self.baseline = Some(baseline),
            Event::Suspected { suspects } => self.suspects = suspects,
            Event::SuspectMarked { suspect, mark: Some(mark) } => _ = self.marks.insert(suspect, mark),
            Event::SuspectMarked { suspect, mark: None } => _ = self.marks.remove(&suspect),
            Event::Rated { ratings } => self.ratings = ratings,
            Event::Seated { seats, dropped } => {
                let Some(opening) = &mut self.opening else { return };
                opening.seats = seats;
                self.dropped = dropped;
            }
            Event::AttackPathChosen { path } => self.attack_path = Some(path),
            Event::RoundBegan { round } => self.round = round,

            Event::TurnBegan { turn, prompt, parts, ceiling } => {
                self.begin_turn(turn, prompt, parts, ceiling)
            }
            Event::TurnStreamed { turn, piece } => self.stream(&turn, piece),
            Event::TurnEnded { turn, answer, usage, end, .. } => self.end_turn(&turn, answer, usage, end),
            Event::LimitReached => self.is_out_of_budget = true,

            Event::CandidateEntered(candidate) => self.enter_candidate(candidate),
            Event::Voted { candidate, seat, turn } => {
                if let Some(turn) = self.moved_turn(turn.as_ref()).filter(|turn| turn.is_attempt()) {
                    turn.candidate = Some(candidate);
                }
                let Some(candidate) = self.candidate_mut(candidate) else { return };
                add_once(&mut candidate.votes, seat);
            }
            Event::AttackEntered(attack) => {
                if let Some(turn) =
                    self.moved_turn(attack.turn.as_ref()).filter(|turn| turn.key.role() == Role::Skeptic)
                {
                    add_once(&mut turn.attacks, attack.id);
                }
                self.attacks.push(attack);
            }
            Event::AttackRuled { attack, state, by, reason, .. } => self.rule(attack, state, by, reason),
            Event::Graded { attack, severity, merged_into } => {
                let Some(attack) = self.attacks.iter_mut().find(|known| known.id == attack) else { return };
                attack.severity = severity.or(attack.severity);
                attack.merged_into = merged_into;
            }
            Event::Differed { attack, difference } => {
                let Some(attack) = self.attacks.iter_mut().find(|known| known.id == attack) else { return };
                attack.difference = Some(difference);
            }
            Event::Compared(comparison) => {
                self.comparisons.retain(|known| (known.old, known.new) != (comparison.old, comparison.new));
                self.comparisons.push(comparison);
            }
            Event::Examined(examination) => self.examination = Some(examination),
            Event::Noted(note) => add_once(&mut self.notes, note),
            Event::Flagged(flag) => add_once(&mut self.flags, flag),
            Event::Mutated(mutants) => _ = self.mutants.insert(mutants.candidate, mutants),
            Event::Balloted { judge, winner, loser } => add_once(&mut self.ballots, (judge, winner, loser)),
            Event::Preferred(preference) => add_once(&mut self.preferences, preference),

            Event::Outlined { nodes, .. } => self.replace_plan(nodes),
            Event::NodeWritten { node, code, tests, .. } => {
                let work = self.work.entry(node).or_default();
                work.code = code;
                work.own_tests = tests;
            }
            Event::NodeChecked { node, tests, .. } => {
                self.work.entry(node).or_default().critics_tests = tests
            }
            Event::NodeTried { node, trial } => {
                let work = self.work.entry(node).or_default();
                work.attempts += 1;
                work.trial = Some(trial);
            }

            Event::TrialBegan { cell } => _ = self.running.insert(cell),
            Event::TrialProgressed { cell, progress } => _ = self.progress.insert(cell, progress),
            Event::TrialEnded { cell, trial } => {
                self.progress.remove(&cell);
                self.running.remove(&cell);
                self.matrix.insert(cell, trial);
            }
            Event::Closed(closing) => _ = self.closed.insert(closing.candidate, closing),

            Event::Paused { next } => {
                self.paused = true;
                self.next = next;
            }
            Event::Unpaused => self.unpause(),
            Event::Steered(steer) => self.steers.push(steer),
            Event::CandidateVetoed { candidate, reason } => {
                let Some(candidate) = self.candidate_mut(candidate) else { return };
                candidate.veto = Some(reason);
            }
            Event::Approved { candidate } => _ = self.approved.insert(candidate),
            Event::RulingWanted { attack } => self.ruling_wanted = Some(attack),

            Event::Concluded(verdict) => {
                self.come_to_rest();
                self.verdict = Some(verdict);
            }
            Event::Accepted(acceptance) => self.accepted = Some(acceptance),
            Event::Undone => self.accepted = None,
            Event::Notice { text } => self.notices.push(text),
            // Before there is a baseline, this says that the tests could not be started.
            Event::Declined { .. } if self.baseline.is_none() => self.running.clear(),
            Event::Checkpoint(_)
            | Event::ReviewOffered(_)
            | Event::TrialPrinted { .. }
            | Event::Declined { .. } => {}
        }
    }

    fn resume(&mut self, parent: Option<String>) {
        self.come_to_rest();
        // A request that was cut off may have been billed in full.
        self.usage = self.committed();
        for turn in &mut self.turns {
            turn.end.get_or_insert(TurnEnd::Cancelled);
        }
        self.is_out_of_budget = false;
        self.out.clear();
        self.notices.clear();
        self.verdict = None;
        if parent.is_some() {
            self.parent = parent;
            self.accepted = None;
        }
    }

    fn begin_turn(&mut self, key: TurnKey, prompt: String, parts: Vec<usize>, ceiling: Usage) {
        self.turns.push(TurnRecord {
            name: self.seat(key.seat).map(|seat| seat.name.clone()).unwrap_or_default(),
            key,
            prompt,
            parts,
            answer: Answer::default(),
            dissents: Vec::new(),
            edits: Default::default(),
            edit_count: 0,
            ceiling,
            usage: Usage::default(),
            end: None,
            candidate: None,
            attacks: Vec::new(),
        });
    }

    fn stream(&mut self, key: &TurnKey, piece: Piece) {
        let Some(turn) = self.open_turn(key) else { return };
        match piece {
            Piece::Answer(text) => turn.answer.text += &text,
            Piece::Reasoning(text) => turn.answer.reasoning += &text,
            Piece::Dissent(text) => turn.dissents.push(text),
            Piece::Edits(patch) => (turn.edits, turn.edit_count) = (patch, turn.edit_count + 1),
            Piece::Retry { .. } => turn.answer = Answer::default(),
        }
    }

    fn end_turn(&mut self, key: &TurnKey, answer: Answer, usage: Usage, end: TurnEnd) {
        self.usage += usage;
        if let TurnEnd::Failed { is_lasting: true, .. } = end {
            self.out.insert(key.seat);
        }
        let Some(turn) = self.open_turn(key) else { return };
        turn.answer = answer;
        turn.usage = usage;
        turn.end = Some(end);
    }

    /// A candidate that is entered again has been changed by the user's approval, so its trials are void.
    fn enter_candidate(&mut self, candidate: Candidate) {
        let id = candidate.id;
        self.matrix.retain(|cell, _| cell.row != Row::Candidate(id));
        self.flags.retain(|flag| flag.subject != id.into());
        self.closed.remove(&id);
        if let Some(known) = self.candidate_mut(id) {
            *known = candidate;
            return;
        }
        if let Some(turn) = self.moved_turn(candidate.turn.as_ref()) {
            turn.candidate = Some(id);
        }
        self.candidates.push(candidate);
    }

    fn rule(&mut self, id: AttackId, state: AttackState, by: Option<Arbiter>, reason: Option<String>) {
        self.ruling_wanted.take_if(|wanted| *wanted == id);
        self.preferences.retain(|preference| preference.struck != Some(id));
        match by {
            Some(Arbiter::Proposer(_)) => _ = self.disputes.insert(id),
            Some(Arbiter::Judge(judge)) => add_once(&mut self.rulings, (judge, id, state)),
            _ => {}
        }
        let Some(attack) = self.attacks.iter_mut().find(|attack| attack.id == id) else { return };
        attack.state = state;
        attack.ruled_by = by;
        attack.reason = reason;
    }

    /// Sound functions that the new plan leaves as they were are kept, unless the whole was tried and fell.
    fn replace_plan(&mut self, nodes: Vec<Node>) {
        let was_whole = self.tree.iter().all(|node| self.work.get(&node.name).is_some_and(Work::is_done));
        let old = std::mem::replace(&mut self.tree, nodes);
        let is_kept = |name: &str| self.tree.iter().any(|node| node.name == name && old.contains(node));
        self.work.retain(|name, work| !was_whole && work.is_done() && is_kept(name));
    }

    fn unpause(&mut self) {
        self.paused = false;
        self.next = None;
    }

    fn come_to_rest(&mut self) {
        self.running.clear();
        self.progress.clear();
        self.unpause();
        self.ruling_wanted = None;
    }

    /// The latest turn of that name that ended in a move.
    fn moved_turn(&mut self, key: Option<&TurnKey>) -> Option<&mut TurnRecord> {
        self.turns.iter_mut().rfind(|turn| Some(&turn.key) == key && turn.move_kind().is_some())
    }

    /// Whether the debate is past its baseline and waits for no one. Much of its work, such as comparing two
    /// versions, is neither a turn nor a trial.
    pub fn goes_on_by_itself(&self) -> bool {
        let waits_for_the_user = self.plan.is_some()
            || self.next.is_some()
            || self.ruling_wanted.is_some()
            || self.awaited().next().is_some();
        self.baseline.is_some() && self.verdict.is_none() && !waits_for_the_user
    }

    /// What the user can allow so that the debate can be held.
    pub fn remedy(&self) -> Option<&Remedy> {
        self.verdict.as_ref()?.problem.as_ref()?.remedy.as_ref()
    }

    pub fn open_turns(&self) -> impl Iterator<Item = &TurnRecord> {
        self.turns.iter().filter(|turn| turn.end.is_none())
    }

    /// What is used, and the most that the requests under way can add.
    pub fn committed(&self) -> Usage {
        let mut usage = self.usage;
        self.open_turns().for_each(|turn| usage += turn.ceiling);
        usage
    }

    /// The turns that wait for `Command::Reply`.
    pub fn awaited(&self) -> impl Iterator<Item = &TurnRecord> {
        self.open_turns().filter(|turn| self.seat(turn.key.seat).is_some_and(SeatInfo::is_human))
    }

    pub fn seats(&self) -> &[SeatInfo] {
        self.opening.as_ref().map_or(&[], |opening| &opening.seats)
    }

    pub fn seat(&self, id: SeatId) -> Option<&SeatInfo> {
        self.seats().iter().find(|seat| seat.id == id)
    }

    /// A seat that has no results as a judge is taken to judge as well as it patches.
    pub fn ability(&self, seat: SeatId, role: Role) -> Ability {
        match self.seat(seat).map(|seat| Rating::find(&self.ratings, &seat.name, role)).unwrap_or_default() {
            unrated if role == Role::Judge && unrated == Ability::default() => {
                self.ability(seat, Role::Proposer)
            }
            ability => ability,
        }
    }

    /// Text that arrives after a turn has ended finds none, and is dropped.
    fn open_turn(&mut self, key: &TurnKey) -> Option<&mut TurnRecord> {
        self.turns.iter_mut().rev().find(|turn| turn.key == *key && turn.end.is_none())
    }

    fn candidate_mut(&mut self, id: CandidateId) -> Option<&mut Candidate> {
        self.candidates.iter_mut().find(|candidate| candidate.id == id)
    }

    pub fn candidate(&self, id: CandidateId) -> Option<&Candidate> {
        self.candidates.iter().find(|candidate| candidate.id == id)
    }

    pub fn attack(&self, id: AttackId) -> Option<&Attack> {
        self.attacks.iter().find(|attack| attack.id == id)
    }

    /// The newest candidate that `seat` wrote or voted for.
    pub fn latest_of(&self, seat: SeatId) -> Option<&Candidate> {
        self.candidates.iter().rev().find(|candidate| candidate.votes.contains(&seat))
    }
}

/// A move that is entered again when a debate is resumed counts once.
fn add_once<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

#[test]
fn a_new_ruling_takes_back_the_preference_that_a_struck_test_gave() {
    let ruled = |attack, state| Event::AttackRuled { attack, state, by: None, reason: None, turn: None };
    let preference = |struck| Preference {
        winner: "B1".parse().unwrap(),
        loser: "A1".parse().unwrap(),
        struck: Some(struck),
    };
    let struck = |attack| [ruled(attack, AttackState::Struck), Event::Preferred(preference(attack))];
    let (first, second) = (AttackId(1), AttackId(2));
    let events = [&struck(first)[..], &struck(second), &[ruled(first, AttackState::Unrelated)]].concat();
    assert_eq!(events.iter().collect::<Record>().preferences, [preference(second)]);
}

#[test]
fn a_debate_goes_on_by_itself_between_turns_and_trials_until_it_needs_the_user() {
    let mut record = Record::default();
    for (event, expected) in [
        (Event::Began { id: "1".into() }, false),
        (Event::Reproduced(Baseline::default()), true),
        (Event::Paused { next: None }, true),
        (Event::Paused { next: Some("A proposes a patch".into()) }, false),
        (Event::Unpaused, true),
        (Event::RulingWanted { attack: AttackId(1) }, false),
    ] {
        record.apply(&event);
        assert_eq!(record.goes_on_by_itself(), expected, "{event:?}");
    }
}
