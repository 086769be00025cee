//! All that a protocol can do.

use tokio::sync::OnceCell;

use super::scoring::ScoredReply;
use super::state::Engine;
use super::{comparison, judging, referee, scoring, turns};
use crate::patch::Refusal;
use crate::problem::Result;
use crate::prompt::{Case, TurnOptions};
use crate::record::{
    Attacks, CandidateId, Event, Job, Part, Patch, Proposal, Record, Role, SeatId, Stage, Trial, TurnKey,
};
use crate::rules::entry::{self, Contributor};
use crate::rules::{Ask, Roster, answers, budget, pairing, shares};
use crate::trial::Subject;

pub struct Debate {
    pub(super) engine: Engine,
}

/// Whether a skeptic is asked for a test that tells survivors apart.
#[derive(Clone, Copy, PartialEq)]
pub enum Separation {
    None,
    OfTheBestTwo,
}

impl Debate {
    /// Reads the record as it is now.
    pub fn read<T>(&self, look: impl FnOnce(&Record) -> T) -> T {
        self.engine.read(look)
    }

    /// Consults a rule that also has to know the seats, such as one of `rules::pairing`.
    pub fn consult<T>(&self, rule: impl FnOnce(&Record, &Roster) -> T) -> T {
        self.read(|record| rule(record, &self.engine.roster))
    }

    pub fn case(&self) -> &Case {
        &self.engine.case
    }

    /// The most rounds that the protocol may hold.
    pub fn rounds(&self) -> u32 {
        self.engine.settings.rounds
    }

    /// The dollars that are neither spent nor set aside for the requests under way.
    pub fn budget_left(&self) -> f64 {
        self.read(|record| budget::dollars_left(record, &self.engine.settings))
    }

    /// Gives the same numbers whenever this debate is run or resumed.
    pub fn dice(&self) -> fastrand::Rng {
        fastrand::Rng::with_seed(self.engine.settings.seed)
    }

    /// The seats that can still be asked in `role`.
    pub fn seats(&self, role: Role) -> Vec<SeatId> {
        self.consult(|record, roster| roster.able(record, role))
    }

    /// The seats that are cast as `part`, whether or not they can still be asked.
    pub fn playing(&self, part: &Part) -> Vec<SeatId> {
        self.engine.roster.playing(part)
    }

    /// `job` for each seat that can still be asked in its role.
    pub fn for_each_seat(&self, job: &Job) -> Vec<Ask> {
        Ask::each(self.seats(job.role()), job)
    }

    /// Sets each skeptic against the change under review, in as many turns as it needs to see all of its source.
    pub fn attacks_on_change(&self) -> Vec<Ask> {
        let of_seat = |seat| {
            let count = self.engine.progress.shares.borrow().get(&seat).copied().unwrap_or(1);
            self.read(|record| shares::attacks(record, seat, count))
        };
        self.seats(Role::Skeptic).into_iter().flat_map(of_seat).collect()
    }

    /// Sets `skeptic` against `target` if that survives, and with it each skeptic that has no part in the protocol.
    pub fn attacks_on(&self, target: Option<CandidateId>, skeptic: SeatId) -> Vec<Ask> {
        let aims = target.map(|target| (skeptic, target)).into_iter().collect();
        self.consult(|record, roster| pairing::aimed_attacks(record, roster, aims))
    }

    pub fn latest_of(&self, seat: SeatId) -> Option<CandidateId> {
        self.read(|record| record.latest_of(seat).map(|latest| latest.id))
    }

    /// The newest survivor, or with none the newest candidate.
    pub fn newest(&self) -> Option<CandidateId> {
        self.read(|record| {
            let survivor = record.candidates.iter().rfind(|candidate| record.survives(candidate));
            survivor.or(record.candidates.last()).map(|candidate| candidate.id)
        })
    }

    pub fn survives(&self, id: CandidateId) -> bool {
        self.read(|record| record.is_survivor(id))
    }

    pub fn has_survivor(&self) -> bool {
        self.read(|record| !record.survivors().is_empty())
    }

    pub fn begin_round(&self, round: u32) {
        self.engine.replay.begin_round(&self.engine.sink, round);
    }

    /// Holds the turns at the same time, and enters their moves in the order asked. Returns whether they brought
    /// anything new.
    pub async fn ask(&self, asks: impl IntoIterator<Item = Ask>) -> Result<bool> {
        self.ask_with(TurnOptions::USUAL, asks).await
    }

    pub async fn ask_with(&self, options: TurnOptions, asks: impl IntoIterator<Item = Ask>) -> Result<bool> {
        turns::ask(&self.engine, options, asks.into_iter().collect()).await
    }

    /// Enters and tries each move as it arrives, while the other turns go on. `follow_up` is then given that
    /// move's turn, and may start more. Ids follow the order of arrival, so two runs may number them differently.
    pub async fn ask_and_follow_up(
        &self,
        asks: impl IntoIterator<Item = Ask>,
        follow_up: impl FnMut(&TurnKey) -> Vec<Ask>,
    ) -> Result<bool> {
        turns::ask_and_follow_up(&self.engine, asks.into_iter().collect(), follow_up).await
    }

    /// Fills the matrix, and has every dispute heard.
    pub async fn try_everything(&self) -> Result<()> {
        referee::try_everything(&self.engine).await
    }

    /// Holds the turns, and then tries everything. Returns whether the turns brought anything new.
    pub async fn ask_and_try(&self, asks: impl IntoIterator<Item = Ask>) -> Result<bool> {
        let is_news = self.ask(asks).await?;
        self.try_everything().await?;
        Ok(is_news)
    }

    /// Each proposer whose candidate fell revises it or disputes the attack. Returns whether that brought
    /// anything new.
    pub async fn hear_answers(&self) -> Result<bool> {
        self.ask_and_try(self.consult(answers::revisions)).await
    }

    /// Runs the survivors side by side, has those attacked that are unlike any better one, and tries everything.
    pub async fn attack_survivors(&self, separation: Separation) -> Result<()> {
        let engine = &self.engine;
        // A resumed debate passes over this stage, so the comparing has to be inside it.
        let planned = OnceCell::new();
        // One that was cut short within it has to plan the turns that it had begun.
        let record = self.read(Record::clone);
        let plan = async || {
            let alike = Box::pin(comparison::alike_survivors(engine)).await;
            let mut asks = pairing::spread_attacks(&record, &engine.roster, &alike);
            if separation == Separation::OfTheBestTwo {
                asks.extend(pairing::separations(&record, &engine.roster, &alike));
            }
            asks
        };
        let turn = async |index: usize| match planned.get_or_init(plan).await.get(index) {
            Some(ask) => turns::take_turn(engine, ask, TurnOptions::USUAL).await,
            None => Ok(None),
        };
        // No seat is asked for more than an attack and a separation.
        turns::hold_together(engine, (0..2 * engine.seats.len()).map(turn)).await?;
        self.try_everything().await
    }

    /// Has the judges compare each survivor with the best so far.
    pub async fn rank_survivors(&self) -> Result<()> {
        judging::rank_survivors(&self.engine).await
    }

    /// Does `work` of the protocol's own, unless a resumed debate has it done. Only such work may call the three
    /// methods that follow.
    pub async fn once(&self, stage: Stage, work: impl Future<Output = Result<bool>>) -> Result<bool> {
        self.engine.stage(stage, work).await
    }

    /// Enters a patch that no one turn has brought.
    pub fn enter_patch(&self, author: SeatId, proposal: Proposal) {
        self.engine.apply(|record| {
            entry::enter_patch(record, self.engine.gate(), Contributor::outside_a_turn(author), proposal)
        });
    }

    /// Enters tests that no one turn has brought.
    pub fn enter_attacks(&self, author: SeatId, attacks: Attacks) {
        self.engine
            .apply(|record| entry::enter_attacks(record, Contributor::outside_a_turn(author), attacks));
    }

    /// Ends an attempt at one function of a plan.
    pub fn enter_function_trial(&self, function: String, trial: Trial) {
        self.engine.emit(Event::NodeTried { node: function, trial });
    }

    /// Runs `test` on `code`, outside the matrix.
    pub async fn try_test(&self, code: &Patch, test: &Patch) -> Result<Trial> {
        self.engine.trials.try_attack(Subject::new(code), test, &None).await
    }

    /// The words in which a seat would be told of `refusal`.
    pub fn explain(&self, refusal: &Refusal) -> String {
        self.engine.templates.explain(refusal)
    }

    /// Tries a proposer's `reply` from outside the debate, and does not enter it. Its patch has to pass the user's
    /// tests and `attacks`, and not by knowing their values.
    pub async fn score_patch(&self, reply: &str, attacks: &[Patch]) -> Result<ScoredReply> {
        scoring::score_patch(&self.engine, reply, attacks).await
    }

    /// Tries a skeptic's `reply` from outside the debate, and does not enter it. Each of its tests has to spare
    /// `right`, and one has to fell one of `wrong`.
    pub async fn score_attack(&self, reply: &str, right: &Patch, wrong: &[Patch]) -> Result<ScoredReply> {
        scoring::score_attack(&self.engine, reply, right, wrong).await
    }
}
