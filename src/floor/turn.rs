//! One seat's turn: the request, its look-ups, and further tries after a reply that cannot be used.

use futures_util::future::join_all;

use super::Floor;
use super::admit::Motion;
use crate::context::{self, Feedback, Task, Turn};
use crate::limits::{ATTACKS_PER_TURN, LOOKS_PER_TURN, TRIES_PER_TURN};
use crate::patch::{Look, Refusal, Reply};
use crate::problem::Result;
use crate::record::{
    Answer, Arbiter, AttackId, AttackState, CandidateId, Event, Patch, Record, Role, SeatId, TurnEnd,
    TurnKey, Usage,
};
use crate::seat::Seat;
use crate::text;

const EXPERIMENT_OUTPUT_BYTES: usize = 6000;

/// What a protocol can ask of a seat.
#[derive(Clone, Debug)]
pub enum Ask {
    Propose(SeatId),
    /// Revise the seat's fallen candidate, or dispute the attack that felled it.
    Answer(SeatId),
    /// With no candidate, the attack is written blind.
    Attack(SeatId, Option<CandidateId>),
    Rule(SeatId, AttackId),
    Rank(SeatId, CandidateId, CandidateId),
}

impl Ask {
    fn key(&self, record: &Record) -> TurnKey {
        let (seat, role, subject) = match self {
            Self::Propose(seat) => (seat, Role::Proposer, None),
            Self::Answer(seat) => {
                (seat, Role::Proposer, record.latest_of(*seat).map(|latest| latest.id.clone()))
            }
            Self::Attack(seat, target) => (seat, Role::Skeptic, target.clone()),
            Self::Rule(seat, attack) => (seat, Role::Judge, Some(attack.clone())),
            Self::Rank(seat, first, second) => (seat, Role::Judge, Some(format!("{first} or {second}"))),
        };
        TurnKey { round: record.round, seat: *seat, role, subject: subject.unwrap_or_default(), exchange: 0 }
    }

    fn describe(&self, key: &TurnKey) -> String {
        let TurnKey { seat, subject, .. } = key;
        match self {
            Self::Propose(_) => format!("{seat} proposes a patch"),
            Self::Answer(_) => format!("{seat} answers for {subject}"),
            Self::Attack(_, None) => format!("{seat} attacks blind"),
            Self::Attack(..) => format!("{seat} attacks {subject}"),
            Self::Rule(..) => format!("{seat} rules on {subject}"),
            Self::Rank(..) => format!("{seat} ranks {subject}"),
        }
    }

    /// Whether the user has since done away with what the turn is about.
    fn is_moot(&self, record: &Record) -> bool {
        let is_vetoed = |id: &str| record.candidate(id).is_none_or(|candidate| candidate.veto.is_some());
        match self {
            Self::Propose(_) | Self::Attack(_, None) => false,
            Self::Answer(seat) => record.latest_of(*seat).is_some_and(|latest| record.survives(latest)),
            Self::Attack(_, Some(target)) => is_vetoed(target),
            Self::Rule(_, id) => record.attack(id).is_none_or(|attack| attack.state != AttackState::Disputed),
            Self::Rank(_, first, second) => is_vetoed(first) || is_vetoed(second),
        }
    }
}

impl Floor {
    /// Holds the turns at the same time. Returns whether they brought anything new.
    pub async fn ask(&self, asks: impl IntoIterator<Item = Ask>) -> Result<bool> {
        let turns = join_all(asks.into_iter().map(async |ask| self.take_turn(&ask).await)).await;
        // In the order asked, not that of arrival, so that the same replies always make the same debate.
        let mut is_news = false;
        for turn in turns {
            is_news |= turn?.is_some_and(|(seat, motion)| self.enter(seat, motion));
        }
        Ok(is_news)
    }

    /// `None` if the seat made no move.
    pub(super) async fn take_turn(&self, ask: &Ask) -> Result<Option<(SeatId, Motion)>> {
        let mut key = self.read(|record| ask.key(record));
        let Some(seat) = self.seats.iter().find(|seat| seat.info.id == key.seat) else { return Ok(None) };
        self.wait_for_step(ask.describe(&key)).await;
        let mut exchanges = Vec::new();
        let (mut tries, mut looks_left) = (0, LOOKS_PER_TURN);
        while tries < TRIES_PER_TURN && !self.memory().out.contains(&key.seat) {
            let Some(turn) = self.read(|record| self.turn(ask, &key, record, exchanges)) else { break };
            let Some((answer, usage)) = self.request(seat, ask, &key, &turn).await? else { break };
            let reply = Reply::parse(&answer.text);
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

    /// `None` if no reply came, and then the turn has been ended.
    async fn request(
        &self,
        seat: &Seat,
        ask: &Ask,
        key: &TurnKey,
        turn: &Turn,
    ) -> Result<Option<(Answer, Usage)>> {
        let prompt = self.templates.render(turn, seat.prompt_room().await)?;
        self.emit(Event::TurnBegan { turn: key.clone(), prompt: prompt.to_string() });
        let log = &self.log;
        let stream = |piece| log.emit(Event::TurnStreamed { turn: key.clone(), piece });
        let response = tokio::select! {
            response = seat.answer(turn, &prompt, &self.lab, &stream) => response,
            () = self.until(|record| ask.is_moot(record)) => {
                self.end_without_reply(key, Usage::default(), TurnEnd::Cancelled);
                return Ok(None);
            }
        };
        match response.answer {
            Ok(answer) => Ok(Some((answer, response.usage))),
            Err(fault) => {
                if fault.lasting {
                    self.memory().out.insert(key.seat);
                }
                let end = match seat.is_search() {
                    true => TurnEnd::GaveUp { problem: fault.problem },
                    false => TurnEnd::Failed { problem: fault.problem, is_lasting: fault.lasting },
                };
                self.end_without_reply(key, response.usage, end);
                Ok(None)
            }
        }
    }

    /// What had streamed stays in the record, to be read.
    fn end_without_reply(&self, key: &TurnKey, usage: Usage, end: TurnEnd) {
        let streamed = |record: &Record| {
            record.turns.iter().rfind(|turn| turn.key == *key).map(|turn| turn.answer.clone())
        };
        self.emit(Event::TurnEnded {
            turn: key.clone(),
            answer: self.read(streamed).unwrap_or_default(),
            usage,
            end,
        });
    }

    pub(super) fn cancel_open_turns(&self) {
        let open = |record: &Record| -> Vec<_> {
            record.turns.iter().filter(|turn| turn.end.is_none()).map(|turn| turn.key.clone()).collect()
        };
        self.read(open)
            .iter()
            .for_each(|key| self.end_without_reply(key, Usage::default(), TurnEnd::Cancelled));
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
                    &text::plain(&self.lab.experiment(patch, script).await?),
                    EXPERIMENT_OUTPUT_BYTES,
                ),
                _ => context::look_up(look, &*crate::patch::patched(&*self.case.files, patch))
                    .unwrap_or_else(|why| why),
            };
            results.push((look.to_string(), result));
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
            Ask::Answer(seat) => {
                let latest = record.latest_of(*seat)?;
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
                    paths: (1..=ATTACKS_PER_TURN)
                        .map(|n| self.attack_path(&label(n)))
                        .collect(),
                }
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
            steers: steers.map(|steer| steer.text.clone()).collect(),
            vetoes: candidates.chain(attacks).collect(),
            exchanges,
        })
    }
}
