use super::example::*;
use crate::record::*;
use crate::rules::estimate::{self, Undertaking};

#[test]
fn the_turns_of_a_wave_all_cost_and_the_slowest_sets_its_time() {
    let debate = ExampleDebate::of("ABJ");
    assert_eq!(estimate::of(&debate.record, Undertaking::Fix), None);

    let turn =
        |(seat, cost, seconds)| TurnForecast { seat, usage: Usage { cost, ..Usage::default() }, seconds };
    let turns = [('A', 1.0, 100.0), ('B', 2.0, 200.0), ('J', 16.0, 1000.0)].map(turn).into();
    let trial = Trial { millis: 2000, ..Trial::new(Status::Failed, "1 test fails") };
    let debate =
        debate.after(vec![Event::Forecast { turns }, Event::TrialEnded { cell: Cell::BASELINE, trial }]);
    for (undertaking, expected) in [
        (Undertaking::Fix, (6.0, 416.0)),
        (Undertaking::ReproduceAndFix, (23.0, 1516.0)),
        (Undertaking::Review, (19.0, 1226.0)),
    ] {
        let estimate = estimate::of(&debate.record, undertaking).unwrap();
        assert_eq!((estimate.usage.cost, estimate.seconds), expected);
    }
}
