//! One seat's turn: the request, its look-ups, and further tries after a reply that cannot be used.

use futures_util::future::join_all;

use super::Floor;
use super::admit::Motion;
use super::request::Heard;
use crate::context::{self, Feedback, Task, Turn};
use crate::limits::{ATTACKS_PER_TURN, LOOKS_PER_TURN, TRIES_PER_TURN};
use crate::patch::{Look, Refusal, Reply};
use crate::problem::Result;
use crate::record::{
    Arbiter, AttackId, AttackState, CandidateId, Event, Patch, Record, Role, SeatId, TurnEnd, TurnKey,
};
use crate::{secrets, text};

const EXPERIMENT_OUTPUT_BYTES: usize = 6000;

/// What a protocol can ask of a seat.
#[derive(Clone, Debug)]
pub enum Ask {
    Propose(SeatId),
    /// Revise this fallen candidate, or dispute the attack that felled it.
    Answer(SeatId, CandidateId),
    /// With no candidate, the attack is written blind.
    Attack(SeatId, Option<CandidateId>),
    /// Attack the code as it is: the change under review, or the bug that no test shows yet.
    Expose(SeatId),
    Rule(SeatId, AttackId),
    Rank(SeatId, CandidateId, CandidateId),
}

impl Ask {
    fn key(&self, record: &Record) -> TurnKey {
        let (seat, role, subject) = match self {
            Self::Propose(seat) => (seat, Role::Proposer, None),
            Self::Answer(seat, fallen) => (seat, Role::Proposer, Some(fallen.clone())),
            Self::Attack(seat, target) => (seat, Role::Skeptic, target.clone()),
            Self::Expose(seat) => (
                seat,
                Role::Skeptic,
                Some(if record.review.is_some() { "the change" } else { "the code" }.into()),
            ),
            Self::Rule(seat, attack) => (seat, Role::Judge, Some(attack.clone())),
            Self::Rank(seat, first, second) => (seat, Role::Judge, Some(format!("{first} or {second}"))),
        };
        TurnKey { round: record.round, seat: *seat, role, subject: subject.unwrap_or_default(), exchange: 0 }
    }

    fn describe(&self, key: &TurnKey) -> String {
        let TurnKey { seat, subject, .. } = key;
        match self {
            Self::Propose(_) => format!("{seat} proposes a patch"),
            Self::Answer(..) => format!("{seat} answers for {subject}"),
            Self::Attack(_, None) => format!("{seat} attacks blind"),
            Self::Attack(..) | Self::Expose(_) => format!("{seat} attacks {subject}"),
            Self::Rule(..) => format!("{seat} rules on {subject}"),
            Self::Rank(..) => format!("{seat} ranks {subject}"),
        }
    }

    /// Whether the user has since done away with what the turn is about.
    pub(super) fn is_moot(&self, record: &Record) -> bool {
        let is_vetoed = |id: &str| record.candidate(id).is_none_or(|candidate| candidate.veto.is_some());
        match self {
            Self::Propose(_) | Self::Attack(_, None) | Self::Expose(_) => false,
            Self::Answer(_, id) => record.candidate(id).is_some_and(|fallen| record.survives(fallen)),
            Self::Attack(_, Some(target)) => is_vetoed(target),
            Self::Rule(_, id) => record.attack(id).is_none_or(|attack| attack.state != AttackState::Disputed),
            Self::Rank(_, first, second) => is_vetoed(first) || is_vetoed(second),
        }
    }
}

impl Floor {
    /// Holds the turns at the same time. Returns whether they brought anything new.
    pub async fn ask(&self, asks: impl IntoIterator<Item = Ask>) -> Result<bool> {
        let asks: Vec<_> = asks.into_iter().collect();
        self.stage("turns", async {
            let turns = join_all(asks.iter().map(|ask| self.take_turn(ask))).await;
            // In the order asked, not that of arrival, so that the same replies always make the same debate.
            // What was paid for is entered even if another turn met the budget.
            let enter = |turn: Option<_>| turn.is_some_and(|(seat, motion)| self.enter(seat, motion));
            let entered: Vec<_> = turns.into_iter().map(|turn| turn.map(enter)).collect();
            entered.into_iter().try_fold(false, |is_news, each| Ok(each? || is_news))
        })
        .await
    }

    /// `None` if the seat made no move.
    pub(super) async fn take_turn(&self, ask: &Ask) -> Result<Option<(SeatId, Motion)>> {
        let mut key = self.read(|record| ask.key(record));
        let Some(seat) = self.seats.iter().find(|seat| seat.info.id == key.seat) else { return Ok(None) };
        let recalled = self.memory().past.take_reply(&key);
        if let Some(text) = recalled {
            return Ok(self.recall(ask, &key, &text).map(|motion| (key.seat, motion)));
        }
        self.wait_for_step(ask.describe(&key)).await;
        let mut exchanges = Vec::new();
        let (mut tries, mut looks_left) = (0, LOOKS_PER_TURN);
        while tries < TRIES_PER_TURN && self.read(|record| !record.out.contains(&key.seat)) {
            let Some(turn) = self.read(|record| self.turn(ask, &key, record, exchanges)) else { break };
            let (answer, usage) = match self.request(seat, ask, &key, &turn).await? {
                Heard::Reply(answer, usage) => (answer, usage),
                Heard::Interrupted => {
                    exchanges = turn.exchanges;
                    continue;
                }
                Heard::Nothing => break,
            };
            let reply = self.parse(&answer.text);
            let text = answer.text.clone();
            let end = |end| self.emit(Event::TurnEnded { turn: key.clone(), answer, usage, end });
            let feedback = match reply {
                Ok(reply) if reply.edits.is_empty() && !reply.looks.is_empty() && looks_left > 0 => {
                    let looks = &reply.looks[..reply.looks.len().min(looks_left)];
                    looks_left -= looks.len();
                    end(TurnEnd::Looked { looks: looks.iter().map(Look::to_string).collect() });
                    Feedback::Looked(self.look_up(looks, &turn.task).await?)
                }
                reply => {
                    match reply.and_then(|reply| Ok((self.interpret(key.seat, &turn.task, &reply)?, reply))) {
                        Ok((motion, reply)) => {
                            let closing = reply.closing.unwrap_or_default();
                            end(TurnEnd::Moved {
                                r#move: motion.kind(),
                                claim: closing.claim,
                                confidence: closing.confidence,
                            });
                            return Ok(Some((key.seat, motion)));
                        }
                        Err(Refusal(reason)) => {
                            tries += 1;
                            end(TurnEnd::Refused { reason: reason.clone() });
                            Feedback::Refused(reason)
                        }
                    }
                }
            };
            exchanges = turn.exchanges;
            exchanges.push((text, feedback));
            key.exchange += 1;
        }
        Ok(None)
    }

    /// The move of a turn that was finished before the debate was resumed, if it is still of use.
    fn recall(&self, ask: &Ask, key: &TurnKey, text: &str) -> Option<Motion> {
        let turn = self.read(|record| self.turn(ask, key, record, Vec::new()))?;
        self.interpret(key.seat, &turn.task, &self.parse(text).ok()?).ok()
    }

    /// A masked value returns to the edits, so that they apply, but only if it came from the user's code.
    fn parse(&self, masked: &str) -> Result<Reply, Refusal> {
        let reply = Reply::parse(masked)?;
        if !secrets::is_masked(masked) {
            return Ok(reply);
        }
        let restored =
            self.log.secrets.restore(masked, |value| context::is_in_code(&*self.case.files, value));
        Ok(Reply { edits: Reply::parse(&restored)?.edits, ..reply })
    }

    /// A skeptic looks at the candidate that it attacks; everyone else at the snapshot.
    async fn look_up(&self, looks: &[Look], task: &Task) -> Result<Vec<(String, String)>> {
        let unpatched = Patch::default();
        let patch =
            if let Task::Attack { target: Some(target), .. } = task { &target.patch } else { &unpatched };
        let mut results = Vec::new();
        for look in looks {
            let result = match look {
                Look::Run(script) => text::head_and_tail(
                    &self.log.secrets.mask(&text::plain(&self.lab.experiment(patch, script).await?)),
                    EXPERIMENT_OUTPUT_BYTES,
                ),
                _ => context::look_up(look, &*crate::patch::patched(&*self.case.files, patch))
                    .unwrap_or_else(|why| why),
            };
            results.push((look.to_string(), self.log.secrets.mask(&result)));
        }
        Ok(results)
    }

    /// All that the seat may see. `None` if the turn is no longer needed.
    fn turn(
        &self,
        ask: &Ask,
        key: &TurnKey,
        record: &Record,
        exchanges: Vec<(String, Feedback)>,
    ) -> Option<Turn> {
        if ask.is_moot(record) {
            return None;
        }
        let task = match ask {
            Ask::Propose(_) => Task::Propose,
            Ask::Answer(_, id) => {
                let latest = record.candidate(id)?;
                let attack = record.felled_by(latest).first().copied().filter(|_| latest.veto.is_none());
                Task::Answer {
                    trial: record
                        .trial(Some(&latest.id), attack.map(|attack| &*attack.id))
                        .filter(|_| latest.veto.is_none())
                        .cloned(),
                    attack: attack.cloned().map(Box::new),
                    blocking: record.attacks.iter().filter(|attack| attack.state.blocks()).cloned().collect(),
                    latest: latest.clone(),
                }
            }
            Ask::Attack(seat, target) => {
                let label = |n| format!("{}{}_{n}", seat.to_ascii_lowercase(), key.round);
                Task::Attack {
                    target: target.as_ref().and_then(|id| record.candidate(id)).cloned(),
                    // A blind attack is written without sight of any patch, or of the tests that came with one.
                    known: if target.is_some() { record.attacks.clone() } else { Vec::new() },
                    paths: (1..=ATTACKS_PER_TURN).map(|n| self.attack_path(&label(n))).collect(),
                }
            }
            Ask::Expose(seat) => {
                let label = |n| format!("{}{:02}", seat.to_ascii_lowercase(), record.attacks.len() + n);
                let paths = (1..=ATTACKS_PER_TURN).map(|n| self.attack_path(&label(n))).collect();
                Task::Attack { target: None, known: record.attacks.clone(), paths }
            }
            Ask::Rule(_, id) => {
                let attack = record.attack(id)?;
                let felled = record.ranking().into_iter().filter(|candidate| record.fails(candidate, attack));
                let with_trial = |candidate: &crate::record::Candidate| {
                    Some((candidate.patch.clone(), record.trial(Some(&candidate.id), Some(id))?.clone()))
                };
                let felled = felled.filter_map(with_trial).collect();
                Task::Rule {
                    attack: attack.clone(),
                    on_snapshot: record.trial(None, Some(id)).cloned(),
                    felled,
                }
            }
            Ask::Rank(_, first, second) => Task::Rank {
                first: record.candidate(first)?.patch.clone(),
                second: record.candidate(second)?.patch.clone(),
            },
        };
        let steers = record.steers.iter().filter(|steer| steer.reaches(key.seat));
        let pins = record.notes.iter().filter(|note| note.target.as_ref() == Some(&key.subject));
        let pins = pins.filter_map(|note| Some((note.pin.clone()?, note.text.clone())));
        let candidates =
            record.candidates.iter().filter_map(|each| Some((each.patch.clone(), each.veto.clone()?)));
        let attacks = record
            .attacks
            .iter()
            .filter(|each| each.state == AttackState::Struck && each.ruled_by == Some(Arbiter::User));
        let attacks = attacks.map(|each| (each.patch.clone(), each.reason.clone().unwrap_or_default()));
        Some(Turn {
            case: self.case.clone(),
            task,
            findings: super::review::tried(record),
            steers: steers.map(|steer| steer.text.clone()).collect(),
            pins: pins.collect(),
            vetoes: candidates.chain(attacks).collect(),
            exchanges,
        })
    }
}
